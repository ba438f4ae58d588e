"""Apply a recipe: one decision, with its reason, for each input row."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from larp.arrays import Array, Mask
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe
from larp.prefilters.base import Scores
from larp.study.candidates import cut

_COLUMNS = ["row", "id", "label", "keep", "score", "reason", "suggested_label"]


@dataclass(frozen=True)
class Verdict:
    table: pd.DataFrame
    """One line for each input row: the columns of decisions.csv, and the row's `class`."""
    scores: Scores
    """In line with the plan's undecided rows."""
    floored: tuple[int, ...]

    @property
    def decisions(self) -> pd.DataFrame:
        return self.table[_COLUMNS]


def decide(plan: Plan, recipe: Recipe, scores: Scores) -> Verdict:
    source, rows = plan.source, plan.undecided
    keep, floored = _keep(plan, recipe, scores)
    flagged = np.zeros(len(rows), dtype=bool) if scores.flagged is None else scores.flagged
    suggested = rows.labels if scores.suggested is None else scores.suggested
    disputed = (suggested != rows.labels) & (flagged | ~keep)
    names = np.array(rows.classes, dtype=object)

    table = source.rows.assign(keep=source.rows.is_test, score=np.nan, suggested_label="")
    table["reason"] = table.set_aside.mask(table.is_test, "test split, published whole")
    table["class"] = pd.Series(names[source.dataset.labels], index=source.dataset.ids)
    table.loc[rows.ids, "keep"] = keep
    table.loc[rows.ids, "score"] = scores.values
    table.loc[rows.ids, "reason"] = _reasons(keep, flagged, disputed, scores, recipe.prefilter)
    table.loc[rows.ids, "suggested_label"] = np.where(disputed, names[suggested], "")
    return Verdict(table, scores, floored)


def _keep(plan: Plan, recipe: Recipe, scores: Scores) -> tuple[Mask, tuple[int, ...]]:
    rows, share, cap = plan.undecided, recipe.candidate.cut, plan.config.limit
    if not recipe.choice.shared:
        return np.ones(len(rows), dtype=bool), ()
    method = (recipe.prefilter, plan.design.prefilters[recipe.prefilter])
    chosen = cut(*method, scores, rows, [] if share is None else [share], plan.config.seed)[0]
    # On all the rows, an own cut or a chain may reach further than it did on the folds.
    if cap is not None and chosen.dropped > cap:
        ranking = replace(scores, values=np.nan_to_num(scores.values))
        chosen = cut(*method, ranking, rows, [int(cap * len(rows)) / len(rows)], plan.config.seed)[
            0
        ]
    return chosen.keep, chosen.floored


def _reasons(keep: Mask, flagged: Mask, disputed: Mask, scores: Scores, prefilter: str) -> Array:
    reasons = {
        "flagged, but kept": keep & flagged,
        "": keep,
        f"flagged by {prefilter.rpartition('+')[0]}": np.isposinf(scores.values),
        "another label is more likely": disputed,
        f"flagged by {prefilter.rpartition('+')[2]}": flagged,
    }
    return np.select(list(reasons.values()), list(reasons), "among the most doubtful rows")
