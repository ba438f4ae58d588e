"""One version of a release under review: its rows, and what has been said of them since."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from larp.arrays import Mask
from larp.curation.config import CurateConfig
from larp.curation.decisions import REFUTED
from larp.curation.journal import CUT, Edit, cut_at
from larp.curation.matching import Matches, locate
from larp.curation.overrides import Override
from larp.curation.weights import marked, steps_of
from larp.errors import LarpError, unknown_name
from larp.release.manifest import answers_digest
from larp.release.private import Private
from larp.release.versions import Release, held_release, latest_release
from larp.review.actions import Action
from larp.review.answers import Answers
from larp.review.edited_file import CHANGED_ELSEWHERE
from larp.review.ledger import Ledger
from larp.reweighting import Reweighting


class Desk:
    """Rows go by their positions in the graph, where trusted rows follow the input's."""

    def __init__(self, folder: Path) -> None:
        """Open the latest version of the release in this folder."""
        self.release = _latest(folder)
        private = Private.of(self.release.manifest)
        private.seen_in(self.release.folder)
        dossier, verdict = private.dossier(), private.verdict()
        if dossier is None or verdict is None:
            raise LarpError(
                f"A release holds no dropped row, and those of {self.release.folder} are not in "
                f"{private.folder.parent}. Set LARP_HOME as it was when it was made, or curate "
                "into a new --out, giving any decisions to --overrides."
            )
        self.dossier, self.classes = dossier, dossier.facts.classes
        self.result = self.release.result()
        self.verdict = verdict
        """Of all the input's rows, those that cannot be decided too."""
        self.rows = verdict.iloc[dossier.rows.row].reset_index(drop=True)
        self.ledger = Ledger(self.config.overrides_file, verdict)
        self.answers = Answers(self.config.spot_check_file, self.rows)

    @property
    def config(self) -> CurateConfig:
        """The settings for the next version, wherever the release has been moved to."""
        return self.dossier.facts.config.model_copy(update={"out": self.release.out})

    @property
    def overrides(self) -> dict[int, Override]:
        return self.ledger.matches.by_position(self.rows.row.to_numpy())

    def graph(self, overrides: Mapping[int, Override] | None = None) -> Reweighting:
        """With the decisions so far, and not solved."""
        said = self.overrides if overrides is None else overrides
        return marked(self.dossier.graph, said, self.classes)

    def positions(self, rows: Iterable[int]) -> list[int]:
        return [int(position) for position in np.searchsorted(self.rows.row, list(rows))]

    def find(self, rows: Sequence[Override]) -> list[int | None]:
        """The positions of rows that are known by their ids and content, as in another version."""
        found = locate(rows, self.verdict)
        positions = dict(zip(found, self.positions(found.values()), strict=True))
        return [positions.get(at) for at in range(len(rows))]

    def filter_keeps(self, cut: int | None = None) -> Mask:
        """At a measured cut, or at this version's. The filter never saw a row that was decided."""
        if cut is None or self.dossier.facts.cuts[cut].is_chosen:
            return (self.rows.keep | self.rows.score.isna()).to_numpy()
        return (self.dossier.rows.cuts > cut).to_numpy()

    def count_filtered(self, cut: int | None) -> int:
        """As a release counts them: without the rows that the spot check found wrong."""
        return int((~self.filter_keeps(cut) & (self.rows.reason != REFUTED)).sum())

    def keeps(self, cut: int | None) -> Mask:
        """What stays at that cut, with the decisions so far."""
        keep = self.filter_keeps(cut).copy()
        for position, each in self.overrides.items():
            keep[position] = each.vouches or (keep[position] and each.decision != "drop")
        return keep

    @property
    def next_cut(self) -> int | None:
        """The measured cut nearest to one that has been fixed since this version, if any has."""
        share, facts = self.ledger.matches.cut, self.dossier.facts
        if share is None or share == facts.cut:
            return None
        return int(np.argmin([abs(each.share - share) for each in facts.cuts]))

    def act(self, action: Action) -> list[Edit]:
        with self.ledger.writing():
            self._check(action)
            rows, lapsed = self.rows.iloc[action.positions], self.ledger.lapsed
            said = {
                row: action.applied_to(self.ledger.override(row), own_class, lapsed.get(row))
                for row, own_class in zip(rows.row, rows["class"], strict=True)
            }
            if action.kind != "renew":  # its labels are checked, and its steps halved, as a file's
                self._try_on_graph(said, action)
            return self.ledger.record(said)

    def fix_cut(self, share: float | None, seen: float | None) -> list[Edit]:
        with self.ledger.writing():
            if seen != self.ledger.matches.cut:
                raise LarpError(f"The cut {CHANGED_ELSEWHERE}")
            return self.ledger.record({CUT: cut_at(share)})

    def count_unpublished(self) -> int:
        """What has changed since this version: each row, the cut, and the spot check as one."""
        now, then = self.ledger.matches, self.dossier.facts

        def effects(overrides: Mapping[int, Override]) -> set[tuple[int, object]]:
            return {(row, each.effect) for row, each in overrides.items() if any(each.effect)}

        rows = {row for row, _ in effects(now.applied) ^ effects(then.overrides)}
        has_new_answers = answers_digest(self.answers.check) != self.release.manifest.answers
        return len(rows) + (now.cut != then.cut) + has_new_answers

    def _check(self, action: Action) -> None:
        if not all(0 <= position < len(self.rows) for position in action.positions):
            raise LarpError("Only the input's rows can be decided, and not trusted ones.")
        if action.kind == "relabel" and action.label not in self.labels:
            raise LarpError(unknown_name("class", action.label, self.labels))
        if action.steers and not np.isin(action.positions, self.graph().validation).all():
            raise LarpError("Only a validation row has a weight to raise or lower. Promote it.")
        rows = self.rows.row.iloc[action.positions]
        if action.seen and action.seen != [self.ledger.override(row).effect for row in rows]:
            raise LarpError(f"{'That row' if len(rows) == 1 else 'A row'} {CHANGED_ELSEWHERE}")

    def _try_on_graph(self, said: Mapping[int, Override], action: Action) -> None:
        """The graph refuses to lose its last validation row, or to take steps with no room."""
        after = Matches({**self.ledger.matches.applied, **said})
        overrides = after.by_position(self.rows.row.to_numpy())
        graph = self.graph(overrides)
        if action.steers:
            graph.nudge(steps_of(overrides))

    @cached_property
    def labels(self) -> list[str]:
        """The classes that a row can be given: not those of test or trusted rows alone."""
        present = set(self.rows["class"].unique())
        return [name for name in self.classes if name in present]


def _latest(folder: Path) -> Release:
    """The first version's folder may have been deleted, or that version may be held back."""
    return (latest_release(folder) or held_release(folder) or Release.read(folder)).newest()
