"""How likely the labels are under some opinions, with wrong labels allowed for or without."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from larp.arrays import Floats
from larp.prefilters.committee.pooling import PRIOR_STRENGTH, Pool
from larp.prefilters.committee.rows import Rows

_MIXING_STRENGTH = 20
_MOST_CLASSES_TO_MIX = 100
MOST_REDRAWN = 0.8
_STEPS = 80
_LEAST_CHANCE = 1e-6


class Parameters(NamedTuple):
    weights: Floats
    biases: Floats
    trusted_biases: Floats
    """Trusted rows often have other class shares than the rest."""
    mixing: Floats
    """Lets one class's logit move another's, or lookalike classes would pass for noise."""
    noise: Floats
    """The share of labels that are drawn anew at random, and how far the pattern applies."""

    @property
    def flat(self) -> Floats:
        return np.concatenate([np.ravel(part) for part in self], dtype=np.float64)

    def like(self, flat: Floats) -> "Parameters":
        parts = np.split(flat.astype(np.float32), np.cumsum([part.size for part in self[:-1]]))
        return Parameters(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))

    def logits(self, opinions: Floats) -> tuple[Floats, Floats]:
        """Return them before and after mixing."""
        pooled = np.tensordot(self.weights, opinions, axes=1)
        pooled -= pooled.mean(axis=0)
        mixed = pooled + self.mixing @ pooled if self.mixing.size else pooled
        return pooled, mixed + self.biases[:, None]


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """P(label | row) = Σ belief(true class | row) · T[true class, label].

    T lies between no noise, noise that is spread evenly over the classes, and a given pattern.
    """

    opinions: Floats
    rows: Rows
    pattern: Floats
    parameters: Parameters

    @classmethod
    def without_noise(cls, opinions: Floats, rows: Rows, pattern: Floats) -> Self:
        return cls(opinions, rows, pattern, _prior(opinions))._refit((0, 0), (0, 0))

    def with_even_noise(self) -> Self:
        return self._refit((0, MOST_REDRAWN), (0, 0), start=(0.2, 0))

    def with_patterned_noise(self) -> Self:
        return self._refit((0, MOST_REDRAWN), (0, 1), start=(0.02, 0.8))

    def with_noise(self, even: float, patterned: float) -> Self:
        return self._refit((even, even), (patterned, patterned), start=(even, patterned))

    def believe(self, opinions: Floats) -> Floats:
        """P(true class | row), for any rows that are not trusted."""
        return np.asarray(softmax(self.parameters.logits(opinions)[1], axis=0))

    @cached_property
    def beliefs(self) -> Floats:
        return self._explain(self.parameters)[1]

    @property
    def transitions(self) -> Floats:
        return self._transitions(self.parameters.noise)[1]

    @cached_property
    def chances(self) -> Floats:
        """Of each row's label."""
        return _chances(self.beliefs, self.rows.likelihoods(self.transitions))

    @cached_property
    def wrong(self) -> Floats:
        return self.rows.wrong(self.beliefs, self.transitions)

    @property
    def overlap(self) -> float:
        """The share of rows that the beliefs would get wrong even if every label were right."""
        return float(1 - self.beliefs.max(axis=0).mean())

    @property
    def log_posterior(self) -> float:
        drift = self.parameters.flat - _prior(self.opinions).flat
        return float(np.log(self.chances).sum(dtype=np.float64) - self._strengths @ drift**2 / 2)

    @cached_property
    def _strengths(self) -> Floats:
        return self._for_each(PRIOR_STRENGTH, PRIOR_STRENGTH, PRIOR_STRENGTH, _MIXING_STRENGTH, 0)

    def _for_each(self, *values: float) -> Floats:
        return np.repeat(values, [part.size for part in self.parameters])

    def _explain(self, parameters: Parameters) -> tuple[Floats, Floats]:
        pooled, logits = parameters.logits(self.opinions)
        logits[:, self.rows.trusted] += parameters.trusted_biases[:, None]
        return pooled, softmax(logits, axis=0)

    def _transitions(self, noise: Floats) -> tuple[Floats, Floats]:
        """Return T with the even noise alone, and with both kinds."""
        (even, patterned), classes = noise, self.rows.classes
        spread = (1 - even) * np.eye(classes) + even / classes
        return spread, (1 - patterned) * spread + patterned * self.pattern

    def _refit(
        self,
        even: tuple[float, float],
        patterned: tuple[float, float],
        start: tuple[float, float] = (0, 0),
    ) -> Self:
        """The first two arguments bound the two kinds of noise."""
        rows, prior = self.rows, _prior(self.opinions).flat
        size, share = len(rows.labels), 1 / rows.classes
        # In these units the curvature is near 1.
        curvatures = size * self._for_each(1 / 4, share / 4, share / 4, share / 2, 1)
        units = 1 / np.sqrt(self._strengths + curvatures)
        given = rows.one_hot().T * ~rows.trusted[:, None]

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            parameters, drift = self.parameters.like(point * units), point * units - prior
            pooled, beliefs = self._explain(parameters)
            spread, transitions = self._transitions(parameters.noise)
            likelihoods = rows.likelihoods(transitions)
            chances = _chances(beliefs, likelihoods)
            ratios = beliefs / chances
            errors = ratios * (chances - _LEAST_CHANCE - likelihoods)
            mixing, pull = parameters.mixing, -np.asarray(ratios @ given)
            gradient = Parameters(
                weights=np.tensordot(self.opinions, _unmixed(errors, mixing)),
                biases=errors.sum(axis=1),
                trusted_biases=errors[:, rows.trusted].sum(axis=1),
                mixing=errors @ pooled.T if mixing.size else mixing,
                noise=np.array(
                    [
                        (1 - parameters.noise[1]) * (share * pull.sum() - pull.trace()),
                        np.vdot(pull, self.pattern - spread),
                    ]
                ),
            )
            loss = self._strengths @ drift**2 / 2 - np.log(chances).sum(dtype=np.float64)
            return float(loss), (gradient.flat + self._strengths * drift) * units

        low, high = self._for_each(0, *[-np.inf] * 4), self._for_each(*[np.inf] * 5)
        low[-2:], high[-2:] = zip(even, patterned, strict=True)
        best = minimize(
            loss_and_gradient,
            self.parameters._replace(noise=np.array(start)).flat / units,
            jac=True,
            method="L-BFGS-B",
            bounds=list(zip(low / units, high / units, strict=True)),
            options={"maxiter": _STEPS, "ftol": 1e-6},
        )
        return type(self)(self.opinions, rows, self.pattern, self.parameters.like(best.x * units))


def _prior(opinions: Floats) -> Parameters:
    members, classes, _ = opinions.shape
    pool, mixed = Pool.even(members, classes), classes * (classes <= _MOST_CLASSES_TO_MIX)
    return Parameters(pool.weights, pool.biases, pool.biases, np.zeros((mixed, mixed)), np.zeros(2))


def _chances(beliefs: Floats, likelihoods: Floats) -> Floats:
    return np.asarray((beliefs * likelihoods).sum(axis=0) + _LEAST_CHANCE)


def _unmixed(errors: Floats, mixing: Floats) -> Floats:
    """Carry a gradient back through the mixing and the centring."""
    errors = errors + mixing.T @ errors if mixing.size else errors
    return np.asarray(errors - errors.mean(axis=0))
