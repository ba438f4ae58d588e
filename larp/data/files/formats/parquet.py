"""Parquet, with images and class names as dataset hubs store them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from larp.data.files.cells import from_arrow
from larp.data.files.formats import hub
from larp.data.files.formats.arrow import METADATA_NOTE, ROWS_AT_ONCE, ArrowRows
from larp.data.files.formats.metadata import has_private_parts, ranges_of_ids
from larp.data.files.limits import check_size
from larp.data.files.names import column_names
from larp.data.files.options import ReadOptions
from larp.data.files.table import Selection, Table

_IMAGES_AT_ONCE = 64
_CODECS = {"UNCOMPRESSED": "none", "UNKNOWN": "lz4"}
"""Those that pyarrow reports under a name that it does not take."""


def read(path: Path, options: ReadOptions) -> Table:
    with pq.ParquetFile(path) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
        check_size(path, rows, len(schema))
        fields = dict(zip(column_names(schema.names, path), schema, strict=True))
        classes = hub.class_names(schema)
        columns = {name: _column(file, field, classes) for name, field in fields.items()}
    ids = ranges_of_ids(schema, rows)
    columns |= {name: from_arrow(pa.array(np.array(each))) for name, each in ids.items()}
    embedded = {
        name: partial(_images, path, field.name)
        for name, field in fields.items()
        if hub.holds_images(field.type)
    }
    batches = partial(_batches, path, _IMAGES_AT_ONCE if embedded else ROWS_AT_ONCE)
    return Table(
        str(path),
        columns,
        range(1, rows + 1),
        partial(_write, path, ArrowRows(schema, batches, columns)),
        home=path.parent,
        embedded=embedded,
        implied=tuple(ids),
        public_notes=[METADATA_NOTE] if has_private_parts(schema) else [],
    )


def _column(file: pq.ParquetFile, field: pa.Field, classes: dict[str, dict[int, str]]) -> pd.Series:
    if hub.holds_images(field.type):
        return from_arrow(file.read([f"{field.name}.path"]).flatten().column(0))
    groups = (file.read_row_group(at, [field.name]) for at in range(file.num_row_groups))
    chunks = [chunk for group in groups for chunk in group.column(field.name).chunks]
    cells = from_arrow(pa.chunked_array(chunks, field.type))
    if field.name in classes:
        return cells.astype(object).map(classes[field.name]).astype("str").fillna("")
    return cells


def _images(path: Path, column: str) -> Iterator[bytes]:
    return hub.image_bytes(batch.column(0) for batch in _batches(path, _IMAGES_AT_ONCE, [column]))


def _batches(path: Path, size: int, columns: list[str] | None) -> Iterator[pa.RecordBatch]:
    # Without a buffer size, a whole row group is read at once.
    with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        # pyarrow cannot read categories inside a struct or a list from two row groups at once.
        for group in range(file.num_row_groups):
            yield from file.iter_batches(size, [group], columns)


def _write(path: Path, rows: ArrowRows, selection: Selection, folder: Path) -> None:
    codec = pq.read_metadata(path).row_group(0).column(0).compression
    rows.write(selection, folder / path.name, _CODECS.get(codec, codec))
