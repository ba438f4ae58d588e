"""Say what is known of the wrong labels, and claim no more."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from larp.arrays import Floats
from larp.prefilters.diagnosis import Diagnosis, Evidence, as_transitions

_MOST_CONFUSIONS = 3
_LEAST_ROWS_CONFUSED = 3


def noise_findings(diagnosis: Diagnosis, classes: Sequence[str]) -> list[str]:
    shares = diagnosis.floor, float(diagnosis.flagged.mean()), float(diagnosis.doubtful.mean())
    known = " ".join(what_is_known(diagnosis.evidence, *shares, diagnosis.stated_rate))
    return [known, *commonest_mistakes(diagnosis.counts(len(classes)), classes)]


def what_is_known(
    evidence: Evidence, floor: float, flagged: float, doubtful: float, stated_rate: float | None
) -> Iterator[str]:
    if evidence == "unpredictable":
        yield (
            "The features do not predict the labels, so any share of the labels could be wrong, "
            "and larp cannot tell which, even if that share is given."
        )
        return
    if stated_rate is not None:
        yield f"The share of wrong labels is given as {stated_rate:.1%}; {flagged:.1%} are flagged."
    elif evidence == "found":
        yield (
            f"There is evidence that at least {_rounded_down(floor)} of the labels are wrong; "
            f"{flagged:.1%} are flagged. Mistakes that were made consistently cannot be seen."
        )
    else:
        yield "The data alone do not show whether any label is wrong."
        if flagged:
            yield f"Known labels, or an earlier version's evidence, flag {flagged:.1%}."
    if doubtful:
        yield (
            f"The models disagree with {'another ' * bool(flagged)}{doubtful:.1%} of the labels, "
            "which may be wrong or merely hard."
        )


def commonest_mistakes(counts: Floats, classes: Sequence[str]) -> Iterator[str]:
    """`counts` are of rows, by [true class, label]."""
    mistakes, transitions = counts * ~np.eye(len(classes), dtype=bool), as_transitions(counts)
    largest = np.argsort(-mistakes, axis=None, kind="stable")[:_MOST_CONFUSIONS]
    confusions = [
        f"about {mistakes[true, given]:,.0f} rows of {classes[true]!r} "
        f"({transitions[true, given]:.0%}) are labelled {classes[given]!r}"
        for true, given in (divmod(cell, len(classes)) for cell in largest.tolist())
        if mistakes[true, given] >= _LEAST_ROWS_CONFUSED
    ]
    if confusions:
        yield f"The likeliest mistakes: {'; '.join(confusions)}."


def _rounded_down(share: float) -> str:
    digits = 1 if share >= 0.001 else 3
    return f"{math.floor(share * 10 ** (digits + 2)) / 10**digits:.{digits}f}%"
