"""What may be said of a row that is set aside, whose cells may hold anything in any column."""

from collections.abc import Iterable

import pandas as pd

from larp.arrays import Mask
from larp.data.files.cells import as_text
from larp.data.files.images import IMAGE_SUFFIXES

_CHARACTERS = (r"\d", r"[^\W\d_]", r"\s", r"[^\w\s]")


def labels_to_disclose(labels: pd.Series, usable: Mask) -> pd.Series:
    """Blank those that are not one of the classes."""
    return labels.where(labels.isin(labels[usable].unique()), "")


def is_stray(ids: pd.Series, usable: Mask, others: Iterable[pd.Series]) -> Mask:
    """Find the lines, such as a remark under the table, whose text merely lies in the id column.

    Their other cells are empty, or the text has other kinds of characters than any usable id has.
    """
    if usable.all():
        return ~usable
    has_company = pd.Series(False, ids.index)
    for column in others:
        has_company[~usable] |= as_text(column[~usable]).str.strip() != ""
    text = ids.str.strip()
    kinds = pd.MultiIndex.from_arrays([text.str.contains(kind) for kind in _CHARACTERS])
    is_like_an_id = has_company.to_numpy() & kinds.isin(kinds[usable].unique())
    stray: Mask = ~usable & ~is_like_an_id
    return stray


def names_an_image(ids: pd.Series) -> Mask:
    return ids.str.strip().str.lower().str.endswith(IMAGE_SUFFIXES).to_numpy()
