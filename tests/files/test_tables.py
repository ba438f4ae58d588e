"""A table gives the same dataset however it was saved, or a refusal that says why not."""

import csv
import io
import json
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
from files.samples import CLEAN, as_csv, assert_same, class_of_each, noted, one_column, read, save
from openpyxl import Workbook

from larp.data.files import ReadOptions, limits
from larp.errors import LarpError

ROWS = list(csv.reader(io.StringIO(CLEAN)))
SEMICOLONS = CLEAN.replace(",", ";")


def dates(spelling):
    return re.sub(r"(\d\d)(\d\d)-(\d\d)-(\d\d)", spelling, CLEAN)


MESSY = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace("3000", "3\xa0000"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("3000", '"3,000"'),
    "accountants' minus": CLEAN.replace("-12.25", "(12.25)"),
    "units": re.sub(r"(?m)^([^,]+),([-\d.]+)", r"\1,\2 kg", CLEAN),
    "currency": re.sub(r"(?m)^([^,]+),(-?)([\d.]+)", r"\1,\2$\3", CLEAN),
    "words for missing": CLEAN.replace("Oslo,,", "Oslo,n/a,").replace("1,,", "1,#N/A,"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Clinic report, 2024\n\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "two header rows": "Who,What,,When,Other,Result\n".replace("Other", "") + CLEAN,
    "empty rows": CLEAN.replace("\nOslo", "\n\n,,,,,\nOslo"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,4245.875,22,,,6\n",
    "header repeated": CLEAN + CLEAN.splitlines()[0],
    "columns reversed": as_csv(row[::-1] for row in ROWS),
    "letter case": CLEAN.replace("Zürich,7", "ZÜRICH,7").replace("true,well", "TRUE,Well", 1),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "day first": dates(r"\4/\3/\1\2"),
    "month first": dates(r"\3/\4/\2"),
    "dotted dates": dates(r"\4.\3.\1\2"),
    "month names": CLEAN.replace("2024-01-31", "31 Jan 2024").replace(
        "2024-02-03", '"February 3, 2024"'
    ),
    "time zones": dates(r"\1\2-\3-\4T05:30:00+05:30"),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(save(tmp_path_factory.mktemp("clean") / "clean.csv", CLEAN))


def test_columns_arrive_typed(clean):
    table = clean.dataset.table
    np.testing.assert_array_equal(table["weight"], [1250.5, -12.25, 7.125, np.nan, 3000, 0.5])
    assert table["seen"][1] == pd.Timestamp(2024, 2, 3)
    assert table["insured"].tolist() == [1, 0, 1, 0, 1, 1]
    assert clean.column_kinds == {
        "town": "text",
        "weight": "number",
        "visits": "integer",
        "seen": "date",
        "insured": "boolean",
        "label": "text",
    }


@pytest.mark.parametrize("habit", MESSY)
def test_a_messy_file_reads_like_the_clean_one(habit, clean, tmp_path):
    assert_same(read(save(tmp_path / "messy.CSV", MESSY[habit])).dataset, clean.dataset)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.jsonl", "a.csv.gz", "a.csv.zip", None])
def test_every_format_reads_alike(name, clean, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["seen"])
    savers = {
        "a.parquet": frame.to_parquet,
        "a.xlsx": lambda path: frame.to_excel(path, index=False, startrow=2, startcol=1),
        "a.jsonl": lambda path: frame.to_json(
            path, orient="records", lines=True, date_format="iso"
        ),
    }
    if name:
        savers.get(name, lambda path: frame.to_csv(path, index=False))(tmp_path / name)
    assert_same(read(tmp_path / name if name else frame).dataset, clean.dataset)


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_is_asked_for_and_then_read(encoding, line, clean, tmp_path):
    path = save(tmp_path / "a.csv", CLEAN, encoding)
    with pytest.raises(LarpError, match=rf"a.csv, line {line}: .*--encoding {encoding}"):
        read(path)
    assert_same(read(path, encoding=encoding).dataset, clean.dataset)


@pytest.mark.parametrize(
    ("values", "option", "answer", "first"),
    [
        (["1,234", "2,500"], "decimal", "comma", 1.234),
        (["1,234", "2,500"], "decimal", "point", 1234),
        (["1.234", "950"], "decimal", "comma", 1234),
        (["01/02/2024", "03/04/2024"], "date_order", "day-first", pd.Timestamp(2024, 2, 1)),
        (["01/02/2024", "03/04/2024"], "date_order", "month-first", pd.Timestamp(2024, 1, 2)),
    ],
)
def test_an_ambiguous_value_is_never_guessed(values, option, answer, first, tmp_path):
    path = save(tmp_path / "a.csv", one_column(values).to_csv(sep=";", index=False))
    flag = f"--{option.replace('_', '-')} {answer}"
    with pytest.raises(LarpError, match=rf"a.csv, line 2: '{values[0]}' in the column 'x'.*{flag}"):
        read(path)
    assert read(path, **{option: answer}).dataset.table["x"][0] == first


def test_one_column_settles_another(tmp_path):
    path = save(tmp_path / "a.csv", "x;y;label\n1.234;0,5;a\n950;2,25;b\n")
    assert read(path).dataset.table["x"].tolist() == [1234, 950]


def test_a_stray_word_among_numbers_is_named():
    source = read(one_column(["about 3", *map("{}.5".format, range(30))]))
    assert source.dataset.table["x"].isna().tolist() == [True] + [False] * 30
    assert noted(source, "'about 3'", "missing", "row 0")


def test_numbers_mixed_with_categories_stay_text():
    source = read(one_column(["1", "2", "3", "4+"] * 3))
    assert source.column_kinds["x"] == "text"
    assert noted(source, "'4+'", "read as text")


@pytest.mark.parametrize(
    "values", [["NA", "None", "null", "EU"], ["01", "1", "001", "2"], ["AA", "Aa", "aa", "AA"]]
)
def test_categories_keep_their_meaning(values, tmp_path):
    path = save(tmp_path / "a.csv", one_column(values).to_csv(index=False))
    assert read(path).dataset.table["x"].tolist() == values


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "x,label\n", "a header but no rows"),
        ("a.csv", "x,label\n1,a\n2,5,b\n", "line 3 has 3 fields"),
        ("a.csv", 'x,label\n1,a\n"2,b\n3,a\n', "line 3: a quoted value"),
        ("a.csv", "x,x,label\n1,2,a\n", "more than one column named 'x'"),
        ("a.csv", "x,kind\n1,a\n2,b\n", "--label: 'x', 'kind'"),
        ("a.csv", "x,Class,target\n1,a,b\n", "--label: 'Class', 'target'"),
        ("a.csv", "label\na\nb\n", "no column to learn from"),
        ("a.csv", "x,label\n1,a\n2,a\n", "at least two classes"),
        ("a.csv", "x,label\n1,\n2,\n", "at least two classes"),
        ("a.csv.gz", CLEAN, "Cannot read .*a.csv.gz"),
        ("a.csv.xz", CLEAN, "Cannot read .*a.csv.xz"),
        ("a.parquet", CLEAN, "Cannot read .*a.parquet"),
        ("a.xlsx", CLEAN, "as a workbook"),
        ("a.xls", CLEAN, "save it as one of .*xlsx"),
        ("a.jsonl", "", "has no rows"),
        ("a.jsonl", '{"x": 1}\n{"x": 2,}\n', "line 2: .*one whole JSON object"),
        ("a.jsonl", "[1, 2]\n", "line 1: .*not an object"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, text, message, tmp_path):
    with pytest.raises(LarpError, match=message):
        read(save(tmp_path / name, text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "lable"}, "Did you mean 'label'"),
        ({"label": "well"}, "Unknown column 'well'"),
        ({"ignore": ["tonw"]}, "Did you mean 'town'"),
        ({"id": "label"}, "cannot also be given"),
        ({"test": "nowhere.csv"}, "no file or folder at nowhere.csv"),
        ({"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, message, tmp_path):
    with pytest.raises(LarpError, match=message):
        read(save(tmp_path / "a.csv", CLEAN), **options)


def test_quotes_can_be_plain_text(tmp_path):
    path = save(tmp_path / "a.tsv", 'x\tlabel\n"Fine" he said\ta\n"Never\tb\n')
    assert read(path, literal_quotes=True).column("x").tolist() == ['"Fine" he said', '"Never']


def test_a_line_cut_short_is_set_aside(tmp_path):
    source = read(save(tmp_path / "a.csv", "label,x,y\na,1,2\nb,3,4\na,5"))
    assert source.rows["set_aside"].tolist() == ["", "", "fewer fields than the header"]


def test_the_sheet_with_the_labels_is_found_or_asked_for(clean, tmp_path):
    book, path = Workbook(), tmp_path / "a.xlsx"
    book.active.append(["Read me"])
    book.create_sheet("Empty")
    for title, rows in {"2024": ROWS, "2025": ROWS[:3]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        book.save(path)
        if title == "2024":
            assert_same(read(path).dataset, clean.dataset)
    with pytest.raises(LarpError, match="--sheet: '2024', '2025'"):
        read(path)
    assert len(read(path, sheet="2025").rows) == 2


def test_json_keys_may_come_late_and_ids_stay_exact(tmp_path):
    records = [{"id": 2**70 + row, "x": row % 7, "label": row % 2} for row in range(5_001)]
    records[-1] |= {"late": 1.5, "tags": ["a"], "label": None}
    source = read(save(tmp_path / "a.jsonl", "\n".join(map(json.dumps, records))), id="id")
    assert source.rows["id"][1] == str(2**70 + 1)
    assert source.column("late").tolist()[-2:] == ["", "1.5"]
    assert source.dataset.classes == ("0", "1")


def test_roles_keep_columns_out_of_the_features(tmp_path):
    text = (
        "Case ID,patient,site,age<30,label\n007,p1,A,1,a\n008, p1,B,2,b\n009,,A,3,a\n010,,A,4,a\n"
    )
    source = read(save(tmp_path / "a.csv", text), id="case_id", group="Patient", ignore=["site"])
    assert source.dataset.table.columns.tolist() == ["age<30"]
    assert source.dataset.groups.tolist() == [0, 0, 1, 2]
    assert source.rows["id"].tolist() == ["007", "008", "009", "010"]
    assert source.column("site").tolist() == ["A", "B", "A", "A"]
    assert source.column_names == ("Case ID", "patient", "site", "age<30", "label")


def test_splits_share_classes_and_types_and_are_numbered_in_turn(tmp_path):
    data = save(tmp_path / "train.csv", "code,x,label\n1,1.5,b\n2,2.5,\n3,3.5,c\n4,4.5,a\n")
    test = save(tmp_path / "test.csv", "LABEL;X;code\nC;9,5;x\nd;8;y\n")
    pd.DataFrame({"code": [7], "x": [7], "label": ["c"]}).to_parquet(tmp_path / "sure.parquet")
    source = read(data, test=test, trusted=tmp_path / "sure.parquet")
    dataset, trusted = source.dataset, source.trusted
    assert dataset.classes == trusted.classes == ("a", "b", "c", "d")
    assert class_of_each(dataset) == ["b", "c", "a", "c", "d"]
    assert (dataset.ids.tolist(), trusted.ids.tolist()) == ([0, 2, 3, 4, 5], [6])
    assert dataset.is_test.tolist() == [False, False, False, True, True]
    assert dataset.table["x"].tolist() == [1.5, 3.5, 4.5, 9.5, 8]
    assert dataset.table.dtypes.equals(trusted.table.dtypes)
    assert trusted.table["code"].tolist() == ["7"]
    assert len(source.rows) == 4
    assert noted(source, "only the test", "'d'")


@pytest.mark.parametrize(
    ("text", "message"),
    [("y,label\n1,a\n", "test.csv: Unknown column 'x'"), ("x,label\n1,a.\n", "labels are 'a.'")],
)
def test_a_test_file_must_match_the_data(text, message, tmp_path):
    with pytest.raises(LarpError, match=message):
        read(one_column([1, 2], ["a", "b"]), test=save(tmp_path / "test.csv", text))


def test_a_dataframe_of_any_types_is_read():
    frame = pd.DataFrame(
        {
            0: [1, "two", 3.5, None],
            "zone": pd.to_datetime(["2024-01-01 01:00"] * 4).tz_localize("Europe/Oslo"),
            "kind": pd.Categorical(["x", "y", None, "x"]),
            "wait": pd.to_timedelta([1, 2, 3, 4], unit="h"),
            "small": np.array([0.5, 1, np.inf, 2], dtype=np.float16),
            "empty": None,
            "target": [1.0, 2.0, 1.0, np.nan],
        },
        index=pd.Index(["p", "q", "r", "s"], name="case"),
    )
    source = read(frame, id="case")
    assert source.rows["id"].tolist() == ["p", "q", "r", "s"]
    assert class_of_each(source.dataset) == ["1", "2", "1"]
    assert source.dataset.table["zone"][0] == pd.Timestamp(2024, 1, 1)
    np.testing.assert_array_equal(source.dataset.table["small"], [0.5, 1, np.nan])


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
@pytest.mark.parametrize("limit", ["rows", "columns", "cells", "classes"])
def test_input_past_a_limit_is_refused(name, limit, tmp_path, monkeypatch):
    frame = pd.DataFrame({"x": range(9), "y": 1, "label": list("abc") * 3})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    monkeypatch.setattr(limits, f"MOST_{limit.upper()}", 2)
    with pytest.raises(LarpError, match=f"{name} .*(more than|at most) 2 {limit}"):
        read(tmp_path / name)


def test_too_many_lines_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 5_000)
    with pytest.raises(LarpError, match="more than 5,000 rows"):
        read(save(tmp_path / "a.csv", "x,label\n1,too,many\n" + "1,a\n" * 11_000))


def test_the_options_are_described_and_import_nothing_heavy():
    assert all(field.description for field in ReadOptions.model_fields.values())
    code = "import sys; from larp.data.files import ReadOptions; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_formula_that_was_never_calculated_is_not_taken_for_a_blank(tmp_path):
    one_column([1, 2], ["a", "=1+1"]).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(LarpError, match=r"cell B3: the formula =1\+1 has no saved value"):
        read(tmp_path / "a.xlsx")


def test_nested_values_are_named():
    assert noted(read(one_column([[0.5, 1], [2, 3]])), "'x' holds lists")


def test_repeated_ids_are_named():
    frame = one_column([1.5, 2.5, 3.5]).assign(case=["p", "q", "p"])
    assert noted(read(frame, id="case"), "repeats 'p'", "--group")


def test_objects_that_cannot_be_published_are_refused():
    with pytest.raises(LarpError, match=r"'x' of the DataFrame holds objects"):
        read(one_column([object(), object()]))
