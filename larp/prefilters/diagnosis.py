"""What is known of a dataset's wrong labels, as against what is only suspected."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from larp.arrays import Floats, Integers, Mask

Evidence: TypeAlias = Literal["found", "undecided", "unpredictable"]
UNPROVEN = 0.25
"""What a suspicion is worth without evidence: enough to rank rows by, and too little to flag."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A row is flagged if there is evidence against its label, and doubtful if models disagree."""

    evidence: Evidence
    floor: float
    """At least this share of the labels is wrong."""
    threshold: float
    labels: Integers
    alternatives: Integers
    """Each row's likeliest class other than its label."""
    suspicions: Floats
    """Each label's probability of being wrong, if the models are right."""
    proven: Mask
    """The rows whose suspicions have evidence behind them."""
    disputed: Mask
    """The rows for which the models prefer another class."""
    stated_rate: float | None = None
    """The share of wrong labels, if a person gave it."""

    @classmethod
    def presuming_right(cls, labels: Integers, threshold: float) -> Self:
        nothing = np.zeros(len(labels), dtype=bool)
        return cls(
            "undecided", 0, threshold, labels, labels, np.zeros(len(labels)), nothing, nothing
        )

    @property
    def scores(self) -> Floats:
        return np.where(self.proven, self.suspicions, UNPROVEN * self.suspicions)

    @property
    def suspected(self) -> Mask:
        return self.suspicions > self.threshold

    @property
    def flagged(self) -> Mask:
        return self.proven & self.suspected

    @property
    def doubtful(self) -> Mask:
        is_predictable = self.evidence != "unpredictable"
        return (self.disputed | self.suspected) & ~self.flagged & is_predictable

    @property
    def suggested(self) -> Integers:
        return np.where(self.flagged, self.alternatives, self.labels)

    def counts(self, classes: int) -> Floats:
        """The numbers of rows that there is evidence for, by [true class, label]."""
        wrong, counts = self.suspicions * self.proven, np.zeros((classes, classes))
        np.add.at(counts, (self.alternatives, self.labels), wrong)
        np.add.at(counts, (self.labels, self.labels), 1 - wrong)
        return counts

    def take(self, rows: Integers | Mask) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    def with_rows(self, rows: Integers | Mask, other: Self) -> Self:
        """Take the other's conclusions, which are about just these rows."""
        merged = {name: getattr(self, name).copy() for name in _BY_ROW}
        for name, values in merged.items():
            values[rows] = getattr(other, name)
        return replace(other, floor=other.floor * len(other.labels) / len(self.labels), **merged)

    def at_rate(self, rate: float, rows: Mask) -> Self:
        """Shift the odds of these rows until as many are wrong as a person knows to be.

        No rate tells which labels are wrong, if the features do not predict them.
        """
        movable = rows & (self.suspicions > 0)
        if self.evidence == "unpredictable" or not movable.any():
            return self
        stated = replace(self, stated_rate=rate, floor=min(self.floor, rate))
        if rate == 0:
            return replace(stated, evidence="undecided", proven=self.proven & ~rows)
        logits = logit(self.suspicions[movable].clip(max=1 - 1e-9))
        wanted = min(rate * rows.sum(), 0.99 * movable.sum())
        shift = brentq(lambda shift: expit(logits + shift).sum() - wanted, -800, 800)
        suspicions = self.suspicions.copy()
        suspicions[movable] = expit(logits + shift)
        return replace(stated, evidence="found", suspicions=suspicions, proven=self.proven | rows)


def as_transitions(counts: Floats) -> Floats:
    """P(label | true class), with a row for each true class."""
    counts = counts + np.diag(counts.sum(axis=1) == 0)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


_BY_ROW = ("labels", "alternatives", "suspicions", "proven", "disputed")
