"""The prefilter contract."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from larp.arrays import Floats, Images, Integers, Mask
from larp.data.dataset import Dataset
from larp.method import Method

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
    transitions: Floats | None = None
    """An estimate of P(given label | true class), with a row for each true class."""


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
