"""The prefilter contract."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from larp.arrays import Floats, Images, Integers, Mask
from larp.data.dataset import Dataset
from larp.method import Method
from larp.prefilters.diagnosis import Diagnosis

SMALL_CUTS = (0.005, 0.01, 0.02)


@dataclass(frozen=True, eq=False)
class Finding:
    """Something that a prefilter noticed, in a sentence and perhaps a picture."""

    text: str
    pictures: Images | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """A prefilter's verdict on each training row."""

    values: Floats
    """The highest are dropped first. Every cut drops the infinite ones, and a share of the rest."""
    flagged: Mask | None = None
    """The prefilter's own cut, if it has one. No other row scores higher than these."""
    suggested: Integers | None = None
    findings: tuple[Finding, ...] = ()
    diagnosis: Diagnosis | None = None
    """From a prefilter that tells wrong labels from hard rows."""

    @classmethod
    def of(cls, diagnosis: Diagnosis, findings: tuple[Finding, ...] = ()) -> Self:
        return cls(diagnosis.scores, diagnosis.flagged, diagnosis.suggested, findings, diagnosis)

    def first(self, count: int) -> "Scores":
        flagged = None if self.flagged is None else self.flagged[:count]
        suggested = None if self.suggested is None else self.suggested[:count]
        diagnosis = self.diagnosis and self.diagnosis.take(np.arange(count))
        return Scores(self.values[:count], flagged, suggested, self.findings, diagnosis)

    def revised(self, diagnosis: Diagnosis) -> "Scores":
        """Follow a new diagnosis, but for the rows that an earlier stage of a chain dropped."""
        certain = np.isposinf(self.values)
        values, flagged = np.where(certain, np.inf, diagnosis.scores), certain | diagnosis.flagged
        return Scores(values, flagged, diagnosis.suggested, self.findings, diagnosis)


class Prefilter(Method):
    """Scores the training rows once. Each cut of that ranking is a candidate subset."""

    cuts: ClassVar[tuple[float, ...]] = (*SMALL_CUTS, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
    """The shares of rows to try dropping, unless the study sets its own."""
    needs_trusted: ClassVar[bool] = False

    @abstractmethod
    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        """Score `train`. The `trusted` rows, if any, are known to be free of corruption."""

    def parts(self) -> tuple["Prefilter", ...]:
        """The prefilters that do the work, in order: just this one, unless it is a chain."""
        return (self,)
