import numpy as np
import pandas as pd
import pytest
from files.samples import class_of_each, noted, one_column, read, save
from sklearn.datasets import load_diabetes

from larp.errors import LarpError


def labelled(labels):
    return one_column(np.linspace(0, 1, len(labels)) ** 2, list(labels))


def draw():
    return np.random.default_rng(0)


@pytest.mark.parametrize("labels", [["NA", "None", "null"], ["01", "1", "001"], ["=1+1", "../x"]])
def test_labels_are_text(labels, tmp_path):
    path = save(tmp_path / "a.csv", labelled(labels).to_csv(index=False))
    assert class_of_each(read(path).dataset) == labels


def test_case_and_outer_spaces_make_no_class():
    written = ["Cat", "cat ", "cat", "DOG"]
    source = read(labelled(written))
    assert class_of_each(source.dataset) == ["cat", "cat", "cat", "DOG"]
    assert source.rows["label"].tolist() == written
    assert noted(source, "'Cat', 'cat', 'cat '", "one class")


def test_exact_labels_keep_capitals_apart():
    assert read(labelled(["A", "a"]), exact_labels=True).dataset.classes == ("A", "a")


def test_a_whole_number_is_one_class_with_or_without_a_point():
    assert class_of_each(read(labelled(["1", "1.0", "2.0"])).dataset) == ["1", "1", "2"]


def test_unlabelled_rows_are_set_aside(tmp_path):
    source = read(save(tmp_path / "a.csv", "x,label\n1,a\n2,\n3, \n4,b\n"))
    assert source.rows["set_aside"].tolist() == ["", "no label", "no label", ""]
    assert source.dataset.ids.tolist() == [0, 3]
    assert noted(source, "2 rows (no label)", "a.csv, line 3")


def test_a_class_of_one_row_is_named_and_kept():
    source = read(labelled(["a", "b"] * 10 + ["rare"]))
    assert class_of_each(source.dataset)[-1] == "rare"
    assert noted(source, "fewer than 5", ": 'rare'.")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (draw().normal(size=12), "fractions"),
        (draw().normal(size=2_000).round(1), "fractions"),
        (draw().integers(10**6, size=500), "their own number"),
        (draw().normal(45, 12, size=5_000).astype(int), "about equally common"),
        (load_diabetes().target, "once or twice"),
        (np.r_[np.repeat(np.arange(10, 70), 3), np.repeat(np.arange(10, 70, 5), 40)], "round"),
        ([f"note {row}" for row in range(50)], "id or free text"),
    ],
)
def test_a_measurement_is_no_label(labels, cause):
    with pytest.raises(LarpError, match=f"label column 'label'.*{cause}.*--exact-labels"):
        read(labelled(labels))
    assert len(read(labelled(labels), exact_labels=True).dataset) == len(labels)


@pytest.mark.parametrize(
    "labels",
    [
        draw().integers(1_000, size=8_000),
        np.repeat(np.arange(100), 300 // np.arange(1, 101)),
        np.repeat(draw().choice(9_140, 401, replace=False), draw().geometric(0.05, 401)),
        draw().choice([0.5, 1, 1.5, 2], size=100),
    ],
    ids=["a thousand", "long tail", "sparse codes", "half stars"],
)
def test_numbered_classes_are_labels(labels):
    assert len(read(labelled(labels)).dataset.classes) == len(set(labels))


def test_conflicting_and_leaked_copies_are_counted_and_linked(tmp_path):
    frame = pd.DataFrame(draw().normal(size=(30, 3)), columns=list("xyz")).assign(
        label=["a", "b"] * 15
    )
    frame.iloc[1, :3] = frame.iloc[0, :3]
    frame.iloc[[5]].to_parquet(tmp_path / "test.parquet", index=False)
    source = read(frame, test=tmp_path / "test.parquet")
    groups = source.dataset.groups
    assert (groups[0], groups[5]) == (groups[1], groups[30])
    assert noted(source, "2 rows are copies with different labels", "row 0 and", "row 1")
    assert noted(source, "2 rows are copies in both", "row 5 and", "test.parquet, row 1")


def test_a_binned_measurement_is_a_label(tmp_path):
    source = read(one_column([1, 2]).assign(label=pd.cut([3, 8], [0, 5, 10])))
    assert source.dataset.classes == ("(0, 5]", "(5, 10]")
    [path] = source.write_kept([True, False], tmp_path)
    assert pd.read_parquet(path)["label"].tolist() == ["(0, 5]"]


def test_nan_in_json_is_no_label(tmp_path):
    text = '{"x": 1, "label": "a"}\n{"x": 2, "label": NaN}\n{"x": 3, "label": "b"}\n'
    assert read(save(tmp_path / "a.jsonl", text)).rows["set_aside"].tolist() == ["", "no label", ""]
