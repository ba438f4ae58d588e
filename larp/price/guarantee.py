"""Upper confidence bounds that hold for any number of test rows and any distribution.

Groups of rows are drawn independently, and a group's size is as random as its losses. So the test
rows may have missed a rare, large and hard kind of group, and the bounds leave room for one. No
sample can limit how large that is, so a group counts as at most `largest_group` rows.

Taking the highest of the learners' bounds costs no confidence: it can fail only if the bound of the
one learner that is truly worst does.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from pydantic import BaseModel

from larp.arrays import Array, Floats, Integers
from larp.price.betting import upper_bound
from larp.price.intervals import CONFIDENCE
from larp.seeds import generator

# The chance of failure is shared by the two statements and the classes' mean group sizes.
_STATEMENT_FAILS, _SIZES_FAIL = 0.4 * (1 - CONFIDENCE), 0.2 * (1 - CONFIDENCE)
_WIDEST_USEFUL_MARGIN = 0.2

Bounder: TypeAlias = Callable[[Floats, int], float]
"""Bounds a risk, given each row's loss and the lowest that one can be. The highest is 1."""


class Guarantee(BaseModel, frozen=True):
    """With 95% confidence, both hold. None means that there are too few groups to say."""

    worst_risk: float | None
    price: float | None
    largest_group: int | None = None
    """The most rows that one group counts as."""


def guarantee(
    shared: Array,
    own_best: Array,
    truth: Integers,
    groups: Integers,
    *,
    balanced: bool,
    largest_group: int = 1,
) -> Guarantee:
    """Bound the models whose outputs, shaped (fold, learner, row), are given.

    `largest_group` must not come from the test rows: take it from all the others.
    """
    classes, groups = (np.unique(each, return_inverse=True)[1] for each in (truth, groups))
    # Allowing for a larger group among the test rows too keeps a bound above the measured risk.
    caps = {largest_group, max(largest_group, int(np.bincount(groups).max()))}
    bounders = [
        _balanced(classes, groups, cap) if balanced else _plain(groups, cap) for cap in caps
    ]
    weights = 1 / np.bincount(classes)[classes] if balanced else None

    def useful_bound(losses: Floats, lowest: int) -> float | None:
        """Of the highest risk, given losses shaped (learner, row)."""
        bound = max(bounder(each, lowest) for bounder in bounders for each in losses)
        measured = np.average(losses, axis=1, weights=weights).max()
        return bound if bound - measured <= _WIDEST_USEFUL_MARGIN else None

    losses, own_losses = ((outputs != truth).mean(axis=0) for outputs in (shared, own_best))
    return Guarantee(
        worst_risk=useful_bound(losses, lowest=0),
        price=useful_bound((losses - own_losses).mean(axis=0, keepdims=True), lowest=-1),
        largest_group=largest_group,
    )


def _plain(groups: Integers, cap: int) -> Bounder:
    """Plain error is a group's expected loss over its expected size."""
    rows = np.bincount(groups)
    sizes = rows.clip(max=cap) / cap
    return lambda losses, _: upper_bound(
        sizes * np.bincount(groups, losses) / rows, _STATEMENT_FAILS, sizes=sizes
    )


def _balanced(classes: Integers, groups: Integers, cap: int) -> Bounder:
    """Balanced error is the mean of one such ratio for each class.

    Each group stands, with its whole size, for the class of one of its rows drawn at random, which
    leaves every ratio as it is. Each class then has independent groups of its own. Dividing their
    losses by the least favourable mean size leaves one sum to bound, however many the classes.
    """
    shuffled = generator("guarantee").permutation(len(groups))
    class_of_group = classes[shuffled[np.unique(groups[shuffled], return_index=True)[1]]]
    counts = np.bincount(class_of_group, minlength=classes.max() + 1)
    if not counts.all():
        return lambda *_: np.inf
    stands, sizes = classes == class_of_group[groups], np.bincount(groups).clip(max=cap)
    chance = _SIZES_FAIL / len(counts)
    limits = [_mean_size(sizes[class_of_group == each], cap, chance) for each in range(len(counts))]
    # What one row of a group weighs, at most and at least.
    most, least = (counts.mean() / counts / np.transpose(limits))[:, class_of_group]

    def bound(losses: Floats, lowest: int) -> float:
        totals = sizes * np.bincount(groups, losses * stands) / np.bincount(groups, stands)
        values = totals * np.where(totals > 0, most, least)
        # Hoeffding's inequality knows each group's own range, so it wins if a rare class is hard.
        widths = cap * most * (1 - lowest)
        hoeffding = np.sqrt(np.log(2 / _STATEMENT_FAILS) * np.sum(widths**2) / 2) / len(values)
        by_betting = upper_bound(values, _STATEMENT_FAILS / 2, highest=cap * most.max())
        return min(by_betting, float(values.mean() + hoeffding))

    return bound


def _mean_size(sizes: Integers, cap: int, chance: float) -> tuple[float, float]:
    """A confidence interval for the mean of sizes between 1 and `cap`."""
    if cap == 1:
        return 1, 1
    room = cap - 1
    below, above = (upper_bound(each / room, chance / 2) for each in (cap - sizes, sizes - 1))
    return cap - room * below, 1 + room * above
