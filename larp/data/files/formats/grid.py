"""Find the table in a grid of cells, as CSV files and worksheets are laid out by people."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from larp.data.files.cells import as_text, from_values, stack
from larp.data.files.limits import check_size
from larp.data.files.names import column_names, label_candidates
from larp.data.files.options import ReadOptions
from larp.data.files.table import Selection, Table
from larp.errors import LarpError

Row: TypeAlias = tuple[int, list[Any]]
"""The number of a line or row, and its cells."""

HEAD_ROWS = 50
"""The header is looked for in this many rows."""
_BATCH_CELLS = 200_000
_TOTALS = {"total", "totals", "grand total", "sum"}


@dataclass(frozen=True)
class Edits:
    """A `Selection` in the grid's terms: rows go by their numbers, and columns by position."""

    dropped: set[int]
    donors: Mapping[int, int]
    label: int
    paths: Mapping[int, str]
    path: int
    last: int
    """The last row that is not empty."""

    @classmethod
    def of(cls, selection: Selection, numbers: Sequence[int], names: list[str]) -> "Edits":
        donors = {numbers[row]: numbers[donor] for row, donor in selection.donors.items()}
        dropped = set(np.asarray(numbers)[~selection.keep].tolist())
        paths = {numbers[row]: path for row, path in selection.paths.items()}
        label = names.index(selection.label_column) if donors else 0
        path = names.index(selection.path_column) if paths else 0
        return cls(dropped, donors, label, paths, path, numbers[-1])


def read_grid(
    name: str,
    unit: str,
    rows: Iterable[Row],
    options: ReadOptions,
    write: Callable[[Edits, Path], None],
) -> Table:
    rows = (row for row in rows if any(map(_is_filled, row[1])))
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise LarpError(f"{name} is empty.")
    start = _header_position([cells for _, cells in head], options)
    header = ["" if cell is None else cell for cell in head[start][1]]
    check_size(name, 0, len(header))
    names = column_names(header, f"{name}, {unit} {head[start][0]},")
    body = _Body(f"{name}, {unit}", header)
    stacked = body.columns(name, chain(head[start + 1 :], rows))
    columns = {
        column: cells
        for column, heading, cells in zip(names, header, stacked, strict=True)
        if _is_filled(heading) or (as_text(cells).str.strip() != "").any()
    }
    if _ends_in_totals(next(iter(columns.values()))):
        body.set_aside[len(body.numbers) - 1] = "a row of totals"
    title = f"The header of {name} is {unit} {head[start][0]}; the text above it is not data."
    return Table(
        name,
        columns,
        body.numbers,
        lambda selection, folder: write(Edits.of(selection, body.numbers, names), folder),
        unit,
        set_aside=body.set_aside,
        notes=[title] if start else [],
    )


def names_the_label(rows: Iterable[Sequence[Any]], options: ReadOptions) -> bool:
    return any(_count(cells) > 1 and label_candidates(cells, options) for cells in rows)


class _Body:
    """The rows under a header, gathered in batches so that few Python objects live at once."""

    def __init__(self, place: str, header: list[Any]) -> None:
        self.place, self.header = place, header
        self.numbers: list[int] = []
        self.set_aside: dict[int, str] = {}

    def columns(self, name: str, rows: Iterable[Row]) -> list[pd.Series]:
        squared, width = self._squared(rows), len(self.header)
        batches = []
        while batch := list(islice(squared, max(1_000, _BATCH_CELLS // width))):
            check_size(name, len(self.numbers), width)
            batches.append([from_values(cells) for cells in zip(*batch, strict=True)])
        if not batches:
            raise LarpError(f"{name} has a header but no rows.")
        return [stack(pieces) for pieces in zip(*batches, strict=True)]

    def _squared(self, rows: Iterable[Row]) -> Iterator[list[Any]]:
        width = len(self.header)
        named = max(at for at, cell in enumerate(self.header, 1) if _is_filled(cell))
        for number, cells in rows:
            if len(cells) > width and _count(cells[width:]):
                raise LarpError(
                    f"{self.place} {number} has {len(cells)} fields, the last {cells[-1]!r}, but "
                    f"the header has {width}. Put quotes around values that hold the separator."
                )
            if len(cells) < named:
                self.set_aside[len(self.numbers)] = "fewer fields than the header"
            elif cells == self.header:
                self.set_aside[len(self.numbers)] = "a repeat of the header"
            self.numbers.append(number)
            yield cells if len(cells) == width else (cells + [None] * width)[:width]


def _header_position(head: list[list[Any]], options: ReadOptions) -> int:
    """The header names the label and is fuller than any title above it."""
    counts = [_count(cells) for cells in head]
    wide = [at for at, count in enumerate(counts) if 2 * count > max(counts)]
    for at in wide:
        if counts[at] > max(counts[:at], default=0) and label_candidates(head[at], options):
            return at
    return 0 if label_candidates(head[0], options) else wide[0]


def _ends_in_totals(first_column: pd.Series) -> bool:
    text = as_text(first_column)
    last = text.iloc[-1]
    return last.strip(" :").casefold() in _TOTALS and (text == last).sum() == 1


def _count(cells: Sequence[Any]) -> int:
    return sum(map(_is_filled, cells))


def _is_filled(cell: object) -> bool:
    return cell is not None and bool(str(cell).strip())
