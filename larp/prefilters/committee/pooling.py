"""Pool the members' opinions into one belief about the true class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from larp.arrays import Floats

_PRIOR_TOTAL_WEIGHT = 1.5
PRIOR_STRENGTH = 2
_STEPS = 12


@dataclass(frozen=True, eq=False)
class Pool:
    """The belief is softmax(Σ weight · opinion + bias)."""

    weights: Floats
    biases: Floats

    @classmethod
    def even(cls, members: int, classes: int) -> Self:
        return cls(np.full(members, _PRIOR_TOTAL_WEIGHT / members), np.zeros(classes))

    def logits(self, opinions: Floats) -> Floats:
        pooled = np.tensordot(self.weights.astype(np.float32), opinions, axes=1)
        return pooled + self.biases.astype(np.float32)[:, None]

    def refit(self, opinions: Floats, likelihoods: Floats) -> "Pool":
        """Make the labels likely, given each one's chance under each true class."""
        members, classes, rows = opinions.shape
        prior = Pool.even(members, classes)._parameters
        # In these units the curvature is near 1, so a few steps are enough.
        units = 2 * np.sqrt(np.repeat([1, classes], [members, classes]) / rows)

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            parameters = point * units
            beliefs = softmax(Pool(*np.split(parameters, [members])).logits(opinions), axis=0)
            joint = beliefs * likelihoods
            chances = joint.sum(axis=0) + 1e-12
            errors, drift = beliefs - joint / chances, parameters - prior
            loss = PRIOR_STRENGTH * drift @ drift / 2 - np.log(chances).sum(dtype=np.float64)
            gradient = np.append(np.tensordot(opinions, errors), errors.sum(axis=1))
            return float(loss), (gradient + PRIOR_STRENGTH * drift) * units

        best = minimize(
            loss_and_gradient,
            self._parameters / units,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, np.inf)] * members + [(-np.inf, np.inf)] * classes,
            options={"maxiter": _STEPS, "ftol": 1e-5},
        )
        return Pool(*np.split(best.x * units, [members]))

    @property
    def _parameters(self) -> Floats:
        return np.append(self.weights, self.biases).astype(np.float64)
