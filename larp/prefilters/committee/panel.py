"""The members, seated together."""

from typing import Any

import numpy as np

from larp.arrays import Floats
from larp.prefilters.committee.discriminants import LinearDiscriminant, QuadraticDiscriminant
from larp.prefilters.committee.forest import GreedyForest, RandomisedForest
from larp.prefilters.committee.kernel import KernelRidge
from larp.prefilters.committee.member import Member
from larp.prefilters.committee.rows import Rows
from larp.threads import in_threads

_MOST_QUADRATIC_CLASSES = 100
_LEAST_RELEVANCE = 1e-3


class Panel:
    """Learns from a sample whose rows are in order of their folds, numbered from 0."""

    def __init__(self, sample: Rows, targets: Floats, trees: int, rng: np.random.Generator) -> None:
        self._starts = np.flatnonzero(np.diff(sample.folds)) + 1
        by_fold, targets_by_fold = np.split(sample.features, self._starts), self._split(targets)
        greedy = GreedyForest(by_fold, targets_by_fold, trees // 2, rng)
        relevance = _relevance(greedy.importances, sample.features)
        self._members: list[Member[Any]] = [
            greedy,
            RandomisedForest(by_fold, targets_by_fold, trees, rng),
            KernelRidge(by_fold, targets_by_fold, relevance, rng),
            LinearDiscriminant(by_fold, np.ones_like(relevance)),
        ]
        if len(targets) <= _MOST_QUADRATIC_CLASSES:
            self._members.append(QuadraticDiscriminant(by_fold, relevance))

    def teach(self, targets: Floats) -> Floats:
        """Return the members' new opinions on the sample, shaped (members, classes, rows)."""
        by_fold = self._split(targets)
        for member in self._members:
            member.teach(by_fold)

        def opine(fold: int) -> Floats:
            opinions = [member.opine(member.sample[fold], fold) for member in self._members]
            return np.array(opinions, dtype=np.float32)

        return np.concatenate(in_threads(opine, range(len(by_fold))), axis=-1)

    def opine(self, features: Floats, fold: int) -> Floats:
        """Return their opinions on any rows of one fold."""
        opinions = [member.opine(member.describe(features, fold), fold) for member in self._members]
        return np.array(opinions, dtype=np.float32)

    def _split(self, targets: Floats) -> list[Floats]:
        return np.split(targets, self._starts, axis=1)


def _relevance(importances: Floats, features: Floats) -> Floats:
    """Scale the columns, so that those which the trees found useless count little in distances."""
    relative = importances / (importances.mean() or 1) + _LEAST_RELEVANCE
    return np.asarray(np.sqrt(relative / (features.var(axis=0) + 0.5), dtype=np.float32))
