"""The test that every suspected shortcut must pass before it is reported."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from larp.arrays import Floats
from larp.data.dataset import Dataset

FALSE_ALARMS = 0.001


class Gap(NamedTuple):
    """How much a cue helps to predict the label, on average, in training and in trusted rows."""

    train: float
    trusted: float
    standard_error: float

    @property
    def z(self) -> float:
        return (self.train - self.trusted) / max(self.standard_error, 1e-12)

    def is_beyond_chance(self, suspects: int = 1) -> bool:
        """One-sided, since label noise can only make a real feature help less in training."""
        return bool(self.z > -ndtri(FALSE_ALARMS / suspects))


def measure_gap(in_train: Floats, train: Dataset, in_trusted: Floats, trusted: Dataset) -> Gap:
    """Compare class by class, so that a different class balance is not taken for a shortcut."""
    sizes, means, variances = np.stack(
        [_by_class(in_train, train), _by_class(in_trusted, trusted)], axis=1
    )
    # Each class counts by how well it is measured.
    weights = sizes.prod(axis=0) / sizes.sum(axis=0).clip(1)
    if not weights.any():
        return Gap(0, 0, 1)
    weights /= weights.sum()
    # A few trusted rows can agree by luck, so never believe a spread below the training rows'.
    squared_errors = variances.max(axis=0) * (1 / sizes.clip(1)).sum(axis=0)
    return Gap(means[0] @ weights, means[1] @ weights, np.sqrt(squared_errors @ weights**2))


def _by_class(values: Floats, rows: Dataset) -> Floats:
    """Sizes, means and variances. Rows of one group stray together, and so count for less."""
    labels, classes = rows.labels, len(rows.classes)
    sizes = np.bincount(labels, minlength=classes)
    means = np.bincount(labels, values, classes) / sizes.clip(1)
    strays = values - means[labels]
    of_group = pd.Series(strays).groupby([rows.groups, labels]).transform("sum").to_numpy()
    squares = [np.bincount(labels, strays * each, classes) for each in (strays, of_group)]
    return np.array([sizes, means, np.max(squares, axis=0) / sizes.clip(1)])
