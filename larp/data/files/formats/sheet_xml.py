"""What a workbook's own XML shows and calamine does not (ECMA-376, part 1, section 18.3)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from pathlib import Path, PurePosixPath
from typing import Self
from xml.etree import ElementTree
from zipfile import ZipFile

from openpyxl.utils import column_index_from_string

from larp.data.files.limits import MOST_COLUMNS, check_packing
from larp.errors import LarpError

_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')
_COLUMN_OF_CELL = re.compile(rb' r="([A-Z]{1,3})\d')
_ROW_OF_CELL = re.compile(rb' r="[A-Z]*(\d+)"')
_HIDING = re.compile(rb' (?:hidden="(?:1|true)"|(?:width|ht)="0(?:\.0*)?")')
_TAG = re.compile(rb"<(?:\w+:)?(col|row) [^<>]*>")
_NUMBERED = re.compile(rb' (r|min|max)="(\d+)"')
_SMALL_SHEET = 2_000_000


@dataclass(frozen=True)
class Hidden:
    """Rows and columns are numbered from 1."""

    rows: frozenset[int] = frozenset()
    columns: tuple[range, ...] = ()


class SheetXml:
    def __init__(self, path: Path, xml: bytes) -> None:
        self._path, self._xml = path, xml
        columns = _COLUMN_OF_CELL.findall(xml)
        self._cells = len(columns)
        self.width = max((column_index_from_string(c.decode()) for c in set(columns)), default=0)

    @classmethod
    def read(cls, path: Path, name: str) -> Self:
        with ZipFile(path) as archive:
            return cls(path, archive.read(_part(archive, name)))

    def is_sparse(self) -> bool:
        """Whether a stray cell lies so far out that the rectangle up to it is nearly all empty."""
        xml = self._xml
        last_value = max(xml.rfind(b"v>"), xml.rfind(b"is>"), 0)
        last = _ROW_OF_CELL.match(xml, xml.rfind(b' r="', 0, last_value))
        area = self.width * int(last[1]) if last else 0
        return self.width > MOST_COLUMNS or area > _SMALL_SHEET + 10 * self._cells

    def hidden(self) -> Hidden:
        tags = list(self._hiding_tags())
        columns = {range(tag[b"min"], tag[b"max"] + 1) for tag in tags if b"max" in tag}
        rows = frozenset(tag[b"r"] for tag in tags if b"r" in tag)
        return Hidden(rows, tuple(sorted(columns, key=lambda span: span.start)))

    def check_calculated(self) -> None:
        """A script can save a formula without its value, and both libraries see an empty cell."""
        if b"</f>" in self._xml and (found := _UNCALCULATED.search(self._xml)):
            cell, formula = (unescape(text.decode()) for text in found.groups())
            raise LarpError(
                f"{self._path}, cell {cell}: the formula ={formula} has no saved value. Open the "
                "workbook in a spreadsheet program and save it, or store the cell as text."
            )

    def _hiding_tags(self) -> Iterator[dict[bytes, int]]:
        for found in _HIDING.finditer(self._xml):
            tag = _TAG.match(self._xml, self._xml.rfind(b"<", 0, found.start()))
            if tag and tag.end() > found.start():
                yield {name: int(number) for name, number in _NUMBERED.findall(tag[0])}


def check_unpacked_size(path: Path) -> None:
    with ZipFile(path) as archive:
        check_packing(path, sum(part.file_size for part in archive.infolist()))


def _part(archive: ZipFile, name: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return str(PurePosixPath("/xl", target)).removeprefix("/")
