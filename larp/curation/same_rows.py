"""Find the same rows again in another version of the input."""

import pandas as pd

from larp.arrays import Integers


def same_rows(contents: pd.Series, among: pd.Series) -> Integers:
    """The position of each content among the others, or -1. Copies are paired in their order."""

    def keys(hashes: pd.Series) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes.to_numpy()).cumcount()])

    return keys(among).get_indexer(keys(contents))
