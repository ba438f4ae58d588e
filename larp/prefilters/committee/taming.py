"""Reshape long-tailed columns, which would defeat distances and random splits alike."""

import numpy as np
from scipy.special import ndtri

from larp.arrays import Floats

_LEVELS = np.linspace(0, 1, 203)[1:-1]
_QUARTILES = np.searchsorted(_LEVELS, [0.25, 0.75])
_MOST_ROWS_TO_MEASURE = 20_000
_LONG_TAIL = 1.5
"""The standard deviation over the interquartile range, which is 0.74 for a normal column."""
_FARTHEST = 5


def tame(features: Floats) -> Floats:
    """Return a copy in which such columns are normal scores, and none reaches far from 0."""
    tamed = np.ascontiguousarray(features.clip(-_FARTHEST, _FARTHEST), dtype=np.float32)
    sample = features[:: len(features) // _MOST_ROWS_TO_MEASURE + 1]
    ordered, spreads = np.sort(sample, axis=0), sample.std(axis=0)
    quantiles = ordered[(_LEVELS * len(ordered)).astype(int)]
    low, high = quantiles[_QUARTILES]
    for column in np.flatnonzero((high > low) & (spreads > _LONG_TAIL * (high - low))):
        knots, knot_of_level = np.unique(quantiles[:, column], return_inverse=True)
        scores = np.bincount(knot_of_level, ndtri(_LEVELS)) / np.bincount(knot_of_level)
        tamed[:, column] = spreads[column] * np.interp(features[:, column], knots, scores)
    return tamed
