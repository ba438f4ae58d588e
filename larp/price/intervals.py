"""Confidence intervals that cover both the seeds and the finite test set.

A statistic is measured once per seed, always on the same test rows. Its mean therefore varies
with the seeds, which their spread shows, and with the rows, which no number of seeds averages
away. A bootstrap of the rows measures the second part. The two are combined as in Banerjee's
solution of the Behrens-Fisher problem: each variance is weighted by its own critical value.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri, stdtrit

from larp.arrays import Floats, Integers
from larp.seeds import generator

CONFIDENCE = 0.95
_DRAWS, _DRAWS_AT_ONCE = 500, 50


class Estimate(BaseModel, frozen=True):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def from_draws(cls, draws: Floats) -> Self:
        """Summarise `draws[draw, seed]`, as `bootstrap` returns them."""
        observed, resampled = draws[0], draws[1:]
        seeds, level = len(observed), (1 + CONFIDENCE) / 2
        rows = resampled.mean(axis=1).var(ddof=1)
        squared_margin = ndtri(level) ** 2 * rows
        if seeds > 1:
            # Luck that is peculiar to one seed on one row shows in both spreads: count it once.
            in_both = (resampled - resampled.mean(axis=0)).var(axis=1, ddof=1).mean() / seeds
            by_rows = ndtri(level) ** 2 * max(0, rows - in_both)
            by_seeds = stdtrit(seeds - 1, level) ** 2 * observed.var(ddof=1) / seeds
            squared_margin = max(squared_margin, by_rows + by_seeds)
        # Rounded, since a dashboard's narrow column would show -1.8e-19 as -1.8.
        mean, margin = np.round([observed.mean(), np.sqrt(squared_margin)], 12) + 0.0
        return cls(mean=mean, low=mean - margin, high=mean + margin)


def bootstrap(statistic: Callable[[Floats], Floats], groups: Integers) -> Floats:
    """Stack `statistic(weights)` for the rows as they are, and then for reweighted rows.

    Each group gets one exponential weight (the Bayesian bootstrap), so a rare class never
    vanishes from a draw.
    """
    rng = generator("bootstrap")
    distinct, group_of_row = np.unique(groups, return_inverse=True)
    draws = [statistic(np.ones((1, len(groups))))]
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        weights = rng.exponential(size=(_DRAWS_AT_ONCE, len(distinct)))
        draws.append(statistic(weights[:, group_of_row]))
    return np.concatenate(draws)
