"""What is withheld from a release costs its kept rows nothing."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from files.markers import INPUTS, Planter
from files.samples import CLEAN, contents, one_column, png, read, save, save_images
from openpyxl import Workbook, load_workbook

KEEP = np.array([True, False, True, True, False, True])
ROWS = one_column([0.5, 1.5, 2.5, 3.5, 4.5, 5.5])


def written(frame, as_file, folder, **options):
    if as_file:
        frame.to_parquet(folder / "rows.parquet", row_group_size=2)
    source = read(folder / "rows.parquet" if as_file else frame, **options)
    return source, source.write_kept(KEEP, folder / "out")[0]


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(1001, 1007, name="case"),
        pd.RangeIndex(6, name="case"),
        pd.RangeIndex(60, 0, -10),
        pd.RangeIndex(1, 7, name="x"),
    ],
    ids=repr,
)
def test_a_range_of_ids_survives(index, as_file, tmp_path):
    _, file = written(frame := ROWS.set_axis(index), as_file, tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(file), frame[KEEP])
    assert pq.read_table(file).column(-1).to_pylist() == list(index[KEEP])


def test_a_range_of_ids_names_the_rows_and_leaves_their_content_as_it_was(tmp_path):
    frame = ROWS.set_axis(pd.RangeIndex(1001, 1007, name="case"))
    source, _ = written(frame, True, tmp_path, id="case")
    assert source.rows.id.tolist() == [str(case) for case in frame.index]
    assert source.column_names == ("x", "label")
    assert list(read(tmp_path / "rows.parquet").dataset.table) == ["x"]


def test_a_range_is_an_id_beside_another_level(tmp_path):
    frame = ROWS.set_index([pd.RangeIndex(6), pd.Index(list("pqrstu"))])
    assert pd.read_parquet(written(frame, True, tmp_path)[1]).index.equals(frame.index[KEEP])


def test_an_index_that_parquet_has_no_type_for_becomes_text(tmp_path):
    _, file = written(ROWS.set_axis([1, "b", 3, "d", 5, "f"]), False, tmp_path)
    assert pd.read_parquet(file).index.tolist() == ["1", "3", "d", "f"]


def test_views_of_text_are_written_back(tmp_path):
    schema = pa.schema({"x": pa.float64(), "label": pa.string_view()})
    pq.write_table(pa.table(ROWS.to_dict("list"), schema), tmp_path / "rows.parquet")
    [file] = read(tmp_path / "rows.parquet").write_kept(KEEP, tmp_path / "out", donors={0: 1})
    assert pq.read_table(file)["label"].to_pylist() == ["well", "ill", "well", "well"]


def test_an_index_that_counts_the_rows_adds_no_column(tmp_path):
    assert pq.read_schema(written(ROWS, True, tmp_path)[1]).names == ["x", "label"]


@pytest.mark.parametrize("as_file", [True, False])
def test_ordered_categories_keep_their_order_across_row_groups(as_file, tmp_path):
    grades = pd.Categorical(list("dxcaxb"), categories=list("axbcd"), ordered=True)
    _, file = written(ROWS.assign(grade=grades), as_file, tmp_path, ignore=["grade"])
    expected = pd.Categorical(list("dcab"), categories=list("abcd"), ordered=True)
    pd.testing.assert_extension_array_equal(pd.read_parquet(file).grade.array, expected)


def test_categories_inside_other_types_keep_their_values(tmp_path):
    path, options = INPUTS["nested_parquet"](Planter(tmp_path, np.random.default_rng(0), 40))
    keep = np.arange(40) % 3 != 0
    [file] = read(path, **options).write_kept(keep, tmp_path / "out")

    def rows(path):
        with pq.ParquetFile(path) as file:
            groups = map(file.read_row_group, range(file.num_row_groups))
            return np.array([row for group in groups for row in group.to_pylist()])

    assert rows(file).tolist() == rows(path)[keep].tolist()


def test_remarks_and_what_tools_need_stay_in_the_metadata(tmp_path):
    remarks = {"licence": "https://example.org/by/4.0", "author": "A. Curator"}
    geo = {"primary_column": "x", "columns": {"x": {"encoding": "WKB"}}}
    boxed = geo | {"columns": {"x": {"encoding": "WKB", "bbox": [0, 0, 9, 9]}}}
    paths = {"a": r"C:\rows", "b": "C:/rows", "c": "host:/home/ann", "/home/ann": "read"}
    metadata = remarks | paths | {"geo": json.dumps(boxed)}
    table = pa.table(ROWS).replace_schema_metadata(metadata)
    pq.write_table(table, tmp_path / "rows.parquet", compression="lz4")
    source = read(tmp_path / "rows.parquet")
    [file] = source.write_kept(KEEP, tmp_path / "out")
    found = {key.decode(): text.decode() for key, text in pq.read_schema(file).metadata.items()}
    assert found == remarks | {"geo": json.dumps(geo)}
    assert any("Metadata" in note for note in source.public_notes)


def test_hidden_columns_and_rows_stay_hidden(tmp_path):
    book = Workbook()
    book.active.append(["x", "label", "a", "b", "c", "narrow"])
    for row in ROWS.to_numpy().tolist():
        book.active.append([*row, 1, 2, 3, ' hidden="1"'])
    book.active.column_dimensions.group("C", "D", hidden=True)
    book.active.column_dimensions.group("H", "XFD", hidden=True)
    book.active.row_dimensions[3].hidden = book.active.row_dimensions[5].hidden = True
    book.save(tmp_path / "rows.xlsx")
    source = read(tmp_path / "rows.xlsx")
    sheet = load_workbook(source.write_kept(KEEP, tmp_path / "out")[0]).active
    spans = [(c.min, c.max) for c in sheet.column_dimensions.values() if c.hidden]
    assert spans == [(3, 4), (8, 16_384)]
    assert [sheet.cell(at, 1).value for at, r in sheet.row_dimensions.items() if r.hidden] == [3.5]
    assert any("hides 2 columns and 2 rows" in note for note in source.public_notes)


@pytest.mark.parametrize("name", [name for name in INPUTS if name.startswith("paths")])
def test_a_table_of_absolute_paths_finds_its_images_wherever_it_is_moved(name, tmp_path):
    path, _ = INPUTS[name](Planter(tmp_path, np.random.default_rng(0), 20))
    source = read(path)
    keep = source.rows.set_aside == ""
    source.write_kept(keep, tmp_path / "new", donors={0: 1})
    again = read((tmp_path / "new").rename(tmp_path / "moved") / path.name)
    assert np.array_equal(again.dataset.images, source.dataset.images)
    assert again.rows.id.tolist() == source.rows.id[keep].tolist()
    assert again.rows.id.tolist()[:2] == ["external-images/P-000, 1.png", "in/P-001, 1.png"]
    assert again.rows.label[0] == source.rows.label[1]


def test_images_from_far_apart_keep_no_more_folders_than_tell_them_apart(tmp_path):
    names = ["home/me/photos/cat/1.png", "mnt/disk/dog/1.png"]
    save_images(tmp_path, names)
    text = f"file,label\n{tmp_path / names[0]},a\n{tmp_path / names[1]},b\nC:\\me\\2.png,a\n"
    source = read(save(tmp_path / "table/rows.csv", text))
    inside = ["external-images/cat/1.png", "external-images/dog/1.png"]
    assert source.rows.id.tolist() == [*inside, "2.png"]
    source.write_kept([True, True, False], tmp_path / "out")
    assert contents(tmp_path / "out")[inside[1]] == png(1)


def test_a_set_aside_row_keeps_its_id_and_a_stray_line_has_none(tmp_path):
    header, *lines = CLEAN.splitlines()
    rows = [f"P-{number},{line}" for number, line in enumerate(lines)]
    odd = ["P-6,Oslo,1,1,,true,", "Checked by us,,,,,,", "Call me,today,,,,,", "P-7,Oslo,ill"]
    source = read(save(tmp_path / "a.csv", "\n".join([f"case,{header}", *rows, *odd])), id="case")
    assert source.rows.id.tolist()[5:] == ["P-5", "P-6", "", "", ""]
