"""Training weights for a release's rows, as a person has steered them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from larp.curation.decisions import Verdict
from larp.curation.overrides import Override
from larp.curation.plan import Plan
from larp.data.dataset import Dataset
from larp.errors import LarpError
from larp.prefilters.committee import Committee
from larp.reweighting import BAD, GOOD, Reweighting, features_of
from larp.store import Ref


def prepare_graph(
    rows: Ref[Dataset], trusted: Ref[Dataset] | None, view: str | None, seed: int
) -> Reweighting:
    """This runs in a worker.

    The graph depends on the rows and the seed alone, and not on overrides or on what the filter
    drops. So every version of one input has the same, and the review page can preview the next.
    """
    train, checked = rows.load(), trusted.load() if trusted else None
    return Reweighting.prepare(
        features_of(train, checked, view),
        np.array(train.labels),
        len(train.classes),
        trusted_labels=checked.labels if checked else None,
        seed=seed,
    )


def graph_view(plan: Plan) -> str | None:
    """Embedding photographs takes long, so the graph asks for it only if the run has done it."""
    stages = [stage for each in plan.design.prefilters.values() for stage in each.parts()]
    embedded = any(isinstance(stage, Committee) and stage.backbone == "auto" for stage in stages)
    return None if embedded else "columns"


def marked(
    graph: Reweighting, overrides: Mapping[int, Override], classes: list[str]
) -> Reweighting:
    """Tell the graph what a person has said, by position in it, but for the weights' steps."""

    def rows(decision: str) -> list[int]:
        return [row for row, each in overrides.items() if each.decision == decision]

    # Another input has other validation rows, so one that was raised or lowered stays one.
    joining = [row for row, each in overrides.items() if each.promoted or each.weight_steps]
    new_labels = [classes.index(overrides[row].new_label) for row in rows("relabel")]
    graph = graph.promote(joining).mark(joining, 0)
    return (
        graph.mark(rows("keep"), GOOD).relabel(rows("relabel"), new_labels).mark(rows("drop"), BAD)
    )


def steps_of(overrides: Mapping[int, Override]) -> dict[int, int]:
    steered = {row: each for row, each in overrides.items() if each.decision != "drop"}
    return {row: each.weight_steps for row, each in steered.items() if each.weight_steps}


def solve(graph: Reweighting, overrides: Mapping[int, Override], classes: list[str]) -> Reweighting:
    """Steps count from the solution without them, so their order does not matter.

    Weights move with each solve, so steps that once fitted may not now. They are then halved.
    """
    solved, steps = marked(graph, overrides, classes).solve(), steps_of(overrides)
    while steps:
        try:
            return solved.nudge(steps).solve()
        except LarpError:
            steps = {row: int(count / 2) for row, count in steps.items() if abs(count) > 1}
    return solved


def release_weights(plan: Plan, verdict: Verdict, graph: Reweighting) -> pd.DataFrame:
    """One line for each kept row outside a test split. A moved image has its new path."""
    rows = verdict.table.loc[plan.decidable.ids]
    overrides = plan.overrides.by_position(plan.decidable.ids)
    weights = solve(graph, overrides, list(plan.decidable.classes)).weights(rows.keep.to_numpy())
    moved = pd.Series(plan.source.moves(verdict.donors), dtype="str").reindex(rows.index)
    return rows[["row"]].assign(id=moved.fillna(rows.id), weight=weights)[rows.keep]
