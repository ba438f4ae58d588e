"""The test that every suspected shortcut must pass before it is reported."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from larp.arrays import Floats, Integers
from larp.data.dataset import Dataset

_FALSE_ALARMS = 0.001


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
        return bool(self.z > -ndtri(_FALSE_ALARMS / suspects))


def measure_gap(in_train: Floats, train: Dataset, in_trusted: Floats, trusted: Dataset) -> Gap:
    """Compare class by class, so that a different class balance is not taken for a shortcut."""
    classes = len(train.classes)
    sizes, means, variances = np.stack(
        [
            _by_class(in_train, train.labels, classes),
            _by_class(in_trusted, trusted.labels, classes),
        ],
        axis=1,
    )
    # Each class counts by how well it is measured.
    weights = sizes.prod(axis=0) / sizes.sum(axis=0).clip(1)
    if not weights.any():
        return Gap(0, 0, 1)
    weights /= weights.sum()
    # A few trusted rows can agree by luck, so never believe a spread below the training rows'.
    squared_errors = variances.max(axis=0) * (1 / sizes.clip(1)).sum(axis=0)
    return Gap(means[0] @ weights, means[1] @ weights, np.sqrt(squared_errors @ weights**2))


def _by_class(values: Floats, labels: Integers, classes: int) -> Floats:
    sizes = np.bincount(labels, minlength=classes)
    means = np.bincount(labels, values, classes) / sizes.clip(1)
    variances = np.bincount(labels, (values - means[labels]) ** 2, classes) / sizes.clip(1)
    return np.array([sizes, means, variances])
