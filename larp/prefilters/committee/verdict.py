"""Judge every row, in bounded time and memory: learn from a sample, then score in chunks."""

from dataclasses import dataclass

import numpy as np

from larp.arrays import Floats, Integers, Mask
from larp.data.dataset import Dataset
from larp.data.splits import assign_folds
from larp.prefilters.committee.counting import count_by_label
from larp.prefilters.committee.deliberation import deliberate
from larp.prefilters.committee.evidence import Evidence
from larp.prefilters.committee.rows import Rows
from larp.seeds import generator
from larp.threads import in_threads, one_thread

_FOLDS = 10
_CHUNK_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Verdict:
    labels: Integers
    wrong: Floats
    """Each label's probability of being wrong."""
    alternatives: Integers
    """Each row's likeliest class other than its label."""
    counts: Floats
    """Expected numbers of the rows that are not trusted, by [true class, label]."""
    judged: Mask
    """By class. The others are too small to learn, and their labels are taken as right."""
    recognised: Mask
    """By class: whether the features predict it at all."""
    beliefs: Floats | None
    """P(true class | features), shaped (rows, classes), if asked for."""

    @property
    def noise_rate(self) -> float:
        return float(1 - self.counts.trace() / total) if (total := self.counts.sum()) else 0.0

    @property
    def transitions(self) -> Floats:
        """P(label | true class), shaped [true class, label]."""
        counts = self.counts + np.diag(self.counts.sum(axis=1) == 0)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def flagged(self, threshold: float) -> Mask:
        return self.wrong > threshold

    def suggested(self, threshold: float) -> Integers:
        return np.where(self.flagged(threshold), self.alternatives, self.labels)


def judge(
    data: Dataset, evidence: Evidence, trusted: Mask, seed: int, keep_beliefs: bool = False
) -> Verdict:
    rng = generator("committee", seed)
    folds, classes = _assign_folds(data, rng), len(data.classes)
    rows = Rows(evidence.features, data.labels, folds, trusted, evidence.probabilities, classes)
    judged = rows.learnable_classes()
    verdict = Verdict(
        labels=rows.labels,
        wrong=np.zeros(len(data)),
        alternatives=rows.labels.copy(),
        counts=np.diag(np.bincount(rows.labels, ~trusted, classes)),
        judged=judged,
        recognised=judged.copy(),
        beliefs=np.eye(classes, dtype=np.float32)[rows.labels] if keep_beliefs else None,
    )
    if (judged[rows.labels] & ~trusted).any():
        with one_thread():
            _fill_in(verdict, rows.restrict(judged), rng)
    return verdict


def _assign_folds(data: Dataset, rng: np.random.Generator) -> Integers:
    """With only a few groups, folds balanced by class might put them all in one."""
    groups = np.unique(data.groups, return_inverse=True)[1]
    return groups if groups.max() < _FOLDS else assign_folds(data, _FOLDS, rng)


def _fill_in(verdict: Verdict, rows: Rows, rng: np.random.Generator) -> None:
    """Replace the presumption that every label is right, for the rows of the judged classes."""
    classes, positions = map(np.flatnonzero, (verdict.judged, verdict.judged[verdict.labels]))
    panel, consensus = deliberate(rows.sample(rng), rng)

    def hear(fold: int) -> Floats:
        members = np.flatnonzero(rows.folds == fold)
        counts = np.zeros((rows.classes, rows.classes))
        for chunk in np.array_split(members, len(members) // _CHUNK_ROWS + 1):
            part, places = rows.take(chunk), positions[chunk]
            beliefs = consensus.beliefs(part.add_outside_opinion(panel.opine(part.features, fold)))
            posteriors = consensus.posteriors(beliefs, part)
            counts += count_by_label(posteriors * ~part.trusted, part.labels)
            posteriors[part.labels, np.arange(len(chunk))] = 0
            verdict.wrong[places] = posteriors.sum(axis=0).clip(max=1)
            verdict.alternatives[places] = classes[posteriors.argmax(axis=0)]
            if verdict.beliefs is not None:
                verdict.beliefs[np.ix_(places, classes)] = beliefs.T
        return counts

    verdict.counts[np.ix_(classes, classes)] = sum(in_threads(hear, range(rows.folds.max() + 1)))
    verdict.recognised[classes] = consensus.recognised
