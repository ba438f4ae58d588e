"""All that reweighting knows of some rows, and what a person can tell it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike

from larp.arrays import Array, Floats, Integers, Mask
from larp.errors import LarpError
from larp.reweighting import probe, selection
from larp.reweighting.graph import Graph
from larp.reweighting.solver import Objective, minimise, project
from larp.seeds import generator
from larp.threads import one_thread

GAMMA = 0.1
"""A raise or a lowering changes a validation weight by at least this share."""
GOOD, BAD = 1, -1
_FORMAT = 1
_LEAST_SHARE = 0.25
"""Of its class-balanced weight, which a validation row keeps unless a person lowers it."""
_MOST_NUDGES = 200
"""More could not change a result, but could overflow."""
_TYPICAL_LOGIT = 3
_FEWEST_MARKS = 20
"""Marks share one weight in the loss, as if there were at least this many, so that none rules."""
_MOST_MARKS = 2000
"""Of each kind, in the loss. Marking a whole cluster must not slow the solver."""


@dataclass(frozen=True, eq=False)
class Reweighting:
    """Immutable: every change returns a new one, which shares the large arrays.

    A row is a position: the training rows come first, and then any trusted rows. Changes are
    instant, and move the validation weights once `solve` is called.
    """

    hidden: Floats
    probabilities: Floats
    labels: Integers
    given_labels: Integers
    """Of the training rows, before any was relabelled."""
    anchors: Integers
    """For each training row: GOOD or BAD if the method is sure of it, and else 0."""
    marks: Integers
    """The same, as a person said."""
    validation: Integers
    validation_weights: Floats
    """λ, in line with `validation`, as are the bounds. It sums to 1."""
    lowest: Floats
    """The bounds that a person set, and else 0 and 1."""
    highest: Floats

    @classmethod
    def prepare(
        cls,
        features: Floats,
        labels: Integers,
        classes: int,
        *,
        trusted_labels: Integers | None = None,
        suspects: Mask | None = None,
        seed: int = 0,
    ) -> Self:
        """Fit the probe and choose validation rows. Their weights are FSR's until `solve`.

        Args:
            features: The training rows and then the trusted ones, as `features_of` gives them.
            labels: Of the training rows, as numbers below `classes`.
            classes: How many there are.
            trusted_labels: Trusted rows are the validation rows of the classes that they cover.
            suspects: The training rows that a prefilter flagged, which then supply the bad anchors.
            seed: The same seed gives the same result.
        """
        rng = generator("reweighting", seed)
        every_label = labels if trusted_labels is None else np.append(labels, trusted_labels)
        if len(features) != len(every_label):
            raise LarpError(f"There are {len(features):,} rows, but {len(every_label):,} labels.")
        with one_thread():
            hidden = probe.hidden_layer(features, labels, rng)
            probabilities = probe.predict(hidden, labels, classes, rng)
            merit = selection.merits(Graph.of(hidden, probabilities, every_label), labels, rng)
        agrees = probabilities[: len(labels)].argmax(axis=1) == labels
        if suspects is None:
            suspects = ~agrees & (merit < 0)
        good = selection.best_rows(merit, labels, agrees & ~suspects)
        bad = selection.best_rows(-merit, labels, suspects)
        anchors = np.zeros(len(labels), dtype=np.int8)
        anchors[selection.draw_anchors(bad[suspects[bad]], labels, rng)] = BAD
        anchors[selection.draw_anchors(good, labels, rng)] = GOOD

        trusted = np.arange(len(labels), len(every_label))
        pool = np.append(good[~np.isin(labels[good], every_label[trusted])], trusted)
        validation = selection.draw_validation(pool, every_label, rng)
        return cls(
            hidden,
            probe.with_priors(probabilities, labels),
            every_label,
            labels,
            anchors,
            marks=np.zeros_like(anchors),
            validation=validation,
            validation_weights=selection.class_balanced(every_label[validation]),
            lowest=np.zeros(len(validation)),
            highest=np.ones(len(validation)),
        )

    def __len__(self) -> int:
        """The number of training rows."""
        return len(self.marks)

    @cached_property
    def graph(self) -> Graph:
        return Graph.of(self.hidden, self.probabilities, self.labels)

    @cached_property
    def scores(self) -> Floats:
        """s = λᵀG: how much each training row helps the validation rows. Below 0, it harms them."""
        with one_thread():
            return self.graph.spread(self.validation, self.validation_weights)[: len(self)]

    def weights(self, keep: Mask | None = None) -> Floats:
        """max(s, 0) for each training row, with a mean of 1 over the kept rows and 0 elsewhere.

        A person's word counts for more: a bad row gets 0, and a good one at least the median.
        The kept rows of a class make up for its others, so that a cut does not tilt the classes.
        """
        keep = np.ones(len(self), dtype=bool) if keep is None else keep
        labels, counted = self.labels[: len(self)], keep & (self.marks != BAD)
        weights = self.scores.clip(0)
        typical = np.median(weights[weights > 0]) if weights.any() else 1
        weights = np.where(self.marks == GOOD, weights.clip(typical), weights) * (self.marks != BAD)
        totals = np.bincount(labels, weights)[labels]
        weights *= counted
        weights = np.where(np.bincount(labels, weights)[labels], weights, counted)
        left = np.bincount(labels, weights)[labels]
        weights *= totals / np.where(left, left, 1)
        if not weights.any():
            weights = 1.0 * counted
        return np.asarray(weights * keep.sum() / (weights.sum() or 1))

    def solve(self) -> Self:
        """Find λ afresh, so that it depends on what was said and not on earlier solves."""
        start = selection.class_balanced(self.labels[self.validation])
        # Floors of our own shrink to fit the room that a person's bounds leave.
        floors = np.minimum(_LEAST_SHARE * start, self.highest)
        lowest = np.maximum(self.lowest, floors * max(0, 1 - self.lowest.sum()))
        with one_thread():
            weights = minimise(self._objective(start), start, lowest, self.highest)
        return replace(self, validation_weights=weights)

    def mark(self, rows: ArrayLike, mark: int) -> Self:
        """Call training rows GOOD or BAD, or 0 to take it back. Bad rows leave the validation."""
        if mark not in (GOOD, BAD, 0):
            raise LarpError(f"A mark is GOOD, BAD or 0, not {mark!r}.")
        rows = _positions(rows, len(self))
        marked = replace(self, marks=_assign(self.marks, rows, mark))
        leaving = np.isin(self.validation, rows) & (mark == BAD)
        return marked._with_validation(~leaving, rows[:0]) if leaving.any() else marked

    def relabel(self, rows: ArrayLike, labels: ArrayLike) -> Self:
        """Give training rows their right labels, which also marks them good."""
        rows = _positions(rows, len(self))
        labels = _positions(labels, self.probabilities.shape[1], "class")
        if len(labels) not in (1, len(rows)):
            raise LarpError(f"There are {len(rows):,} rows, but {len(labels):,} labels.")
        return replace(self, labels=_assign(self.labels, rows, labels)).mark(rows, GOOD)

    def promote(self, rows: ArrayLike) -> Self:
        """Add training rows to the validation rows, which also marks them good."""
        rows = _positions(rows, len(self))
        staying = np.ones(len(self.validation), dtype=bool)
        return self.mark(rows, GOOD)._with_validation(staying, np.setdiff1d(rows, self.validation))

    def nudge(self, steps: Mapping[int, int]) -> Self:
        """Raise validation rows by some steps, or lower them by negative ones.

        Each step is a factor of 1 ± GAMMA on the present weight, which later solves then honour.
        """
        lowest, highest = self.lowest.copy(), self.highest.copy()
        for row, count in steps.items():
            if not (chosen := self.validation == row).any():
                raise LarpError(f"Row {row} is not a validation row. Promote it first.")
            factor = (1 + GAMMA * np.sign(count)) ** min(abs(count), _MOST_NUDGES)
            bound = factor * self.validation_weights[chosen]
            lowest[chosen] = bound if count > 0 else 0
            highest[chosen] = bound if count < 0 else 1
        return self._within(lowest, highest)

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        with path.open("wb") as file:
            np.savez(file, format=_FORMAT, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.load(file) as saved:
                if saved["format"] != _FORMAT:
                    raise LarpError(f"{path} is from another version of larp. Curate again.")
                return cls(**{field.name: saved[field.name] for field in fields(cls)})
        except (OSError, EOFError, KeyError, ValueError, BadZipFile) as error:
            raise LarpError(f"Cannot read the weights' graph in {path}: {error}") from error

    def _objective(self, start: Floats) -> Objective:
        rows = np.flatnonzero(self.anchors)
        for kind in (GOOD, BAD):
            marked = np.flatnonzero(self.marks == kind)
            rows = np.union1d(rows, marked[:: len(marked) // _MOST_MARKS + 1])
        marks = self.marks[rows]
        anchors = np.where(marks, 0, self.anchors[rows])
        emphasis = marks / max(int(np.count_nonzero(marks)), _FEWEST_MARKS)
        for kind in (GOOD, BAD):
            emphasis += kind * (anchors == kind) / (2 * max(1, (anchors == kind).sum()))
        balanced = (self.anchors[rows] == GOOD) & (marks != BAD)
        classes = np.full(len(rows), -1)
        classes[balanced] = np.unique(self.labels[rows[balanced]], return_inverse=True)[1]
        # With Σλ = 1 the scores have no natural scale, and the sigmoid needs one.
        edges = self.graph.edges(self.validation, rows)
        edges *= _TYPICAL_LOGIT / (np.abs(start @ edges).mean() or 1)
        return Objective(edges, emphasis, classes)

    def _with_validation(self, staying: Mask, joining: Integers) -> Self:
        if not staying.any():
            raise LarpError("That would leave no validation row. Promote a good row first.")
        mean = np.full(len(joining), self.validation_weights.mean())
        weights = np.append(self.validation_weights[staying], mean)
        return replace(
            self,
            validation=np.append(self.validation[staying], joining),
            validation_weights=weights / (weights.sum() or 1),
        )._within(
            np.append(self.lowest[staying], np.zeros(len(joining))),
            np.append(self.highest[staying], np.ones(len(joining))),
        )

    def _within(self, lowest: Floats, highest: Floats) -> Self:
        if lowest.sum() > 1:
            raise LarpError(
                "Validation weights sum to 100%, but the raised ones alone would need "
                f"{lowest.sum():,.1%}. Raise fewer rows, or undo an earlier raise."
            )
        if highest.sum() < 1:
            raise LarpError(
                "Validation weights sum to 100%, but every row would be held down, to "
                f"{highest.sum():.1%} in all. Lower fewer rows, or undo an earlier lowering."
            )
        weights = project(self.validation_weights, lowest, highest)
        return replace(self, validation_weights=weights, lowest=lowest, highest=highest)


def _positions(given: ArrayLike, count: int, noun: str = "row") -> Integers:
    positions = np.ravel(given)
    if len(positions) and positions.dtype.kind not in "iu":
        raise LarpError(f"Give each {noun} by its position, not as {positions[:1].tolist()[0]!r}.")
    if len(outside := positions[(positions < 0) | (positions >= count)]):
        raise LarpError(f"There is no {noun} {outside[0]}: they run from 0 to {count - 1}.")
    return positions.astype(int)


def _assign(values: Array, rows: Integers, new: ArrayLike) -> Array:
    values = values.copy()
    values[rows] = new
    return values
