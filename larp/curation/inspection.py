"""What only the curator sees: the rows themselves."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from larp.curation.decisions import Verdict
from larp.curation.matching import Matches
from larp.curation.plan import Plan
from larp.data.copies import copy_numbers
from larp.data.files import Source
from larp.data.files.wording import listed

_SUSPICIOUS, _CONFUSIONS, _SETS, _COLUMNS = 60, 15, 20, 20


@dataclass(frozen=True)
class Inspection:
    suspicious: list[dict[Any, Any]]
    """Lines of the decisions, each with its `image` or its `cells`."""
    columns: list[str]
    confusions: list[dict[Any, Any]]
    duplicates: list[dict[Any, Any]]
    leaks: list[dict[Any, Any]]
    """Sets of copies, or groups, that are both inside and outside the given test split."""
    notes: list[str]
    summaries: tuple[str, ...]
    """The public notes, which these say in more detail."""

    @classmethod
    def of(cls, plan: Plan, verdict: Verdict) -> Self:
        source, dataset, table = plan.source, plan.source.dataset, verdict.table
        suspicious = table[table.score.notna() & (table.reason != "")]
        top = suspicious.sort_values("score", ascending=False).groupby("flagged").head(_SUSPICIOUS)
        columns = []
        if dataset.modality == "images":
            top["image"] = list(dataset.images[np.searchsorted(dataset.ids, top.row)])
        else:
            columns = [name for name in source.column_names if name in dataset.table][:_COLUMNS]
            cells = (source.column(name).iloc[top.row] for name in columns)
            top["cells"] = list(zip(*cells, strict=True))

        rows = _rows_with_ids(source, plan.overrides)
        copies = _sets(rows, copy_numbers(dataset.features))
        groups = _sets(rows, dataset.groups)
        return cls(
            suspicious=top.to_dict("records"),
            columns=columns,
            confusions=_confusions(table),
            duplicates=_describe(copies[copies.rows > 1]),
            leaks=_describe(groups[groups.splits > 1]),
            notes=[*source.notes, *_unapplied(plan.overrides)],
            summaries=source.public_notes,
        )


def _unapplied(overrides: Matches) -> list[str]:
    ids = defaultdict(list)
    for override, reason in overrides.unapplied:
        ids[reason].append(override.id)
    return [f"Overrides not applied ({reason}): {listed(ids[reason], _SETS)}." for reason in ids]


def _confusions(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """A row that a person has relabelled is a mistake no longer."""
    disputed = table[(table.suggested_label != "") & (table.new_class == "")]
    pairs = disputed.value_counts(["class", "suggested_label"]).head(_CONFUSIONS).reset_index()
    pairs["share"] = pairs["count"] / table["class"].value_counts()[pairs["class"]].to_numpy()
    return pairs.to_dict("records")


def _rows_with_ids(source: Source, overrides: Matches) -> pd.DataFrame:
    dataset = source.dataset
    beyond = "test row " + pd.Series(dataset.ids - len(source.rows), dataset.ids).astype(str)
    rows = pd.DataFrame(
        {
            "id": source.rows["id"].reindex(dataset.ids).fillna(beyond),
            "label": np.array(dataset.classes, dtype=object)[dataset.labels],
            "is_test": False if dataset.is_test is None else dataset.is_test,
        }
    )
    rows.loc[list(overrides.new_labels), "label"] = list(overrides.new_labels.values())
    return rows.assign(is_dropped=rows.index.isin(overrides.rows("drop")))


def _sets(rows: pd.DataFrame, numbers: np.ndarray) -> pd.DataFrame:
    """Each row that shares its number, with counts over the rows that do."""
    shared = rows.assign(number=numbers)[~rows.is_dropped]
    shared = shared[shared.duplicated("number", keep=False)]
    by_number = shared.groupby("number")
    return shared.assign(
        rows=by_number["id"].transform("size"),
        labels=by_number["label"].transform("nunique"),
        splits=by_number["is_test"].transform("nunique"),
    )


def _describe(sets: pd.DataFrame) -> list[dict[Any, Any]]:
    """Those whose labels conflict come first."""
    ordered = sets.sort_values(["labels", "rows"], ascending=False, kind="stable")
    shown = ordered[ordered.number.isin(ordered.number.unique()[:_SETS])]
    return [
        {
            "rows": len(members),
            "ids": list(members["id"][:6]),
            "labels": list(members.label.unique()),
        }
        for _, members in shown.groupby("number", sort=False)
    ]
