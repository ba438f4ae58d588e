from dataclasses import replace

import numpy as np
import pandas as pd

from larp.data.dataset import Dataset
from larp.prefilters.duplicates import Duplicates
from larp.prefilters.outliers import Outliers


def test_one_of_each_set_of_copies_and_near_copies_stays(digits):
    source = np.r_[np.arange(len(digits)), np.arange(30), np.arange(20, 60)]
    rows = digits.take(source)
    jitter = np.random.default_rng(0).integers(-3, 4, rows.images[-40:].shape)
    rows.images[-40:] = (rows.images[-40:] + jitter).clip(0, 255)

    scores = Duplicates().score(rows, None, 0)
    assert sorted(source[~scores.flagged]) == list(range(len(digits)))
    assert scores.findings[0].text == "30 rows are copies of others, and 40 near copies."


def test_of_copies_that_disagree_the_commonest_label_stays(digits):
    rows = digits.take(np.r_[0, 0, np.arange(200)])
    rows = replace(rows, labels=np.r_[9, rows.labels[1:]])
    assert all(Duplicates().score(rows, None, seed).flagged[0] for seed in range(5))


def test_a_table_of_few_answers_has_no_duplicates_and_no_outliers():
    answers = pd.DataFrame(np.random.default_rng(0).integers(2, size=(500, 3)))
    rows = Dataset.build(answers, answers[0])
    assert not Duplicates().score(rows, None, 0).flagged.any()
    assert not Outliers().score(rows, None, 0).flagged.any()


def test_negatives_among_digits_are_the_outliers(digits):
    images = np.array(digits.images)
    images[:5] = 255 - images[:5]
    flagged = Outliers().score(replace(digits, features=images), None, 0).flagged
    assert np.flatnonzero(flagged).tolist() == [0, 1, 2, 3, 4]
