"""Find the row that each override is about, however the input has been reordered or extended."""

import hashlib
import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Self

import numpy as np
import pandas as pd

from larp.arrays import Integers
from larp.curation.overrides import Override
from larp.data.files import Source
from larp.errors import LarpError, unknown_name

SUPERSEDED = "a later line is about the same row"
_CHANGED = "its row has changed"
_COPIED = "its content is that of another line's row"


def identify(source: Source) -> pd.DataFrame:
    """For each input row: its `id`, a hash of its `content`, its `class`, and if it `is_test`.

    A person may also name it by the `local_path` of its image, which is never published.
    """
    dataset = source.dataset
    classes = pd.Series(np.array(dataset.classes, dtype=object)[dataset.labels], dataset.ids)
    return source.rows[["id", "is_test"]].assign(
        content=_contents(source), local_path=source.local_paths, **{"class": classes}
    )


@dataclass(frozen=True)
class Matches:
    applied: Mapping[int, Override] = field(default_factory=dict)
    """By row. Each new label is spelled as its class is."""
    unapplied: Sequence[tuple[Override, str]] = ()
    """Each with the reason."""
    cut: float | None = None
    """The share of the undecided rows to drop, if a person has fixed it."""
    lines: Mapping[int, int] = field(default_factory=dict)
    """For each row in `applied`, the position of its line among the overrides."""
    lapsed: Mapping[int, int] = field(default_factory=dict)
    """The same, for an undecided row whose id is on a line with other content."""

    @classmethod
    def find(cls, overrides: Sequence[Override], rows: pd.DataFrame) -> Self:
        """`rows` are as `identify` gives them. Of two lines about one row, the later counts."""
        cut = next((each.share for each in reversed(overrides) if each.decision == "cut"), None)
        finder = _Finder(rows, overrides)
        classes = list(rows["class"][~rows.is_test].dropna().unique())
        applied, unapplied, lines = {}, [], {}
        lapsed: dict[int, int] = {}
        for line, override in finder.overrides.items():
            row = finder.rows.get(line)
            reason = finder.why_not(override) if row is None else finder.obstacle(row)
            if row is not None and not reason:
                applied[row] = _with_class_name(override, finder.classes[row], classes)
                lines[row] = line
            elif any(override.effect):
                unapplied.append((override, reason))
                if reason in (_CHANGED, _COPIED):
                    lapsed |= dict.fromkeys(finder.renewable(override), line)
        return cls(applied, unapplied, cut, lines, lapsed)

    def rows(self, *decisions: str) -> list[int]:
        return sorted(row for row, each in self.applied.items() if each.decision in decisions)

    def by_position(self, rows: Integers) -> dict[int, Override]:
        """Number the applied overrides by their places among these rows, which are in order."""
        positions = np.searchsorted(rows, list(self.applied)).tolist()
        return dict(zip(positions, self.applied.values(), strict=True))

    @property
    def new_labels(self) -> dict[int, str]:
        return {row: self.applied[row].new_label for row in self.rows("relabel")}


def locate(overrides: Sequence[Override], rows: pd.DataFrame) -> dict[int, int]:
    """For the position of each override, its row, if that is still there and can be decided."""
    finder = _Finder(rows, overrides)
    return {line: row for line, row in finder.rows.items() if not finder.obstacle(row)}


class _Finder:
    """Content decides, since spreadsheets respell ids, and an id may be a mere row number."""

    def __init__(self, rows: pd.DataFrame, overrides: Sequence[Override]) -> None:
        overrides = _with_ids_for_paths(overrides, rows)
        lines = {at: each for at, each in enumerate(overrides) if each.decision != "cut"}
        contents = {each.content for each in lines.values()}
        ids = {each.id.lstrip("0") for each in lines.values()}
        named = rows[rows.content.isin(contents) | rows.id.str.strip().str.lstrip("0").isin(ids)]
        self.ids = dict(zip(named.index.tolist(), named.id.str.strip().tolist(), strict=True))
        self.by_content: dict[str, list[int]] = defaultdict(list)
        self.by_id: dict[str, list[int]] = defaultdict(list)
        self.by_unpadded_id: dict[str, list[int]] = defaultdict(list)
        for (row, id_), content in zip(self.ids.items(), named.content.tolist(), strict=True):
            self.by_content[content].append(row)
            self.by_id[id_].append(row)
            if id_.isdigit():
                self.by_unpadded_id[id_.lstrip("0") or "0"].append(row)
        self.tests = set(named.index[named.is_test])
        self.classes = named["class"].dropna().to_dict()
        self.overrides = {at: self._as_meant(each) for at, each in lines.items()}
        self.last = {(each.id, each.content): at for at, each in self.overrides.items()}
        self.rows: dict[int, int] = {}
        """By line."""
        self.owners: dict[int, Override] = {}
        """By row."""
        self._assign_rows()

    def obstacle(self, row: int) -> str:
        if row in self.tests:
            return "its row is in the test split"
        return "its row could not be used" if row not in self.classes else ""

    def why_not(self, override: Override) -> str:
        named, alike = self._named(override), self.by_content[override.content]
        owners = [self.owners[row] for row in {*named, *alike} if row in self.owners]
        if self._with_its_id(override) or any(each.id == override.id for each in owners):
            return SUPERSEDED
        if alike:
            is_copy = all(self.owners.get(row, override).content for row in alike)
            return _COPIED if is_copy else SUPERSEDED
        if not named:
            return "its row has gone"
        return _CHANGED if override.content else "several rows have its id"

    def renewable(self, override: Override) -> list[int]:
        """The one row that has its id, unless that row cannot be decided or has its own line."""
        named = self._named(override)
        free = [row for row in named if row not in self.owners and not self.obstacle(row)]
        return free if len(named) == 1 else []

    def _assign_rows(self) -> None:
        """Among exact copies, a line gets the row with its id if it can."""
        exact = [(at, self._with_its_id(each)) for at, each in reversed(self.overrides.items())]
        moved = [(at, self.by_content[content]) for (_, content), at in self.last.items()]
        for line, candidates in exact + moved:
            free = (row for row in candidates if row not in self.owners)
            if line not in self.rows and (row := next(free, None)) is not None:
                self.rows[line], self.owners[row] = row, self.overrides[line]

    def _as_meant(self, override: Override) -> Override:
        """A line that was copied and given another row's id goes by that id.

        Only a person can have changed an id that is a cell of its row, and so part of the content.
        """
        alike = self.by_content[override.content]
        if not alike or not self._named(override):
            return override
        if any(
            self.ids[row] == str(row) or _is_same_id(self.ids[row], override.id) for row in alike
        ):
            return override
        return override.model_copy(update={"content": ""})

    def _named(self, override: Override) -> list[int]:
        return self.by_id[override.id] or self.by_unpadded_id[override.id]

    def _with_its_id(self, override: Override) -> list[int]:
        named = self._named(override)
        if not override.content:
            return named if len(named) == 1 else []
        return sorted(set(named).intersection(self.by_content[override.content]))


def _with_ids_for_paths(overrides: Sequence[Override], rows: pd.DataFrame) -> Sequence[Override]:
    if "local_path" not in rows:  # In a stored verdict of 0.1.0, such a path is the id.
        return overrides
    named = rows[rows.local_path.isin({each.id for each in overrides} - {""})]
    ids = dict(zip(named.local_path, named.id, strict=True))
    return [
        each.model_copy(update={"id": ids[each.id]}) if each.id in ids else each
        for each in overrides
    ]


def _is_same_id(own: str, saved: str) -> bool:
    """A spreadsheet drops a number's leading zeros, and keeps 15 of its digits."""
    return own == saved or math.isclose(_as_number(own), _as_number(saved), rel_tol=1e-14)


def _with_class_name(override: Override, own: str, classes: Sequence[str]) -> Override:
    if not override.new_label:
        return override
    if (name := class_named(override.new_label, classes)) is None:
        refusal = unknown_name("class", override.new_label, classes)
        raise LarpError(f"{override.place or f'The override for id {override.id!r}'}: {refusal}")
    update = {"decision": "keep", "new_label": ""} if name == own else {"new_label": name}
    return override.model_copy(update=update)


def class_named(text: str, classes: Sequence[str]) -> str | None:
    """A spreadsheet may have turned true into TRUE, +1 into 1, or 02 into 2."""
    if text in classes:
        return text
    for key in (_folded, _as_number):
        alike = [name for name in classes if key(name) == key(text)]
        if len(alike) == 1:
            return alike[0]
    return None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _as_number(text: str) -> float:
    """NaN, which equals nothing, if it is not one."""
    return float(pd.to_numeric(text, errors="coerce"))


def _contents(source: Source) -> list[str]:
    """Hash each row's cells and image. With a letter first, no spreadsheet sees a number."""
    cells = pd.Series("", source.rows.index, dtype="str")
    for name in sorted(source.column_names):
        column = source.column(name)
        cells += (f"\x1e{name}\x1f" + column).where(column != "", "")
    rows = zip_longest(cells.tolist(), source.image_digests(), fillvalue="")
    return ["h" + hashlib.sha256("".join(row).encode()).hexdigest()[:16] for row in rows]
