"""The overrides while a person works on them: always as they are on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from larp.curation.journal import CUT, Edit, Journal, said_of, subjects
from larp.curation.matching import Matches
from larp.curation.overrides import Override, OverridesFile
from larp.curation.sheet import Sheet
from larp.errors import LarpError
from larp.review.edited_file import EditedFile


class OvertakenError(LarpError):
    """An edit can never be undone, since its row or its line has changed."""


class Ledger(EditedFile):
    """The file is read again whenever something else has changed it, so we overwrite no line."""

    def __init__(self, path: Path, identities: pd.DataFrame) -> None:
        super().__init__(path, Journal.beside(path))
        self._identities = identities
        self._file, self._matches = OverridesFile(Sheet(path), []), Matches()
        self._journal = Journal()
        self._lost: dict[int, Override] = {}
        self._read_at = ""
        self._twins = set(identities.index[identities.duplicated(["id", "content"], keep=False)])
        """Rows that are there twice, id and all. A line about one may land on the other."""

    @property
    def matches(self) -> Matches:
        self._catch_up()
        return self._matches

    @property
    def lost(self) -> Mapping[int, Override]:
        """By row, what was decided on the page and is no longer in the file."""
        self._catch_up()
        return self._lost

    @property
    def lapsed(self) -> dict[int, Override]:
        """By row, a decision that has the row's id but other content."""
        return {row: self._file.overrides[line] for row, line in self.matches.lapsed.items()}

    def override(self, row: int) -> Override:
        return self.about(row, said_of(row, self.matches))

    def about(self, row: int, said: Override) -> Override:
        """The same words, with the id and the content that the row has now."""
        if row == CUT:
            return said
        own = {name: self._identities[name].iat[row] for name in ("id", "content")}
        return said.model_copy(update=own)

    def record(self, said: Mapping[int, Override]) -> list[Edit]:
        """Save what is said of some rows, or of the cut. Return what `undo` needs."""
        with self.writing():
            old = {row: self.override(row) for row in said}
            renewed = {
                row: each
                for row, each in self.lapsed.items()
                if row in said and said[row].effect == each.effect
            }
            file = self._edited(said, renewed)
            matches = self._matched(file, said)
            new = {row: self.about(row, said_of(row, matches)) for row in said}
            new |= {row: said[row] for row in self._twins.intersection(said)}
            self.path.parent.mkdir(parents=True, exist_ok=True)
            file.sheet.write()
            self._file, self._matches = file, matches
            self._note({row: Edit(before=old[row], after=new[row]) for row in said})
        return [Edit(before=renewed.get(row, old[row]), after=new[row]) for row in said]

    def record_again(self, said: Mapping[int, Override]) -> list[Edit]:
        """Save lapsed or lost decisions, for their rows as they are now."""
        return self.record({row: self.about(row, each) for row, each in said.items()})

    def undo(self, edits: Sequence[Edit]) -> list[int]:
        """Take back edits, which may have been made to another version. Return their rows."""
        with self.writing():
            rows = subjects([edit.after for edit in edits], self._identities)
            if not rows:
                raise OvertakenError("That decision cannot be undone, since its row has changed.")
            if any(self.override(row).gist != edits[at].after.gist for at, row in rows.items()):
                raise OvertakenError("That decision has since been changed elsewhere, so it stays.")
            self.record({row: self._before(row, edits[at]) for at, row in rows.items()})
        return [row for row in rows.values() if row != CUT]

    def give_up_lost(self) -> None:
        """Take the file as it is, and offer nothing back."""
        with self.writing():
            if lost := self.lost.items():
                self._note({row: Edit(before=each, after=self.override(row)) for row, each in lost})

    def _before(self, row: int, edit: Edit) -> Override:
        was_lapsed = edit.before.content != edit.after.content
        return edit.before if was_lapsed else self.about(row, edit.before)

    def _edited(
        self, said: Mapping[int, Override], renewed: Mapping[int, Override]
    ) -> OverridesFile:
        """Change each row's own line, or add one, and leave every other line as it is."""
        matches = self._matches
        lines = {**matches.lines, **{row: matches.lapsed[row] for row in renewed}}
        changed: dict[int, Override | None] = {}
        if CUT in said:
            cuts = [at for at, each in enumerate(self._file.overrides) if each.decision == "cut"]
            lines |= {CUT: cuts[-1]} if cuts else {}
            changed = dict.fromkeys(() if said[CUT].decision else cuts)
        # A line that says nothing must stay while it holds back an older one about its row.
        others = {each.content or each.id for each, _ in matches.unapplied}
        added = []
        for row, each in said.items():
            if row in lines:
                stays = any(each.effect) or others.intersection((each.id, each.content))
                changed[lines[row]] = each if stays else None
            elif any(each.effect):
                added.append(each)
        return self._file.edited(changed, added)

    def _matched(self, file: OverridesFile, said: Mapping[int, Override]) -> Matches:
        """Most decisions add a line that bears on no other, which spares matching them all anew."""
        old, first = self._matches, len(self._file.overrides)
        is_plain = not (old.unapplied or self._lost or self._twins.intersection(said))
        if is_plain and list(file.overrides[first:]) == list(said.values()) and CUT not in said:
            lines = {row: line for line, row in enumerate(said, first)}
            return replace(old, applied={**old.applied, **said}, lines={**old.lines, **lines})
        return Matches.find(file.overrides, self._identities)

    def _note(self, edits: Mapping[int, Edit]) -> None:
        self._journal = self._journal.after(edits.values())
        self._journal.write(self.path)
        self._lost = {row: each for row, each in self._lost.items() if row not in edits}
        self._read_at = self.revision

    def _catch_up(self) -> None:
        if self.revision == self._read_at:
            return
        with self.writing():  # or another page might be between the file and its journal
            revision, self._read_at = self.revision, ""
            self._file, self._journal = OverridesFile.read(self.path), Journal.read(self.path)
            self._matches = Matches.find(self._file.overrides, self._identities)
            self._lost = self._journal.lost(self._matches, self._identities)
            self._read_at = revision
