"""A CSV file that a person and larp both edit. Saving it keeps all that the person typed."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from larp.data.files.names import column_names, match_column
from larp.errors import LarpError
from larp.spreadsheet import inert
from larp.store import replacing

SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 50


@dataclass(frozen=True)
class Line:
    cells: Sequence[str]
    number: int = 0
    """In the file, when it was read."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: Sequence[str] = ()
    lines: Sequence[Line] = ()
    """Blank ones too."""
    title: str = ""
    """The text above the header."""
    separator: str = ","

    @classmethod
    def read(cls, path: Path, required: Sequence[str]) -> Self:
        """The header is the first line that names these columns. A missing file is empty."""
        texts = _text_lines(path)
        if not "".join(texts).strip(f"{SEPARATORS} \r\n"):
            return cls(path)
        start, separator = _find_header(path, texts, required)
        header, *lines = _split(path, texts, start, separator)
        column_names(header.cells, f"{path}, line {header.number},")
        for line in lines:
            if any(cell.strip() for cell in line.cells[len(header.cells) :]):
                raise LarpError(
                    f"{path}, line {line.number} has {len(line.cells)} fields, but the header has "
                    f"{len(header.cells)}. Put quotes around values that hold the separator."
                )
        return cls(path, header.cells, lines, "".join(texts[:start]), separator)

    def values(self, line: Line, columns: Iterable[str]) -> dict[str, str]:
        """What a line holds in these columns, where it is not blank."""
        positions = {name: self._position(name) for name in columns}
        cells = {name: line.cells[at] for name, at in positions.items() if at < len(line.cells)}
        return {
            name: each.strip().removeprefix("'") for name, each in cells.items() if each.strip()
        }

    def with_columns(self, names: Iterable[str]) -> Self:
        missing = [name for name in names if self._position(name) == len(self.header)]
        return replace(self, header=[*self.header, *missing])

    def filled(self, line: Line, values: Mapping[str, str]) -> Line:
        """The line with these values in their columns, which the sheet must have."""
        cells = [*line.cells, *[""] * (len(self.header) - len(line.cells))]
        for name, value in values.items():
            cells[self._position(name)] = inert(value)
        return replace(line, cells=cells)

    def write(self) -> None:
        """When this returns it is on disk. The byte-order mark tells Excel the encoding."""
        with (
            replacing(self.path) as draft,
            draft.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            file.write(self.title)
            writer = csv.writer(file, delimiter=self.separator)
            writer.writerows([self.header, *(line.cells for line in self.lines)])

    def _position(self, name: str) -> int:
        """Past the last column, if there is none of this name."""
        if name not in self._positions:
            names = [cell.strip() for cell in self.header]
            found = match_column(name, names)
            self._positions[name] = len(names) if found is None else names.index(found)
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {}


def _text_lines(path: Path) -> list[str]:
    try:
        return io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="").readlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise LarpError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        number = len(error.object[: error.start + 1].splitlines())
        raise LarpError(
            f"{path}, line {number}: this is not UTF-8 text. Save the file as CSV UTF-8."
        ) from error


def _find_header(path: Path, texts: Sequence[str], required: Sequence[str]) -> tuple[int, str]:
    for start, text in enumerate(texts[:_MOST_TITLE_LINES]):
        for separator in SEPARATORS:
            names = [cell.strip().strip('"') for cell in text.split(separator)]
            if all(match_column(name, names) for name in required):
                return start, separator
    raise LarpError(f"{path} needs a header that names the columns {' and '.join(required)}.")


def _split(path: Path, texts: Sequence[str], start: int, separator: str) -> Iterator[Line]:
    reader = csv.reader(texts[start:], delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield Line(cells, number)
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise LarpError(
            f"{path}, line {number}: a quoted value does not end where it should ({error})."
        ) from error
