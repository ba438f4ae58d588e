"""Compare each candidate with keeping everything, row by row.

A change in risk is a weighted sum of per-row differences. Each is measured against the spread
that it would have if every group's difference were as likely to have the other sign. Unlike a
bootstrap's, that spread is never too small, even for a class of three rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from larp.arrays import Array, Floats, Integers, Mask
from larp.price.risks import sum_by_class

_FALSE_VETOES = 0.05  # the chance that luck rules out a harmless candidate, in each kind of check
_CLEAR_GAIN = 2  # standard errors


@dataclass(frozen=True)
class Changes:
    extra_mistakes: Floats
    """Shaped (learner, candidate, row): 1 for a new mistake, and -1 for one that was mended."""
    truth: Integers
    groups: Integers

    @classmethod
    def of(cls, outputs: Array, truth: Integers, groups: Integers) -> "Changes":
        mistakes = (outputs != truth).astype(np.float32)
        return cls(mistakes - mistakes[:, :1], truth, pd.factorize(groups)[0])

    def clearly_help(self) -> Mask:
        """Which candidates lower the learners' mean balanced error beyond noise."""
        return self._z(self._balanced.mean(axis=0)) < -_CLEAR_GAIN

    def harms(
        self, learners: Sequence[str], classes: Sequence[str], excused: Floats
    ) -> dict[int, str]:
        """Name what each harmful candidate harms. A class's recall may fall by its `excused`."""
        mean = self.extra_mistakes.mean(axis=0)
        checks = (
            dict(self._recall_z(mean, classes, excused)),
            {"the learners' mean plain error": self._z(mean)},
            dict(self._learner_z("plain error", learners, self.extra_mistakes)),
            dict(self._learner_z("balanced error", learners, self._balanced)),
        )
        harmed: dict[int, str] = {}
        for check in checks:
            z = pd.DataFrame(check)
            beyond_chance = z.max(axis=1) > -ndtri(_FALSE_VETOES / len(check))
            harmed |= {int(at): str(z.iloc[at].idxmax()) for at in np.flatnonzero(beyond_chance)}
        return harmed

    @property
    def _balanced(self) -> Floats:
        return np.asarray(self.extra_mistakes / np.bincount(self.truth)[self.truth])

    def _learner_z(
        self, risk: str, learners: Sequence[str], changes: Floats
    ) -> Iterator[tuple[str, Floats]]:
        for name, own in zip(learners, changes, strict=True):
            yield f"the {risk} of {name}", self._z(own)

    def _recall_z(
        self, changes: Floats, classes: Sequence[str], excused: Floats
    ) -> Iterator[tuple[str, Floats]]:
        for label in np.unique(self.truth).tolist():
            rows = self.truth == label
            z = _z(changes[:, rows], self.groups[rows], excused[label] * rows.sum())
            yield f"the recall of {classes[label]}", z

    def _z(self, changes: Floats) -> Floats:
        return _z(changes, self.groups)


def _z(changes: Floats, groups: Integers, excused: float = 0) -> Floats:
    by_group = sum_by_class(changes, pd.factorize(groups)[0])
    spread = np.sqrt((by_group**2).sum(axis=1))
    return np.asarray((by_group.sum(axis=1) - excused) / spread.clip(1e-12))
