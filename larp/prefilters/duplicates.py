"""Exact and near duplicates. One row of each set stays."""

import numpy as np
import pandas as pd
from pydantic import Field

from larp.data.copies import copy_numbers
from larp.data.dataset import Dataset
from larp.prefilters.base import Finding, Prefilter, Scores
from larp.prefilters.neighbours import nearest_others
from larp.seeds import generator

_NEIGHBOURS = 10


class Duplicates(Prefilter):
    """Drops copies and near copies of other rows, keeping one of each."""

    closeness: float = Field(default=0.1, ge=0, lt=1)
    """Near copies are closer than this share of the usual distance to a row's tenth neighbour."""
    view: str = "columns"

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        copies = copy_numbers(train.features)
        # Of copies that disagree on the label, one with the commonest label stays.
        votes = pd.Series(copies).groupby([copies, train.labels]).transform("size").to_numpy()
        by_priority = np.lexsort((generator("duplicates", seed).random(len(train)), -votes))
        originals = by_priority[~pd.Series(copies[by_priority]).duplicated()]

        values = np.ones(len(train))
        values[originals] = self._nearness(train.take(originals)) if len(originals) > 1 else 0
        flagged = values >= 1 - self.closeness
        exact = len(train) - len(originals)
        text = f"{exact:,} rows are copies of others, and {flagged.sum() - exact:,} near copies."
        return Scores(values, flagged, findings=(Finding(text),) if flagged.any() else ())

    def _nearness(self, rows: Dataset) -> np.ndarray:
        """1 less each row's relative distance to the nearest row that comes before it."""
        distances, positions = nearest_others(rows, self.view, _NEIGHBOURS)
        is_earlier = positions < np.arange(len(rows))[:, np.newaxis]
        usual = np.median(distances[:, -1])
        if not usual:  # rows that are alike by the dozen are the nature of the data
            return np.zeros(len(rows))
        nearest = np.where(is_earlier, distances, np.inf).min(axis=1)
        # In few dimensions, or a crowded region, close neighbours are no sign of copying.
        scale = np.minimum(usual, distances[:, -1]).clip(1e-12)
        return np.asarray(np.where(distances[:, -1] > 0, 1 - nearest / scale, 0).clip(0))
