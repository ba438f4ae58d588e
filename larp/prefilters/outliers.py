"""Rows that are far from all others, whatever their label."""

import numpy as np
from pydantic import Field

from larp.data.dataset import Dataset
from larp.prefilters.base import Finding, Prefilter, Scores
from larp.prefilters.neighbours import nearest_others

_FAR_OUT = 3  # Tukey's outer fence, in interquartile ranges


class Outliers(Prefilter):
    """Drops the rows that lie furthest from their nearest neighbours."""

    neighbours: int = Field(default=10, ge=1)
    view: str = "columns"

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        values = nearest_others(train, self.view, self.neighbours)[0].mean(axis=1)
        if not values.any():
            return Scores(values, flagged=values > 0)
        # Distances have a long right tail even in clean data, so the fence is set on their logs.
        lower, upper = np.quantile(values[values > 0], [0.25, 0.75])
        flagged = values > upper * (upper / lower) ** _FAR_OUT
        finding = Finding(f"{flagged.sum():,} rows lie far from all others.")
        return Scores(values, flagged, findings=(finding,) if flagged.any() else ())
