"""Find groups whose labels the models doubt far more than the others'.

Such a group is a bad source, or a minority with a rule of its own. Only a person can tell which.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom

from larp.arrays import Floats, Integers, Mask
from larp.prefilters.diagnosis import Diagnosis

MOST_VALUES = 60
_MOST_GROUPS, _LARGEST_SHARE = 10, 0.4
_FAR_MORE, _FEWEST_SUSPECTS, _FALSE_ALARMS = 2, 5, 0.01


@dataclass(frozen=True, eq=False)
class OutlyingGroup:
    column: str
    value: str
    looks_like: int | None
    """The class that its rows seem to be of, unless it has all the rows with that value."""
    rows: Mask
    rate: float
    """The share of it that is suspected."""
    usual_rate: float
    log_chance: float


def find_outlying_groups(
    diagnosis: Diagnosis, columns: Mapping[str, pd.Series]
) -> list[OutlyingGroup]:
    """The plainest first. Each is taken out before the next is sought, since columns overlap."""
    coded = {name: pd.factorize(values) for name, values in columns.items()}
    left, found = np.ones(len(diagnosis.labels), dtype=bool), list[OutlyingGroup]()
    # Each value is tried alone and with each class.
    tries = sum(len(values) for _, values in coded.values()) * (diagnosis.labels.max() + 2)
    while len(found) < _MOST_GROUPS:
        candidates = (
            group
            for name, (codes, values) in coded.items()
            for group in _candidates(diagnosis, left, name, codes, pd.Index(values))
        )
        best = min(candidates, key=lambda group: group.log_chance, default=None)
        if best is None or best.log_chance > np.log(_FALSE_ALARMS / tries):
            break
        found.append(best)
        left &= ~best.rows
    return found


def _candidates(
    diagnosis: Diagnosis, left: Mask, column: str, codes: Integers, values: pd.Index
) -> Iterator[OutlyingGroup]:
    """Rows are compared with others of the class that they seem to be, and not of their label.

    Honest flips, too, make most of a rare label wrong wherever that class is seldom found.
    """
    seeming = np.where(diagnosis.suspected, diagnosis.alternatives, diagnosis.labels)
    shape = (len(values), seeming.max() + 1)

    def tally(weights: Floats | Mask) -> Floats:
        cells = np.ravel_multi_index((codes, seeming), shape)
        return np.bincount(cells, weights * left, np.prod(shape)).reshape(shape)

    rows, suspects = tally(left), tally(diagnosis.suspected)
    wrong = np.maximum(tally(diagnosis.suspicions), suspects)
    usual = (wrong.sum(axis=0) - wrong + 1) / (rows.sum(axis=0) - rows + 2)
    # The last column is for all the classes together.
    rows, suspects, expected = (
        np.column_stack([table, table.sum(axis=1)]) for table in (rows, suspects, rows * usual)
    )
    is_minor = rows <= _LARGEST_SHARE * rows.sum(axis=0)
    stands_out = is_minor & (suspects >= np.maximum(_FAR_MORE * expected, _FEWEST_SUSPECTS))
    for value, label in np.argwhere(stands_out).tolist():
        size, count, is_whole = rows[value, label], suspects[value, label], label == shape[1]
        usual_rate = expected[value, label] / size
        yield OutlyingGroup(
            column=column,
            value=str(values[value]),
            looks_like=None if is_whole else label,
            rows=left & (codes == value) & (is_whole | (seeming == label)),
            rate=count / size,
            usual_rate=usual_rate,
            # Twice its first term bounds so far a tail, whose own logarithm would underflow.
            log_chance=float(binom.logpmf(count, size, usual_rate) + np.log(2)),
        )
