"""What the page is told about the release as a whole."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from larp.curation.cuts import MeasuredCut
from larp.curation.journal import CUT
from larp.curation.matching import SUPERSEDED
from larp.release.holding import status_if_held
from larp.report.wording import headline
from larp.review.desk import Desk
from larp.review.rows import reasons
from larp.study.candidates import rows_within

_MOST_LINES = 100


def about(desk: Desk) -> dict[str, Any]:
    """All that no decision changes."""
    shown, noise = desk.dossier.shown, desk.result.noise
    held = status_if_held(desk.release)
    return {
        "release": desk.release.manifest.release_id,
        "name": desk.result.data.name,
        "version": desk.result.version,
        "folder": desk.release.folder,
        "held": held and {"reason": held.failure, "command": held.accept_command},
        "headline": list(headline(desk.result)),
        "rows": desk.result.decision.rows,
        "scored": int(desk.rows.score.count()),
        "filtered": desk.result.decision.filtered,
        "is_unsettled": bool(noise and noise.evidence != "found" and noise.estimate is None),
        "labels": desk.labels,
        "reasons": reasons(desk).value_counts().index.tolist(),
        "columns": list(shown) if isinstance(shown, pd.DataFrame) else None,
        "overrides_file": desk.ledger.path,
        "has_input": Path(desk.config.data).exists(),
    }


def progress(desk: Desk) -> dict[str, Any]:
    matches = desk.ledger.matches
    said = matches.applied.values()
    return {
        "decisions": Counter(each.decision for each in said if each.decision),
        "promoted": sum(each.promoted for each in said),
        "steered": sum(bool(each.weight_steps) for each in said),
        "cut": matches.cut,
        "cut_drops": None if matches.cut is None else _rows_dropped_at(desk, matches.cut),
        "unpublished": desk.count_unpublished(),
        "unapplied": sum(why != SUPERSEDED for _, why in matches.unapplied),
        "lapsed": len(matches.lapsed),
        "lost": len(desk.ledger.lost),
        "spot_check": desk.answers.progress(),
    }


def passed_over(desk: Desk) -> dict[str, Any]:
    """The file's lines that do not count, the superseded ones last, and the decisions it lost."""
    lines = sorted(desk.ledger.matches.unapplied, key=lambda line: line[1] == SUPERSEDED)
    lost = list(desk.ledger.lost.items())[:_MOST_LINES]
    return {
        "total": len(lines),
        "lines": [each.model_dump() | {"reason": why} for each, why in lines[:_MOST_LINES]],
        "lost": [each.model_dump() | {"is_cut": row == CUT} for row, each in lost],
    }


def cuts(desk: Desk) -> dict[str, Any]:
    """Each measured cut, with what it and the decisions so far would keep.

    Counts are of all the input's rows, as in the datasheet. Those of a test split always stay.
    """
    labels = desk.graph().labels[: len(desk.rows)]
    tested = desk.verdict["class"][desk.verdict.is_test].value_counts()
    tests = tested.reindex(desk.classes, fill_value=0).to_numpy()
    sizes = np.bincount(labels, minlength=len(desk.classes))
    present = np.flatnonzero(sizes + tests)

    def described(at: int, cut: MeasuredCut) -> dict[str, Any]:
        kept = np.bincount(labels[desk.keeps(at)], minlength=len(sizes))
        return cut.model_dump() | {
            "drops": desk.count_filtered(at),
            "stay": int(kept.sum() + desk.verdict.keep[desk.verdict.is_test].sum()),
            "kept": (kept + tests)[present].tolist(),
        }

    return {
        "classes": [desk.classes[label] for label in present],
        "rows": (sizes + tests)[present].tolist(),
        "test_rows": tests[present].tolist(),
        "cuts": [described(at, cut) for at, cut in enumerate(desk.dossier.facts.cuts)],
        "next": desk.next_cut,
        "labels": desk.result.labels["validation"],
    }


def _rows_dropped_at(desk: Desk, share: float) -> int:
    """A measured cut's share is rounded, so its own count is used."""
    measured = [at for at, each in enumerate(desk.dossier.facts.cuts) if each.share == share]
    if measured or share == desk.dossier.facts.cut:
        return desk.count_filtered(next(iter(measured), None))
    return rows_within(share, int(desk.rows.score.count()))
