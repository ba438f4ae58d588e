"""Apply a recipe: one decision, with its reason, for each input row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from larp.arrays import Mask
from larp.curation.assessment import Assessment
from larp.curation.matching import Matches
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe
from larp.prefilters import PREFILTERS
from larp.prefilters.base import Prefilter, Scores
from larp.study.candidates import Candidate, cut, rows_within

_COLUMNS = ["row", "id", "label", "keep", "score", "reason", "suggested_label"]
FLAGGED_BUT_KEPT, _DOUBTFUL_BUT_KEPT = "flagged, but kept", "doubtful, but kept"
REFUTED = "the spot check found another label"
_BY_OVERRIDE = {
    "keep": "kept by an override",
    "drop": "dropped by an override",
    "relabel": "relabelled by an override",
}
_CONTRADICTED = "a trusted copy has another label"


@dataclass(frozen=True)
class Verdict:
    table: pd.DataFrame
    """One line for each input row: the columns of decisions.csv, the row's `content` and `class`,
    whether it is `flagged` or `doubtful`, and its `new_class` if it is relabelled."""
    assessment: Assessment
    floored: tuple[int, ...]
    """The classes that the recipe would have left with too few rows."""

    @property
    def decisions(self) -> pd.DataFrame:
        return self.table[_COLUMNS]

    @property
    def donors(self) -> dict[int, int]:
        """For each relabelled row, one that has its new label, in that label's usual spelling."""
        relabelled = self.table.new_class[self.table.new_class != ""]
        rows = self.table[self.table["class"].isin(relabelled)]
        usual = rows.assign(count=rows.groupby("label").row.transform("size"))
        donors = usual.groupby("class")["count"].idxmax()
        return dict(zip(relabelled.index.tolist(), donors[relabelled].tolist(), strict=True))


def decide(plan: Plan, recipe: Recipe, assessment: Assessment) -> Verdict:
    source, rows = plan.source, plan.undecided
    scores, ranking = assessment.scores, assessment.ranking
    keep, floored = _keep(plan, recipe, assessment)
    nothing = np.zeros(len(rows), dtype=bool)
    flagged = nothing if ranking.flagged is None else ranking.flagged
    doubtful, suggested = nothing, ranking.suggested
    assert suggested is not None
    if diagnosis := scores.diagnosis:
        doubtful = (diagnosis.doubtful | diagnosis.flagged) & ~flagged & ~assessment.confirmed
        suggested = np.where(np.isinf(ranking.values), suggested, diagnosis.alternatives)
    disputed = (suggested != rows.labels) & (flagged | (~keep & (doubtful | (not diagnosis))))
    *earlier, last = map(_name, plan.design.prefilters[recipe.prefilter].parts())
    reasons = {
        FLAGGED_BUT_KEPT: keep & flagged,
        _DOUBTFUL_BUT_KEPT: keep & doubtful,
        "": keep,
        REFUTED: assessment.refuted,
        _CONTRADICTED: assessment.contradicted,
        f"flagged by {' or '.join(earlier) or last}": np.isposinf(scores.values),
        "another label is more likely": disputed & (flagged | (not diagnosis)),
    }
    others = np.where(flagged, f"flagged by {last}", "among the most doubtful rows")

    table = source.rows.assign(keep=source.rows.is_test, score=np.nan, suggested_label="")
    table["reason"] = table.set_aside.mask(table.is_test, "test split, published whole")
    table[["content", "class"]] = plan.identities[["content", "class"]]
    table[["flagged", "doubtful"]] = False
    names = np.array(rows.classes, dtype=object)
    for column, values in {
        "keep": keep,
        "score": scores.values,
        "flagged": flagged,
        "doubtful": doubtful,
        "reason": np.select(list(reasons.values()), list(reasons), others),
        "suggested_label": np.where(disputed, names[suggested], ""),
    }.items():
        table.loc[rows.ids, column] = values
    return Verdict(_with_overrides(table, plan.overrides), assessment, floored)


def cut_all_rows(
    plan: Plan, recipe: Recipe, ranking: Scores, shares: Sequence[float]
) -> list[Candidate]:
    """Cut at these shares, at any limit, and where the prefilter itself would."""
    name, config = recipe.prefilter, plan.config
    prefilter, limit = plan.design.prefilters[name], plan.design.limit
    return cut(name, prefilter, ranking, plan.undecided, shares, config.seed, limit)


def _with_overrides(table: pd.DataFrame, overrides: Matches) -> pd.DataFrame:
    for decision, reason in _BY_OVERRIDE.items():
        table.loc[overrides.rows(decision), "keep"] = decision != "drop"
        table.loc[overrides.rows(decision), "reason"] = reason
    new = pd.Series(overrides.new_labels, dtype="str").reindex(table.index, fill_value="")
    return table.assign(new_class=new, suggested_label=new.where(new != "", table.suggested_label))


def _keep(plan: Plan, recipe: Recipe, assessment: Assessment) -> tuple[Mask, tuple[int, ...]]:
    share, limit = recipe.candidate.cut, plan.config.limit
    if not recipe.choice.shared:
        # A label that the curator has found wrong needs no other evidence.
        refuted = assessment.refuted
        most = rows_within(1 if limit is None else limit, len(refuted))
        return ~refuted | (refuted.cumsum() > most), ()
    family = cut_all_rows(plan, recipe, assessment.ranking, [share] if share else [])
    by_cut = {candidate.cut: candidate for candidate in family}
    # On all the rows, a cut may reach a little further than it did on the folds.
    bounds = [share] if limit is None else [share, limit]
    if recipe.prefilter in plan.design.own_cuts and plan.config.drop is None:
        bounds.append(None)
    chosen = min((by_cut[bound] for bound in bounds), key=lambda each: each.dropped)
    return chosen.keep, chosen.floored


def _name(stage: Prefilter) -> str:
    kind = type(stage).__name__
    names = (name for name, path in PREFILTERS.paths.items() if path.endswith(f":{kind}"))
    return next(names, kind)
