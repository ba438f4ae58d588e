"""A pandas DataFrame, whose kept rows are written as Parquet."""

from collections.abc import Iterable
from datetime import date, datetime
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from larp.data.files.cells import from_arrow
from larp.data.files.formats import hub
from larp.data.files.formats.arrow import METADATA_NOTE, ROWS_AT_ONCE, ArrowRows
from larp.data.files.limits import check_size
from larp.data.files.names import column_names
from larp.data.files.table import Selection, Table
from larp.errors import LarpError

_NAME = "the DataFrame"


def read(frame: pd.DataFrame) -> Table:
    check_size(_NAME, *frame.shape)
    # A copy, so that what the caller does to the frame later cannot reach the release.
    frame = frame.set_axis(column_names(frame.columns, _NAME), axis="columns").copy()
    has_attrs, frame.attrs = bool(frame.attrs), {}
    as_text = [name for name, column in frame.items() if _needs_text(str(name), column)]
    frame = frame.astype(dict.fromkeys(as_text, "str"))
    index = pd.DataFrame(
        {at: frame.index.get_level_values(at) for at in range(frame.index.nlevels)}
    )
    if odd := [level for level, values in index.items() if _needs_text("index", values)]:
        as_text.append("index")
        index = index.astype(dict.fromkeys(odd, "str"))
        frame = frame.set_index([index[level] for level in index]).rename_axis(frame.index.names)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    columns, embedded = {}, {}
    for name, column in (frame.reset_index(levels) if levels else frame).items():
        values = pa.table([column], names=["values"]).column(0)
        if hub.holds_images(values.type):
            embedded[str(name)] = partial(hub.image_bytes, values.chunks)
            values = values.flatten()[values.type.get_field_index("path")]
        columns[str(name)] = from_arrow(values)

    def write(selection: Selection, folder: Path) -> None:
        # An index that merely counts the rows needs no column until some of them go.
        counts = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
        stored = None if counts and selection.keep.all() else True
        table = pa.Table.from_pandas(frame, preserve_index=stored)
        rows = ArrowRows(table.schema, partial(_batches, table), columns)
        rows.write(selection, folder / "data.parquet")

    notes = [f"Parquet has no type for {name!r}, so it is published as text." for name in as_text]
    return Table(
        _NAME,
        columns,
        range(len(frame)),
        write,
        embedded=embedded,
        notes=notes,
        public_notes=[METADATA_NOTE] if has_attrs else [],
    )


def _batches(table: pa.Table, fields: list[str] | None) -> Iterable[pa.RecordBatch]:
    batches: list[pa.RecordBatch] = table.select(fields or table.column_names).to_batches(
        ROWS_AT_ONCE
    )
    return batches


def _needs_text(name: str, column: pd.Series) -> bool:
    """Whether Parquet would refuse the column, such as the bins of `pd.cut`, or alter it."""
    values = column.dropna() if column.dtype == object else ()
    try:
        pq.write_table(pa.table({name: column}), pa.MockOutputStream(), compression="none")
    except (pa.ArrowException, OverflowError, TypeError) as error:
        if not all(map(pd.api.types.is_scalar, values)):
            raise LarpError(
                f"The column {name!r} of {_NAME} holds objects that Parquet cannot store. "
                "Drop the column; for images, save them and give their paths."
            ) from error
        return True
    return {date, datetime} <= set(map(type, values))  # Arrow would cut off the times.
