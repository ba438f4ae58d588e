"""Whether a release needs a new version, and what that version changes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from larp.curation.config import CurateConfig
from larp.curation.plan import Plan
from larp.curation.result import CurationResult, RowChanges, SinceLast
from larp.curation.same_rows import same_rows
from larp.errors import LarpError
from larp.release.holding import hold_if_above_limits
from larp.release.manifest import Ingredients
from larp.release.private import Private
from larp.release.publish import check_destination
from larp.release.versions import Release, held_release, is_held, latest_release, next_folder

_SETTINGS_THAT_DECIDE = {"prefilters", "noise_rate", "drop", "max_drop", "cuts"}


@dataclass(frozen=True, eq=False)
class Standing:
    """What the last version decided, which stands unless the evidence has clearly moved."""

    candidate: str | None = None
    decisions: pd.DataFrame | None = None
    """The `content`, `keep` and `flagged` of each row that its recipe decided."""


@dataclass(frozen=True)
class Succession:
    config: CurateConfig
    last: Release | None
    folder: Path
    """Where the next version goes, unless it is held back."""
    ingredients: Ingredients

    @classmethod
    def of(cls, plan: Plan) -> Self:
        check_destination(plan.config, update=True)
        last = latest_release(plan.config.out)
        file = plan.config.overrides_file
        if last and last.result().decision.overrides.decided and not file.exists():
            raise LarpError(
                f"{last.folder} applied overrides, but there are none at {file}. Name their file "
                "with --overrides, or put an empty one there to do without them."
            )
        return cls(plan.config, last, next_folder(plan.config.out, last), Ingredients.of(plan))

    @property
    def first_id(self) -> str | None:
        earlier = self.last or held_release(self.config.out)
        return earlier.manifest.series if earlier else None

    def unchanged_result(self) -> CurationResult | None:
        """The last version's result or a held one's, if making the next would only repeat it."""
        for release in (self.last, held_release(self.config.out)):
            if release and self.ingredients.are_those_of(release.manifest):
                return release.result().model_copy(update={"is_new": False})
        return None

    def standing(self) -> Standing:
        """New answers or settings are a clear move. A cut made without evidence does not stand."""
        if self.last is None:
            return Standing()
        result, old, new = self.last.result(), self.last.manifest, self.ingredients
        has_moved = old.answers != new.answers or _SETTINGS_THAT_DECIDE & {
            *self._settings(self.last)
        }
        if has_moved or result.noise is None or not result.decision.filtered:
            return Standing()
        rows = Private.of(old).verdict()
        decided = (
            None if rows is None else rows.loc[rows.score.notna(), ["content", "keep", "flagged"]]
        )
        return Standing(result.decision.recipe, decided)

    def place(self, result: CurationResult, rows: pd.DataFrame) -> CurationResult:
        """Make the result that of the next version. `rows` are its verdict's."""
        since_last = self._since(self.last, rows) if self.last else None
        folder = hold_if_above_limits(self.config, result) or self.folder
        return result.model_copy(update={"folder": folder, "since_last": since_last})

    def retire_last(self, new: CurationResult) -> None:
        if self.last and not is_held(new.folder):
            Private.of(self.last.manifest).discard_dossier(self.last.folder)

    def _since(self, last: Release, rows: pd.DataFrame) -> SinceLast:
        old, new, before = last.manifest, self.ingredients, Private.of(last.manifest).verdict()
        return SinceLast(
            version=old.version,
            kept=last.result().decision.kept,
            input=old.input != new.input,
            overrides=old.overrides != new.overrides,
            answers=old.answers != new.answers,
            settings=self._settings(last),
            rows=None if before is None else _row_changes(before, rows),
        )

    def _settings(self, last: Release) -> list[str]:
        """Those that have changed."""
        old, new = last.manifest.config, self.ingredients.config
        return [name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)]


def _row_changes(before: pd.DataFrame, after: pd.DataFrame) -> RowChanges:
    earlier = same_rows(after.content, before.content)
    is_same = earlier >= 0
    old, new = before.iloc[earlier[is_same]].set_index(after.index[is_same]), after[is_same]
    others = before.id.drop(before.index[earlier[is_same]])
    edited = (same_rows(after.id[~is_same], others) >= 0).sum()
    return RowChanges(
        added=len(after) - len(new) - edited,
        gone=len(before) - len(old) - edited,
        edited=edited,
        dropped=(old.keep & ~new.keep).sum(),
        restored=(~old.keep & new.keep).sum(),
        relabelled=(new.keep & (old.new_class != new.new_class)).sum(),
    )
