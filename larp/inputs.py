"""Check what a caller hands to `larp.score`, and convert it without changing the original."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.decomposition import TruncatedSVD

from larp.arrays import Array, Floats, Images, Integers, Mask
from larp.data.dataset import Features
from larp.data.encoding import as_text
from larp.errors import LarpError
from larp.threads import one_thread

_MOST_DENSE_COLUMNS, _SPARSE_DIMENSIONS = 1000, 128
_FEW_CLASSES = 20


def code_labels(labels: Any) -> tuple[Integers, pd.Index]:
    """Return each row's position among the sorted classes, and the classes, in their own type."""
    column = _column("labels", labels)
    if column.isna().any():
        raise LarpError(
            f"{column.isna().sum():,} rows have no label, the first at position "
            f"{column.isna().argmax()}. Label them or leave them out."
        )
    codes, classes = _factorize("labels", column)
    if len(classes) < 2:
        raise LarpError(f"The labels must hold at least two classes, but they hold {len(classes)}.")
    if len(classes) > max(_FEW_CLASSES, len(codes) / 2):
        raise LarpError(
            f"There are {len(classes):,} different labels in {len(codes):,} rows. They look like "
            "ids or measurements, and only classes can be checked."
        )
    return codes, pd.Index(classes)


def code_groups(groups: Any, rows: int) -> Floats:
    """A row with no group stays without one."""
    codes, names = _factorize("groups", _column("groups", groups, rows))
    if len(names) == 1 and codes.min() == 0:
        raise LarpError("All rows are in one group, so none can be evidence for another.")
    return np.where(codes < 0, np.nan, codes)


def mask(name: str, given: Any, rows: int) -> Mask:
    if given is None:
        return np.zeros(rows, dtype=bool)
    column = _column(name, given, rows)
    if not column.isin([True, False, 0, 1]).all():
        raise LarpError(f"{name} must hold True or False for each row.")
    return column.to_numpy(dtype=bool)


def matrix(name: str, given: Any, rows: int) -> Floats:
    try:
        values = np.asarray(given, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise LarpError(f"{name} must be an array of numbers ({error}).") from error
    if values.ndim != 2 or len(values) != rows or not values.size:
        raise LarpError(f"{name} must have the shape ({rows}, columns), not {values.shape}.")
    if not (finite := np.isfinite(values).all(axis=1)).all():
        raise LarpError(f"{name} has a missing or infinite value in row {finite.argmin()}.")
    return values


def votes(probabilities: Any, classes: pd.Index, rows: int) -> Floats:
    if isinstance(probabilities, pd.DataFrame) and set(probabilities.columns) == set(classes):
        probabilities = probabilities.reindex(columns=classes)
    values = matrix("probabilities", probabilities, rows)
    if values.shape[1] != len(classes):
        raise LarpError(
            f"probabilities has {values.shape[1]} columns, but there are {len(classes)} classes."
        )
    if values.min() < 0 or not np.allclose(values.sum(axis=1), 1, atol=0.02):
        raise LarpError("Each row of probabilities must be non-negative and add up to 1.")
    return values


def features(given: Any) -> Features:
    """Return a table, or byte images shaped (rows, height, width, channels)."""
    if issparse(given):
        given = _dense(given)
    elif hasattr(given, "to_pandas"):  # polars and pyarrow
        given = given.to_pandas()
    if not isinstance(given, pd.DataFrame | pd.Series):
        array = _array(given)
        if array.ndim > 2:
            return _images(array)
        given = pd.DataFrame(array, copy=False).infer_objects()
    table = pd.DataFrame(given)
    if table.empty:
        raise LarpError(f"features is empty: its shape is {table.shape}.")
    table = table.set_axis(range(table.shape[1]), axis=1)
    # Cells such as lists cannot be hashed, which finding the copies needs.
    for position in table.columns[table.dtypes == "object"]:
        table[position] = as_text(table[position])
    return table


def index_of(*given: Any) -> pd.Index | None:
    indexed = (part.index for part in given if isinstance(part, pd.DataFrame | pd.Series))
    return next(indexed, None)


def _column(name: str, given: Any, rows: int | None = None) -> pd.Series:
    if getattr(given, "ndim", 1) == 2 and given.shape[1] == 1:
        given = pd.DataFrame(given).iloc[:, 0]
    if not pd.api.types.is_list_like(given, allow_sets=False) or getattr(given, "ndim", 1) != 1:
        arrived = getattr(given, "shape", type(given).__name__)
        raise LarpError(f"{name} must hold one value for each row, but it is {arrived}.")
    column = pd.Series(np.asarray(given) if hasattr(given, "numpy") else given)
    if rows is not None and len(column) != rows:
        raise LarpError(f"There are {rows:,} labels, but {name} has {len(column):,} values.")
    return column


def _factorize(name: str, column: pd.Series) -> tuple[Integers, Any]:
    """Number the values in sorted order, or else in order of appearance."""
    with suppress(TypeError):
        return pd.factorize(column, sort=True)
    try:
        return pd.factorize(column)
    except TypeError as error:
        raise LarpError(f"{name} must hold one value for each row ({error}).") from error


def _array(given: Any) -> Array:
    # As objects, or numpy would pad every text to the longest and turn numbers beside it to text.
    is_plain = isinstance(given, list | tuple) and given and np.ndim(given[0]) < 2
    try:
        array = np.asarray(given, dtype=object if is_plain else None)
    except ValueError as error:
        raise LarpError("The images differ in size. Resize them to one shape.") from error
    if array.ndim == 0:
        raise LarpError(f"features must be a table, an array or images, not {given!r:.60}.")
    return array


def _images(array: Array) -> Images:
    """Values that are not bytes are stretched over 0 to 255."""
    if array.ndim == 3:
        array = array[..., np.newaxis]
    elif array.ndim == 4 and array.shape[1] <= 4 < array.shape[3]:
        array = array.transpose(0, 2, 3, 1)
    if array.ndim != 4 or array.shape[3] > 4 or not array.size or array.dtype.kind not in "biuf":
        raise LarpError(
            "Images must be numbers shaped (rows, height, width) or (rows, height, width, "
            f"channels), with at most 4 channels, not {array.dtype} shaped {array.shape}."
        )
    if array.dtype != np.uint8:
        low, high = float(array.min()), float(array.max())
        if not np.isfinite(high - low):
            raise LarpError("The images hold a missing or infinite value.")
        array = np.rint((array - low) * (255 / ((high - low) or 1)))
    return np.ascontiguousarray(array, dtype=np.uint8)


def _dense(sparse: Any) -> Floats:
    if sparse.shape[1] <= _MOST_DENSE_COLUMNS:
        return np.asarray(sparse.toarray())
    if not np.isfinite(sparse.sum()):
        raise LarpError("A wide sparse matrix may not hold a missing or infinite value.")
    with one_thread():
        return np.asarray(TruncatedSVD(_SPARSE_DIMENSIONS, random_state=0).fit_transform(sparse))
