"""Parquet, with images and class names as dataset hubs store them."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from larp.arrays import Mask
from larp.data.files.cells import from_arrow
from larp.data.files.limits import check_size
from larp.data.files.names import column_names
from larp.data.files.options import ReadOptions
from larp.data.files.table import Table

_IMAGES_AT_ONCE, _ROWS_AT_ONCE = 64, 65_536


def read(path: Path, options: ReadOptions) -> Table:
    with pq.ParquetFile(path) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
        check_size(path, rows, len(schema))
        fields = dict(zip(column_names(schema.names, path), schema, strict=True))
        classes = _class_names(schema)
        columns = {name: _column(file, field, classes) for name, field in fields.items()}
    embedded = {
        name: partial(_images, path, field.name)
        for name, field in fields.items()
        if _holds_images(field)
    }
    write = partial(_write, path, _IMAGES_AT_ONCE if embedded else _ROWS_AT_ONCE)
    return Table(str(path), columns, range(1, rows + 1), write, home=path.parent, embedded=embedded)


def _column(file: pq.ParquetFile, field: pa.Field, classes: dict[str, list[str]]) -> pd.Series:
    if _holds_images(field):
        return from_arrow(file.read([f"{field.name}.path"]).flatten().column(0))
    cells = from_arrow(file.read([field.name]).column(field.name))
    if field.name not in classes:
        return cells
    # Hubs write -1 for a row that has no label.
    return cells.astype(object).map(dict(enumerate(classes[field.name]))).astype("str").fillna("")


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return {
        name: feature["names"]
        for name, feature in described.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and "names" in feature
    }


def _holds_images(field: pa.Field) -> bool:
    return pa.types.is_struct(field.type) and {part.name for part in field.type} == {
        "bytes",
        "path",
    }


def _images(path: Path, column: str) -> Iterator[bytes]:
    for batch in _batches(path, _IMAGES_AT_ONCE, [column]):
        for image in batch.column(0).to_pylist():
            yield (image and image["bytes"]) or b""


def _batches(path: Path, size: int, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    # Without a buffer size, a whole row group is read at once.
    with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        yield from file.iter_batches(size, columns=columns)


def _write(path: Path, batch_rows: int, keep: Mask, folder: Path) -> None:
    codec = pq.read_metadata(path).row_group(0).column(0).compression
    compression = "none" if codec == "UNCOMPRESSED" else codec
    done = 0
    with pq.ParquetWriter(folder / path.name, pq.read_schema(path), compression=compression) as out:
        for batch in _batches(path, batch_rows):
            out.write_batch(batch.filter(keep[done : done + len(batch)]))
            done += len(batch)
