"""The solved graph as the page draws it: clusters, the links between them, and what has changed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, NonNegativeInt

from larp.arrays import Floats, Integers, Mask
from larp.curation.weights import solve
from larp.errors import LarpError
from larp.release.tables import WEIGHTS
from larp.review.desk import Desk
from larp.review.rows import describe
from larp.review.traits import spread, traits
from larp.reweighting import Overview, Reweighting, overview

_SAMPLES, _NAMED_CLASSES = 4, 3
_NOTICEABLE = 0.05
"""A change in a training weight, whose mean is 1."""


class Place(BaseModel, frozen=True):
    """A cluster, or the rows that the last solve moved most."""

    side: Literal["validation", "training", "gained", "lost"]
    cluster: int = Field(default=0, ge=0)
    held: tuple[NonNegativeInt, ...] | None = None
    """In place of either, the positions of rows that were open when a new version came."""


@dataclass(frozen=True, eq=False)
class Weights:
    graph: Reweighting
    keep: Mask
    training: Floats
    """As in weights.csv: with a mean of 1 over the kept rows, and 0 for the others."""
    validation: Floats
    """By position, and 0 for a row that is not a validation row."""

    @classmethod
    def of(cls, desk: Desk) -> Self:
        graph = solve(desk.dossier.graph, desk.overrides, desk.classes)
        keep = desk.keeps(desk.next_cut)
        validation = np.zeros(len(graph.labels))
        validation[graph.validation] = graph.validation_weights
        return cls(graph, keep, graph.weights(keep), validation)

    def as_published(self, desk: Desk) -> Self:
        """With the training weights of the release's own file, if that can still be read."""
        with suppress(OSError, ValueError):
            file = pd.read_csv(desk.release.folder / WEIGHTS, usecols=["row", "weight"])
            weights = file.set_index("row").weight.reindex(desk.rows.row, fill_value=0)
            return replace(self, keep=desk.rows.keep.to_numpy(), training=weights.to_numpy(float))
        return self

    def of_cluster(self, rows: Integers, side: str) -> float:
        """Validation rows' total, or the mean of the training rows that are kept."""
        total = float(self.on(side)[rows].sum())
        return total if side == "validation" else total / max(1, int(self.keep[rows].sum()))

    def on(self, side: str) -> Floats:
        return self.validation if side == "validation" else self.training


@dataclass(eq=False)
class Solution:
    desk: Desk
    now: Weights
    before: Weights
    """Those of the last solve or, at first, the published ones."""
    is_first: bool
    said: object
    """The decisions that it was solved with."""
    _overviews: dict[tuple[Place, ...], Overview] = field(default_factory=dict)

    @classmethod
    def solve(cls, desk: Desk, last: "Solution | None") -> Self:
        now = Weights.of(desk)
        return cls(desk, now, last.now if last else now.as_published(desk), not last, _said(desk))

    def drawing(self, zoom: tuple[Place, ...]) -> dict[str, Any]:
        found = self._overview(zoom)
        changes = {"gained": len(self._movers(1)), "lost": len(self._movers(-1))}
        return {
            "validation": self._clusters(found.validation, "validation"),
            "training": self._clusters(found.training, "training"),
            "helpful": found.helpful.round(3).tolist(),
            "harmful": found.harmful.round(3).tolist(),
            "changes": changes,
            "is_first": self.is_first,
            "is_stale": self.said != _said(self.desk),
        }

    def members(self, zoom: tuple[Place, ...], place: Place, count: int) -> dict[str, Any]:
        positions = self._rows(zoom, place)
        shown = positions[:count]
        weights = self.now.on(place.side)[shown]
        before = self.before.on(place.side)[shown]
        dropped = set(np.flatnonzero(~self.now.keep).tolist())
        described = zip(describe(self.desk, shown.tolist()), weights, before, strict=True)
        rows = [
            row | {"weight": weight, "before": old, "stays": row["position"] not in dropped}
            for row, weight, old in described
        ]
        return {"total": len(positions), "rows": rows}

    def _overview(self, zoom: tuple[Place, ...]) -> Overview:
        """Each step of a zoom splits one cluster of the drawing before it."""
        if zoom not in self._overviews:
            within = {place.side: self._rows(zoom[:at], place) for at, place in enumerate(zoom)}
            self._overviews[zoom] = overview(
                self.now.graph, validation=within.get("validation"), training=within.get("training")
            )
        return self._overviews[zoom]

    def _rows(self, zoom: tuple[Place, ...], place: Place) -> Integers:
        if place.held is not None:
            return np.array([at for at in place.held if at < len(self.now.on(place.side))], int)
        if place.side in ("gained", "lost"):
            return self._movers(1 if place.side == "gained" else -1)
        clusters: tuple[Integers, ...] = getattr(self._overview(zoom), place.side)
        if place.cluster >= len(clusters):
            raise LarpError("The graph has been solved again meanwhile. Reload the page.")
        return clusters[place.cluster]

    def _movers(self, sign: int) -> Integers:
        moves = sign * (self.now.training - self.before.training)
        return np.argsort(-moves, kind="stable")[: (moves > _NOTICEABLE).sum()]

    def _clusters(self, clusters: tuple[Integers, ...], side: str) -> list[dict[str, Any]]:
        shown = self.desk.dossier.shown
        marks = traits(shown, clusters) if isinstance(shown, pd.DataFrame) else [[]] * len(clusters)
        pairs = zip(clusters, marks, strict=True)
        return [self._cluster(rows, side) | {"traits": own} for rows, own in pairs]

    def _cluster(self, rows: Integers, side: str) -> dict[str, Any]:
        counts = np.bincount(self.now.graph.labels[rows])
        commonest = [at for at in np.argsort(-counts, kind="stable")[:_NAMED_CLASSES] if counts[at]]
        return {
            "size": len(rows),
            "classes": [(self.desk.classes[at], counts[at] / len(rows)) for at in commonest],
            "samples": spread(rows, _SAMPLES).tolist(),
            "weight": self.now.of_cluster(rows, side),
            "before": self.before.of_cluster(rows, side),
            "dropped": 0 if side == "validation" else int((~self.now.keep[rows]).sum()),
            "harmful": None if side == "validation" else (self.now.graph.scores[rows] < 0).mean(),
        }


def _said(desk: Desk) -> object:
    effects = {at: each.effect for at, each in desk.overrides.items() if any(each.effect)}
    return effects, desk.next_cut
