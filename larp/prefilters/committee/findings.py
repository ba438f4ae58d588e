"""Say in words what the committee concluded."""

from collections.abc import Sequence

import numpy as np

from larp.arrays import Mask
from larp.prefilters.base import Finding
from larp.prefilters.committee.verdict import Verdict

_MOST_CONFUSIONS, _MOST_NAMES = 3, 8
_LEAST_ROWS_CONFUSED = 3


def describe(verdict: Verdict, classes: Sequence[str], source: str | None) -> tuple[Finding, ...]:
    texts = []
    if verdict.judged.any():
        basis = f", judging by {source}" if source else ""
        texts.append(f"An estimated {verdict.noise_rate:.1%} of the labels are wrong{basis}.")
    if confusions := _confusions(verdict, classes):
        texts.append(f"The commonest mistakes: {'; '.join(confusions)}.")
    if (unjudged := ~verdict.judged & verdict.counts.any(axis=0)).any():
        texts.append(f"Too few rows or groups to check these labels: {_names(unjudged, classes)}.")
    if (unrecognised := verdict.judged & ~verdict.recognised).any():
        texts.append(
            "The features hardly predict these classes, so their labels get the benefit of the "
            f"doubt: {_names(unrecognised, classes)}."
        )
    return tuple(map(Finding, texts))


def _confusions(verdict: Verdict, classes: Sequence[str]) -> list[str]:
    mistakes = verdict.counts * ~np.eye(len(classes), dtype=bool)
    largest = np.argsort(-mistakes, axis=None, kind="stable")[:_MOST_CONFUSIONS]
    return [
        f"about {mistakes[true, given]:,.0f} rows of {classes[true]!r} "
        f"({verdict.transitions[true, given]:.0%}) are labelled {classes[given]!r}"
        for true, given in (divmod(cell, len(classes)) for cell in largest.tolist())
        if mistakes[true, given] >= _LEAST_ROWS_CONFUSED
    ]


def _names(chosen: Mask, classes: Sequence[str]) -> str:
    names = [repr(classes[label]) for label in np.flatnonzero(chosen).tolist()]
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
