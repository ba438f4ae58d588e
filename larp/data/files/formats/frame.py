"""A pandas DataFrame, whose kept rows are written as Parquet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from larp.arrays import Mask
from larp.data.files.cells import from_arrow
from larp.data.files.limits import check_size
from larp.data.files.names import column_names
from larp.data.files.table import Table

_NAME = "the DataFrame"


def read(frame: pd.DataFrame) -> Table:
    check_size(_NAME, *frame.shape)
    # A copy, so that what the caller does to the frame later cannot reach the release.
    frame = frame.set_axis(column_names(frame.columns, _NAME), axis="columns").copy()
    mixed = [name for name, column in frame.items() if not _has_one_type(column)]
    frame = frame.astype(dict.fromkeys(mixed, "str"))
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    columns = {
        str(name): from_arrow(pa.array(column, from_pandas=True))
        for name, column in (frame.reset_index(levels) if levels else frame).items()
    }

    def write(keep: Mask, folder: Path) -> None:
        frame[keep].to_parquet(folder / "data.parquet")

    note = "Parquet cannot store the values of {!r} as they are, so they are published as text."
    return Table(_NAME, columns, range(len(frame)), write, notes=list(map(note.format, mixed)))


def _has_one_type(column: pd.Series) -> bool:
    try:
        pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return False
    return True
