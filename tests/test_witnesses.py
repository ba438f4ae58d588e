"""The committee, when trusted rows contradict most of the other labels."""

import numpy as np
import pytest
import toys
from scipy.special import expit, logit

from larp.corruptions.label_noise import Flip, NextClass
from larp.prefilters.committee import Committee
from larp.prefilters.committee.rows import Rows
from larp.prefilters.committee.witnesses import dissent
from larp.prefilters.diagnosis import as_transitions


@pytest.mark.parametrize(("classes", "noise"), [(2, Flip(rate=0.8)), (3, NextClass(rate=0.7))])
def test_a_few_trusted_rows_overrule_a_wrong_majority(classes, noise):
    train, wrong = noise.corrupt(toys.table(600, classes), np.random.default_rng(0))
    scores = Committee().score(train, toys.table(30, classes, seed=1), seed=0)
    assert (scores.flagged == wrong).mean() > 0.93
    assert as_transitions(scores.diagnosis.counts(classes)).diagonal() == pytest.approx(
        1 - noise.rate, abs=0.08
    )


@pytest.mark.parametrize("count", [1, 4, 6, 10])
def test_a_handful_of_trusted_rows_do_not_overrule_right_labels(count):
    trusted = toys.table(count, classes=2, seed=1)
    assert Committee().score(toys.table(200, classes=2), trusted, seed=0).flagged.mean() < 0.02


def test_trusted_rows_that_favour_a_rare_class_overrule_nothing():
    rng = np.random.default_rng(0)
    labels = np.r_[rng.random(1000) < 0.05, np.arange(200) % 2].astype(int)
    features = (labels + rng.normal(size=1200))[:, None].astype(np.float32)
    rows = Rows(
        features,
        labels,
        np.arange(1200) // 2 % 10,
        np.arange(1200),
        np.arange(1200) >= 1000,
        None,
        2,
    )
    sample = rows.sample(rng)
    rare = expit(sample.features[:, 0] - 0.5 + logit(0.05))  # exact, for the untrusted rows
    assert dissent(sample, np.array([1 - rare, rare]), rng) is None
    assert dissent(sample, np.array([rare, 1 - rare]), rng) is not None


def test_trusted_rows_show_that_labels_drawn_at_random_are_wrong():
    train, wrong = Flip(rate=2 / 3).corrupt(toys.table(900), np.random.default_rng(0))
    scores = Committee().score(train, toys.table(150, seed=1), seed=0)
    assert (scores.flagged == wrong).mean() > 0.9
