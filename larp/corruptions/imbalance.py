"""Class imbalance with a long tail."""

from typing import ClassVar, Literal

import numpy as np

from larp.corruptions.base import Corrupted, Corruption
from larp.data.dataset import Dataset


class Imbalance(Corruption):
    """The last class loses `rate` of its rows and the first none, geometrically in between."""

    damage: ClassVar[Literal["balance"]] = "balance"

    def corrupt(self, rows: Dataset, rng: np.random.Generator) -> Corrupted:
        kept = np.zeros(len(rows), dtype=bool)
        for label, share in enumerate((1 - self.rate) ** np.linspace(0, 1, len(rows.classes))):
            members = rng.permutation(np.flatnonzero(rows.labels == label))
            kept[members[: max(1, round(share * len(members)))]] = True
        return Corrupted(rows.take(kept), np.zeros(kept.sum(), dtype=bool))
