"""Ids and leaks are left out of the features, and honest columns are not."""

import uuid

import numpy as np
import pandas as pd
import pytest
from files.samples import noted, read
from sklearn.datasets import load_iris

from larp.errors import LarpError

ROWS = 1_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def is_kept(rng, column, labels, name="x", signal=0):
    frame = pd.DataFrame(rng.normal(size=(4, len(labels))).T + np.c_[signal])
    source = read(frame.assign(**{name: column, "label": labels}))
    kept = name in source.dataset.table
    assert kept or noted(source, repr(name), "not a feature")
    return kept


def flipped(rng, truth, rate):
    classes = truth.max() + 1
    wrong = (truth + rng.integers(1, classes, len(truth))) % classes
    return np.where(rng.random(len(truth)) < rate, wrong, truth)


IDS = {
    "row number": lambda rng: np.arange(ROWS),
    "shuffled, with gaps": lambda rng: 5_000 + rng.choice(3 * ROWS, ROWS, replace=False),
    "some rows twice": lambda rng: np.arange(ROWS) % (ROWS - 50),
    "long numbers": lambda rng: rng.integers(2**60, 2**62, ROWS),
    "zero-padded": lambda rng: [f"{row:06}" for row in range(ROWS)],
    "prefixed": lambda rng: [f"case-{row}" for row in range(ROWS)],
    "uuid": lambda rng: [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(ROWS)],
}
HONEST = {
    "continuous": lambda rng: rng.normal(size=ROWS),
    "sorted": lambda rng: np.sort(rng.normal(size=ROWS)),
    "wide whole numbers": lambda rng: rng.integers(10**7, size=ROWS),
    "prices": lambda rng: rng.integers(4 * ROWS, size=ROWS),
    "days": lambda rng: pd.date_range("2020-01-01", periods=ROWS),
    "free text": lambda rng: [f"seen {row} times today" for row in range(ROWS)],
    "sequences": lambda rng: ["".join(rng.choice(list("ACGT"), 20)) for _ in range(ROWS)],
    "flag": lambda rng: rng.integers(2, size=ROWS),
    "rare flag": lambda rng: rng.random(ROWS) < 0.01,
    "many categories": lambda rng: [f"town {town}" for town in rng.integers(300, size=ROWS)],
    "mostly missing": lambda rng: np.where(rng.random(ROWS) < 0.99, np.nan, rng.random(ROWS)),
    "constant": lambda rng: np.ones(ROWS),
}


@pytest.mark.parametrize("kind", IDS)
def test_an_undeclared_id_is_left_out(kind, rng):
    assert not is_kept(rng, IDS[kind](rng), np.arange(ROWS) // 500)


def test_a_name_can_show_an_id(rng):
    assert not is_kept(rng, rng.integers(10**7, size=ROWS), np.arange(ROWS) % 2, "CustomerId")


@pytest.mark.parametrize("share", [0.5, 0.01, 0.002])
def test_columns_with_no_signal_raise_no_alarm(share, rng):
    frame = pd.DataFrame({kind: make(rng) for kind, make in HONEST.items()})
    source = read(frame.assign(label=rng.permutation(ROWS) < share * ROWS))
    assert set(source.dataset.table) == set(HONEST)
    assert not noted(source, "The column")


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("rate", [0, 0.05, 0.2])
def test_a_recoded_label_is_caught_though_some_labels_are_wrong(classes, rate, rng):
    truth = rng.integers(classes, size=ROWS)
    assert not is_kept(rng, 100 - 7 * truth, flipped(rng, truth, rate), signal=truth)


def test_a_leak_of_a_rare_class_is_caught(rng):
    truth = (np.arange(ROWS) < 10).astype(int)
    assert not is_kept(rng, np.array(["P", "Q"])[truth], truth)


def test_a_name_or_a_spelling_shows_a_leak_with_no_other_evidence(rng):
    truth, names = rng.integers(2, size=ROWS), np.array(["benign", "malignant"])
    labels = names[flipped(rng, truth, 0.2)]
    assert not is_kept(rng, np.char.upper(names[truth]), labels)
    assert not is_kept(rng, truth, labels, name="old_label")


def test_a_value_that_only_one_class_has_is_a_leak(rng):
    left = rng.integers(2, size=ROWS)
    assert not is_kept(rng, np.where(left, rng.random(ROWS), np.nan), left)


def test_a_subcategory_is_a_leak(rng):
    breed = rng.integers(12, size=ROWS)
    assert not is_kept(rng, [f"breed {number}" for number in breed], breed % 3)


@pytest.mark.parametrize("rows", [100, 150])
def test_iris_keeps_its_petals(rows):
    source = read(load_iris(as_frame=True).frame[:rows])
    assert source.dataset.table.shape == (rows, 4)


def test_a_category_that_is_nearly_always_right_is_kept(rng):
    odour = rng.choice(list("acflmnpsy"), ROWS, p=[0.07] * 5 + [0.44] + [0.07] * 3)
    poisonous = np.isin(odour, list("cfmpsy")) | (rng.random(ROWS) < 0.03)
    assert is_kept(rng, odour, poisonous, signal=poisonous)


def test_a_strong_yes_or_no_feature_is_kept_and_named(rng):
    labels = rng.integers(2, size=ROWS)
    frame = pd.DataFrame({"vote": flipped(rng, labels, 0.05), "y": rng.normal(labels)})
    source = read(frame.assign(label=labels))
    assert "vote" in source.dataset.table
    assert noted(source, "'vote'", "--ignore")


def test_the_curator_has_the_last_word():
    frame = pd.DataFrame({"year": range(1950, 2000), "label": ["a", "b"] * 25})
    with pytest.raises(LarpError, match=r"No column is left.*'year' looks like an id.*--use"):
        read(frame)
    assert "year" in read(frame, use=["year"]).dataset.table


def test_jitter_does_not_hide_a_copy_of_the_label(rng):
    truth = rng.integers(4, size=ROWS)
    assert not is_kept(rng, rng.normal(truth, 0.01), flipped(rng, truth, 0.1))


def test_a_value_that_marks_a_few_rows_of_a_rare_class_does_not_settle_the_label(rng):
    labels = np.arange(ROWS) < 25
    frame = pd.DataFrame({"alarm": np.arange(ROWS) < 6, "y": rng.normal(labels)})
    source = read(frame.assign(label=labels))
    assert "alarm" in source.dataset.table
    assert not noted(source, "'alarm'")


def test_a_feature_that_looks_strong_in_a_few_rows_is_not_named(rng):
    labels = np.arange(40) % 2
    frame = pd.DataFrame({"vote": labels ^ (np.arange(40) < 6), "y": rng.normal(size=40)})
    assert not noted(read(frame.assign(label=labels)), "'vote'")
