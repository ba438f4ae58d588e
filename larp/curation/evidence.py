"""The evidence that is published with a release. It holds counts and names, and no row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from larp.arrays import Array
from larp.curation.decisions import FLAGGED_BUT_KEPT, REFUTED, Verdict
from larp.curation.journal import Journal
from larp.curation.matching import Matches
from larp.curation.noise import measure_noise, name_groups
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe
from larp.curation.result import (
    CurationResult,
    Decision,
    Limit,
    NoiseCorrected,
    OverrideCounts,
    Tally,
)
from larp.curation.spot_check import CANNOT_TELL
from larp.curation.spot_check.survey import FEWEST_ANSWERS
from larp.data.files.wording import counted
from larp.prefilters.base import Finding
from larp.prefilters.diagnosis import as_transitions
from larp.prefilters.noise_findings import commonest_mistakes
from larp.price.comparison import Comparison
from larp.price.correction import corrected_balanced_error
from larp.price.guarantee import guarantee
from larp.study.candidates import ROWS_KEPT_PER_CLASS
from larp.study.conclude import Conclusion, conclude
from larp.study.splits import copies_of_test_rows
from larp.study.trial import Trial

_MOST_VALUES = 30


def gather_evidence(
    plan: Plan, folds: Sequence[Trial], recipe: Recipe, verdict: Verdict, device: str
) -> tuple[Conclusion, CurationResult]:
    study = conclude(folds, {}, device, {"validation": plan.labels, "test": plan.labels})
    truth, outputs = folds[0].truth, np.array([fold.final_outputs() for fold in folds])
    judged = (outputs[:, :, 1], outputs[:, :, 2], truth.test, truth.test_groups)
    groups = plan.source.dataset.groups
    largest = int(np.bincount(groups[~np.isin(groups, truth.test_groups)], minlength=1).max())
    findings = (*_mistakes(plan, verdict), *verdict.assessment.scores.findings, *plan.suspects)
    result = CurationResult.model_validate(
        dict(study.result)
        | {
            "title": plan.config.title,
            "config": plan.config.decisive(),
            "findings": [finding.text for finding in findings],
            "notes": [
                *study.result.notes,
                *_notes(plan, folds[0], verdict),
                *_override_notes(plan),
            ],
            "private_notes": [*name_groups(plan, verdict.assessment), *_lost_decisions(plan)],
            "noise": measure_noise(plan, verdict.assessment, verdict.table),
            "decision": _decision(plan, folds, recipe, verdict),
            "guarantees": {
                "balanced-error": guarantee(*judged, balanced=True, largest_group=largest),
                "error": guarantee(*judged, balanced=False, largest_group=largest),
            },
            "noise_corrected": _noise_corrected(plan, folds[0], outputs, verdict),
        }
    )
    return replace(study, result=result, findings=findings), result


def _mistakes(plan: Plan, verdict: Verdict) -> list[Finding]:
    diagnosis, classes = verdict.assessment.scores.diagnosis, plan.undecided.classes
    if diagnosis is None or not diagnosis.flagged.any():
        return []
    return [*map(Finding, commonest_mistakes(diagnosis.counts(len(classes)), classes))]


def _lost_decisions(plan: Plan) -> Iterator[str]:
    file = plan.config.overrides_file
    if lost := Journal.read(file).lost(plan.overrides, plan.identities):
        yield (
            f"{file.name} no longer has {counted(len(lost), 'decision')} made on the review page. "
            "`larp review` can put them back."
        )


def _notes(plan: Plan, fold: Trial, verdict: Verdict) -> list[str]:
    floored = ", ".join(plan.undecided.classes[label] for label in verdict.floored)
    untested = len(np.setdiff1d(plan.undecided.labels, fold.truth.test))
    groups, check = verdict.assessment.groups, plan.spot_check
    first_gap = len(check.checked) + 1 if check else 1
    waiting = len(check.answers) + 1 - first_gap if check else 0
    notes = {
        f"The models doubt {counted(len(groups), 'group')} of rows far more than the rest. Such a "
        "group may follow a rule of its own, so none of its rows is flagged.": groups,
        "The prefilter ranks rows, but gives no evidence that those it drops are wrong.": (
            verdict.assessment.scores.diagnosis is None and not verdict.table.keep.all()
        ),
        f"Question {first_gap} of the spot check has no answer, so the estimate leaves out "
        f"the {counted(waiting, 'answer')} after it. {CANNOT_TELL} is an answer too.": waiting,
        f"The spot check needs {FEWEST_ANSWERS} definite answers to give an estimate.": (
            check and check.answers and not check.has_enough_answers
        ),
        "Copies and group mates of test rows were filtered like any other row, so the "
        "release may still hold them.": copies_of_test_rows(plan.source.dataset).any(),
        f"{untested:,} of the classes had too few rows to hold any out, so no risk and no "
        "guarantee covers them.": untested,
        "The held-out rows share a shortcut with the rest, so trusted rows chose and tested the "
        "recipe.": plan.trusted_rows_judge,
        f"The recipe would have left fewer than {ROWS_KEPT_PER_CLASS} rows of these classes, so "
        f"the release keeps their least doubtful ones: {floored}.": floored,
    }
    return [note for note, applies in notes.items() if applies]


def _override_notes(plan: Plan) -> list[str]:
    decided = len(plan.decidable) - len(plan.undecided)
    unchecked = sum(not override.content for override in plan.overrides.applied.values())
    notes = {
        f"The evidence leaves out the {counted(decided, 'row')} that overrides decide. Such rows "
        "are picked for looking wrong, so risks look lower than on all rows.": decided,
        "An override fixes the share of rows to drop.": plan.overrides.cut is not None,
        f"Applied {counted(unchecked, 'override')} by id alone, with no content to check that the "
        "row is still the same.": unchecked,
    }
    return [note for note, applies in notes.items() if applies] + [
        f"Passed over {counted(count, 'override')} ({reason})."
        for reason, count in _counts(plan.overrides).unapplied.items()
    ]


def _counts(overrides: Matches) -> OverrideCounts:
    return OverrideCounts(
        kept=len(overrides.rows("keep")),
        dropped=len(overrides.rows("drop")),
        relabelled=len(overrides.rows("relabel")),
        unapplied=Counter(reason for _, reason in overrides.unapplied),
    )


def _decision(plan: Plan, folds: Sequence[Trial], recipe: Recipe, verdict: Verdict) -> Decision:
    table = verdict.table
    dropped = table[~table.keep]
    refuted = (dropped.reason == REFUTED).sum()
    return Decision(
        rows=len(table),
        kept=table.keep.sum(),
        recipe=recipe.candidate.name,
        filtered=dropped.score.notna().sum() - refuted,
        refuted=refuted,
        overrides=_counts(plan.overrides),
        flagged_but_kept=(table.reason == FLAGGED_BUT_KEPT).sum(),
        reasons=dropped.reason.value_counts().to_dict(),
        by_class=_tally(table.keep, table.new_class.where(table.new_class != "", table["class"])),
        by_column={
            column: _tally(table.keep, _commonest(plan.source.column(column), table.keep))
            for column in plan.config.breakdown
        },
        vetoes=recipe.vetoes,
        limit=None if plan.config.limit is None else _limit(folds, recipe),
    )


def _tally(keep: pd.Series, values: pd.Series) -> dict[str, Tally]:
    groups = keep.groupby(values.to_numpy())
    return {str(value): Tally(rows=len(kept), kept=kept.sum()) for value, kept in groups}


def _commonest(values: pd.Series, keep: pd.Series) -> pd.Series:
    """A value that no kept row has is not named, since it would tell of dropped rows."""
    values = values.str.strip().replace("", "(blank)")
    counts = values[values.isin(values[keep])].value_counts()
    return values.where(values.isin(counts.index[:_MOST_VALUES]), "(all others)")


def _limit(folds: Sequence[Trial], recipe: Recipe) -> Limit:
    """Its cost is a price, with the unlimited choice in the place of each learner's own best."""
    compared, truth = [0, recipe.choice.shared, recipe.unlimited], folds[0].truth
    outputs = np.array([fold.test_outputs()[:, compared] for fold in folds])
    return Limit(
        unlimited_candidate=folds[0].candidates[recipe.unlimited].name,
        unlimited_dropped=np.mean([fold.candidates[recipe.unlimited].dropped for fold in folds]),
        cost=Comparison.measure(
            outputs, truth.test, truth.test_groups, folds[0].design.risk
        ).price(),
    )


def _noise_corrected(
    plan: Plan, fold: Trial, outputs: Array, verdict: Verdict
) -> dict[str, NoiseCorrected]:
    diagnosis = verdict.assessment.scores.diagnosis
    # A given test split may have been labelled with more care than the rows that were scored.
    is_alike = plan.labels == "noisy" and plan.source.dataset.is_test is None
    if diagnosis is None or not diagnosis.flagged.any() or not is_alike:
        return {}
    transitions = as_transitions(diagnosis.counts(len(plan.undecided.classes)))
    risks = corrected_balanced_error(outputs[:, :, :2], fold.truth.test, transitions)
    return {
        name: NoiseCorrected(unfiltered=before, shared=after)
        for name, (before, after) in zip(fold.fits, risks, strict=True)
    }
