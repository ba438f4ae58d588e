"""What the page is told about rows: which to look at next, and what each one is like."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from larp.arrays import Integers
from larp.curation.overrides import Override
from larp.errors import LarpError
from larp.review.desk import Desk
from larp.reweighting import queue

_NEIGHBOURS_OF_A_ROW, _NEIGHBOURS_OF_AN_IMAGE = 6, 8
_TOLD = ["id", "content", "keep", "score", "reason", "suggested_label", "flagged", "doubtful"]
_NOT_FLAGGED = "not flagged"


class Filters(BaseModel, frozen=True):
    show: Literal["undecided", "decided", "lapsed"] = "undecided"
    id: str | None = None
    """Text to look for in the ids of all rows, in place of any other filter."""
    label: str | None = None
    reason: str | None = None
    count: int = Field(default=40, ge=1, le=10_000)


def reasons(desk: Desk) -> pd.Series:
    return desk.rows.reason.replace("", _NOT_FLAGGED)


def listing(desk: Desk, filters: Filters) -> dict[str, Any]:
    if filters.id:
        return _search(desk, filters.id.strip(), filters.count)
    order = _ordered(desk, filters.show)
    for column, wanted in ((desk.rows["class"], filters.label), (reasons(desk), filters.reason)):
        if wanted is not None:
            order = order[(column == wanted).to_numpy()[order]]
    return {"total": len(order), "rows": describe(desk, order[: filters.count].tolist())}


def describe(desk: Desk, positions: Iterable[int], columns: int = 6) -> list[dict[Any, Any]]:
    """Each row with its first few cells, if it is a table's."""
    positions, shown = list(positions), desk.dossier.shown
    own = [position for position in positions if position < len(desk.rows)]
    lines = desk.rows.iloc[own].filter(_TOLD)
    verdicts = dict(zip(own, lines.to_dict("records"), strict=True))
    cells: list[list[str]] = [[] for _ in positions]
    if isinstance(shown, pd.DataFrame):
        cells = shown.iloc[positions, :columns].to_numpy().tolist()
    return [
        {
            "position": position,
            "label": desk.classes[desk.dossier.graph.labels[position]],
            "trusted": position not in verdicts,
            "cells": row_cells,
            **verdicts.get(position, {}),
        }
        for position, row_cells in zip(positions, cells, strict=True)
    ]


def decisions(desk: Desk, positions: Iterable[int] | None = None) -> dict[int, dict[str, Any]]:
    """What is said of these rows, or of all that anything is said of, and any lapsed decision."""
    lapsed = desk.ledger.lapsed
    lapsed = dict(zip(desk.positions(lapsed), lapsed.values(), strict=True))
    said = desk.overrides
    return {
        position: _words(said.get(position) or Override())
        | {"lapsed": _words(lapsed[position]) if position in lapsed else None}
        for position in (sorted(said | lapsed) if positions is None else positions)
    }


def close_up(desk: Desk, position: int) -> dict[str, Any]:
    """A row and its nearest neighbours, with all their cells, and its place in the ranking."""
    hidden = desk.dossier.graph.hidden
    check_position(desk, position)
    distances = -(hidden @ hidden[position])
    distances[position] = np.inf
    is_table = isinstance(desk.dossier.shown, pd.DataFrame)
    count = _NEIGHBOURS_OF_A_ROW if is_table else _NEIGHBOURS_OF_AN_IMAGE
    nearest = np.argpartition(distances, count)[:count]
    positions = [position, *nearest[distances[nearest].argsort()].tolist()]
    row, *neighbours = describe(desk, positions, columns=desk.dossier.shown.shape[1])
    if not row["trusted"]:
        row["rank"] = 1 + int((desk.rows.score > row["score"]).sum())
    return {"row": row, "neighbours": neighbours}


def blind(desk: Desk, position: int | None) -> dict[str, Any]:
    """A row's cells alone, for the spot check. It has no position if it has left the input."""
    shown, hidden = desk.dossier.shown, desk.dossier.facts.telltales
    cells: dict[Any, str] = {}
    if position is not None and isinstance(shown, pd.DataFrame):
        cells = shown.iloc[position].drop(hidden).to_dict()
    return {
        "is_gone": position is None,
        "columns": list(cells),
        "cells": list(cells.values()),
        "hidden": hidden,
    }


def check_position(desk: Desk, position: int) -> None:
    if not 0 <= position < len(desk.dossier.shown):
        raise LarpError(f"There is no row {position}.")


def _words(override: Override) -> dict[str, Any]:
    return override.model_dump(include={"decision", "new_label", "promoted", "weight_steps"})


def _ordered(desk: Desk, show: str) -> Integers:
    """Undecided rows come the most worthwhile first, and decided ones the latest first."""
    if show == "undecided":
        return _queue(desk)
    if show == "lapsed":
        return np.array(desk.positions(desk.ledger.lapsed), int)
    return np.array([at for at, each in desk.overrides.items() if any(each.effect)][::-1], int)


def _search(desk: Desk, text: str, count: int) -> dict[str, Any]:
    """The shortest ids first, and so an exact match."""
    ids = desk.rows.id[desk.rows.id.str.contains(text, case=False, regex=False)]
    order = ids.str.len().sort_values(kind="stable").index
    others = desk.verdict.drop(desk.rows.row)
    reasons = others.reason[others.id == text]
    return {
        "total": len(order),
        "rows": describe(desk, order[:count].tolist()),
        "note": f"The row {text} cannot be decided: {reasons.iloc[0]}." if len(reasons) else None,
    }


def _queue(desk: Desk) -> Integers:
    """A row that this version's overrides decide has no score, and counts as beyond doubt."""
    rows = desk.rows
    suggested = pd.Index(desk.classes).get_indexer(pd.Index(rows.suggested_label))
    suggested = np.where(suggested >= 0, suggested, desk.dossier.graph.given_labels)
    scores = rows.score.fillna(-np.inf).to_numpy()
    return queue(desk.graph(), scores, desk.filter_keeps(), suggested)
