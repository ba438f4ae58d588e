"""A small file that stands for something huge is read like a clean one, or refused at once."""

import bz2
import datetime as dt
import gzip
import zipfile

import pytest
from files.samples import assert_same, read, save
from openpyxl import Workbook, load_workbook

from larp.data.files.limits import MOST_DEPTH
from larp.errors import LarpError

MEBIBYTE = 2**20


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl.gz", "a.csv.bz2"])
@pytest.mark.parametrize(
    ("piece", "message"),
    [
        (b"x" * MEBIBYTE, "line 1, is longer than 16 MiB"),
        (b"\n" * MEBIBYTE, "lines that are empty"),
        (b" ,\r" * (MEBIBYTE // 3), "lines that are empty"),
    ],
    ids=["one line", "newlines", "blanks"],
)
def test_a_compressed_file_of_a_gibibyte(name, piece, message, tmp_path):
    pack = gzip.compress if name.endswith("gz") else bz2.compress
    (tmp_path / name).write_bytes(pack(piece) * 1024)
    with pytest.raises(LarpError, match=message):
        read(tmp_path / name)


def test_many_long_lines_that_pack_into_little(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"x" * MEBIBYTE + b"\n") * 1024)
    with pytest.raises(LarpError, match="unpacks to more than 100 times"):
        read(tmp_path / "a.csv.gz")


def test_a_line_of_a_million_fields(tmp_path):
    with pytest.raises(LarpError, match="line 2, has more than 5,000 columns"):
        read(save(tmp_path / "a.csv", "x,label\n" + "," * MEBIBYTE))


def nested(depth):
    deep = "[" * (depth - 1) + "]" * (depth - 1)
    return f'{{"x": 1, "label": "a"}}\n{{"x": 2, "label": "b", "deep": {deep}, "more": []}}\n'


@pytest.mark.parametrize("depth", [MOST_DEPTH + 1, 900, 100_000])
def test_json_that_is_nested_too_deeply(depth, tmp_path):
    with pytest.raises(LarpError, match="line 2: lists and objects lie more than 100 deep"):
        read(save(tmp_path / "a.jsonl", nested(depth)))


def test_json_at_the_limit_of_depth(tmp_path):
    assert len(read(save(tmp_path / "a.jsonl", nested(MOST_DEPTH))).rows) == 2


def workbook(path, **stray):
    book = Workbook()
    book.active.append(["x", "seen", "fine", "label"])
    for row, x in enumerate([1.5, 2, "#N/A", None, *range(20)]):
        book.active.append([x, dt.date(2024, 1, 1 + row % 5), row % 3 == 0, row % 2])
    for sheet in (book.active, book.create_sheet("notes")):
        for place, text in stray.items():
            sheet[place] = text
    book.save(path)
    return path


@pytest.mark.parametrize("place", ["Z1048576", "XFD1048576", "XFD2"])
def test_a_space_in_a_far_corner_of_a_sheet(place, tmp_path):
    clean = read(workbook(tmp_path / "clean.xlsx"))
    source = read(workbook(tmp_path / "stray.xlsx", **{place: " "}))
    assert_same(source.dataset, clean.dataset)
    assert all(source.column(name).equals(clean.column(name)) for name in clean.column_names)
    [file] = source.write_kept([True] * 24, tmp_path / "out")
    assert load_workbook(file).active.max_row == 25


def test_a_word_in_the_farthest_corner_is_pointed_to(tmp_path):
    with pytest.raises(LarpError, match="row 1048576, has more than 5,000 columns"):
        read(workbook(tmp_path / "a.xlsx", XFD1048576="end"))


def test_a_workbook_that_unpacks_to_far_more(tmp_path):
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx"), "a", zipfile.ZIP_DEFLATED, 1) as archive:
        archive.writestr("xl/more.xml", bytes(129 * MEBIBYTE))
    with pytest.raises(LarpError, match="unpacks to more than"):
        read(tmp_path / "a.xlsx")
