import numpy as np
import pytest
import toys
from scipy.special import softmax
from sklearn.metrics import f1_score

from larp.corruptions.label_noise import Flip
from larp.prefilters.confident_learning import ConfidentLearning, confident_joint, prune


def test_a_worked_example():
    # The thresholds are 0.6 and 0.7, so the third row is confidently of the other class.
    first = np.array([0.9, 0.8, 0.1, 0.6, 0.2, 0.4])
    probabilities, labels = np.column_stack([first, 1 - first]), np.array([0, 0, 0, 0, 1, 1])
    assert confident_joint(probabilities, labels).tolist() == [[3, 1], [0, 2]]
    scores = prune(probabilities, labels)
    assert np.flatnonzero(scores.flagged).tolist() == [2]
    assert scores.suggested.tolist() == [0, 0, 1, 0, 1, 1]


def test_it_agrees_with_cleanlab():
    cleanlab = pytest.importorskip("cleanlab.filter")
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=2000)
    probabilities = softmax(2.5 * np.eye(4)[truth] + rng.normal(size=(2000, 4)), axis=1)
    labels = np.where(rng.random(2000) < 0.3, rng.integers(4, size=2000), truth)
    theirs = cleanlab.find_label_issues(labels, probabilities, n_jobs=1)
    assert f1_score(theirs, prune(probabilities, labels).flagged) > 0.99


def test_flips_are_flagged():
    rows, wrong = Flip(rate=0.2).corrupt(toys.table(), np.random.default_rng(0))
    assert f1_score(wrong, ConfidentLearning().score(rows, None, seed=0).flagged) > 0.7
