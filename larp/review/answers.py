"""The spot check while a person answers it. Nothing that it tells the page hints at an answer."""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from larp.arrays import Integers
from larp.curation.spot_check import CANNOT_TELL, NO_CLASS, SpotCheck
from larp.curation.spot_check.survey import FEWEST_ANSWERS
from larp.errors import LarpError, unknown_name
from larp.price.intervals import Estimate
from larp.report.news import between
from larp.review.edited_file import CHANGED_ELSEWHERE, EditedFile
from larp.store import digest

_ANSWERS_TO_A_POINT = 5
"""On the chart of the interval."""


class Answer(BaseModel, frozen=True):
    draw: str
    turn: int
    label: str
    seen: str = ""
    """The row's answer as the page showed it. If that has changed, this one is refused."""


class Answers(EditedFile):
    """Rows go by their turns in the draw, since even a position may tell a row's class."""

    def __init__(self, path: Path, rows: pd.DataFrame) -> None:
        super().__init__(path)
        self._rows = rows
        self._check: SpotCheck | None = None
        self._read_at = self._draw = ""
        self._positions: Integers
        self._estimates: dict[tuple[str, ...], Estimate] = {}

    @property
    def check(self) -> SpotCheck | None:
        if (revision := self.revision) != self._read_at:
            self._check = check = SpotCheck.read(self.path)
            if check:
                self._draw = digest(check.rows.content.iloc[check.drawn].tolist())
                self._positions = check.positions(self._rows)[check.drawn]
            self._read_at, self._estimates = revision, {}
        return self._check

    def progress(self) -> dict[str, Any] | None:
        if (check := self.check) is None:
            return None
        return {
            "draw": self._draw,
            "answers": [check.answers.get(turn, "") for turn in range(len(check.drawn))],
            "checked": len(check.checked),
        }

    def summary(self) -> dict[str, Any] | None:
        """The choices, and the interval as it has narrowed."""
        if (check := self.check) is None:
            return None
        fewest, checked = min(FEWEST_ANSWERS, len(check.drawn)), len(check.checked)
        counts = [*range(fewest, checked, _ANSWERS_TO_A_POINT), checked] * check.has_enough_answers
        estimates = [self._estimate(check, count) for count in counts]
        return {
            "file": self.path,
            "classes": check.classes,
            "cannot_tell": CANNOT_TELL,
            "no_class": NO_CLASS,
            "fewest": fewest,
            "intervals": [
                {"checked": count, **dict(each), "text": between(each.low, each.high)}
                for count, each in zip(counts, estimates, strict=True)
            ],
        }

    def position(self, draw: str, turn: int) -> int | None:
        """None if the row has left the input."""
        self._of_draw(draw, turn)
        return None if self._positions[turn] < 0 else int(self._positions[turn])

    def save(self, answer: Answer) -> None:
        with self.writing():
            check = self._of_draw(answer.draw, answer.turn)
            if answer.label not in (choices := [*check.classes, CANNOT_TELL, NO_CLASS]):
                raise LarpError(unknown_name("class", answer.label, choices))
            if check.answers.get(answer.turn, "") != answer.seen:
                raise LarpError(f"That answer {CHANGED_ELSEWHERE}")
            check = check.with_answers({answer.turn: answer.label})
            check.sheet.write()
            self._check, self._read_at = check, self.revision

    def _of_draw(self, draw: str, turn: int) -> SpotCheck:
        check = self.check
        if check is None or draw != self._draw or not 0 <= turn < len(check.drawn):
            raise LarpError("The spot check has no such row. It may have been drawn anew.")
        return check

    def _estimate(self, check: SpotCheck, count: int) -> Estimate:
        """From the first answers alone."""
        first = tuple(check.answers[turn] for turn in range(count))
        if first not in self._estimates:
            later = dict.fromkeys(range(count, len(check.drawn)), "")
            self._estimates[first] = check.with_answers(later).share_wrong()
        return self._estimates[first]
