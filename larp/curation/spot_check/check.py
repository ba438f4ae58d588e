"""`spot-check.csv`, which a person fills in, and the record of its draw, which lies beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from larp.arrays import Floats, Integers, Mask
from larp.curation.matching import class_named
from larp.curation.same_rows import same_rows
from larp.curation.sheet import Line, Sheet
from larp.curation.spot_check.survey import FEWEST_ANSWERS, Survey, draw
from larp.errors import LarpError, unknown_name
from larp.price.intervals import Estimate
from larp.store import replacing

CANNOT_TELL, NO_CLASS = "?", "(none)"
_FORMAT = 1
_GONE = "(no longer in the input)"
_COLUMNS = ("row", "id", "true_label")
_LEAST_COVERED = {"unanswered": 0.9, "answered": 0.5}


@dataclass(frozen=True, eq=False)
class SpotCheck:
    """Its rows are those of the input that it was drawn from, which may have changed since."""

    rows: pd.DataFrame
    """Each one's `row`, `id`, `content`, `class`, `suspicion` and `chance`, whether it was set
    `apart`, and its `turn` in the draw or -1. The sheet shows nothing that hints at an answer."""
    is_proven: bool
    """Whether there was evidence for the suspicions."""
    sheet: Sheet

    @classmethod
    def draw(
        cls, file: Path, rows: pd.DataFrame, is_proven: bool, rng: np.random.Generator
    ) -> Self:
        drawn, turns = draw(rows.chance.to_numpy(), rng), np.full(len(rows), -1)
        turns[drawn] = np.arange(len(drawn))
        blank = cls(rows.assign(turn=turns).reset_index(drop=True), is_proven, Sheet(file))
        return blank.with_answers(dict.fromkeys(range(len(drawn)), ""))

    @classmethod
    def read(cls, file: Path) -> Self | None:
        """Without the file there is none, so deleting it asks for a new draw."""
        sheet = Sheet.read(file, ("row", "true_label"))
        if not sheet.header:
            return None
        try:
            rows = pd.read_parquet(_draw_file(file))
        except (OSError, ValueError) as error:
            raise LarpError(
                f"{file} means nothing without {_draw_file(file).name} beside it, which is missing "
                f"or damaged. Put that back, or remove {file.name} to get a new spot check."
            ) from error
        if rows.attrs.get("format") != _FORMAT:
            raise LarpError(f"{_draw_file(file)} is from a later version of larp.")
        check = cls(rows, rows.attrs["is_proven"], sheet)
        check.answers  # noqa: B018 (a bad answer is refused now, and not minutes into a run)
        return check

    def write(self) -> None:
        """Write a new draw. The answers to an earlier one are kept under another name."""
        file = self.sheet.path
        file.parent.mkdir(parents=True, exist_ok=True)
        if (earlier := SpotCheck.read(file)) and earlier.answers:
            spare = (file.with_stem(f"{file.stem}-{number}") for number in range(1, 10**6))
            file.rename(next(path for path in spare if not path.exists()))
        file.unlink(missing_ok=True)  # so that no sheet is ever read beside another's draw
        self._save()

    def renumber(self, identities: pd.DataFrame) -> None:
        """Point the file at where its rows now are in the input, which the index gives."""
        now = self.positions(identities)[self.drawn]
        numbers = np.where(now >= 0, identities.index[now], -1 - np.arange(len(now)))
        if np.array_equal(numbers, self.rows.row.iloc[self.drawn]):
            return
        rows, sheet = self.rows.copy(), self.sheet.with_columns(_COLUMNS)
        drawn = self.drawn.tolist()
        rows.loc[drawn, "row"] = numbers
        rows.loc[drawn, "id"] = np.where(now >= 0, identities.id.iloc[now], _GONE)
        cells = rows.loc[drawn, ["row", "id"]].astype(str)
        lines = [
            line
            if (turn := self._turn(line)) is None
            else sheet.filled(line, dict(cells.iloc[turn]))
            for line in sheet.lines
        ]
        replace(self, rows=rows, sheet=replace(sheet, lines=lines))._save()

    def _save(self) -> None:
        rows = self.rows.assign(id=self.rows.id.where(self.rows.turn >= 0, ""))
        rows.attrs = {"format": _FORMAT, "is_proven": self.is_proven}
        with replacing(_draw_file(self.sheet.path)) as draft:
            rows.to_parquet(draft)
        self.sheet.write()

    @cached_property
    def drawn(self) -> Integers:
        """Positions in `rows`, by turn."""
        return self.rows.turn[self.rows.turn >= 0].sort_values().index.to_numpy()

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.rows["class"].unique())

    @cached_property
    def answers(self) -> dict[int, str]:
        """By turn: a class, `NO_CLASS` or `CANNOT_TELL`."""
        answers: dict[int, str] = {}
        for line in self.sheet.lines:
            if text := self.sheet.values(line, ["true_label"]).get("true_label"):
                place, turn = f"{self.sheet.path}, line {line.number}", self._turn(line)
                if turn is None:
                    raise LarpError(f"{place} answers for a row that this spot check did not draw.")
                answer = class_named(text, self.classes) or class_named(text, _OTHER_ANSWERS)
                if answer is None:
                    refusal = unknown_name("class", text, [*self.classes, *_OTHER_ANSWERS])
                    raise LarpError(f"{place}: {refusal}")
                if answers.setdefault(turn, answer) != answer:
                    raise LarpError(f"{place} gives its row a second, different answer.")
        return answers

    def with_answers(self, answers: Mapping[int, str]) -> Self:
        """By turn. An empty one is withdrawn. All else that a person typed stays as it is."""
        sheet = self.sheet.with_columns(_COLUMNS)
        lines, turns = list(sheet.lines), [self._turn(line) for line in sheet.lines]
        for at, turn in enumerate(turns):
            if turn is not None and turn in answers:
                lines[at] = sheet.filled(lines[at], {"true_label": answers[turn]})
        for turn in (turn for turn in answers if turn not in turns):
            row, id_ = self.rows.loc[self.drawn[turn], ["row", "id"]]
            cells = dict(zip(_COLUMNS, (str(row), id_, answers[turn]), strict=True))
            lines.append(sheet.filled(Line(()), cells))
        return replace(self, sheet=replace(sheet, lines=lines))

    @cached_property
    def checked(self) -> Integers:
        """The rows up to the first that has no answer. Later ones were picked, and not drawn."""
        count = next(turn for turn in range(len(self.drawn) + 1) if turn not in self.answers)
        return self.drawn[:count]

    @property
    def has_enough_answers(self) -> bool:
        return bool(np.isfinite(self.wrong(np.nan)).sum() >= min(FEWEST_ANSWERS, len(self.drawn)))

    def wrong(self, cannot_tell: float) -> Floats:
        """For each checked row, 1 if its answer differs from its label."""
        answers = np.array([self.answers[turn] for turn in range(len(self.checked))], dtype=object)
        differs = answers != self.rows["class"].to_numpy()[self.checked]
        return np.where(self.is_unsure(answers), cannot_tell, differs)

    def is_unsure(self, answers: np.ndarray) -> Mask:
        return np.asarray((answers == CANNOT_TELL) & (CANNOT_TELL not in self.classes))

    def share_wrong(self, among: Mask | None = None, alike: Mask | None = None) -> Estimate:
        """Of all the rows by default. Those that nobody could tell may be right or wrong."""
        among = np.ones(len(self.rows), dtype=bool) if among is None else among
        columns = (self.rows[name].to_numpy() for name in ("suspicion", "apart", "chance"))
        suspicions, apart, chances = columns
        least, most = (
            Survey.of(
                suspicions, apart, chances, self.checked, self.wrong(unsure), self.is_proven
            ).share_wrong(among, among if alike is None else alike)
            for unsure in (0, 1)
        )
        mean = least.mean / max(1 - (most.mean - least.mean), 1e-9)  # as among the other rows
        return Estimate(mean=np.clip(mean, least.low, most.high), low=least.low, high=most.high)

    def positions(self, identities: pd.DataFrame) -> Integers:
        """Where each of its rows is among these, which have a `content`, or else -1."""
        return same_rows(self.rows.content, identities.content)

    def suits(self, identities: pd.DataFrame) -> bool:
        """Whether these rows are still mostly those that it was drawn from."""
        shared = np.sum(self.positions(identities) >= 0) / max(len(identities), len(self.rows))
        return bool(shared >= _LEAST_COVERED["answered" if self.answers else "unanswered"])

    def _turn(self, line: Line) -> int | None:
        return self._turns.get(self.sheet.values(line, ["row"]).get("row", "").removesuffix(".0"))

    @cached_property
    def _turns(self) -> dict[str, int]:
        return {str(row): turn for turn, row in enumerate(self.rows.row.iloc[self.drawn])}


_OTHER_ANSWERS = (CANNOT_TELL, NO_CLASS)


def _draw_file(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}-draw.parquet")
