"""Kept and dropped rows together are exactly the input, in every format."""

import bz2
import csv
import datetime as dt
import gzip
import io
import json
import lzma
import os
import shutil
import zipfile
from decimal import Decimal
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from files.samples import CLEAN, as_csv, contents, png, read, save, save_hub_parquet, save_images
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from larp.errors import LarpError

quickly = settings(max_examples=12, derandomize=True, deadline=None, database=None)

AWKWARD = ["007", "NA", "=1+1", "<script>", "../x", "12345678901234567890", " a ", "#N/A", "1e5"]
texts = st.sampled_from(AWKWARD) | st.text("ab,;\t\"'\n é", min_size=1, max_size=6)
labels = st.sampled_from(["=1+1", "<script>", "../x", "NA", ""])
floats = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def rows_and_masks(draw, cells):
    """Rows of a feature, a cell to preserve and a label, with at least two classes."""
    names = ["a", "b", *draw(st.lists(labels, max_size=6))]
    rows = [[row + 0.5, draw(cells), name] for row, name in enumerate(names)]
    return rows, np.array([draw(st.booleans()) for _ in rows])


HEADER = ["x", "cell", "label"]


def both_halves(data, keep, folder, ignore=("cell",)):
    """Yield a mask and the folder written under it, for the kept rows and then the dropped."""
    source = read(data, ignore=ignore)
    for name, mask in {"kept": keep, "dropped": ~keep}.items():
        written = source.write_kept(mask, folder / name)
        assert len(written) == len(contents(folder / name))
        yield mask, folder / name


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("rows.csv", content)
    return packed.getvalue()


PACKING = {
    "": (bytes, bytes),
    ".gz": (gzip.compress, gzip.decompress),
    ".bz2": (bz2.compress, bz2.decompress),
    ".xz": (lzma.compress, lzma.decompress),
    ".zip": (zipped, lambda packed: zipfile.ZipFile(io.BytesIO(packed)).read("rows.csv")),
}


@pytest.mark.parametrize("packing", PACKING)
@quickly
@given(
    case=rows_and_masks(texts | st.just("a\rb")),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
    top=st.sampled_from(["", "\ufeff", "A title\n\n"]),
)
def test_delimited_text(packing, case, separator, quoting, end, top, tmp_path_factory):
    (rows, keep), folder = case, tmp_path_factory.mktemp("csv")
    pack, unpack = PACKING[packing]
    head, *records = (
        as_csv([row], delimiter=separator, quoting=quoting)[:-2] + end for row in [HEADER, *rows]
    )
    path = folder / f"rows.csv{packing}"
    path.write_bytes(pack("".join([top, head, *records]).encode()))
    for mask, out in both_halves(path, keep, folder):
        expected = "".join([top, head, *compress(records, mask)])
        assert unpack((out / path.name).read_bytes()) == expected.encode()


@quickly
@given(rows_and_masks(texts | floats | st.integers() | st.none() | st.lists(st.booleans())))
def test_json_lines(tmp_path_factory, case):
    (rows, keep), folder = case, tmp_path_factory.mktemp("jsonl")
    lines = [json.dumps(dict(zip(HEADER, row, strict=True))) + "\r\n" for row in rows]
    for mask, out in both_halves(save(folder / "rows.jsonl", "".join(lines)), keep, folder):
        assert contents(out) == {"rows.jsonl": "".join(compress(lines, mask)).encode()}


def sheet_cells(path):
    rows = load_workbook(path).active.iter_rows(max_col=len(HEADER))
    return [[(c.value, c.data_type, c.number_format) for c in row if c.value] for row in rows]


@quickly
@given(
    rows_and_masks(
        texts
        | st.booleans()
        | st.integers(-(10**15), 10**15)
        | st.dates(dt.date(1950, 1, 1), dt.date(2100, 1, 1))
        | st.sampled_from([dt.time(9, 30), dt.datetime(2024, 2, 29, 23, 59, 59), 0.1 + 0.2])
    )
)
def test_workbooks(tmp_path_factory, case):
    (rows, keep), folder = case, tmp_path_factory.mktemp("xlsx")
    book, path = Workbook(), folder / "rows.xlsx"
    for row in [HEADER, *rows]:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row):
        if isinstance(cell.value, str):
            cell.data_type = "s"
        elif isinstance(cell.value, float):
            cell.value, cell.data_type, cell.number_format = repr(cell.value), "n", "0000.0"
    book.save(path)
    head, *body = sheet_cells(path)
    for mask, out in both_halves(path, keep, folder):
        assert sheet_cells(out / path.name) == [head, *compress(body, mask)]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (texts, pa.dictionary(pa.int8(), pa.string())),
        (st.integers(0, 2**64 - 1), pa.uint64()),
        (
            st.datetimes(dt.datetime(1950, 1, 1), dt.datetime(2100, 1, 1)),
            pa.timestamp("us", "Asia/Kolkata"),
        ),
        (st.just(Decimal("1.10")), pa.decimal128(5, 2)),
        (st.lists(st.binary()), pa.list_(pa.binary())),
    ],
    ids=["dictionary", "uint64", "timestamp", "decimal", "nested"],
)
@quickly
@given(data=st.data())
def test_parquet(cells, kind, data, tmp_path_factory):
    rows, keep = data.draw(rows_and_masks(cells | st.none()))
    folder = tmp_path_factory.mktemp("parquet")
    schema = pa.schema({"x": pa.float32(), "cell": kind, "label": pa.string()}, {"by": "me"})
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema)
    pq.write_table(table, folder / "rows.parquet", compression="zstd", row_group_size=3)
    table = pq.read_table(folder / "rows.parquet")
    for mask, out in both_halves(folder / "rows.parquet", keep, folder):
        written = pq.read_table(out / "rows.parquet")
        assert written.schema.equals(table.schema, check_metadata=True)
        assert written.to_pylist() == table.filter(mask).to_pylist()


@quickly
@given(rows_and_masks(texts))
def test_dataframes(tmp_path_factory, case):
    rows, keep = case
    frame = pd.DataFrame(rows, columns=HEADER, index=[9 - row**2 for row in range(len(rows))])
    for mask, out in both_halves(frame, keep, tmp_path_factory.mktemp("frame")):
        pd.testing.assert_frame_equal(pd.read_parquet(out / "data.parquet"), frame[mask])


masks = st.lists(st.booleans(), min_size=5, max_size=5).map(np.array)
IMAGES = ["test/a/1.png", "train/=1+1/1.png", "train/a/1.png", "train/a/bad.png", "train/b/x/1.png"]


@quickly
@given(masks)
def test_image_folders(tmp_path_factory, keep):
    folder = tmp_path_factory.mktemp("images")
    root = save_images(folder / "photos", IMAGES)
    save(root / IMAGES[3], "not an image")
    before = contents(root)
    for mask, out in both_halves(root, keep, folder, ignore=()):
        assert contents(out) == {name: before[name] for name in compress(IMAGES, mask)}
    assert contents(root) == before


@quickly
@given(masks)
def test_tables_of_image_paths(tmp_path_factory, keep):
    folder = tmp_path_factory.mktemp("paths")
    root = save_images(folder / "photos", IMAGES)
    before = contents(root)
    lines = [f"{name},../{row % 2}\n" for row, name in enumerate(IMAGES)]
    path = save(root / "labels.csv", "".join(["file,label\n", *lines]))
    for mask, out in both_halves(path, keep, folder, ignore=()):
        table = {"labels.csv": "".join(["file,label\n", *compress(lines, mask)]).encode()}
        assert contents(out) == table | {name: before[name] for name in compress(IMAGES, mask)}


@quickly
@given(masks)
def test_embedded_images(tmp_path_factory, keep):
    folder = tmp_path_factory.mktemp("hub")
    images = [png(0), png(1), png(2), b"broken", png(3)]
    path = save_hub_parquet(folder / "hub.parquet", images, [0, 1, -1, 0, 1], ["a", "../b"])
    for mask, out in both_halves(path, keep, folder, ignore=()):
        written = pq.read_table(out / path.name)
        assert written.equals(pq.read_table(path).filter(mask), check_metadata=True)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_is_kept(encoding, tmp_path):
    path = save(tmp_path / "a.csv", CLEAN, encoding)
    [copy] = read(path, encoding=encoding).write_kept([True] * 6, tmp_path / "out")
    assert copy.read_bytes() == path.read_bytes()


def test_images_from_outside_are_written_inside(tmp_path):
    save_images(tmp_path, ["one/a.png", "two/a.png"])
    text = f"file,label\n../one/a.png,a\n{tmp_path / 'two' / 'a.png'},b\n"
    source = read(save(tmp_path / "table" / "labels.csv", text))
    before = contents(tmp_path)
    source.write_kept([True, True], tmp_path / "new" / "out")
    assert contents(tmp_path) == before | {
        "new/out/labels.csv": b"file,label\n"
        b"external-images/one/a.png,a\nexternal-images/two/a.png,b\n",
        "new/out/external-images/one/a.png": png(0),
        "new/out/external-images/two/a.png": png(1),
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [("test.csv", ["a.csv", "test.csv"]), ("other/a.csv", ["train/a.csv", "test/a.csv"])],
)
def test_a_test_file_is_written_whole_and_trusted_rows_are_not(name, expected, tmp_path):
    test = CLEAN + "Oslo,1,1,,true,\n"
    source = read(
        save(tmp_path / "a.csv", CLEAN),
        test=save(tmp_path / name, test),
        trusted=save(tmp_path / "trusted.csv", CLEAN),
    )
    source.write_kept([False] * 6, tmp_path / "out")
    header = CLEAN.splitlines(keepends=True)[0]
    assert contents(tmp_path / "out") == {expected[0]: header.encode(), expected[1]: test.encode()}


def test_a_changed_file_is_never_written(tmp_path):
    path = save(tmp_path / "a.csv", CLEAN)
    source, stat = read(path), path.stat()
    save(path, CLEAN.replace("Oslo", "Rome"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    with pytest.raises(LarpError, match=r"a.csv has changed since it was read"):
        source.write_kept([True] * 6, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_change_during_the_writing_leaves_nothing_behind(tmp_path, monkeypatch):
    source, copy = read(save_images(tmp_path / "photos", IMAGES)), shutil.copyfile
    monkeypatch.setattr(shutil, "copyfile", lambda old, new: copy(save(old, "edited"), new))
    with pytest.raises(LarpError, match="has changed"):
        source.write_kept([True] * 5, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_later_edits_to_a_dataframe_are_not_written(tmp_path):
    values = np.array([0.5, 1.5])
    source = read(pd.DataFrame({"x": values, "label": ["a", "b"]}, copy=False))
    values[0] = 9
    [path] = source.write_kept([True, True], tmp_path)
    assert pd.read_parquet(path)["x"].tolist() == [0.5, 1.5]


@pytest.mark.parametrize(
    ("folder", "message"), [("photos/out", "inside the input"), ("", "in use")]
)
def test_the_input_is_never_written_to(folder, message, tmp_path):
    source = read(save_images(tmp_path / "photos", IMAGES))
    before = contents(tmp_path)
    with pytest.raises(LarpError, match=message):
        source.write_kept([True] * 5, tmp_path / folder)
    assert contents(tmp_path) == before


def test_positions_are_not_taken_for_a_mask(tmp_path):
    with pytest.raises(ValueError, match="6 booleans"):
        read(save(tmp_path / "a.csv", CLEAN)).write_kept(np.arange(6), tmp_path / "out")
