"""A leaking column, undone by rejection sampling.

Dropping every row whose cue agrees with its label would teach the opposite cue. So a row with
value v and label y scores  log p(v | y) − log q(v) + log U,  where U is uniform and q(v) is how
often the other classes have v. Cutting at 0 keeps it with probability q(v) / p(v | y), which
leaves the column independent of the label.
"""

import numpy as np
import pandas as pd

from larp.arrays import Floats, Integers
from larp.data.dataset import Dataset
from larp.prefilters.base import Finding, Scores
from larp.prefilters.shortcut.evidence import Gap, measure_gap

_FEWEST_BINS, _BINS_PER_CLASS, _ROWS_PER_BIN = 32, 4, 50
_PRIOR_ROWS = 10


def score_columns(train: Dataset, trusted: Dataset, rng: np.random.Generator) -> Scores:
    both = pd.concat([train.table, trusted.table], ignore_index=True)
    most_bins = max(_FEWEST_BINS, _BINS_PER_CLASS * len(train.classes))
    binned = [_bin(column, most_bins) for _, column in both.items()]
    gaps = [_information_gap(bins, train, trusted) for bins in binned]
    by_suspicion = np.argsort([-gap.z for gap in gaps], kind="stable")
    leaks = [
        position
        for position in by_suspicion
        if gaps[position].is_beyond_chance(len(gaps))
        and gaps[position].train > 2 * max(gaps[position].trusted, 0)
    ]

    log_chance = np.log(rng.random(len(train)))
    if not leaks:
        excess = _log_excess(binned[by_suspicion[0]][: len(train)], train, np.ones(len(train)))
        return Scores(excess + log_chance, flagged=np.zeros(len(train), dtype=bool))
    # Each leak is measured on what the earlier ones leave, so a copied column costs nothing more.
    excess = np.zeros(len(train))
    for position in leaks:
        excess += _log_excess(binned[position][: len(train)], train, np.exp(-excess))
    findings = tuple(
        Finding(
            f"The column {str(both.columns[position])!r} is a shortcut: it predicts the label "
            "in the training rows, but not in the trusted ones."
        )
        for position in leaks
    )
    return Scores(excess + log_chance, flagged=excess + log_chance > 0, findings=findings)


def _bin(column: pd.Series, most_bins: int) -> Integers:
    """Number the values from 1: by quantile if ordered, else the commonest. 0 is all the rest."""
    is_ordered = column.dtype.kind in "iufMm"
    if is_ordered and column.nunique() > most_bins:
        bins = max(2, min(most_bins, len(column) // _ROWS_PER_BIN))
        return np.ceil(column.rank(pct=True).fillna(0).to_numpy(float) * bins).astype(np.intp)
    commonest = column.value_counts().index[:most_bins]
    return commonest.get_indexer(pd.Index(column)) + 1


def _counts(bins: Integers, rows: Dataset, size: int, weights: Floats | None = None) -> Floats:
    classes = len(rows.classes)
    counts = np.bincount(bins * classes + rows.labels, weights, size * classes)
    return counts.reshape(size, classes).astype(float)


def _information_gap(bins: Integers, train: Dataset, trusted: Dataset) -> Gap:
    """Compare log p(y | v) / p(y), as the training rows estimate it, on both sets of rows."""
    in_train, in_trusted = bins[: len(train)], bins[len(train) :]
    counts = _counts(in_train, train, int(bins.max()) + 1)
    prior = (counts.sum(axis=0) + 1) / (len(train) + len(train.classes))

    def information(labels: Integers, alike: Floats, total: Floats) -> Floats:
        chances = (alike + _PRIOR_ROWS * prior[labels]) / (total + _PRIOR_ROWS)
        return np.asarray(np.log(chances / prior[labels]))

    # A row's copies and group mates would vouch for any column, so leave them out with it.
    totals = counts.sum(axis=1)
    left_out = information(
        train.labels,
        counts[in_train, train.labels] - _sharing(train.groups, in_train, train.labels),
        totals[in_train] - _sharing(train.groups, in_train),
    )
    unseen = information(trusted.labels, counts[in_trusted, trusted.labels], totals[in_trusted])
    return measure_gap(left_out, train, unseen, trusted)


def _sharing(*keys: Integers) -> Integers:
    """How many rows have all the same keys as each row, itself included."""
    return np.asarray(pd.Series(keys[0]).groupby(list(keys)).transform("size"))


def _log_excess(bins: Integers, train: Dataset, weights: Floats) -> Floats:
    """Each row's log p(v | y) / q(v), or 0 where chance explains the excess."""
    counts = _counts(bins, train, int(bins.max()) + 1, weights)
    class_sizes = counts.sum(axis=0).clip(1)
    frequency = counts / class_sizes
    present = frequency[:, counts.any(axis=0)]
    is_ordinary = frequency <= np.quantile(present, 0.5, axis=1, method="lower", keepdims=True)
    # Pool the classes that are within chance of the median one, which alone would be noisy.
    for _ in range(2):
        q = (counts * is_ordinary).sum(axis=1).clip(0.5) / (class_sizes * is_ordinary).sum(axis=1)
        expected = np.outer(q, class_sizes)
        is_ordinary |= counts <= expected + 3 * np.sqrt(expected)
    ratio = np.where(is_ordinary, 1, counts / expected)
    return np.asarray(np.log(ratio)[bins, train.labels])
