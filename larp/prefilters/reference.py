"""Two yardsticks: a prefilter that knows nothing, and one that knows everything."""

from typing import ClassVar

from larp.arrays import Mask
from larp.data.dataset import Dataset
from larp.errors import LarpError
from larp.prefilters.base import Prefilter, Scores
from larp.seeds import generator


class Random(Prefilter):
    """Drops rows at random, to show what a smaller dataset alone would cost."""

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        return Scores(generator("random prefilter", seed).random(len(train)))


class Oracle(Prefilter):
    """Drops exactly the corrupted rows. It is shown for reference, and is never chosen."""

    cuts: ClassVar[tuple[float, ...]] = ()

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        raise LarpError("The oracle works only on its own in a study, which knows the corruption.")

    def reveal(self, touched: Mask) -> Scores:
        return Scores(touched.astype(float), flagged=touched)
