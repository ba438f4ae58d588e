"""Choose what to drop from real data, doing no harm by default.

A cut goes no further than the flagged rows, since an unpruned tree gains from losing hard rows
whether they are wrong or not. Candidates are judged by balanced error on the folds' pooled
validation rows, since a rare class scores as the most suspicious while plain error hardly moves.
One that measurably harms a learner or a class is ruled out, as is one that does not clearly help
the learners on average. Of the rest, the smallest cut within one standard error of the best wins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from larp.arrays import Array, Floats, Integers, Mask
from larp.curation.config import CurateConfig
from larp.curation.harms import Changes
from larp.price.choice import Choice, Objective, choose, cost
from larp.price.intervals import bootstrap
from larp.price.risks import balanced_error
from larp.study.candidates import Candidate, OwnCut
from larp.study.result import Quality
from larp.study.trial import Trial

_SMALLEST_JUDGED_CLASS = 10
_WORTHWHILE_GAIN, _WORTHWHILE_SHARE = 0.01, 0.1  # either will do, for any one learner
_CLEARLY_BEHIND = 3  # standard errors
_SWOLLEN = 0.1  # honest overlap between classes gets a few percent of their rows flagged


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
    within_evidence: list[bool]
    """For each candidate."""


def choose_recipe(
    folds: Sequence[Trial], config: CurateConfig, labels: Quality, standing: str | None = None
) -> Recipe:
    """The last version's candidate, `standing`, stays while it helps and is not clearly beaten."""
    first, candidates = folds[0], folds[0].candidates
    outputs, truth, groups = _pool_validation(folds)
    dropped = np.mean([[each.dropped for each in fold.candidates] for fold in folds], axis=0)
    balanced = bootstrap(lambda weights: balanced_error(outputs, truth, weights), groups)

    changes, classes = Changes.of(outputs, truth, groups), first.design.dataset.classes
    excused = _contamination(first) * (labels == "noisy")
    vetoes = changes.harms(list(first.fits), classes, excused)
    harmless = ~np.isin(np.arange(len(candidates)), list(vetoes))
    # With few rows a harm can hide in the noise, so a cut must also show that it helps.
    proven = _within_evidence(candidates, first.design.own_cuts)
    sound = proven & harmless & changes.clearly_help() & _worthwhile(balanced[0])
    helps = balanced[0].mean(axis=0) < balanced[0, :, 0].mean()
    stands = proven & harmless & helps & np.array([each.name == standing for each in candidates])
    sound[0] = True
    good = stands & (_errors_behind(balanced, sound | stands, config.objective) <= _CLEARLY_BEHIND)
    if not good.any():
        good = _errors_behind(balanced, sound, config.objective) <= 1
    shared = unlimited = _smallest(good, dropped)

    within_cap = _within(config.max_drop, candidates, dropped)
    if config.drop is not None:
        fixed = np.array([each.cut == config.drop for each in candidates])
        shared = _smallest(_errors_behind(balanced, fixed, config.objective) <= 1, dropped)
    elif not within_cap[unlimited]:
        # The ranking has proved itself, so follow it as far as the cap unless that does harm.
        ranking = np.array(
            [each.prefilter == candidates[unlimited].prefilter for each in candidates]
        )
        shared = int(np.where(ranking & within_cap & harmless, dropped, 0).argmax())
    return Recipe(
        choice=Choice(shared, choose(balanced[0], dropped, config.objective).own_best),
        # With no cut, the first prefilter still scores the rows for the curator to look at.
        prefilter=candidates[shared].prefilter if shared else next(iter(first.design.prefilters)),
        candidate=candidates[shared],
        unlimited=unlimited,
        vetoes={candidates[position].name: vetoes[position] for position in sorted(vetoes)},
        within_evidence=proven.tolist(),
    )


def _within_evidence(candidates: Sequence[Candidate], own_cuts: Mapping[str, OwnCut]) -> Mask:
    """A prefilter with no notion of evidence was asked for by name, and is taken at its word."""
    return np.array(
        [
            each.prefilter not in own_cuts or (each.cut or 0) <= own_cuts[each.prefilter].share
            for each in candidates
        ]
    )


def _errors_behind(risks: Floats, allowed: Mask, objective: Objective) -> Floats:
    """Standard errors behind the best allowed one, from `risks[draw, learner, candidate]`."""
    costs = np.array([cost(draw, objective) for draw in risks])
    behind = costs - costs[:, [np.where(allowed, costs[0], np.inf).argmin()]]
    return np.where(allowed, behind[0] / behind[1:].std(axis=0).clip(1e-12), np.inf)


def _smallest(good: Mask, dropped: Floats) -> int:
    return int(np.where(good, dropped, np.inf).argmin())


def _worthwhile(risks: Floats) -> Mask:
    """With many rows even a trifle is significant, and merely shifts errors between classes."""
    unfiltered = risks[:, :1]
    enough = np.minimum(_WORTHWHILE_GAIN, _WORTHWHILE_SHARE * unfiltered)
    return np.asarray((unfiltered - risks >= enough).any(axis=0))


def _pool_validation(folds: Sequence[Trial]) -> tuple[Array, Integers, Integers]:
    """Leave out classes so small that one row's luck would drown every other class."""
    outputs = np.concatenate([fold.validation_outputs() for fold in folds], axis=-1)
    truth = np.concatenate([fold.truth.validation for fold in folds])
    groups = np.concatenate([fold.truth.validation_groups for fold in folds])
    sizes = np.bincount(truth)[truth]
    judged = sizes >= min(_SMALLEST_JUDGED_CLASS, np.median(sizes))
    return outputs[..., judged], truth[judged], groups[judged]


def _contamination(fold: Trial) -> Floats:
    """The share of each label that a prefilter flags, where that is large.

    When wrong labels swell a class, learners that stop copying them seem to lose its recall.
    """
    labels, classes = fold.truth.train, len(fold.design.dataset.classes)
    sizes, shares = np.bincount(labels, minlength=classes).clip(1), np.zeros(classes)
    for own_cut in (each for each in fold.candidates if each.cut is None):
        shares = np.maximum(shares, np.bincount(labels, ~own_cut.keep, classes) / sizes)
    return np.where(shares >= _SWOLLEN, shares, 0)


def _within(cap: float | None, candidates: Sequence[Candidate], dropped: Floats) -> Mask:
    if cap is None:
        return np.ones(len(candidates), dtype=bool)
    rounding = 1 / len(candidates[0].keep)
    return np.asarray(dropped <= (cap + rounding if cap else 0))
