"""Upper confidence bounds that hold for any number of test rows and any distribution.

A risk is a weighted sum of bounded losses over independent groups of rows. It is bounded by the
better of Hoeffding's inequality and the empirical Bernstein bound of Maurer and Pontil (2009,
Theorem 11). Taking the highest of the learners' bounds costs no confidence: it can fail only if
the bound of the one learner that is truly worst does.
"""

import numpy as np
from pydantic import BaseModel

from larp.arrays import Array, Floats, Integers
from larp.price.intervals import CONFIDENCE

# Two statements, each taking the better of two inequalities.
_FAILURE_CHANCE = (1 - CONFIDENCE) / 4
_WIDEST_USEFUL_MARGIN = 0.2


class Guarantee(BaseModel, frozen=True):
    """With 95% confidence, both hold. None means that there are too few rows to say."""

    worst_risk: float | None
    price: float | None


def guarantee(
    shared: Array, own_best: Array, truth: Integers, groups: Integers, *, balanced: bool
) -> Guarantee:
    """Bound the models whose outputs, shaped (fold, learner, row), are given."""
    _, classes, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    weights = 1 / (sizes[classes] * len(sizes)) if balanced else np.full(len(truth), 1 / len(truth))
    losses, own_losses = ((outputs != truth).mean(axis=0) for outputs in (shared, own_best))
    risks = [_upper_bound(each, weights, groups, lowest=0) for each in losses]
    return Guarantee(
        worst_risk=None if None in risks else max(filter(None, risks)),
        price=_upper_bound((losses - own_losses).mean(axis=0), weights, groups, lowest=-1),
    )


def _upper_bound(losses: Floats, weights: Floats, groups: Integers, lowest: int) -> float | None:
    """Each loss lies between `lowest` and 1."""
    group_of_row = np.unique(groups, return_inverse=True)[1]
    terms, sizes = np.bincount(group_of_row, weights * losses), np.bincount(group_of_row, weights)
    count, widths = len(terms), sizes * (1 - lowest)
    if count < 2:
        return None
    hoeffding = np.sqrt(np.log(1 / _FAILURE_CHANCE) * (widths**2).sum() / 2)
    log = np.log(2 / _FAILURE_CHANCE)
    bernstein = np.sqrt(2 * count * terms.var(ddof=1) * log)
    bernstein += 7 * widths.max() * log * count / (3 * (count - 1))
    margin = min(hoeffding, bernstein)
    return min(1.0, float(terms.sum() + margin)) if margin <= _WIDEST_USEFUL_MARGIN else None
