"""Arrow keeps a column's categories in a dictionary, which outlives the rows that used them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

_Place: TypeAlias = tuple[int, ...]
"""A column's position, and then those of the fields inside it."""
_Change: TypeAlias = Callable[[_Place, pa.DictionaryArray], pa.DictionaryArray]


def has_dictionary(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    inner = (kind.field(at).type for at in range(kind.num_fields))
    return pa.types.is_dictionary(kind) or any(map(has_dictionary, inner))


class UsedValues:
    """The values that some batches use, in every dictionary at any depth.

    They are gathered over all the batches, since a reader could not put ordered categories back in
    order from dictionaries that each lack different ones.
    """

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        pieces = defaultdict(list)

        def note(place: _Place, column: pa.DictionaryArray) -> pa.DictionaryArray:
            pieces[place].append(column.dictionary.take(column.indices.drop_null().unique()))
            return column

        for batch in batches:
            _changed_batch(batch, note)
        self._values = {place: pa.concat_arrays(each).unique() for place, each in pieces.items()}

    def only(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The same rows, with no other value in their dictionaries."""
        return _changed_batch(batch, self._trimmed)

    def _trimmed(self, place: _Place, column: pa.DictionaryArray) -> pa.DictionaryArray:
        used = pc.indices_nonzero(pc.is_in(column.dictionary, self._values[place]))
        indices = pc.index_in(column.indices, used.cast(column.type.index_type))
        return pa.DictionaryArray.from_arrays(
            indices.cast(column.type.index_type),
            column.dictionary.take(used),
            ordered=column.type.ordered,
        )


def _changed_batch(batch: pa.RecordBatch, change: _Change) -> pa.RecordBatch:
    columns = [_changed(column, (at,), change) for at, column in enumerate(batch.columns)]
    return pa.record_batch(columns, schema=batch.schema)


def _changed(column: pa.Array, place: _Place, change: _Change) -> pa.Array:
    kind = column.type
    if not has_dictionary(kind):
        return column
    if pa.types.is_dictionary(kind):
        return change(place, column)
    if isinstance(column, pa.ExtensionArray):
        return kind.wrap_array(_changed(column.storage, place, change))
    # A slice shares its children with the rows around it, and a copy does not.
    column = pa.concat_arrays([column])
    parts = column.flatten() if pa.types.is_struct(kind) else [column.values]
    children = [_changed(part, (*place, at), change) for at, part in enumerate(parts)]
    own_buffers = column.buffers()[: kind.num_buffers]
    return pa.Array.from_buffers(kind, len(column), own_buffers, children=children)
