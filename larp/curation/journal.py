"""What the review page last wrote to `overrides.csv`, kept beside it.

It shows when a spreadsheet that had the file open has saved its old copy over later decisions.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel, ValidationError

from larp.curation.matching import Matches, locate
from larp.curation.overrides import Effect, Override
from larp.errors import LarpError
from larp.store import replacing

CUT = -1
"""Stands for the cut, among the rows that something is said of."""


class Edit(BaseModel, frozen=True):
    """One line, before and after. With no content, it is about the cut."""

    before: Override
    after: Override


class _Entry(BaseModel, frozen=True):
    latest: Override
    earlier: list[tuple[Effect, float | None]] = []
    """The gists that an old copy of the file may hold."""


class Journal(BaseModel, frozen=True):
    format: Literal[1] = 1
    entries: dict[str, _Entry] = {}

    @staticmethod
    def beside(overrides: Path) -> Path:
        return overrides.with_name(f".{overrides.name}.journal")

    @classmethod
    def read(cls, overrides: Path) -> Self:
        path = cls.beside(overrides)
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except (OSError, ValidationError) as error:
            raise LarpError(
                f"{path} is damaged, or from another version of larp. You can delete it: your "
                f"decisions are in {overrides.name}."
            ) from error

    def write(self, overrides: Path) -> None:
        with replacing(self.beside(overrides)) as draft:
            draft.write_text(self.model_dump_json(), encoding="utf-8")

    def after(self, edits: Iterable[Edit]) -> Self:
        entries = dict(self.entries)
        for edit in edits:
            key = f"{edit.after.content} {edit.after.id}"
            last = entries.pop(key, _Entry(latest=Override()))
            earlier = dict.fromkeys([*last.earlier, last.latest.gist, edit.before.gist])
            entries[key] = _Entry(latest=edit.after, earlier=list(earlier))
        return self.model_copy(update={"entries": entries})

    def lost(self, matches: Matches, rows: pd.DataFrame) -> dict[int, Override]:
        """By row, the page's decisions where the file has gone back to what it said before.

        Where it says something new, a person typed that, and it stands.
        """
        entries = list(self.entries.values())
        lost = {}
        for at, row in subjects([each.latest for each in entries], rows).items():
            entry, now = entries[at], said_of(row, matches).gist
            if now != entry.latest.gist and now in entry.earlier:
                lost[row] = entry.latest
        return lost


def subjects(overrides: list[Override], rows: pd.DataFrame) -> Mapping[int, int]:
    """As `locate`, for lines that the page wrote, where one with no content is about the cut."""
    cuts = {at: CUT for at, each in enumerate(overrides) if not each.content}
    return dict(sorted((locate(overrides, rows) | cuts).items()))


def said_of(row: int, matches: Matches) -> Override:
    """The override of a row or of the cut, which may say nothing."""
    return cut_at(matches.cut) if row == CUT else matches.applied.get(row) or Override()


def cut_at(share: float | None) -> Override:
    return Override() if share is None else Override(decision="cut", share=share)
