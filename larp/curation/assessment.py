"""Weigh all that is known of each row's label, to say which rows a cut may drop."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from larp.arrays import Floats, Integers, Mask
from larp.curation.outlying_groups import MOST_VALUES, OutlyingGroup, find_outlying_groups
from larp.curation.plan import Plan
from larp.curation.same_rows import same_rows
from larp.curation.spot_check.survey import heed, recalibrate
from larp.data.copies import copy_numbers
from larp.data.dataset import Dataset
from larp.prefilters.base import Scores
from larp.prefilters.diagnosis import Diagnosis
from larp.study.candidates import OwnCut

_CLEAR_MOVE = 0.3
"""How far past the threshold a row's score must go to undo the last version's decision."""
_ANSWERS_FOR_A_GROUP, _BAD_SOURCE = 5, 0.8


@dataclass(frozen=True, eq=False)
class Assessment:
    """Of the rows that no override decides."""

    scores: Scores
    """The prefilter's, as a stated rate or a spot check has revised them."""
    ranking: Scores
    """What cuts follow. Known labels overrule the scores, and the last version steadies them."""
    groups: list[OutlyingGroup]
    """Their rows are never flagged."""
    contradicted: Mask
    """By a trusted copy."""
    refuted: Mask
    """By the spot check."""
    confirmed: Mask
    """By either."""
    before_answers: Diagnosis | None

    def own_cut(self, rows: Dataset) -> OwnCut | None:
        """None for a prefilter that does not tell wrong labels from hard rows."""
        if self.scores.diagnosis is None or self.ranking.flagged is None:
            return None
        ranked = ~np.isposinf(self.scores.values)
        spared = rows.ids[_in_any(self.groups, len(rows))]
        return OwnCut(float(self.ranking.flagged[ranked].mean()), spared)


def assess(plan: Plan, score: Callable[[Dataset], Scores], last: pd.DataFrame | None) -> Assessment:
    """`last` has the `content`, `keep` and `flagged` of the rows whose decisions should stand."""
    rows, groups = plan.undecided, list[OutlyingGroup]()

    def score_beside_vouched(some: Dataset) -> Scores:
        return score(some.joined(plan.vouched) if plan.vouched else some).first(len(some))

    ranking = scores = score_beside_vouched(rows)
    if (before := scores.diagnosis) is not None:
        before, groups = _spare_groups(plan, before, score_beside_vouched)
        diagnosis, groups = _heed_answers(plan, before, groups)
        scores, spared = scores.revised(diagnosis), _in_any(groups, len(rows))
        ranking = _steadied(plan, replace(scores, diagnosis=None), diagnosis, last)
        ranking = _overruled(ranking, rows, np.where(spared, rows.labels, -1))
    by_copy, by_answer = _trusted_labels(plan), _answered_labels(plan)
    ranking = _overruled(_overruled(ranking, rows, by_copy), rows, by_answer)
    contradicted, refuted = (
        (known >= 0) & (known != rows.labels) for known in (by_copy, by_answer)
    )
    confirmed = np.where(by_answer >= 0, by_answer, by_copy) == rows.labels
    return Assessment(scores, ranking, groups, contradicted, refuted, confirmed, before)


def _spare_groups(
    plan: Plan, diagnosis: Diagnosis, score: Callable[[Dataset], Scores]
) -> tuple[Diagnosis, list[OutlyingGroup]]:
    """A group may have been all the evidence, so the other rows are judged again without it."""
    rows = plan.undecided
    groups = find_outlying_groups(diagnosis, rows, _columns_with_few_values(plan))
    if not groups or not diagnosis.proven.any():
        return diagnosis, groups
    others = ~_in_any(groups, len(rows))
    again = score(rows.take(others)).diagnosis
    assert again is not None
    return replace(diagnosis, proven=others).with_rows(others, again), groups


def _columns_with_few_values(plan: Plan) -> dict[str, pd.Series]:
    source = plan.source
    names = (name for name in source.column_names if name != source.label_column)
    columns = ((name, source.column(name).iloc[plan.undecided.ids]) for name in names)
    return {name: values for name, values in columns if 1 < values.nunique() <= MOST_VALUES}


def _heed_answers(
    plan: Plan, diagnosis: Diagnosis, groups: list[OutlyingGroup]
) -> tuple[Diagnosis, list[OutlyingGroup]]:
    """The answers calibrate the suspicions of the draw, which no later correction can bias."""
    check = plan.spot_check
    if check is None or not check.has_enough_answers or diagnosis.evidence == "unpredictable":
        return diagnosis, groups
    drawn_from, positions, wrong = check.rows, _positions(plan), check.wrong(cannot_tell=np.nan)
    checked, wrong = check.checked[~np.isnan(wrong)], wrong[~np.isnan(wrong)]
    suspicions = drawn_from.suspicion.to_numpy()

    def within(these: list[OutlyingGroup]) -> Mask:
        return np.asarray(_in_any(these, len(plan.undecided))[positions] & (positions >= 0))

    def is_bad_source(group: OutlyingGroup) -> bool:
        answers = wrong[(within([group]) & (suspicions > diagnosis.threshold))[checked]]
        return len(answers) >= _ANSWERS_FOR_A_GROUP and bool(answers.mean() >= _BAD_SOURCE)

    spared = [group for group in groups if not is_bad_source(group)]
    apart = within(spared) | (drawn_from.apart.to_numpy() & ~within(groups))
    chances = recalibrate(suspicions, apart, checked, wrong, pd.factorize(drawn_from["class"])[0])
    return heed(diagnosis, np.where(apart, -1, positions), chances, checked, wrong), spared


def _steadied(
    plan: Plan, scores: Scores, diagnosis: Diagnosis, last: pd.DataFrame | None
) -> Scores:
    """Scores move with every added row, and near the cut that alone would change decisions."""
    if last is None or scores.flagged is None:
        return scores
    before = same_rows(plan.identities.content.iloc[plan.undecided.ids], last.content)
    is_old = (before >= 0) & np.isfinite(scores.values)
    leans = np.where(last.keep, -_CLEAR_MOVE, _CLEAR_MOVE)[before] * is_old
    values: Floats = scores.values + leans
    has_evidence = diagnosis.proven | last.flagged.to_numpy()[before]
    flagged = np.where(is_old, has_evidence & (values > diagnosis.threshold), scores.flagged)
    return replace(scores, values=values + flagged, flagged=flagged)


def _overruled(scores: Scores, rows: Dataset, known: Integers) -> Scores:
    """`known` has each row's true class, or -1. One past the last class stands for none of them."""
    is_known, wrong = known >= 0, known != rows.labels
    suggested = rows.labels if scores.suggested is None else scores.suggested
    return replace(
        scores,
        values=np.where(is_known, np.where(wrong, np.inf, -np.inf), scores.values),
        flagged=None if scores.flagged is None else np.where(is_known, wrong, scores.flagged),
        suggested=np.where(
            is_known, np.where(known < len(rows.classes), known, rows.labels), suggested
        ),
    )


def _trusted_labels(plan: Plan) -> Integers:
    """The label of each row's trusted or vouched copy, or -1."""
    rows, given = plan.undecided, plan.source.trusted
    if not (trusted := plan.vouched if given is None else given.joined(plan.vouched)):
        return np.full(len(rows), -1)
    copies, trusted_copies = np.split(copy_numbers(rows.joined(trusted).features), [len(rows)])
    labels = pd.Series(trusted.labels).groupby(trusted_copies)
    agreed = labels.first()[labels.nunique() == 1]
    return agreed.reindex(copies, fill_value=-1).to_numpy()


def _answered_labels(plan: Plan) -> Integers:
    classes, known = plan.undecided.classes, np.full(len(plan.undecided), -1)
    if check := plan.spot_check:
        positions = _positions(plan)[check.drawn]
        for turn, answer in check.answers.items():
            if positions[turn] >= 0 and not check.is_unsure(np.array(answer)):
                known[positions[turn]] = (*classes, answer).index(answer)
    return known


def _positions(plan: Plan) -> Integers:
    """Where each of the spot check's rows is among the undecided ones, or else -1."""
    assert plan.spot_check is not None
    among_all = plan.spot_check.positions(plan.decidable_identities)
    ids = np.where(among_all >= 0, plan.decidable.ids[among_all], -1)
    return pd.Index(plan.undecided.ids).get_indexer(pd.Index(ids))


def _in_any(groups: list[OutlyingGroup], size: int) -> Mask:
    return np.asarray(np.any([np.zeros(size), *(group.rows for group in groups)], axis=0))
