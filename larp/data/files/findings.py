"""What a curator should know about their rows before any model is trained."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from larp.data.copies import copy_numbers
from larp.data.dataset import Dataset
from larp.data.files.wording import counted, listed

_TINY_CLASS = 5
Place: TypeAlias = Callable[[int], str]
"""Says where a row is in its file. Without one, a note points at no row."""


def set_aside_notes(reasons: pd.Series, place: Place | None = None) -> list[str]:
    rows_by_reason = defaultdict(list)
    for row in np.flatnonzero(reasons != "").tolist():
        rows_by_reason[reasons.iloc[row]].append(row)
    return [
        f"Set aside {counted(len(rows), 'row')} ({reason})"
        + (f", starting with {'; '.join(map(place, rows[:3]))}." if place else ".")
        for reason, rows in rows_by_reason.items()
    ]


def id_notes(ids: pd.Series, column: str) -> list[str]:
    repeated = ids[ids.duplicated() & (ids != "")].unique()
    note = (
        f"The id column {column!r} repeats {listed(repeated)}. If rows with one id belong "
        "together, give the column to --group."
    )
    return [note] if len(repeated) else []


def class_notes(dataset: Dataset) -> list[str]:
    training = dataset.labels if dataset.is_test is None else dataset.labels[~dataset.is_test]
    sizes = pd.Series(np.bincount(training, minlength=len(dataset.classes)), dataset.classes)
    findings = {
        f"Classes with fewer than {_TINY_CLASS} training rows": sizes.between(1, _TINY_CLASS - 1),
        "Classes that only the test or trusted rows have": sizes == 0,
    }
    return [
        f"{finding}: {listed(sizes.index[found], most=20)}."
        for finding, found in findings.items()
        if found.any()
    ]


def copy_notes(dataset: Dataset, place: Place | None = None) -> list[str]:
    if pd.Index(dataset.groups).is_unique:  # copies would share a group, so spare the hashing
        return []
    copies = copy_numbers(dataset.features)
    notes = []
    for finding, values in {
        "with different labels": dataset.labels,
        "in both the training and the test split": dataset.is_test,
    }.items():
        if values is None:
            continue
        differs = pd.Series(values).groupby(copies).transform("nunique").to_numpy() > 1
        if differs.any():
            example = dataset.ids[copies == copies[differs.argmax()]]
            notes.append(
                f"{differs.sum():,} rows are copies {finding}"
                + (f", such as {' and '.join(map(place, example[:3]))}." if place else ".")
            )
    return notes
