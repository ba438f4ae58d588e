"""Excel workbooks. calamine reads values many times faster; openpyxl can keep cell formats."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl import load_workbook
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from larp.data.files.formats.grid import HEAD_ROWS, Edits, Row, names_the_label, read_grid
from larp.data.files.formats.sheet_xml import Hidden, SheetXml, check_unpacked_size
from larp.data.files.formats.worksheet import write_workbook
from larp.data.files.limits import check_size
from larp.data.files.options import ReadOptions
from larp.data.files.table import Table
from larp.data.files.wording import counted, listed
from larp.errors import LarpError, unknown_name


def read(path: Path, options: ReadOptions) -> Table:
    try:
        check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            name = names[0] if len(names) == 1 else _choose_sheet(path, book, names, options)
            xml = SheetXml.read(path, name)
            xml.check_calculated()
            rows = _sparse_rows(path, name) if xml.is_sparse() else _dense_rows(path, book, name)
    except (CalamineError, BadZipFile, KeyError, ParseError) as error:
        raise LarpError(
            f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx, with no password."
        ) from error
    hidden = xml.hidden()
    table = read_grid(str(path), "row", rows, options, partial(_write, path, name, hidden))
    others = [f"Only the sheet {name!r} of {path} is read and published."] if names[1:] else []
    return replace(
        table,
        home=path.parent,
        notes=[*table.notes, *others],
        public_notes=_hidden_notes(hidden, xml.width, table),
    )


def _choose_sheet(
    path: Path, book: CalamineWorkbook, names: list[str], options: ReadOptions
) -> str:
    if options.sheet is not None:
        if options.sheet not in names:
            raise LarpError(f"{path}: {unknown_name('sheet', options.sheet, names)}")
        return options.sheet
    labelled = [name for name in names if names_the_label(_head(path, book, name), options)]
    if len(labelled) != 1:
        raise LarpError(
            f"{len(labelled)} sheets of {path} have the label column. Check --label, or name a "
            f"sheet with --sheet: {listed(labelled or names, most=20)}."
        )
    return labelled[0]


def _head(path: Path, book: CalamineWorkbook, name: str) -> list[list[Any]]:
    if not SheetXml.read(path, name).is_sparse():
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    with _streamed(path, name) as sheet:
        return [cells for _, cells in islice(_filled_rows(sheet), HEAD_ROWS)]


def _dense_rows(path: Path, book: CalamineWorkbook, name: str) -> Iterable[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_size(path, sheet.height, sheet.width)
    grid = sheet.to_python(skip_empty_area=False)
    return enumerate(([_plain(cell) for cell in cells] for cells in grid), 1)


def _sparse_rows(path: Path, name: str) -> Iterable[Row]:
    """calamine would make every empty cell up to the farthest one, and there can be billions."""
    rows, width = [], 0
    with _streamed(path, name) as sheet:
        for number, cells in _filled_rows(sheet):
            rows.append((number, cells))
            width = max(width, len(cells))
            check_size(f"{path}, with the cells of row {number},", len(rows), width)
    return ((number, cells + [None] * (width - len(cells))) for number, cells in rows)


def _filled_rows(sheet: Any) -> Iterator[Row]:
    """Each up to its last filled cell, with the values that calamine would give."""
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [None if cell.data_type == "e" else _plain(cell.value) for cell in cells]
        while values and (values[-1] is None or not str(values[-1]).strip()):
            values.pop()
        if values:
            yield number, [_day_if_midnight(value) for value in values]


def _day_if_midnight(value: object) -> object:
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _plain(cell: object) -> object:
    """Excel stores every number as a float, but the label 3 is not 3.0."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return None if cell == "" else cell


def _hidden_notes(hidden: Hidden, width: int, table: Table) -> list[str]:
    """Hiding all that lies beyond the table is mere tidiness."""
    columns = sum(column <= width for span in hidden.columns for column in span)
    counts = {"column": columns, "row": len(hidden.rows.intersection(table.numbers))}
    parts = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    note = (
        f"The sheet hides {parts}. What it hides is read and published like the rest: it stays "
        "hidden in a spreadsheet, but any program can read it."
    )
    return [note] if parts else []


@contextmanager
def _streamed(path: Path, name: str) -> Iterator[Any]:
    """A formula becomes its value, because the rows that it refers to may move or go."""
    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        sheet: Any = book[name]
        sheet.reset_dimensions()  # some programs record them wrongly
        yield sheet


def _write(path: Path, name: str, hidden: Hidden, edits: Edits, folder: Path) -> None:
    dropped = sorted(edits.dropped)
    moved_up = frozenset(row - bisect_left(dropped, row) for row in hidden.rows - edits.dropped)
    with _streamed(path, name) as sheet:
        rows, epoch = _edited(sheet, edits), sheet.parent.epoch
        write_workbook(folder / path.name, name, epoch, rows, replace(hidden, rows=moved_up))


def _edited(sheet: Any, edits: Edits) -> Iterator[list[Any]]:
    donors = set(edits.donors.values())
    head = enumerate(islice(sheet.iter_rows(), max(donors, default=0)), 1)
    labels = {number: cells[edits.label] for number, cells in head if number in donors}
    for number, cells in enumerate(map(list, islice(sheet.iter_rows(), edits.last)), 1):
        if number in edits.donors:
            cells[edits.label] = labels[edits.donors[number]]
        if number in edits.paths:
            text = edits.paths[number]
            cells[edits.path] = SimpleNamespace(value=text, data_type="s", number_format="General")
        if number not in edits.dropped:
            yield cells
