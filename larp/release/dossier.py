"""All that the review page shows, saved with a release's private files so that it opens at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from larp.arrays import Images
from larp.curation.config import CurateConfig
from larp.curation.cuts import MeasuredCut, measure_cuts
from larp.curation.decisions import Verdict
from larp.curation.overrides import Override
from larp.curation.plan import Plan
from larp.curation.recipe import Recipe
from larp.data.files.leaks import find_leaks
from larp.data.files.names import match_column
from larp.release.originals import Originals
from larp.reweighting import Reweighting
from larp.study.trial import Trial

_MOST_COLUMNS = 200
_TELLTALE_SAMPLE, _NEARLY_ALWAYS = 2000, 0.95
_ORIGINALS = "originals"


class Facts(BaseModel, frozen=True):
    config: CurateConfig
    """As it was given, but with paths that hold from any folder."""
    classes: list[str]
    cuts: list[MeasuredCut]
    overrides: dict[int, Override]
    """Those that the release has applied, by row."""
    cut: float | None
    """The share that an override fixed."""
    telltales: list[str] = []
    """Shown columns that give the label away, which the spot check hides."""


@dataclass(frozen=True, eq=False)
class Dossier:
    """Its rows are the graph's: every usable row outside a test split, and then trusted rows."""

    facts: Facts
    rows: pd.DataFrame
    """Of the first kind only: `row`, the image's `file`, and how many `cuts` keep it."""
    shown: pd.DataFrame | Images
    """Each row's cells, as the input spells them, or its pixels."""
    graph: Reweighting
    embedded: Originals | None = None
    """Images that have no file of their own. Saving gives them one."""

    @classmethod
    def of(
        cls,
        plan: Plan,
        folds: Sequence[Trial],
        recipe: Recipe,
        verdict: Verdict,
        graph: Reweighting,
    ) -> Self:
        ids, files = plan.decidable.ids, plan.source.image_files
        cuts, kept_by = measure_cuts(plan, folds, recipe, verdict)
        shown = _shown(plan)
        facts = Facts(
            config=plan.asked.anchored(),
            classes=list(plan.decidable.classes),
            cuts=cuts,
            overrides=dict(plan.overrides.applied),
            cut=plan.overrides.cut,
            telltales=_telltales(shown, plan),
        )
        rows = pd.DataFrame({"row": ids, "file": [str(files[row]) for row in ids] if files else ""})
        rows["cuts"] = (
            pd.Series(kept_by, plan.undecided.ids).reindex(ids, fill_value=len(cuts)).array
        )
        is_embedded = plan.decidable.modality == "images" and not files
        embedded = Originals(plan.source, plan.decidable) if is_embedded else None
        return cls(facts, rows, shown, graph, embedded)

    def save(self, folder: Path) -> None:
        (folder / "facts.json").write_text(self.facts.model_dump_json(), encoding="utf-8")
        self.rows.to_parquet(folder / "rows.parquet")
        if isinstance(self.shown, pd.DataFrame):
            self.shown.to_parquet(folder / "cells.parquet")
        else:
            np.save(folder / "pixels.npy", self.shown)
        self.graph.save(folder / "graph.npz")
        if self.embedded:
            self.embedded.save(folder / _ORIGINALS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        pixels, cells = folder / "pixels.npy", folder / "cells.parquet"
        rows = pd.read_parquet(folder / "rows.parquet")
        if (folder / _ORIGINALS).is_dir():
            rows["file"] = f"{folder / _ORIGINALS}/" + rows.row.astype("str")
        return cls(
            Facts.model_validate_json((folder / "facts.json").read_bytes()),
            rows,
            np.load(pixels, mmap_mode="r") if pixels.exists() else pd.read_parquet(cells),
            Reweighting.load(folder / "graph.npz"),
        )


def _shown(plan: Plan) -> pd.DataFrame | Images:
    source, rows = plan.source, plan.decidable
    if rows.modality == "images":
        return rows.joined(source.trusted).images if source.trusted else rows.images
    unshown = {source.label_column, match_column(plan.config.id or "", source.column_names)}
    names = [name for name in source.column_names if name not in unshown][:_MOST_COLUMNS]
    cells = pd.DataFrame({name: source.column(name) for name in names}).iloc[rows.ids]
    trusted = [source.trusted.table.astype("str")] if source.trusted else []
    return pd.concat([cells, *trusted], ignore_index=True)[names].fillna("")


def _telltales(shown: pd.DataFrame | Images, plan: Plan) -> list[str]:
    """Of the columns that are not features: copies of the label, and paths that hold it."""
    if not isinstance(shown, pd.DataFrame):
        return []
    rows = plan.decidable
    sample = np.random.default_rng(0).permutation(len(rows))[:_TELLTALE_SAMPLE]
    cells = shown.iloc[sample].drop(columns=rows.table.columns, errors="ignore")
    labels = pd.Series(np.array(rows.classes)[rows.labels[sample]], cells.index)
    leaks = find_leaks(cells, labels, plan.source.label_column)

    def spells_it_out(column: pd.Series) -> bool:
        own, anothers = (
            np.mean([name in cell for name, cell in zip(names, column, strict=True)])
            for names in (labels, labels[::-1])
        )
        return bool(own >= _NEARLY_ALWAYS > anothers)

    return [name for name in cells.columns if name in leaks or spells_it_out(cells[name])]
