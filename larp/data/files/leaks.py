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
_AGREEMENT = 0.7
"""The share of labels that a copy must match before other evidence is weighed."""
_SUSPECT = 0.8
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
    column = features[name]
    values = _few_values(column, classes=int(codes.max()) + 1)
    counts = _common_counts(values, codes)
    if not _is_one_to_one(counts) or counts.sum() < 0.9 * len(codes):
        return _judge_finer(column, codes)
    purity = np.mean(counts.max(axis=1) / counts.sum(axis=1))
    agreement = min(purity, _recall(counts))
    if agreement >= _beyond_doubt(len(counts)):
        return "leak"
    if purity >= _AGREEMENT and (
        _is_named_alike(name, column, label_name, labels)
        or _stands_between(values, codes, features.drop(columns=name))
    ):
        return "leak"
    # In a few rows, an ordinary feature can look that good by luck.
    luck = 2 * math.sqrt(_SUSPECT * (1 - _SUSPECT) * np.sum(1 / counts.sum(axis=0)))
    return "suspect" if agreement >= _SUSPECT + luck / counts.shape[1] else None


def _recall(counts: Integers) -> float:
    """The classes' mean recall, if each value is read as its commonest class."""
    right = np.bincount(counts.argmax(axis=1), counts.max(axis=1), counts.shape[1])
    return float(np.mean(right / counts.sum(axis=0).clip(min=1)))


def _beyond_doubt(classes: int) -> float:
    """The fewer the classes, the likelier an honest feature is to have one value for each."""
    return {2: 0.98, 3: 0.9}.get(classes, 0.75 if classes < 10 else 0.5)


def _judge_finer(column: pd.Series, codes: Integers) -> Verdict | None:
    """A subcategory settles its category by definition. A measurement may just be a good one."""
    counts = _common_counts(_levels(column, min(400, len(codes) // 10)), codes)
    if min(counts.shape) < 2 or counts.sum() < 0.9 * len(codes):
        return None
    if _recall(counts) < 0.995:
        return None
    return "suspect" if column.dtype.kind in "fM" or len(codes) < 200 else "leak"


def _few_values(column: pd.Series, classes: int) -> Integers:
    """Number a column's values. If they are many, number what else could stand for a class."""
    values, distinct = pd.factorize(column, use_na_sentinel=False)
    if len(distinct) <= 2 * classes + 10:
        return values
    if column.dtype.kind == "f" and not column.hasnans:  # the label with a little jitter
        ordered = np.sort(distinct)
        gaps = np.diff(ordered)
        widest = np.sort(np.argsort(gaps)[1 - classes :])
        if gaps[widest].sum() >= 0.8 * gaps.sum():
            return np.digitize(column.to_numpy(dtype=float), ordered[widest], right=True)
    return pd.factorize(column.isna())[0]  # A date of refund tells by being there at all.


def _common_counts(values: Integers, codes: Integers) -> Integers:
    """Rows for each value and class, without the rare ones."""
    counts = crosstab(values, codes).count
    common: Integers = counts[np.ix_(counts.sum(axis=1) >= _FEWEST, counts.sum(axis=0) >= _FEWEST)]
    return common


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
