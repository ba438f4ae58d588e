from dataclasses import replace

import numpy as np
import pytest
import toys
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

import larp
from larp.corruptions.label_noise import Flip, NextClass, Transition
from larp.prefilters.committee import Committee, noise, rows
from larp.prefilters.committee.discriminants import LinearDiscriminant, QuadraticDiscriminant
from larp.prefilters.committee.forest import GreedyForest, RandomisedForest
from larp.prefilters.committee.kernel import KernelRidge


def flip(labels, rate, seed=0):
    rng, classes = np.random.default_rng(seed), labels.max() + 1
    wrong = rng.random(len(labels)) < rate
    return np.where(
        wrong, (labels + rng.integers(1, classes, len(labels))) % classes, labels
    ), wrong


@pytest.mark.parametrize("corruption", [Flip(rate=0.3), NextClass(rate=0.3)], ids=repr)
def test_wrong_digits_are_flagged_and_corrected(corruption, digits):
    train, wrong = corruption.corrupt(digits, np.random.default_rng(0))
    scores = Committee().score(train, None, seed=0)
    assert f1_score(wrong, scores.flagged) > 0.97
    assert (scores.suggested == digits.labels).mean() > 0.98


def test_clean_digits_are_left_alone(digits):
    assert Committee().score(digits, None, seed=0).flagged.mean() < 0.01


def test_the_transition_matrix_is_recovered_and_its_largest_entry_named():
    matrix = [[0.7, 0.3, 0], [0, 1, 0], [0.1, 0.1, 0.8]]
    train, wrong = Transition(matrix=matrix).corrupt(toys.table(3000), np.random.default_rng(0))
    found = larp.score(train.features, train.labels).attrs
    assert np.array(found["transition_matrix"]) == pytest.approx(np.array(matrix), abs=0.04)
    assert wrong.mean() - 0.03 < found["noise_floor"] < wrong.mean()
    assert "rows of '0'" in found["findings"][1].partition(";")[0]
    assert found["findings"][1].partition(";")[0].endswith("are labelled '1'")


def test_scores_are_calibrated_and_near_the_bayes_posterior():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=4000)
    features = 2 * np.eye(4)[truth] + rng.normal(size=(4000, 4))
    labels, wrong = flip(truth, 0.2)
    joint = softmax(2 * features, axis=1) * np.where(np.eye(4)[labels], 0.8, 0.2 / 3)
    bayes = 1 - joint[np.arange(4000), labels] / joint.sum(axis=1)

    scores = larp.score(features, labels)["score"].to_numpy()

    assert np.abs(scores - bayes).mean() < 0.04
    bins = np.digitize(scores, [0.1, 0.3, 0.5, 0.7, 0.9])
    assert np.abs(np.bincount(bins, scores - wrong)).sum() / len(scores) < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_survives_being_outnumbered_by_flips(seed):
    features, truth = make_classification(
        3000, n_features=8, weights=[0.95], flip_y=0, class_sep=1.5, random_state=seed
    )
    labels, wrong = flip(truth, 0.2, seed)
    flagged = larp.score(features, labels)["flagged"]
    assert f1_score(wrong, flagged) > 0.9
    assert flagged[(truth == 1) & ~wrong].mean() < 0.4


@pytest.mark.parametrize("shares", [(0.95, 0.05), (0.5, 0.5), (0.6, 0.3, 0.1)], ids=str)
def test_features_with_no_signal_accuse_no_class(shares):
    rng = np.random.default_rng(0)
    labels = np.sort(rng.choice(len(shares), 1000, p=shares))
    result = larp.score(rng.normal(size=(1000, 5)), labels)
    assert not result["flagged"].any()
    assert result.attrs["evidence"] == "unpredictable"
    assert "%" not in result.attrs["findings"][0]


def test_a_class_too_small_to_learn_is_named_and_kept():
    train = toys.table()
    labels = np.r_[3, 4, 4, train.labels[3:]]
    train = replace(train, labels=labels, classes=(*train.classes, "one", "two", "none"))
    scores = Committee().score(train, None, seed=0)
    assert not scores.values[:3].any()
    assert scores.findings[-1].text.endswith("'one', 'two'.")


def test_rows_of_one_group_cannot_vouch_for_each_other():
    rng = np.random.default_rng(0)
    clean = toys.table(200)
    labels, wrong = flip(clean.labels, 0.2)
    groups = np.arange(200).repeat(6)
    features = np.column_stack([clean.table.iloc[:, :2], rng.normal(size=(200, 6))])[groups]
    features += rng.normal(scale=0.01, size=features.shape)

    grouped = larp.score(features, labels[groups], groups=groups)["flagged"]
    ungrouped = larp.score(features, labels[groups])["flagged"]

    assert f1_score(wrong[groups], grouped) > 0.8 > f1_score(wrong[groups], ungrouped)


def test_trusted_rows_teach_what_a_few_noisy_ones_cannot(digits):
    train, wrong = Flip(rate=0.4).corrupt(digits.take(np.arange(100)), np.random.default_rng(0))
    alone, guided = (
        f1_score(wrong, Committee().score(train, trusted, seed=0).flagged)
        for trusted in (None, digits.take(np.arange(100, 600)))
    )
    assert guided > max(alone, 0.9)


def test_rows_beyond_the_sample_are_scored_as_well(monkeypatch):
    monkeypatch.setattr(rows, "_MOST_SAMPLE_ROWS", 500)
    train, wrong = Flip(rate=0.2).corrupt(toys.table(25_000), np.random.default_rng(0))
    assert f1_score(wrong, Committee().score(train, None, seed=0).flagged) > 0.92


def test_a_crowd_of_trusted_rows_leaves_room_in_the_sample_for_the_rest(monkeypatch):
    monkeypatch.setattr(rows, "_MOST_SAMPLE_ROWS", 600)
    train, wrong = Flip(rate=0.3).corrupt(toys.table(300), np.random.default_rng(0))
    everything = train.joined(toys.table(10_000, seed=1))
    result = larp.score(everything.table, everything.labels, trusted=np.arange(10_300) >= 300)
    assert result.attrs["noise_rate"] == pytest.approx(wrong.mean(), abs=0.04)


def test_long_tailed_columns_do_not_hide_a_simple_boundary():
    normal = np.random.default_rng(0).normal(size=(1500, 8))
    labels, wrong = flip((normal[:, 0] + normal[:, 1] > 0).astype(int), 0.2, seed=1)
    assert f1_score(wrong, larp.score(np.exp(2.5 * normal), labels)["flagged"]) > 0.88


def test_sharp_rules_are_found_among_useless_columns():
    features = np.random.default_rng(0).random((1500, 20))
    truth = ((features[:, 0] > 0.3) & (features[:, 1] < 0.6)) ^ (features[:, 2] > 0.8)
    labels, wrong = flip(truth.astype(int), 0.15, seed=1)
    assert f1_score(wrong, larp.score(features, labels)["flagged"]) > 0.9


def test_many_classes():
    rng = np.random.default_rng(0)
    truth = np.arange(120).repeat(12)
    labels, wrong = flip(truth, 0.1)
    features = rng.normal(size=(120, 16))[truth] + rng.normal(scale=0.4, size=(len(truth), 16))
    assert f1_score(wrong, larp.score(features, labels)["flagged"]) > 0.9


def test_the_number_of_threads_changes_nothing(digits):
    train = Flip(rate=0.2).corrupt(digits.take(np.arange(800)), np.random.default_rng(0)).rows

    def scores(threads, seed):
        with threadpool_limits(threads):
            return Committee().score(train, None, seed).values

    assert np.array_equal(scores(1, seed=0), scores(3, seed=0))
    assert not np.array_equal(scores(1, seed=0), scores(1, seed=1))


MEMBERS = {
    "greedy": lambda X, y, rng: GreedyForest(X, y, 8, rng),
    "randomised": lambda X, y, rng: RandomisedForest(X, y, 8, rng),
    "kernel": lambda X, y, rng: KernelRidge(X, y, np.ones(3), rng),
    "linear": lambda X, y, rng: LinearDiscriminant(X, np.ones(3)),
    "quadratic": lambda X, y, rng: QuadraticDiscriminant(X, np.ones(3)),
}


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_learns_from_other_folds_only(name):
    rng = np.random.default_rng(0)
    features = list(rng.normal(size=(4, 50, 3)).astype(np.float32))
    targets = [np.array([X[:, 0] < 0, X[:, 0] >= 0], dtype=np.float32) for X in features]
    member = MEMBERS[name](features, targets, rng)

    def opinions(taught):
        member.teach(taught)
        return [member.opine(member.describe(features[fold], fold), fold) for fold in (0, 1)]

    before, after = opinions(targets), opinions([1 - targets[0], *targets[1:]])
    assert (before[0].argmax(axis=0) == targets[0].argmax(axis=0)).mean() > 0.8
    assert after[0] == pytest.approx(before[0], abs=1e-3)
    assert after[1] != pytest.approx(before[1], abs=1e-3)


def test_only_mistakes_that_name_a_lookalike_sharpen_the_belief():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=3000)
    beliefs = softmax(8 * np.eye(6)[:, truth] + rng.normal(size=(6, 3000)), axis=0)
    at_random, wrong = flip(truth, 0.2)
    runners_up = np.where(wrong, beliefs.argsort(axis=0)[-2], truth)
    assert noise.lookalike_share(beliefs, at_random) == 0
    assert noise.lookalike_share(beliefs, runners_up) == 1
    assert noise.lookalike_share(beliefs, np.where(truth < 2, runners_up, truth)) == 0
