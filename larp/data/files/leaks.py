"""Recognise a column that gives the label away, without suspecting every strong feature.

Accuracy cannot tell them apart: a mushroom's odour predicts 98% of labels, and a copy of the label
only 80% once a fifth of them are wrong. What marks a copy is that it has one value for each class.
"""

import math
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats.contingency import crosstab

from larp.arrays import Integers
from larp.data.files.names import name_key

Verdict = Literal["leak", "suspect"]

_FEWEST = 5
"""Values and classes with fewer rows are no evidence."""
_MOST_ROWS = 50_000
_AGREEMENT = 0.6
_CERTAIN_AGREEMENT = {2: 0.98, 3: 0.9}
"""With so few classes, an honest feature can have one value for each."""
_COMMON_WORDS = {"yes", "no", "y", "n", "true", "false", "t", "f", "low", "medium", "high"}


def find_leaks(features: pd.DataFrame, labels: pd.Series, label_name: str) -> dict[str, Verdict]:
    """A suspect predicts the label nearly perfectly, but may do so honestly."""
    rows = np.random.default_rng(0).permutation(len(labels))[:_MOST_ROWS]
    features, labels = features.iloc[rows], labels.iloc[rows]
    codes = pd.factorize(labels)[0]
    verdicts = {
        str(name): _judge(str(name), features, labels, codes, label_name) for name in features
    }
    return {name: verdict for name, verdict in verdicts.items() if verdict}


def _judge(
    name: str, features: pd.DataFrame, labels: pd.Series, codes: Integers, label_name: str
) -> Verdict | None:
    column, classes = features[name], int(codes.max()) + 1
    values = pd.factorize(column, use_na_sentinel=False)[0]
    if values.max() > 2 * classes + 10:  # A date of discharge tells by being there at all.
        values = pd.factorize(column.isna())[0]
    counts = _common_counts(values, codes)
    if _is_one_to_one(counts) and counts.sum() >= 0.9 * len(codes):
        purity = np.mean(counts.max(axis=1) / counts.sum(axis=1))
        recall = np.mean(counts.max(axis=0) / counts.sum(axis=0))
        agreement = min(purity, recall)
        if agreement >= _CERTAIN_AGREEMENT.get(len(counts), _AGREEMENT):
            return "leak"
        if purity >= _AGREEMENT and (
            _is_named_alike(name, column, label_name, labels)
            or (purity >= 0.7 and _stands_between(values, codes, features.drop(columns=name)))
        ):
            return "leak"
        return "suspect" if agreement >= 0.8 else None
    if not _predicts_all(_levels(column, max(50, 2 * classes)), codes):
        return None
    # Subcategories settle their category by definition. A measurement may just be a good one.
    return "suspect" if column.dtype.kind in "fM" or len(codes) < 200 else "leak"


def _common_counts(values: Integers, codes: Integers) -> Integers:
    """Rows for each value and class, without the rare ones."""
    counts: Integers = crosstab(values, codes).count
    return counts[np.ix_(counts.sum(axis=1) >= _FEWEST, counts.sum(axis=0) >= _FEWEST)]


def _is_one_to_one(counts: Integers) -> bool:
    values, classes = counts.shape
    if values < 2 or classes < 2 or not counts.sum(axis=0).all() or not counts.sum(axis=1).all():
        return False
    # Wrong labels can swell a rare class into a common one, so a few may lack their value.
    return bool(len(set(counts.argmax(axis=1))) == values >= 0.8 * classes)


def _is_named_alike(name: str, column: pd.Series, label_name: str, labels: pd.Series) -> bool:
    """Such as `diagnosis_code` beside `diagnosis`, or values that spell the classes."""
    if len(label_name) > 2 and name_key(label_name) in name_key(name):
        return True
    if column.dtype.kind in "fM":
        return False
    words = column.astype("str").str.lower()
    return bool(((words == labels.str.lower()) & ~words.isin(_COMMON_WORDS)).mean() >= _AGREEMENT)


def _stands_between(values: Integers, codes: Integers, others: pd.DataFrame) -> bool:
    """Whether the column acts as the true class, of which the label is a noisy copy.

    Then the other features still tell of the column once the label is known, but tell nothing of
    the label once the column is known. Beside an honest feature they do add something.
    """
    levels = [_levels(column, 6) for _, column in others.iloc[:, :100].items()]
    return _dependence(levels, codes, given=values) < 3 and _dependence(levels, values, codes) > 8


def _dependence(features: list[Integers], target: Integers, given: Integers) -> float:
    """Pearson's statistic over all features and strata, in standard deviations above chance."""
    excess = freedom = 0.0
    for stratum in np.unique(given):
        rows = given == stratum
        for feature in features:
            counts = crosstab(feature[rows], target[rows]).count
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
            degrees = math.prod(size - 1 for size in counts.shape)
            excess += ((counts - expected) ** 2 / expected).sum() - degrees
            freedom += degrees
    return excess / math.sqrt(2 * freedom or 1)


def _levels(column: pd.Series, most: int) -> Integers:
    """Quantiles of numbers and dates, or the commonest texts."""
    if column.dtype.kind in "fM":
        return np.ceil(column.rank(pct=True).fillna(0).to_numpy() * most).astype(np.intp)
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.minimum(ranks[codes], most)


def _predicts_all(levels: Integers, codes: Integers) -> bool:
    """Whether each level's commonest class is right for nearly every row of every class."""
    counts = _common_counts(levels, codes)
    if min(counts.shape) < 2 or counts.sum() < 0.9 * len(codes):
        return False
    right = np.bincount(counts.argmax(axis=1), counts.max(axis=1), counts.shape[1])
    return bool(np.mean(right / counts.sum(axis=0).clip(min=1)) >= 0.995)
