import numpy as np
import pandas as pd
import pytest

from larp.data.dataset import Dataset
from larp.data.views import columns


def encode(*tables):
    return columns(
        *(Dataset.build(pd.DataFrame(t), np.zeros(len(pd.DataFrame(t)))) for t in tables)
    )


def test_numbers_are_scaled_by_the_training_rows_and_gaps_are_marked():
    train, test = encode({"x": [1, 3, None]}, {"x": [5, np.inf]})
    assert train == pytest.approx(np.array([[-1, 0], [1, 0], [0, 1]]))
    assert test == pytest.approx(np.array([[3, 0], [0, 1]]))


def test_a_category_has_one_column_in_every_split_and_a_new_one_has_none():
    train, test = encode(
        {"x": pd.Categorical(["b", "a", None])}, {"x": pd.Categorical(["a", "new", "b"])}
    )
    assert train.tolist() == np.eye(3).tolist()
    assert test.tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    "texts",
    [
        ["9", "10", "1e3"],
        ["2020-12-31", "2021-01-01 10:00", "2021-06-01"],
        ["01/02/2020", "13/02/2020", "01/03/2020"],
    ],
    ids=["numbers", "ISO dates", "day first"],
)
def test_text_that_spells_numbers_or_dates_keeps_their_order(texts):
    (encoded,) = encode({"x": texts})
    assert (np.diff(encoded[:, 0]) > 0).all()


def test_held_out_rows_change_nothing_in_the_training_rows():
    def table(start):
        rows = range(start, start + 80)
        return {
            "number": list(rows),
            "name": [f"item-{row}" for row in rows],
            "prose": [f"the {row % 7} cats saw {row} dogs" for row in rows],
            "kind": [f"kind {row // 50}" for row in rows],
        }

    (alone,), (together, test) = encode(table(0)), encode(table(0), table(1000))
    assert together == pytest.approx(alone, abs=1e-5)
    assert test.shape == alone.shape
    assert np.isfinite(test).all()
