"""What a Parquet file says about itself, less all that could tell of dropped rows or the machine.

Programs store anything there: `DataFrame.attrs`, the levels of factors, bounding boxes, paths. So
we publish what the usual tools need to load the file, and short remarks such as an author's name.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any

import pandas as pd
import pyarrow as pa

from larp.data.files.cells import as_text
from larp.data.files.table import Selection

_LONGEST_REMARK = 500
_NEEDED = (b"ARROW:extension:", b"PARQUET:field_id")
_WITHOUT_VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
"""pyarrow cannot pick rows from a view, and Parquet stores both alike."""
_STRUCTURE_OR_PATH = re.compile(r"[{\[\\]|file:|(?<![\w/])/\w")


def ranges_of_ids(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas stores a RangeIndex as its ends alone. Unless it merely counts rows, it holds ids."""
    found, levels = {}, _pandas(schema).get("index_columns", [])
    for level, index in enumerate(levels):
        if isinstance(index, dict):
            ids, name = range(index["start"], index["stop"], index["step"]), index["name"]
            merely_counts = name is None and ids == range(rows) and len(levels) == 1
            if len(ids) == rows and not merely_counts:
                found[_field_name(schema, level, name)] = ids
    return found


def has_private_parts(schema: pa.Schema) -> bool:
    """Whether the curator should be told that some metadata will be left out."""
    others = (each for each in (schema.metadata or {}).items() if each[0] not in _CLEANERS)
    return bool(_pandas(schema).get("attributes")) or not all(starmap(_is_remark, others))


@dataclass(frozen=True, eq=False)
class Publishing:
    """Decides what may be said of the selected rows of these columns."""

    columns: Mapping[str, pd.Series]
    selection: Selection

    def schema(self, schema: pa.Schema) -> pa.Schema:
        """Ranges of ids become the last fields, as pandas stores any other index."""
        ids = ranges_of_ids(schema, len(self.selection.keep))
        fields = [*map(self._field, schema), *(pa.field(name, pa.int64()) for name in ids)]
        metadata = self._remarks(schema.metadata)
        for key in _CLEANERS.keys() & (schema.metadata or {}):
            cleaned = _CLEANERS[key](self, json.loads(schema.metadata[key]), schema)
            metadata[key] = json.dumps(cleaned).encode()
        return pa.schema(fields, dict(sorted(metadata.items())) or None)

    def _field(self, field: pa.Field) -> pa.Field:
        return pa.field(
            field.name,
            self._type(field.type),
            field.nullable,
            self._remarks(field.metadata) or None,
        )

    def _type(self, kind: pa.DataType) -> pa.DataType:
        if pa.types.is_struct(kind):
            return pa.struct(map(self._field, kind))
        if pa.types.is_map(kind):
            return pa.map_(*map(self._field, (kind.key_field, kind.item_field)), kind.keys_sorted)
        if pa.types.is_large_list(kind):
            return pa.large_list(self._field(kind.value_field))
        if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            return pa.list_(self._field(kind.value_field), getattr(kind, "list_size", -1))
        return _WITHOUT_VIEWS.get(str(kind), kind)

    def _remarks(self, metadata: Mapping[bytes, bytes] | None) -> dict[bytes, bytes]:
        return {
            key: text
            for key, text in (metadata or {}).items()
            if key.startswith(_NEEDED)
            or (_is_remark(key, text) and not self._quotes(key + b" " + text))
        }

    def _quotes(self, remark: bytes) -> bool:
        text = remark.decode(errors="replace")
        inside = (cell for cells in self._withheld.values() for cell in cells if cell in text)
        return any(re.search(rf"(?<![a-z]){re.escape(cell)}(?![a-z])", text) for cell in inside)

    @cached_property
    def _withheld(self) -> dict[str, set[str]]:
        """For each column, the values that only dropped rows have. A class is no secret."""
        keep, withheld = self.selection.keep, {}
        for name, column in self.columns.items():
            dropped = column[~keep]
            withheld[name] = set(as_text(dropped[~dropped.isin(column[keep])])) - {""}
        return withheld | {self.selection.label_column: set()}

    def for_pandas(self, described: dict[str, Any], schema: pa.Schema) -> dict[str, Any]:
        ids = ranges_of_ids(schema, len(self.selection.keep))
        indexes, columns = [], list(described["columns"])
        for level, index in enumerate(described["index_columns"]):
            if isinstance(index, str):
                indexes.append(index)
            elif (field := _field_name(schema, level, index["name"])) in ids:
                indexes.append(field)
                kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
                columns.append({"name": index["name"], "field_name": field, **kinds})
            else:
                kept = int(self.selection.keep.sum())
                indexes.append(index | {"name": None, "start": 0, "stop": kept, "step": 1})
        return described | {"index_columns": indexes, "columns": columns, "attributes": {}}

    def for_hubs(self, described: dict[str, Any], schema: pa.Schema) -> dict[str, Any]:
        """A column of class numbers keeps its numbers, so a withheld name leaves a gap."""
        features = described.get("info", {}).get("features", {})
        for column, feature in features.items():
            if isinstance(feature, dict) and "names" in feature:
                withheld = self._withheld.get(column.strip(), ())
                feature["names"] = [
                    f"withheld-{number}" if name in withheld else name
                    for number, name in enumerate(feature["names"])
                ]
        return {"info": {"features": features}}

    def for_maps(self, described: dict[str, Any], schema: pa.Schema) -> dict[str, Any]:
        for column in described.get("columns", {}).values():
            column.pop("bbox", None)
        return described


_CLEANERS = {
    b"pandas": Publishing.for_pandas,
    b"huggingface": Publishing.for_hubs,
    b"geo": Publishing.for_maps,
}


def _pandas(schema: pa.Schema) -> dict[str, Any]:
    return schema.pandas_metadata or {}


def _field_name(schema: pa.Schema, level: int, name: object) -> str:
    """As pyarrow names the field of an index."""
    is_free = name is not None and str(name) not in schema.names
    return str(name) if is_free else f"__index_level_{level}__"


def _is_remark(key: bytes, text: bytes) -> bool:
    plain = (each.decode(errors="replace") for each in (key, text))
    return all(
        len(each) <= _LONGEST_REMARK and not _STRUCTURE_OR_PATH.search(each) for each in plain
    )
