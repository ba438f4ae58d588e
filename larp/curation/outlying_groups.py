"""Find groups whose labels the models doubt far more than the others'.

Such a group is a bad source, or a minority with a rule of its own. Only a person can tell which.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.ensemble import RandomForestClassifier

from larp.arrays import Floats, Integers, Mask
from larp.data.dataset import Dataset
from larp.data.views import columns as encode
from larp.prefilters.diagnosis import Diagnosis

MOST_VALUES = 60
_MOST_GROUPS, _LARGEST_SHARE = 10, 0.4
_FAR_MORE, _MORE, _FEWEST_SUSPECTS, _FALSE_ALARMS = 2, 1.3, 4, 0.01
_MOST_SECOND_LOOKS, _MOST_ROWS_TO_LEARN_FROM = 5, 4000


@dataclass(frozen=True, eq=False)
class OutlyingGroup:
    column: str
    value: str
    looks_like: int | None
    """The class that its rows seem to be of, unless it has all the rows with that value."""
    rows: Mask
    rate: float
    """The share of its labels that the models disagree with."""
    usual_rate: float

    @property
    def log_chance(self) -> float:
        """Twice its first term bounds a far tail, whose own logarithm would underflow."""
        size = self.rows.sum()
        return float(np.log(2) + binom.logpmf(round(self.rate * size), size, self.usual_rate))


def find_outlying_groups(
    diagnosis: Diagnosis, rows: Dataset, columns: Mapping[str, pd.Series]
) -> list[OutlyingGroup]:
    """The plainest first. Each is taken out before the next is sought, since columns overlap."""
    coded = {name: pd.factorize(values) for name, values in columns.items()}
    left, found = np.ones(len(rows), dtype=bool), list[OutlyingGroup]()
    features = cache(lambda: encode(rows)[0])
    # Each value is tried alone and with each class.
    tries = sum(len(values) for _, values in coded.values()) * (len(rows.classes) + 1)

    def stands_out(group: OutlyingGroup) -> bool:
        is_far = group.rate >= _FAR_MORE * group.usual_rate
        return is_far and group.log_chance < np.log(_FALSE_ALARMS / tries)

    while len(found) < _MOST_GROUPS:
        candidates = sorted(
            (
                group
                for name, (codes, values) in coded.items()
                for group in _candidates(diagnosis, left, name, codes, pd.Index(values))
            ),
            key=lambda group: group.log_chance,
        )
        second_looks = _by_the_others_rule(candidates, rows, left, features)
        best = next(filter(stands_out, candidates), None) or next(
            filter(stands_out, second_looks), None
        )
        if best is None:
            break
        found.append(best)
        left = left & ~best.rows
    return found


def _candidates(
    diagnosis: Diagnosis, left: Mask, column: str, codes: Integers, values: pd.Index
) -> Iterator[OutlyingGroup]:
    """Rows are compared with others of the class that they seem to be, and not of their label.

    Honest flips, too, make most of a rare label wrong wherever that class is seldom found.
    """
    seeming = np.where(diagnosis.suspected, diagnosis.alternatives, diagnosis.labels)
    shape = (len(values), seeming.max() + 1)
    cells = np.ravel_multi_index((codes, seeming), shape)

    def tally(weights: Floats | Mask) -> Floats:
        return np.bincount(cells, weights * left, np.prod(shape)).reshape(shape)

    rows, suspects = tally(left), tally(diagnosis.suspected)
    wrong = np.maximum(tally(diagnosis.suspicions), suspects)
    usual = (wrong.sum(axis=0) - wrong + 1) / (rows.sum(axis=0) - rows + 2)
    # The last column is for all the classes together.
    rows, suspects, expected = (
        np.column_stack([table, table.sum(axis=1)]) for table in (rows, suspects, rows * usual)
    )
    is_minor = rows <= _LARGEST_SHARE * rows.sum(axis=0)
    is_high = suspects >= np.maximum(_MORE * expected, _FEWEST_SUSPECTS)
    for value, label in np.argwhere(is_minor & is_high).tolist():
        size, is_whole = rows[value, label], label == shape[1]
        yield OutlyingGroup(
            column=column,
            value=str(values[value]),
            looks_like=None if is_whole else label,
            rows=left & (codes == value) & (is_whole | (seeming == label)),
            rate=suspects[value, label] / size,
            usual_rate=expected[value, label] / size,
        )


def _by_the_others_rule(
    candidates: list[OutlyingGroup], rows: Dataset, left: Mask, features: Callable[[], Floats]
) -> Iterator[OutlyingGroup]:
    """Models that see a group's column half learn its rule, and then doubt it only a little more.

    A model of the other rows alone disagrees with most of it.
    """
    seen = rows.table.columns if rows.modality == "table" else ()
    whole = [group for group in candidates if group.looks_like is None and group.column in seen]
    for group in whole[:_MOST_SECOND_LOOKS]:
        others = np.flatnonzero(left & ~group.rows)
        others = others[:: len(others) // _MOST_ROWS_TO_LEARN_FROM + 1]
        forest = RandomForestClassifier(40, min_samples_leaf=3, oob_score=True, random_state=0)
        forest.fit(features()[others], rows.labels[others])
        rate = 1 - forest.score(features()[group.rows], rows.labels[group.rows])
        if rate > 0.5:
            yield replace(group, rate=rate, usual_rate=max(1 - forest.oob_score_, 1 / len(others)))
