"""The cuts of the chosen prefilter, for a curator who wants another one."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from larp.arrays import Integers
from larp.curation.decisions import Verdict, cut_all_rows
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe
from larp.study.candidates import KEEP_ALL, keep_all
from larp.study.trial import Trial


class MeasuredCut(BaseModel, frozen=True):
    """Its risks are on the folds' validation rows, so that choosing by them spares the test."""

    share: float
    risks: dict[str, float]
    price: float
    """The learners' mean loss against their own best candidates, on the same rows."""
    veto: str | None
    is_chosen: bool
    is_beyond_evidence: bool = False
    """It would drop rows that are not flagged."""


def measure_cuts(
    plan: Plan, folds: Sequence[Trial], recipe: Recipe, verdict: Verdict
) -> tuple[list[MeasuredCut], Integers]:
    """Return the cuts from the smallest up, and how many of them keep each undecided row."""
    tried = folds[0].candidates
    columns = {
        each.cut: at
        for at, each in enumerate(tried)
        if each.prefilter in (KEEP_ALL, recipe.prefilter)
    }
    family = cut_all_rows(
        plan, recipe, verdict.assessment.ranking, [share for share in columns if share]
    )
    family = [keep_all(len(plan.undecided)), *(each for each in family if each.cut in columns)]
    family.sort(key=lambda each: each.dropped)
    risks = np.mean([fold.validation_risks for fold in folds], axis=0)
    prices = (risks - risks.min(axis=1, keepdims=True)).mean(axis=0)
    cuts = [
        MeasuredCut(
            share=round(each.dropped, 3),
            risks=dict(zip(folds[0].fits, risks[:, at], strict=True)),
            price=prices[at],
            veto=recipe.vetoes.get(tried[at].name),
            is_beyond_evidence=not recipe.within_evidence[at],
            is_chosen=at == recipe.choice.shared,
        )
        for each in family
        for at in [columns[each.cut]]
    ]
    return cuts, np.sum([each.keep for each in family], axis=0)
