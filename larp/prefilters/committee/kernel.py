"""Kernel ridge regression on a Nyström map, with every fold solved from one Gram matrix."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from larp.arrays import Floats, Integers
from larp.prefilters.committee.member import Member
from larp.threads import in_threads

_MOST_LANDMARKS = 1500
_DECAY = 4
"""Two rows at the mean distance have a similarity of exp(−this)."""
_PENALTY, _JITTER = 0.2, 1e-4
_LOGISTIC_SLOPE = 4
"""Turns a fitted probability near a half into log odds."""


class KernelRidge(Member[Floats]):
    """Regresses each class's probability on the similarities to some landmark rows."""

    def __init__(
        self, features: list[Floats], targets: list[Floats], scale: Floats, rng: np.random.Generator
    ) -> None:
        self._scale = scale.astype(np.float64)
        rows = np.vstack(features)
        landmarks = rows[_draw_landmarks(np.hstack(targets), rng)]
        self._scale *= np.sqrt(_DECAY / (2 * (landmarks * self._scale).var(axis=0).sum() or 1))
        self._landmarks = landmarks * self._scale
        self.sample = in_threads(self.describe, features)
        # The last column is the intercept, which goes unpenalised.
        penalty = _PENALTY * np.pad(self.describe(landmarks)[:, :-1], (0, 1))
        grams = in_threads(lambda mapped: mapped.T @ mapped, self.sample)
        total = sum(grams, penalty + _JITTER * np.eye(len(penalty)))
        self._factors = in_threads(lambda gram: cho_factor(total - gram, check_finite=False), grams)

    def describe(self, features: Floats, fold: int = 0) -> Floats:
        rows = features * self._scale
        mapped = np.ones((len(rows), len(self._landmarks) + 1))
        exponents = rows @ (2 * self._landmarks.T)
        exponents -= np.square(rows).sum(axis=1, keepdims=True)
        exponents -= np.square(self._landmarks).sum(axis=1)
        # The floor keeps products clear of subnormal numbers, which are very slow.
        mapped[:, :-1] = np.exp(exponents.clip(-30, 0), dtype=np.float32)
        return mapped

    def teach(self, targets: list[Floats]) -> None:
        folds = range(len(targets))
        moments = in_threads(lambda fold: targets[fold] @ self.sample[fold], folds)
        total = np.sum(moments, axis=0)
        self._weights = in_threads(
            lambda fold: cho_solve(
                self._factors[fold], (total - moments[fold]).T, check_finite=False
            ),
            folds,
        )

    def opine(self, rows: Floats, fold: int) -> Floats:
        return np.asarray(_LOGISTIC_SLOPE * (rows @ self._weights[fold]).T)


def _draw_landmarks(targets: Floats, rng: np.random.Generator) -> Integers:
    """More classes and rows get more landmarks, and rare classes more than their share."""
    classes, rows = targets.shape
    chances = 1 / np.sqrt(targets.sum(axis=1, dtype=np.float64) + 1)[targets.argmax(axis=0)]
    count = min(rows, 250 + classes * max(25, rows // 300), _MOST_LANDMARKS)
    return rng.choice(rows, count, replace=False, p=chances / chances.sum())
