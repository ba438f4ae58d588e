"""The statistics of a spot check: which rows to draw, and what their answers say of the rest.

A logistic fit turns each row's suspicion into its chance of being wrong. The answers' residuals,
each weighted by the rows that it stands for, then remove that fit's bias.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.sparse import csr_array, eye_array, hstack
from scipy.special import expit, logit
from scipy.stats import beta

from larp.arrays import Floats, Integers, Mask
from larp.prefilters.diagnosis import Diagnosis
from larp.price.intervals import Estimate

ROWS, FEWEST_ANSWERS = 100, 20
_ANSWERS_TO_UNLOCK = 3
_SCORES_TO_DRAW_BY = (0.03, 0.8)
_DRAWS_FOR_A_GROUP, _MOST_DRAWS_FOR_GROUPS = 0.1, 0.3
_SURPRISES = {True: 0.1, False: 1.0}
"""Wrong answers that the interval allows for beyond those seen, by whether scores are proven."""
_UNSEEN = 2.5
"""Where no mistake was drawn, this many might have been expected: the end of Jeffreys' interval."""
_PRIOR, _SPREADS, _LABEL_SPREAD = np.array([0.0, 1.0, 0.0]), np.array([1.5, 0.5, 3.0]), 0.7
"""Of the intercept, of the slope on a suspicion's logit, and of being set apart."""
_LEAST_SUSPICION, _LEAST_SLOPE = 0.003, 0.1


def draw_chances(scores: Floats, groups: list[Mask]) -> Floats:
    """Favour the rows whose answers are least certain, and each group that was set apart."""
    clipped = scores.clip(*_SCORES_TO_DRAW_BY)
    spreads = np.sqrt(clipped * (1 - clipped))
    each = min(_DRAWS_FOR_A_GROUP, _MOST_DRAWS_FOR_GROUPS / max(len(groups), 1))
    chances = (1 - each * len(groups)) * spreads / spreads.sum()
    return np.asarray(sum((each * group / group.sum() for group in groups), chances))


def draw(chances: Floats, rng: np.random.Generator) -> Integers:
    """Draw one row after another, so that the first answers are a fair sample too."""
    return np.argsort(rng.exponential(size=len(chances)) / chances)[:ROWS]


def heed(
    diagnosis: Diagnosis, positions: Integers, chances: Floats, checked: Integers, wrong: Floats
) -> Diagnosis:
    """Let the answers unlock flags, or forbid them.

    The `chances` are of the rows that could have been drawn, which now lie at these `positions`
    in the diagnosis, or else at -1.
    """
    covered, suspicions = positions[positions >= 0], diagnosis.suspicions.copy()
    suspicions[covered] = chances[positions >= 0]
    proven = diagnosis.proven.copy()
    proven[covered] |= wrong @ (chances[checked] > diagnosis.threshold) >= _ANSWERS_TO_UNLOCK
    disputed = diagnosis.disputed | diagnosis.suspected
    revised = replace(diagnosis, suspicions=suspicions, proven=proven, disputed=disputed)
    is_found = revised.flagged.any() or wrong.any()
    return replace(revised, evidence="found" if is_found else "undecided", stated_rate=None)


def recalibrate(
    suspicions: Floats,
    apart: Mask,
    checked: Integers,
    wrong: Floats,
    labels: Integers | None = None,
) -> Floats:
    """Each row's chance of being wrong. People err more with some `labels` than with others."""
    logits = logit(_LEAST_SUSPICION + (1 - 2 * _LEAST_SUSPICION) * suspicions)
    terms = csr_array(np.column_stack([np.ones(len(logits)), logits * ~apart, apart]))
    if labels is not None:
        terms = csr_array(hstack([terms, csr_array(eye_array(labels.max() + 1))[labels]]))
    seen, extra = terms[checked].toarray(), (0, terms.shape[1] - len(_PRIOR))
    prior, spreads = np.pad(_PRIOR, extra), np.pad(_SPREADS, extra, constant_values=_LABEL_SPREAD)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        odds, drift = seen @ weights, (weights - prior) / spreads
        loss = np.sum(np.logaddexp(0, odds) - wrong * odds) + drift @ drift / 2
        return float(loss), seen.T @ (expit(odds) - wrong) + drift / spreads

    bounds = [(_LEAST_SLOPE if slope else -np.inf, np.inf) for slope in prior]
    best = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds)
    return np.asarray(expit(terms @ best.x))


@dataclass(frozen=True, eq=False)
class Survey:
    predicted: Floats
    """Each row's chance of being wrong."""
    stands_for: Floats
    """How many unchecked rows each row would speak for, if it were checked."""
    checked: Integers
    wrong: Floats
    surprises: float

    @classmethod
    def of(
        cls,
        suspicions: Floats,
        apart: Mask,
        chances: Floats,
        checked: Integers,
        wrong: Floats,
        is_proven: bool,
    ) -> Self:
        predicted = recalibrate(suspicions, apart, checked, wrong)
        stands_for = 1 / _inclusion(chances, len(checked)) - 1
        return cls(predicted, stands_for, checked, wrong, _SURPRISES[is_proven])

    def share_wrong(self, among: Mask, alike: Mask) -> Estimate:
        """`alike` are the rows that would be among them, had none been checked."""
        size, unchecked = among.sum(), alike.copy()
        unchecked[self.checked] = False
        known = self.wrong @ among[self.checked] / size
        if not unchecked.any():
            return Estimate(mean=known, low=known, high=known)
        weights = (self.stands_for * alike)[self.checked]
        residuals = self.wrong - self.predicted[self.checked]
        rest = (self.predicted @ unchecked + weights @ residuals) / size
        most = unchecked.sum() / size
        mean = known + np.clip(rest, 0, most) if self.wrong.any() else 0
        # A few answers can understate the variance that the fit expects, and the other way round.
        seen = (weights * (weights + 1)) @ residuals**2
        expected = (self.stands_for * alike) @ (self.predicted * (1 - self.predicted))
        variance = max(seen, expected) / size**2
        # Mistakes may hide among the rows that are seldom drawn, where each one weighs the most.
        heaviest = self.stands_for[alike].max() / size
        extra = self.surprises * heaviest
        low = _quantile(0.025, mean, variance) if mean else 0
        high = _quantile(0.975, mean + extra, variance + extra * heaviest)
        high = max(high, mean + _UNSEEN * heaviest)
        return Estimate(
            mean=mean, low=np.clip(low, known, mean), high=np.clip(high, mean, known + most)
        )


def _inclusion(chances: Floats, draws: int) -> Floats:
    """Each row's chance of being among the first draws, by Rosén's approximation."""
    if draws >= len(chances):
        return np.ones(len(chances))
    time = brentq(lambda time: -np.expm1(-time * chances).sum() - draws, 0, 50 / chances.min())
    return np.asarray(-np.expm1(-time * chances))


def _quantile(level: float, mean: float, variance: float) -> float:
    """Of the beta distribution with these moments, which is skewed as a share is."""
    mean = float(np.clip(mean, 1e-6, 1 - 1e-3))
    trials = max(mean * (1 - mean) / variance - 1, 1)
    return float(beta.ppf(level, mean * trials, (1 - mean) * trials))
