"""Write the selected rows of an Arrow table as Parquet, with no trace of the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from larp.data.files.formats import hub
from larp.data.files.formats.dictionaries import UsedValues, has_dictionary
from larp.data.files.formats.metadata import Publishing, ranges_of_ids
from larp.data.files.table import Selection

ROWS_AT_ONCE = 65_536
METADATA_NOTE = (
    "Metadata that could quote dropped rows or paths, such as pandas' attrs, is left out."
)


@dataclass(frozen=True, eq=False)
class ArrowRows:
    schema: pa.Schema
    batches: Callable[[list[str] | None], Iterable[pa.RecordBatch]]
    """Streams the named fields, or all of them."""
    columns: Mapping[str, pd.Series]
    """As the `Table` has them."""

    def write(self, selection: Selection, file: Path, compression: str = "snappy") -> None:
        schema = Publishing(self.columns, selection).schema(self.schema)
        is_categorical = any(map(has_dictionary, schema.types))
        used = UsedValues(self._selected(selection, schema) if is_categorical else ())
        with pq.ParquetWriter(file, schema, compression=compression) as out:
            for batch in self._selected(selection, schema):
                out.write_batch(used.only(batch))

    def _selected(self, selection: Selection, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        ids, done = ranges_of_ids(self.schema, len(selection.keep)), 0
        labels = self._labels(selection, schema) if selection.donors else None
        for batch in self._typed(schema, None):
            rows = slice(done, done + len(batch))
            if labels is not None:
                batch = _with(batch, self._field(selection.label_column), labels[rows])
            if selection.paths:
                name, paths = self._field(selection.path_column), selection.paths
                new = [paths.get(row) for row in range(rows.start, rows.stop)]
                batch = _with(batch, name, _with_paths(batch[name], new))
            for name, numbers in ids.items():
                batch = batch.append_column(name, pa.array(np.array(numbers[rows], dtype=np.int64)))
            if selection.keep[rows].any():
                yield batch.filter(selection.keep[rows])
            done += len(batch)

    def _labels(self, selection: Selection, schema: pa.Schema) -> pa.Array:
        batches = self._typed(schema, [self._field(selection.label_column)])
        return pa.concat_arrays([each.column(0) for each in batches]).take(selection.label_rows())

    def _typed(self, schema: pa.Schema, fields: list[str] | None) -> Iterator[pa.RecordBatch]:
        for batch in self.batches(fields):
            yield batch.cast(pa.schema(map(schema.field, batch.schema.names)))

    def _field(self, column: str) -> str:
        """A column's name is its field's, trimmed, or else tells its position."""
        names: list[str] = self.schema.names
        alike = [name for name in names if name.strip() == column]
        return alike[0] if alike else names[list(self.columns).index(column)]


def _with(batch: pa.RecordBatch, name: str, column: pa.Array) -> pa.RecordBatch:
    return batch.set_column(batch.schema.get_field_index(name), batch.schema.field(name), column)


def _with_paths(column: pa.Array, paths: list[str | None]) -> pa.Array:
    if hub.holds_images(column.type):
        parts = dict(zip((part.name for part in column.type), column.flatten(), strict=True))
        parts["path"] = _with_paths(parts["path"], paths)
        return pa.StructArray.from_arrays(
            list(parts.values()), fields=list(column.type), mask=column.is_null()
        )
    return pa.array(
        [new or old for new, old in zip(paths, column.to_pylist(), strict=True)], column.type
    )
