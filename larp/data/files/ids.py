"""Recognise a column that names rows instead of describing them."""

import math
import re

import pandas as pd
from scipy.special import pdtr

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|index|idx|key|row|column 1"
    r"|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[dD]"
)
_FEWEST_ROWS = 10
_DIFFERENT = 0.8
"""The share of an id's values that differ. Not all, because some rows are there twice."""


def looks_like_id(name: str, column: pd.Series) -> bool:
    values = column.dropna()
    if len(values) < _FEWEST_ROWS or values.dtype.kind == "M":
        return False
    if values.dtype.kind == "f":
        if (values % 1 != 0).any():
            return False
        if values.min() >= 2**53:  # so long that no measurement is, and that floats round them
            return True
    if values.nunique() < _DIFFERENT * len(values):
        return False
    if _ID_NAME.fullmatch(name):
        return True
    return _is_serial(values) if values.dtype.kind == "f" else _is_code(values.astype("str"))


def _is_serial(numbers: pd.Series) -> bool:
    """Measurements in so narrow a range would repeat far more often, by chance alone."""
    rows, span = len(numbers), numbers.max() - numbers.min() + 1
    expected_repeats = rows + span * math.expm1(-rows / span)
    repeats = rows - numbers.nunique()
    improbable = 2 * repeats < expected_repeats and pdtr(repeats, expected_repeats) < 1e-4
    return bool(improbable or (numbers.diff().iloc[1:] == 1).all())


def _is_code(text: pd.Series) -> bool:
    """Codes such as P-0042 follow a template or have one length. Free text does neither."""
    text = text.head(5_000)
    if text.str.contains(r"\s|\d[.,:]\d").mean() > 0.1 or text.str.contains(r"\d").mean() < 0.7:
        return False
    templates = text.str.replace(r"[0-9a-fA-F]+", "", regex=True).nunique()
    return templates <= max(3, len(text) / 20) or text.str.len().nunique() == 1
