"""`larp.score` flags a label only on evidence, and says what it does not know."""

import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.datasets import load_wine
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

import larp
from larp.corruptions.label_noise import Flip
from larp.prefilters.committee.noise_model import NoiseModel
from larp.prefilters.committee.rows import Rows


def overlapping(seed, rows=1500):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 5))
    return features, (features[:, 0] + features[:, 1] + rng.logistic(size=rows) > 0).astype(int)


def grades(seed, rows=1500):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 3))
    return features, (features[:, 0] + 0.8 * rng.normal(size=rows)).round().clip(-3, 3)


def shared_cells(seed, rows=1500):
    """Two of three classes share a category, 70 to 30."""
    rng = np.random.default_rng(seed)
    cell = rng.integers(3, size=rows)
    features = pd.DataFrame({"cell": np.array(list("abc"))[cell], "age": rng.normal(size=rows)})
    return features, np.where((cell == 0) & (rng.random(rows) < 0.3), 1, cell)


def one_strong_answer(seed, rows=1500):
    rng = np.random.default_rng(seed)
    answer = rng.integers(2, size=rows)
    return np.column_stack([answer, rng.normal(size=(rows, 2))]), answer ^ (rng.random(rows) < 0.1)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("table", [overlapping, grades, shared_cells, one_strong_answer])
def test_hard_rows_are_doubtful_and_never_flagged(table, seed):
    features, labels = table(seed)
    result = larp.score(features, labels, seed=seed)
    assert (result.attrs["evidence"], result.attrs["noise_floor"]) == ("undecided", 0)
    assert not result.flagged.any()
    assert result.doubtful.mean() > 0.05
    assert (result.suggested_label == labels).all()
    assert result.attrs["transition_matrix"] == np.eye(len(result.attrs["classes"])).tolist()


def test_flips_among_overlapping_grades_are_told_from_the_overlap():
    features, truth = grades(0, rows=3000)
    rng = np.random.default_rng(1)
    labels = np.where(rng.random(3000) < 0.25, rng.integers(-3, 4, 3000), truth)
    wrong, result = labels != truth, larp.score(features, labels)
    assert result.attrs["evidence"] == "found"
    assert 0.05 < result.attrs["noise_floor"] < wrong.mean()
    assert np.mean(result.flagged != wrong) < 0.7 * wrong.mean()
    assert not (result.flagged & result.doubtful).any()
    assert result.score[result.flagged].min() > result.score[~result.flagged].max()


def test_a_known_rate_flags_what_the_data_alone_cannot():
    features, truth = overlapping(0)
    wrong = np.random.default_rng(1).random(1500) < 0.2
    alone, told = (larp.score(features, truth ^ wrong, noise_rate=rate) for rate in (None, 0.2))
    assert alone.attrs["evidence"] == "undecided"
    assert roc_auc_score(wrong, alone.score) > 0.75
    assert (told.attrs["evidence"], told.attrs["noise_rate"]) == ("found", 0.2)
    assert told.score.mean() == pytest.approx(0.2)
    assert wrong[told.flagged].mean() == pytest.approx(told.score[told.flagged].mean(), abs=0.1)
    assert wrong[told.flagged].mean() > 2 * wrong.mean()


def test_a_rate_of_zero_forbids_flags():
    rows = Flip(rate=0.2).corrupt(toys.table(), np.random.default_rng(0)).rows
    assert not larp.score(rows.table, rows.labels, noise_rate=0).flagged.any()


@pytest.mark.parametrize("rate", [None, 0.3])
def test_shuffled_labels_are_unpredictable_and_not_clean(rate, digits):
    rows = digits.take(np.arange(600))
    result = larp.score(rows.images, np.random.default_rng(0).permutation(rows.labels), rate)
    assert result.attrs["evidence"] == "unpredictable"
    assert not result.flagged.any()
    assert "any share of the labels could be wrong" in result.attrs["findings"][0]


@pytest.mark.parametrize("rate", [-0.1, 1, 20, "some"])
def test_a_rate_that_is_no_share_is_refused(rate):
    with pytest.raises(larp.LarpError, match="noise_rate"):
        larp.score(*overlapping(0), noise_rate=rate)


def test_two_plain_mistakes_in_a_small_table_are_evidence():
    features, labels = load_wine(return_X_y=True, as_frame=True)
    labels[[3, 90]] = 2
    result = larp.score(features, labels)
    assert result.suggested_label[result.flagged].to_dict() == {3: 0, 90: 1}


def test_short_texts_in_many_classes_are_judged_by_their_rare_words():
    rng, labels = np.random.default_rng(0), np.arange(40).repeat(25)
    texts = [
        " ".join(
            [
                *(f"w{label}x{word}" for word in rng.integers(8, size=2)),
                *rng.choice(list("abcdefgh"), 3),
            ]
        )
        for label in labels
    ]
    assert larp.score(texts, labels).flagged.mean() < 0.02


@pytest.mark.parametrize("label", ["occupation", "race", "relationship"])
def test_untouched_adult_is_left_alone(label, real_adult):
    table = real_adult.table[:3000].dropna(subset=label)
    assert not larp.score(table.drop(columns=label), table[label]).flagged.any()


def test_flips_in_adult_are_ranked_with_few_rows_and_proved_with_many(real_adult):
    rows, wrong = Flip(rate=0.2).corrupt(real_adult, np.random.default_rng(0))
    few, many = (larp.score(rows.table[:count], rows.labels[:count]) for count in (2000, 30_000))
    assert average_precision_score(wrong[:2000], few.score) > 0.7
    assert f1_score(wrong[:30_000], many.flagged) > 0.7


def test_the_noise_model_recovers_a_known_rate():
    rng = np.random.default_rng(0)
    logits = 4 * rng.normal(size=(4, 6000))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    labels = np.where(rng.random(6000) < 0.2, rng.integers(4, size=6000), truth)
    each = np.arange(6000)
    rows = Rows(np.zeros((6000, 1)), labels, each % 10, each, each < 0, None, 4)
    clean = NoiseModel.without_noise(logits[None].astype(np.float32), rows, np.eye(4))
    noisy = clean.with_even_noise()
    assert noisy.transitions.diagonal() == pytest.approx(0.85, abs=0.015)
    assert noisy.parameters.weights == pytest.approx(1, abs=0.15)
    assert noisy.log_posterior > clean.log_posterior + 100
