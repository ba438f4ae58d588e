"""The rows as the committee takes them, and the sample that it learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from larp.arrays import Floats, Integers, Mask
from larp.prefilters.committee.taming import tame

_LEAST_WITNESSES = 3
_MOST_SAMPLE_ROWS, _MOST_SAMPLE_CELLS = 50_000, 20_000_000


@dataclass(frozen=True, eq=False)
class Rows:
    features: Floats
    labels: Integers
    folds: Integers
    groups: Integers
    trusted: Mask
    probabilities: Floats | None
    classes: int

    def take(self, rows: Integers | Mask | slice) -> Self:
        return replace(
            self,
            features=self.features[rows],
            labels=self.labels[rows],
            folds=self.folds[rows],
            groups=self.groups[rows],
            trusted=self.trusted[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
        )

    def one_hot(self) -> Floats:
        return np.eye(self.classes, dtype=np.float32).take(self.labels, axis=1)

    def likelihoods(self, transitions: Floats) -> Floats:
        """P(label | true class). A trusted label can only come from its own class."""
        table = np.hstack([transitions, np.eye(self.classes)], dtype=np.float32)
        return table.take(self.labels + self.classes * self.trusted, axis=1)

    def posteriors(self, beliefs: Floats, transitions: Floats) -> Floats:
        """P(true class | features, label)."""
        joint = (beliefs + 1e-20) * self.likelihoods(transitions)
        return np.asarray(joint / joint.sum(axis=0))

    def wrong(self, beliefs: Floats, transitions: Floats) -> Floats:
        """Each label's probability of being wrong, leaving out the trusted ones."""
        right = self.posteriors(beliefs, transitions)[self.labels, np.arange(len(self.labels))]
        return np.asarray(1 - right[~self.trusted])

    def learnable_classes(self, least: int = _LEAST_WITNESSES) -> Mask:
        """Those with a few rows outside any one fold, if there are at least two such classes."""
        by_fold = np.zeros((self.classes, self.folds.max(initial=0) + 1), dtype=int)
        np.add.at(by_fold, (self.labels, self.folds), 1)
        enough = by_fold.sum(axis=1) - by_fold.max(axis=1) >= least
        return np.asarray(enough & (enough.sum() >= 2))

    def restrict(self, classes: Mask) -> Self:
        """Keep these classes, and number them and the remaining folds from 0."""
        rows = self if classes.all() else self.take(classes[self.labels])
        if rows.probabilities is not None and not classes.all():
            rows = replace(rows, probabilities=rows.probabilities[:, classes])
        return replace(
            rows,
            features=tame(rows.features),
            labels=classes.cumsum()[rows.labels] - 1,
            folds=np.unique(rows.folds, return_inverse=True)[1],
            classes=int(classes.sum()),
        )

    def sample(self, rng: np.random.Generator) -> Self:
        """Take a row of each class in each fold, then the trusted rows, then the rest."""
        size = min(_MOST_SAMPLE_ROWS, _MOST_SAMPLE_CELLS // self.classes)
        order = rng.permutation(len(self.labels))
        is_spare = pd.Series((self.folds * self.classes + self.labels)[order]).duplicated()
        # Only the other rows show the noise, so trusted ones beyond half of the sample come last.
        trusted = self.trusted[order]
        turn = np.where(trusted, 2 * (trusted.cumsum() > size // 2), 1)
        by_priority = order[np.lexsort((turn, is_spare))]
        # In random order within each fold, so that no tie is broken by class or by file order.
        sample = rng.permutation(by_priority[: max(size, (~is_spare).sum())])
        return self.take(sample[np.argsort(self.folds[sample], kind="stable")])

    def add_outside_opinion(self, opinions: Floats) -> Floats:
        if self.probabilities is None:
            return opinions
        outside = np.log(self.probabilities.T + 0.01 / self.classes, dtype=np.float32)
        return np.concatenate([opinions, outside[None]])
