"""CSV and TSV. Kept rows are written by copying their lines, so only edited cells change."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_high

from larp.data.files.formats.grid import HEAD_ROWS, Edits, Row, names_the_label, read_grid
from larp.data.files.formats.text import check_text, copy_lines, pick_lines, read_lines
from larp.data.files.limits import MOST_COLUMNS, check_size
from larp.data.files.options import ReadOptions
from larp.data.files.table import Table
from larp.errors import LarpError

_SEPARATORS = ",;\t|"
_LONGEST_FIELD = 2**24
_SAMPLED_CHARACTERS = 2**17
_MOST_FIELDS = 4 * MOST_COLUMNS
"""A spreadsheet may end each line in empty fields, up to its 16,384th column."""


def read(path: Path, options: ReadOptions) -> Table:
    csv.field_size_limit(_LONGEST_FIELD)
    check_text(path)
    _check_length(path, read_lines(path, options.encoding))
    head = [
        line[:_SAMPLED_CHARACTERS] for line in islice(read_lines(path, options.encoding), HEAD_ROWS)
    ]
    separator = options.separator or max(_SEPARATORS, key=lambda mark: _fit(mark, head, options))
    last_lines: dict[int, int] = {}

    def lines_of(firsts: Iterable[int]) -> list[int]:
        return [at for first in firsts for at in range(first, last_lines.get(first, first) + 1)]

    def write(edits: Edits, folder: Path) -> None:
        involved = {*edits.donors, *edits.donors.values(), *edits.paths}
        lines = pick_lines(path, options.encoding, set(lines_of(involved)))
        texts = {first: "".join(lines[at] for at in lines_of([first])) for first in involved}
        label = _field_at(edits.label, separator, options)
        image = _field_at(edits.path, separator, options)
        for first, new in edits.paths.items():
            texts[first] = _with_field(texts[first], image, _spelled(new, separator, options))
        labels = {donor: _field(texts[donor], label)[1] for donor in edits.donors.values()}
        for first, donor in edits.donors.items():
            texts[first] = _with_field(texts[first], label, labels[donor])
        replaced = dict.fromkeys(lines_of(texts), "") | texts
        replaced |= dict.fromkeys(lines_of(edits.dropped), "")
        copy_lines(path, options.encoding, replaced, folder)

    records = _records(path, separator, options, last_lines)
    table = read_grid(str(path), "line", records, options, write)
    return replace(table, home=path.parent, may_group_with_points=separator != ",")


def _field_at(position: int, separator: str, options: ReadOptions) -> re.Pattern[str]:
    """Match a record up to one of its fields, as `csv` splits it. The field is the first group."""
    mark = re.escape(separator)
    quoted = "" if options.literal_quotes else '"(?:[^"]|"")*+"|'
    field = f" *+(?>{quoted}[^{mark}\r\n]*)"
    return re.compile(f"(?:{field}{mark}){{{position}}}({field})")


def _field(record: str, field: re.Pattern[str]) -> re.Match[str]:
    found = field.match(record)
    assert found
    return found


def _with_field(record: str, field: re.Pattern[str], new: str) -> str:
    old = _field(record, field)
    return record[: old.start(1)] + new + record[old.end(1) :]


def _spelled(text: str, separator: str, options: ReadOptions) -> str:
    needs_quotes = not options.literal_quotes and any(mark in text for mark in f'{separator}"\r\n')
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text


def _check_length(path: Path, lines: Iterable[str]) -> None:
    """Counting is far quicker than parsing. This never counts too many."""
    rows, in_quotes = -HEAD_ROWS, False
    for number, line in enumerate(lines):
        in_quotes ^= line.count('"') % 2 == 1
        rows += not in_quotes and bool(line.strip(_SEPARATORS + ' "\r\n'))
        if number % 10_000 == 0:
            check_size(path, rows)


def _fit(separator: str, head: list[str], options: ReadOptions) -> tuple[bool, int]:
    """The header decides, because decimal commas split the rows of data just as evenly."""
    rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
    return names_the_label(rows, options), median_high([len(row) for row in rows if row] or [0])


def _records(
    path: Path, separator: str, options: ReadOptions, last_lines: dict[int, int]
) -> Iterator[Row]:
    """Yield each record with its first line, noting the last line of one that spans several."""
    reader = csv.reader(
        read_lines(path, options.encoding),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if options.literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    first = 1
    try:
        for cells in reader:
            if reader.line_num > first:
                last_lines[first] = reader.line_num
            if len(cells) > _MOST_FIELDS:
                check_size(f"{path}, line {first},", 0, len(cells))
            if any(cells):
                yield first, cells
            first = reader.line_num + 1
    except csv.Error as error:
        raise LarpError(
            f"{path}, line {first}: a quoted value does not end where it should ({error}). "
            "Mend it, or give --literal-quotes if quotation marks are plain text in this file."
        ) from error
