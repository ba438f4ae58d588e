"""Split rows in proportion to their classes, never separating a group."""

import numpy as np
import pandas as pd

from larp.arrays import Floats, Integers
from larp.data.dataset import Dataset

_GROUPS_PER_CLASS = 5


def hold_out(rows: Dataset, count: int, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """Return about `count` rows and the rest. Under one generator, smaller draws are nested."""
    held = _positions(rows, rng) < count / len(rows)
    return rows.take(held), rows.take(~held)


def assign_folds(rows: Dataset, folds: int, rng: np.random.Generator) -> Integers:
    """Give each row a fold. With very few rows or groups, a fold may be empty."""
    return (_positions(rows, rng) * folds).astype(np.intp)


def _positions(rows: Dataset, rng: np.random.Generator) -> Floats:
    """Spread each class's groups evenly over (0, 1), in random order.

    A class with one group lands on 0.5, so a hold-out of up to half leaves it for training.
    scikit-learn's StratifiedGroupKFold loops over groups in Python, and here most rows are one.
    """
    _, first_row, group_of_row, sizes = np.unique(
        rows.groups, return_index=True, return_inverse=True, return_counts=True
    )
    shuffled = pd.Series(sizes).iloc[rng.permutation(len(sizes))]
    strata = rows.labels[first_row]
    # A few large groups, such as sites, cannot be balanced by class and still fill every split.
    if len(sizes) < min(_GROUPS_PER_CLASS * len(rows.classes), len(rows) / 2):
        strata = np.zeros_like(strata)
    by_class = shuffled.groupby(strata[shuffled.index])
    midpoints = (by_class.cumsum() - shuffled / 2) / by_class.transform("sum")
    return midpoints.sort_index().to_numpy()[group_of_row]
