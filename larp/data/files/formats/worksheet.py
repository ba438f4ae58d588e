"""Write cells that openpyxl has read into a new workbook of one sheet.

openpyxl builds everything but the sheet's own XML (ECMA-376, part 1, section 18.3). It would take
five times as long over that, round numbers to 16 digits, and take the text =1+1 for a formula.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.xml.constants import SHEET_MAIN_NS

from larp.data.files.formats.sheet_xml import Hidden

_SHEET_PART = "xl/worksheets/sheet1.xml"
_RETURN = {"\r": "&#13;"}  # which an XML parser would otherwise turn into a line feed


def write_workbook(
    file: Path, title: str, epoch: datetime, rows: Iterable[Sequence[Any]], hidden: Hidden
) -> None:
    """Each cell keeps its value, its type and its number format."""
    sheet = _Sheet(title, epoch)
    # Beside the file, where whatever clears away a killed command's draft clears these rows too.
    with (
        TemporaryDirectory(dir=file.parent) as scratch,
        ZipFile(file, "w", ZIP_DEFLATED) as archive,
    ):
        cells, empty = Path(scratch, "sheet.xml"), Path(scratch, "empty.xlsx")
        with cells.open("w", encoding="utf-8", newline="") as xml:
            xml.writelines(sheet.xml(rows, hidden))
        sheet.book.save(empty)  # only now are the number formats known
        with ZipFile(empty) as parts:
            for name in parts.namelist():
                if name == _SHEET_PART:
                    archive.write(cells, name)  # of known size, so it is ZIP64 only if it must be
                else:
                    archive.writestr(name, parts.read(name))


class _Sheet:
    def __init__(self, title: str, epoch: datetime) -> None:
        self.book = Workbook(write_only=True)
        self.book.epoch = epoch
        self._empty = self.book.create_sheet(title)
        self._styles: dict[tuple[str, type], int] = {}

    def xml(self, rows: Iterable[Sequence[Any]], hidden: Hidden) -> Iterator[str]:
        columns = "".join(
            f'<col min="{span[0]}" max="{span[-1]}" width="10" hidden="1"/>'
            for span in hidden.columns
        )
        yield f'<worksheet xmlns="{SHEET_MAIN_NS}">'
        yield f"<cols>{columns}</cols><sheetData>" if columns else "<sheetData>"
        for number, cells in enumerate(rows, 1):
            filled = [
                self._cell(f"{get_column_letter(column)}{number}", cell)
                for column, cell in enumerate(cells, 1)
                if cell.value is not None
            ]
            hiding = ' hidden="1"' if number in hidden.rows else ""
            if filled:
                yield f'<row r="{number}"{hiding}>{"".join(filled)}</row>'
        yield "</sheetData></worksheet>"

    def _cell(self, place: str, cell: Any) -> str:
        kind, value = cell.data_type, cell.value
        if kind == "d":
            kind, value = "n", to_excel(value, self.book.epoch)  # type: ignore[no-untyped-call]
        if kind in ("n", "b"):
            content = f"<v>{int(value) if kind == 'b' else value!r}</v>"
        elif kind == "e":
            content = f"<v>{escape(value)}</v>"
        else:
            kind = "inlineStr"
            content = f'<is><t xml:space="preserve">{escape(value, _RETURN)}</t></is>'
        return f'<c r="{place}" s="{self._style(cell)}" t="{kind}">{content}</c>'

    def _style(self, cell: Any) -> int:
        key = cell.number_format, type(cell.value)
        if key not in self._styles:
            example = WriteOnlyCell(self._empty, cell.value)  # a date gets a date's format
            if cell.number_format != "General":
                example.number_format = cell.number_format
            self._styles[key] = example.style_id
        return self._styles[key]
