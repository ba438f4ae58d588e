"""Find rows that are copies of each other, so that no split or fold separates them."""

import hashlib

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from larp.arrays import Images, Integers

# Equal rows are a coincidence, not copies, if chance alone would give a row this many twins.
_TWINS_BY_CHANCE = 0.05


def copy_numbers(features: pd.DataFrame | Images) -> Integers:
    """Number the rows from 0, giving copies the same number."""
    if isinstance(features, pd.DataFrame):
        hashes = pd.util.hash_pandas_object(features, index=False).to_numpy()
        numbers = pd.factorize(hashes)[0]
        repeated = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
        coincidences = repeated[_likely_by_chance(features, repeated)]
        numbers[coincidences] = len(numbers) + coincidences
        return pd.factorize(numbers)[0]
    digests = [hashlib.sha256(image.tobytes()).digest() for image in features]
    return pd.factorize(np.array(digests, dtype=object))[0]


def link_copies(features: pd.DataFrame | Images, groups: ArrayLike | None) -> Integers:
    """Merge the given groups wherever they share a copy. A missing group links nothing."""
    copies = copy_numbers(features)
    if groups is None:
        return copies
    size = len(copies)
    given = pd.factorize(np.asarray(groups))[0]
    known = given >= 0
    edges = (copies[known], size + given[known])
    links = coo_array((np.ones(known.sum()), edges), shape=(2 * size, 2 * size))
    return pd.factorize(connected_components(links, directed=False)[1][copies])[0]


def _likely_by_chance(table: pd.DataFrame, rows: Integers) -> np.ndarray:
    """A table of a few yes-or-no columns repeats itself without anyone copying a row."""
    twins = np.full(len(rows), float(len(table)))
    for _, column in table.items():
        if twins.max(initial=0) < _TWINS_BY_CHANCE:
            break
        values = pd.factorize(column, use_na_sentinel=False)[0]
        twins *= np.bincount(values)[values[rows]] / len(table)
    return twins >= _TWINS_BY_CHANCE
