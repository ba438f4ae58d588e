"""Cut one ranking into a nested family of subsets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from larp.arrays import Array, Integers, Mask
from larp.data.dataset import Dataset
from larp.errors import LarpError
from larp.prefilters.base import Prefilter, Scores
from larp.prefilters.reference import Oracle
from larp.seeds import derive_seed

ROWS_KEPT_PER_CLASS = 5
KEEP_ALL = "keep-all"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A prefilter and a cut."""

    prefilter: str
    cut: float | None
    """The share asked to be dropped, or None for the prefilter's own cut."""
    keep: Mask
    floored: tuple[int, ...] = ()
    """The classes that would have been left with too few rows."""
    is_reference: bool = False
    """A reference is measured, but can never be chosen."""

    @property
    def name(self) -> str:
        if self.prefilter == KEEP_ALL or self.is_reference:
            return self.prefilter
        return f"{self.prefilter}@{'own' if self.cut is None else f'{100 * self.cut:g}%'}"

    @property
    def dropped(self) -> float:
        return float(1 - self.keep.mean())


@dataclass(frozen=True, eq=False)
class OwnCut:
    """Takes the place of a prefilter's own cut, where more is known than its training rows show."""

    share: float
    spared: Array
    """The ids of the rows to drop last."""

    def applied_to(self, scores: Scores, train: Dataset) -> Scores:
        certain = np.isposinf(scores.values)
        values = np.where(np.isin(train.ids, self.spared) & ~certain, -np.inf, scores.values)
        count = _rows_to_drop(self.share, scores)
        flagged = np.argsort(-values, kind="stable").argsort() < count
        return Scores(values, flagged if self.share or count else None, findings=scores.findings)


def keep_all(rows: int) -> Candidate:
    return Candidate(KEEP_ALL, 0, np.ones(rows, dtype=bool))


def cut(
    name: str,
    prefilter: Prefilter,
    scores: Scores,
    train: Dataset,
    cuts: Sequence[float] | None,
    seed: int,
    limit: float | None = None,
) -> list[Candidate]:
    """Make a candidate for each of `cuts` (by default the prefilter's), and for its own cut.

    A `limit` is one more cut, which counts the rows that a chain's first stages drop.
    """
    if scores.values.shape != (len(train),) or np.isnan(scores.values).any():
        raise LarpError(f"The prefilter {name!r} must give one number, never NaN, for each row.")
    is_reference = isinstance(prefilter, Oracle)
    shares = prefilter.parts()[-1].cuts if cuts is None or is_reference else cuts
    counts: dict[float | None, int] = {
        share: _rows_to_drop(share, scores) for share in sorted(shares)
    }
    if limit is not None:
        counts[limit] = rows_within(limit, len(train))
    if scores.flagged is not None:
        # Clean validation rows will judge this cut, so a suspicion is reason enough to try it.
        suspected = False if scores.diagnosis is None else scores.diagnosis.suspected
        counts[None] = int(np.sum(scores.flagged | suspected))

    rank = _drop_rank(scores, train, seed)
    from_last_in_class = pd.Series(-rank).groupby(train.labels).rank().to_numpy()
    protected = from_last_in_class <= ROWS_KEPT_PER_CLASS
    return [
        Candidate(
            prefilter=name,
            cut=share,
            keep=(rank >= count) | protected,
            floored=tuple(np.unique(train.labels[(rank < count) & protected]).tolist()),
            is_reference=is_reference,
        )
        for share, count in counts.items()
    ]


def _rows_to_drop(share: float, scores: Scores) -> int:
    """Every row with an infinite score, and this share of the rest."""
    certain = int(np.isposinf(scores.values).sum())
    return certain + round(share * (len(scores.values) - certain))


def rows_within(share: float, rows: int) -> int:
    return int(round(share * rows, 6))  # 0.29 * 100 is just under 29


def _drop_rank(scores: Scores, train: Dataset, seed: int) -> Integers:
    """Rank 0 is dropped first. Ties fall by a hash of the id, since files are often sorted."""
    salted = pd.util.hash_array(train.ids) ^ np.uint64(derive_seed("ties", seed))
    return np.lexsort((pd.util.hash_array(salted), -scores.values)).argsort()
