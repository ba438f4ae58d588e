"""Sum up what a curation knows of the wrong labels, and draw the spot check that would say more."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from larp.curation.assessment import Assessment
from larp.curation.outlying_groups import OutlyingGroup
from larp.curation.plan import Plan
from larp.curation.result import Noise
from larp.curation.spot_check import SpotCheck
from larp.curation.spot_check.survey import draw_chances
from larp.prefilters.diagnosis import Diagnosis
from larp.seeds import generator

_DECIDED_SUSPICIONS = {"keep": 0.0, "drop": 0.5, "relabel": 1.0}


def measure_noise(plan: Plan, assessment: Assessment, table: pd.DataFrame) -> Noise | None:
    """`table` is the verdict's."""
    diagnosis, flagged = assessment.scores.diagnosis, assessment.ranking.flagged
    if diagnosis is None or flagged is None:
        return None
    size, check = len(plan.decidable), plan.spot_check
    flagged = flagged & ~np.isposinf(assessment.scores.values)  # or another stage flagged them
    noise = Noise(
        evidence=diagnosis.evidence,
        floor=diagnosis.floor * len(flagged) / size,
        flagged=flagged.sum() / size,
        doubtful=table.doubtful.sum() / size,
        stated_rate=diagnosis.stated_rate,
    )
    if check is None or not check.has_enough_answers:
        return noise
    positions, found = check.positions(plan.decidable_identities), check.share_wrong()
    is_current = len(positions) == size and (positions >= 0).all()
    rows = table.iloc[plan.decidable.ids[positions]]
    return noise.model_copy(
        update={
            "floor": found.low if is_current else noise.floor,
            "checked": len(check.checked),
            "estimate": found.mean,
            "low": found.low,
            "high": found.high,
            **(_left_in_release(check, rows) if is_current else {}),
            "covered": float(np.sum(positions >= 0) / size),
        }
    )


def _left_in_release(check: SpotCheck, rows: pd.DataFrame) -> dict[str, float]:
    """An answer decides its own row, which speaks for the rows that scored as it did."""
    kept = (rows.keep & (rows.new_class == "")).to_numpy()
    is_answered = np.isin(np.arange(len(rows)), check.drawn[list(check.answers)])
    cut = rows.score[~rows.keep & ~is_answered].min()
    below_cut = ~(rows.score >= cut).to_numpy()  # there may be no cut
    alike = np.where(is_answered & rows.score.notna(), below_cut, kept)
    left, unchanged = check.share_wrong(kept, alike), kept.sum() / rows.keep.sum()
    return {
        "release_low": float(left.low * unchanged),
        "release_high": float(left.high * unchanged),
    }


def write_spot_check(plan: Plan, assessment: Assessment) -> None:
    """Draw one, unless there is one already or the prefilter could make no use of it."""
    diagnosis = assessment.before_answers
    if plan.spot_check is not None:
        # It is read again, since a person may have answered more during the run.
        if check := SpotCheck.read(plan.config.spot_check_file):
            check.renumber(plan.decidable_identities)
    elif diagnosis is not None:
        _draw(plan, diagnosis, assessment.groups).write()


def _draw(plan: Plan, diagnosis: Diagnosis, groups: list[OutlyingGroup]) -> SpotCheck:
    rows = plan.decidable_identities.assign(row=plan.decidable.ids, suspicion=0.0, apart=False)
    for decision, suspicion in _DECIDED_SUSPICIONS.items():
        rows.loc[plan.overrides.rows(decision), "suspicion"] = suspicion
    ids, scores = plan.undecided.ids, rows.suspicion.copy()
    rows.loc[ids, "suspicion"], scores.loc[ids] = diagnosis.suspicions, diagnosis.scores
    for group in groups:
        rows.loc[ids[group.rows], "apart"] = True
    suspects = [rows.row.isin(ids[each.rows & diagnosis.suspected]) for each in groups]
    rows["chance"] = draw_chances(
        scores.to_numpy(), [each.to_numpy() for each in suspects if each.any()]
    )
    columns = ["row", "id", "content", "class", "suspicion", "apart", "chance"]
    rng = generator("spot check", plan.config.seed, plan.design.data_digest)
    is_proven = diagnosis.evidence == "found" and diagnosis.stated_rate is None
    return SpotCheck.draw(plan.config.spot_check_file, rows[columns], is_proven, rng)


def name_groups(plan: Plan, assessment: Assessment) -> Iterator[str]:
    """For the curator alone, since it quotes values."""
    for group in assessment.groups:
        kind = "" if group.looks_like is None else plan.undecided.classes[group.looks_like]
        yield (
            f"Of the {group.rows.sum():,} rows where {group.column!r} is {group.value!r}"
            f"{kind and f' and which look like {kind!r}'}, the models disagree with "
            f"{group.rate:.0%}, against {group.usual_rate:.0%} of similar rows. That is either a "
            "bad source or a group with a rule of its own, so its rows are not flagged unless a "
            "spot check shows that they are wrong."
        )
