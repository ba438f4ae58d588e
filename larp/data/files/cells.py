"""Columns of cells as a file holds them: numbers if it stores numbers, and otherwise text."""

import json
import math
from collections.abc import Sequence
from types import NoneType
from typing import Any

import pandas as pd
import pyarrow as pa


def from_values(values: Sequence[Any]) -> pd.Series:
    types = set(map(type, values)) - {NoneType}
    if types <= {str}:
        return pd.Series(values, dtype="str").fillna("")
    if types <= {int, float}:
        try:
            return from_arrow(pa.array(values))
        except (OverflowError, pa.ArrowInvalid):
            pass  # Whole numbers too long for a machine word stay exact as text.
    return pd.Series(list(map(_spell, values)), dtype="str")


def from_arrow(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return pd.Series(pd.arrays.ArrowExtensionArray(values))
    if pa.types.is_dictionary(values.type):
        return from_arrow(values.cast(values.type.value_type))
    try:
        return pd.Series(values.cast(pa.large_string()), dtype="str").fillna("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        return from_values(values.to_pylist())


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_text(column: pd.Series) -> pd.Series:
    """A missing cell becomes the empty text."""
    if not holds_numbers(column):
        return column
    text = pd.Series(pa.array(column).cast(pa.large_string()), dtype="str").set_axis(column.index)
    return text.fillna("").replace("nan", "")


def stack(parts: Sequence[pd.Series]) -> pd.Series:
    """Join pieces of one column end to end, as text unless they all hold one type."""
    if len({part.dtype for part in parts}) > 1:
        parts = [as_text(part) for part in parts]
    return pd.concat(parts, ignore_index=True)


def _spell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
