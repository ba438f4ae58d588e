"""Choose what to drop from real data, doing no harm by default.

Candidates are judged by balanced error on the folds' pooled validation rows, since a rare class
scores as the most suspicious while plain error hardly moves. One that measurably harms a learner
or a class is ruled out, as is one that does not clearly help the learners on average. Of the rest,
the smallest cut within one standard error of the best wins.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from larp.arrays import Floats, Mask
from larp.curation.config import CurateConfig
from larp.price.choice import Choice, Objective, choose, cost
from larp.price.comparison import class_recalls
from larp.price.intervals import bootstrap
from larp.price.risks import balanced_error, error
from larp.study.candidates import Candidate
from larp.study.trial import Trial

_FALSE_VETOES = 0.1  # the chance that luck rules out a harmless candidate, in each kind of check
_CLEAR_GAIN = 2  # standard errors


@dataclass(frozen=True)
class Recipe:
    choice: Choice
    prefilter: str
    candidate: Candidate
    """As the first fold cut it."""
    unlimited: int
    """The candidate that would have won with no limit on the share dropped."""
    vetoes: dict[str, str]
    """Why each candidate that was ruled out was."""


def choose_recipe(folds: Sequence[Trial], config: CurateConfig) -> Recipe:
    first, candidates = folds[0], folds[0].candidates
    outputs = np.concatenate([fold.validation_outputs() for fold in folds], axis=-1)
    truth = np.concatenate([fold.truth.validation for fold in folds])
    groups = np.concatenate([fold.truth.validation_groups for fold in folds])
    dropped = np.mean([[each.dropped for each in fold.candidates] for fold in folds], axis=0)

    # Shaped (draw, learner or class, candidate).
    balanced = bootstrap(lambda weights: balanced_error(outputs, truth, weights), groups)
    plain = bootstrap(lambda weights: error(outputs, truth, weights), groups)
    recalls = class_recalls(outputs.swapaxes(0, 1), truth, groups)
    classes = [f"the recall of {first.design.dataset.classes[label]}" for label in recalls]
    vetoes = {
        **dict(_harms(-np.stack(list(recalls.values()), axis=1), classes)),
        **dict(_harms(plain.mean(axis=1, keepdims=True), ["the learners' mean plain error"])),
        **dict(_harms(plain, [f"the plain error of {name}" for name in first.fits])),
        **dict(_harms(balanced, [f"the balanced error of {name}" for name in first.fits])),
    }

    sound = ~np.isin(np.arange(len(candidates)), list(vetoes))
    # With few rows a harm can hide in the noise, so a cut must also show that it helps.
    sound[1:] &= _standardised_rise(balanced.mean(axis=1))[1:] < -_CLEAR_GAIN
    allowed = sound & _within(config.max_drop, candidates, dropped)
    if config.drop is not None:
        allowed = np.array([each.cut == config.drop for each in candidates])
    shared, unlimited = (
        smallest_good_cut(balanced, dropped, mask, config.objective) for mask in (allowed, sound)
    )
    return Recipe(
        choice=Choice(shared, choose(balanced[0], dropped, config.objective).own_best),
        # With no cut, the first prefilter still scores the rows for the curator to look at.
        prefilter=candidates[shared].prefilter if shared else next(iter(first.design.prefilters)),
        candidate=candidates[shared],
        unlimited=unlimited,
        vetoes={candidates[position].name: vetoes[position] for position in sorted(vetoes)},
    )


def smallest_good_cut(risks: Floats, dropped: Floats, allowed: Mask, objective: Objective) -> int:
    """Apply the one-standard-error rule to bootstrapped `risks[draw, learner, candidate]`."""
    costs = np.array([cost(draw, objective) for draw in risks])
    best = np.where(allowed, costs[0], np.inf).argmin()
    behind = costs - costs[:, [best]]
    good = allowed & (behind[0] <= behind[1:].std(axis=0))
    return int(np.where(good, dropped, np.inf).argmin())


def _harms(losses: Floats, names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield each candidate that raises one of the losses above the first's, beyond noise."""
    z = _standardised_rise(losses)
    for candidate in np.flatnonzero(z.max(axis=0) > -ndtri(_FALSE_VETOES / len(names))):
        yield int(candidate), names[z[:, candidate].argmax()]


def _standardised_rise(losses: Floats) -> Floats:
    """How far each candidate's loss is above the first's, in paired standard errors."""
    rise = losses - losses[..., :1]
    return np.asarray(rise[0] / rise[1:].std(axis=0).clip(1e-9))


def _within(cap: float | None, candidates: Sequence[Candidate], dropped: Floats) -> Mask:
    if cap is None:
        return np.ones(len(candidates), dtype=bool)
    rounding = 1 / len(candidates[0].keep)
    return np.asarray(dropped <= (cap + rounding if cap else 0))
