import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import average_precision_score, f1_score

import larp
from larp.errors import LarpError

ROWS = 240
TRUTH = np.arange(ROWS) % 3
WRONG = np.arange(ROWS) % 10 == 0
LABELS = (TRUTH + WRONG) % 3
NOISE = np.random.default_rng(0).normal(size=(ROWS, 3))
POINTS = 6 * np.eye(3)[TRUTH] + NOISE
TEXTS = [
    f"on day {row} we spoke of {('bread and soup', 'judges and courts', 'stars and ships')[topic]}"
    for row, topic in enumerate(TRUTH)
]
DATES = pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(400 * TRUTH + 9 * NOISE[:, 0], "D")
STRIPES = np.tile(POINTS[:, :, None], (1, 2, 6))


def finds_the_errors(result):
    return f1_score(WRONG, result["flagged"]) > 0.9


def ranks_the_errors_first(result):
    return average_precision_score(WRONG, result["score"]) > 0.9


FEATURES = {
    "array": POINTS,
    "lists": POINTS.tolist(),
    "records": [{"x": x, "y": y} for x, y, _ in POINTS],
    "columns by name": {"x": POINTS[:, 0], "y": POINTS[:, 1]},
    "vectors in cells": pd.DataFrame({"vector": [None, *POINTS[1:]], "noise": NOISE[:, 0]}),
    "arrow vectors": pd.Series(POINTS.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float32()))),
    "big-endian": POINTS.astype(">f4"),
    "masked": np.ma.array(NOISE, mask=np.eye(3)[TRUTH]),
    "one column": 9 * TRUTH + NOISE[:, 0],
    "a wild value": np.r_[1e30, 9 * TRUTH[1:] + NOISE[1:, 0]],
    "sparse": csr_array(POINTS),
    "texts": TEXTS,
    "categories": pd.Series(TRUTH).map({0: "a", 1: "b", 2: None}).astype("category"),
    "dates": pd.DataFrame({"when": DATES}),
    "dates as text": pd.DataFrame({"when": DATES.strftime("%d/%m/%Y")}),
    "arrow dates": pd.Series(DATES.date, dtype="date32[pyarrow]"),
    "missingness": pd.DataFrame(np.where(np.eye(3)[TRUTH], np.nan, NOISE)),
    "float images": STRIPES,
    "images in cells": pd.Series(list(STRIPES)),
    "channels first": np.stack([STRIPES] * 3, axis=1),
}


@pytest.mark.parametrize("name", FEATURES)
def test_each_kind_of_features_is_enough(name):
    result = larp.score(FEATURES[name], LABELS)
    assert ranks_the_errors_first(result)
    # Three categories, each with a second label in a tenth of its rows, may be just that.
    assert finds_the_errors(result) != (name in ("masked", "categories", "missingness"))


def test_a_wide_sparse_matrix_is_reduced():
    words = np.random.default_rng(0).random((ROWS, 1200)) < 0.02
    words[:, :30] |= np.eye(3, dtype=bool)[TRUTH].repeat(10, axis=1)
    assert finds_the_errors(larp.score(csr_array(words.astype(float)), LABELS))


def test_an_untidy_table_keeps_its_index_and_is_left_as_it_was():
    table = pd.DataFrame(POINTS, columns=["x", "x", 7]).assign(
        empty=np.nan,
        nothing=None,
        constant="same",
        infinite=np.where(NOISE[:, 0] > 1, np.inf, 0),
        nullable=pd.array([1, None] * (ROWS // 2), dtype="Int64"),
        lists=[[row % 2] for row in range(ROWS)],
        mixed=[1, "one", 1.5, None] * (ROWS // 4),
        binary=[b"\xff", b"a"] * (ROWS // 2),
        months=pd.period_range("2020", periods=ROWS, freq="M"),
        bands=pd.cut(NOISE[:, 1], 4),
        waited=pd.to_timedelta(np.arange(ROWS), "s"),
    )
    table.index = pd.Index([f"row {row // 2}" for row in range(ROWS)], name="key")
    before = table.copy(deep=True)

    result = larp.score(table, LABELS)

    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_index_equal(result.index, table.index)
    assert list(result) == ["score", "flagged", "doubtful", "suggested_label"]
    assert ranks_the_errors_first(result)
    assert len(pd.concat([result, result.copy()])) == 2 * ROWS


@pytest.mark.parametrize(
    "names",
    [["NA", "None", ""], [10, -1, 7], [0.5, 1.5, 2.5], [1, "1", 2.5], [(0, 1), (1, 0), (1, 1)]],
    ids=str,
)
def test_suggestions_are_the_callers_own_labels(names):
    result = larp.score(POINTS, [names[label] for label in LABELS])
    assert result["suggested_label"].tolist() == [names[label] for label in TRUTH]


def test_categorical_labels_stay_categorical():
    labels = pd.Series(pd.Categorical.from_codes(LABELS, ["low", "mid", "high", "unused"]))
    result = larp.score(POINTS, labels)
    assert (result["suggested_label"] != labels).equals(result["flagged"])
    assert result.attrs["classes"] == ["low", "mid", "high"]


def test_a_result_with_dates_for_labels_can_be_saved(tmp_path):
    result = larp.score(POINTS, pd.to_datetime(LABELS, unit="D"))
    result.to_parquet(tmp_path / "scores.parquet")
    assert pd.read_parquet(tmp_path / "scores.parquet").attrs == result.attrs


def test_trusted_labels_are_never_doubted():
    trusted = np.arange(ROWS) < 20
    result = larp.score(POINTS, LABELS, trusted=trusted)
    assert not result["score"][trusted].any()
    assert result["flagged"][WRONG & ~trusted].all()


def test_rows_that_belong_to_a_wholly_trusted_class_are_found():
    truth, missed = np.arange(1000) % 2, np.arange(1000) % 10 == 1
    labels = truth & ~missed
    features = np.random.default_rng(0).normal(4 * truth[:, None], size=(1000, 3))
    result = larp.score(features, labels, trusted=labels == 1)
    assert f1_score(missed, result["flagged"]) > 0.98


@pytest.mark.parametrize("features", [NOISE, None], ids=["useless features", "no features"])
def test_the_callers_own_model_is_used(features):
    votes = pd.DataFrame(0.85 * np.eye(3)[TRUTH] + 0.05)
    assert finds_the_errors(larp.score(features, LABELS, embeddings=POINTS))
    assert finds_the_errors(larp.score(features, LABELS, 0.1, probabilities=votes[[2, 0, 1]]))


@pytest.mark.parametrize(
    "embeddings", [pd.Series(list(POINTS)), csr_array(POINTS)], ids=["cells", "sparse"]
)
def test_embeddings_may_be_cells_or_sparse(embeddings):
    assert finds_the_errors(larp.score(None, LABELS, embeddings=embeddings))


def test_probabilities_meet_their_own_classes():
    votes = 0.85 * np.eye(3)[TRUTH] + 0.05
    grades = pd.Categorical.from_codes(LABELS, ["low", "mid", "high"])
    as_scikit_learn_sorts, as_from_a_file = votes[:, [2, 0, 1]], pd.DataFrame(votes).add_prefix("")
    assert finds_the_errors(larp.score(NOISE, grades, probabilities=as_scikit_learn_sorts))
    assert finds_the_errors(larp.score(NOISE, LABELS, probabilities=as_from_a_file.iloc[:, ::-1]))


def test_a_numpy_seed_is_the_same_seed():
    assert larp.score(POINTS, LABELS, seed=np.int64(1)).equals(larp.score(POINTS, LABELS, seed=1))


def test_larger_images_are_judged_by_a_cnn_when_no_backbone_is_wanted():
    rows = toys.photos(ROWS, classes=3, side=18)
    result = larp.score(rows.images, (rows.labels + WRONG) % 3, backbone=None)
    assert finds_the_errors(result)
    assert "no pretrained backbone" in result.attrs["findings"][-1]


@settings(max_examples=30)
@given(st.data(), st.integers(2, 40), st.integers(1, 3))
@pytest.mark.filterwarnings("error")
def test_any_small_input_gets_a_coherent_answer(data, rows, width):
    cells = st.sampled_from([0.0, 1.0, -1e300, 1e-300, np.nan])
    features = data.draw(st.lists(st.tuples(*[cells] * width), min_size=rows, max_size=rows))
    labels = [0, 1, *data.draw(st.lists(st.integers(0, 2), min_size=rows - 2, max_size=rows - 2))]
    result = larp.score(np.array(features), labels)
    assert result["score"].between(0, 1).all()
    assert result["flagged"].equals(result["score"] > 0.4)
    assert (result["suggested_label"] != labels).equals(result["flagged"])
    assert np.sum(result.attrs["transition_matrix"], axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": LABELS[1:]}, "240 rows"),
        ({"labels": [None, *LABELS[1:]]}, "1 rows have no label, the first at position 0"),
        ({"labels": np.zeros(ROWS)}, "at least two classes"),
        ({"labels": NOISE[:, 0]}, "ids or measurements"),
        ({"labels": np.eye(3)[LABELS]}, "one value for each row"),
        ({"labels": np.eye(3)[LABELS].tolist()}, "one value for each row"),
        ({"labels": "species"}, "one value for each row"),
        ({"features": None}, "Give features"),
        ({"features": "rows.csv"}, "must be a table"),
        ({"features": np.empty((ROWS, 0))}, "empty"),
        ({"features": [np.zeros((2, 2)), np.zeros((3, 3))]}, "differ in size"),
        ({"features": STRIPES * np.nan}, "missing or infinite"),
        (
            {"features": pd.DataFrame(POINTS).assign(y=-LABELS)},
            "'y' of features repeats the labels",
        ),
        ({"features": pd.DataFrame({"photo": list(STRIPES), "x": 1})}, "'photo' holds images"),
        ({"features": {"x": [1, 2], "y": [1]}}, "a column of one length"),
        ({"groups": np.zeros(ROWS)}, "one group"),
        ({"groups": [1, 2]}, "groups has 2 values"),
        ({"trusted": np.arange(ROWS)}, "True or False"),
        ({"embeddings": POINTS[1:]}, "must have the shape"),
        ({"embeddings": POINTS * np.inf}, "in row 0"),
        ({"probabilities": POINTS}, "add up to 1"),
        ({"probabilities": np.ones((ROWS, 1))}, "3 classes"),
        ({"probabilities": pd.get_dummies(TRUTH, prefix="p")}, "are not the classes"),
        ({"threshold": 40}, "threshold: .* less than 1, not 40"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_in_plain_words(changes, message):
    with pytest.raises(LarpError, match=message):
        larp.score(**{"features": POINTS, "labels": LABELS} | changes)


def test_scoring_a_table_loads_no_server_and_no_network():
    program = (
        "import sys, larp; larp.score(list(range(40)), [0] * 20 + [1] * 20);"
        "print({'prefect', 'mlflow', 'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
