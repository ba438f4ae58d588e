"""`overrides.csv`: a person's decisions, which they may also edit in a spreadsheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from larp.curation.sheet import SEPARATORS, Line, Sheet
from larp.errors import LarpError, explain

MOST_STEPS = 100
_FORMAT = 1
_REQUIRED = ("id", "decision")

Effect: TypeAlias = tuple[str, str, bool, int]


class Override(BaseModel, frozen=True):
    """All that a person has said about one row, or about the cut: one line of the file."""

    id: str = ""
    decision: Literal["keep", "drop", "relabel", "cut"] | None = None
    new_label: str = ""
    promoted: bool = False
    """Whether the row was made a validation row of the reweighting."""
    weight_steps: int = Field(default=0, ge=-MOST_STEPS, le=MOST_STEPS)
    """How often its weight as a validation row was raised, less how often it was lowered."""
    share: float | None = Field(default=None, ge=0, lt=1)
    """For a cut: the share of the undecided rows to drop."""
    content: str = ""
    """A hash of the row as it was when it was decided."""
    format: int = _FORMAT
    place: str = Field(default="", exclude=True)
    """The file and the line that it was read from, for messages."""

    @field_validator("decision", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.casefold() if isinstance(given, str) else given

    @field_validator("share", mode="before")
    @classmethod
    def _as_spreadsheets_write_it(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        return float(given.replace(",", ".").removesuffix("%")) / (100 if "%" in given else 1)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        is_cut = self.decision == "cut"
        problems = {
            f"format {self.format} is from another version of larp": self.format != _FORMAT,
            "give the row's id": any(self.effect) and not (is_cut or self.id or self.content),
            "a cut needs a share, and nothing else takes one": is_cut == (self.share is None),
            "relabel needs a new_label": self.decision == "relabel" and not self.new_label,
            "only relabel takes a new_label": self.decision != "relabel" and self.new_label,
            "a promoted row must be kept or relabelled": self.promoted and not self.vouches,
        }
        for problem in filter(problems.get, problems):
            raise ValueError(problem)
        return self

    @property
    def vouches(self) -> bool:
        return self.decision in ("keep", "relabel")

    @property
    def effect(self) -> Effect:
        """All in it that can change a release. Nothing in it is true if there is none."""
        return self.decision or "", self.new_label, self.promoted, self.weight_steps

    @property
    def gist(self) -> tuple[Effect, float | None]:
        """The same for two lines that say the same, of a row or of the cut."""
        return self.effect, self.share


_COLUMNS = [name for name in Override.model_fields if name != "place"]


@dataclass(frozen=True)
class OverridesFile:
    sheet: Sheet
    overrides: Sequence[Override]
    """One for each line of the sheet."""

    @classmethod
    def read(cls, path: Path) -> Self:
        sheet = Sheet.read(path, _REQUIRED)
        return cls(sheet, [_parse(sheet, line) for line in sheet.lines])

    def edited(self, changed: Mapping[int, Override | None], added: Sequence[Override]) -> Self:
        """Change some lines, by position. One that gets None goes, but for a person's own cells."""
        sheet = self.sheet.with_columns(_COLUMNS)
        pairs: list[tuple[Line, Override]] = []
        for at, (line, override) in enumerate(zip(sheet.lines, self.overrides, strict=True)):
            if at not in changed:
                pairs.append((line, override))
            elif new := changed[at]:
                pairs.append((sheet.filled(line, _cells(new)), new))
            elif any(sheet.filled(line, dict.fromkeys(_COLUMNS, "")).cells):
                silent = Override(id=override.id, content=override.content)
                pairs.append((sheet.filled(line, _cells(silent)), silent))
        pairs += [(sheet.filled(Line(()), _cells(new)), new) for new in added]
        lines, overrides = [line for line, _ in pairs], [override for _, override in pairs]
        return type(self)(replace(sheet, lines=lines), overrides)


def read_overrides(path: Path) -> list[Override]:
    overrides = OverridesFile.read(path).overrides
    return [each for each in overrides if each.id or each.content or any(each.effect)]


def _parse(sheet: Sheet, line: Line) -> Override:
    values, place = sheet.values(line, _COLUMNS), f"{sheet.path}, line {line.number}"
    if values.keys() == {"id"} and set(values["id"]) & set(SEPARATORS):
        raise LarpError(
            f"{place}: {values['id']!r} is one cell, since this file separates its cells with "
            f"{sheet.separator!r}."
        )
    try:
        return Override.model_validate(values | {"place": place})
    except ValidationError as error:
        raise LarpError(f"{place}: {explain(error, Override, 'cell')}") from error


def _cells(override: Override) -> dict[str, str]:
    cells = {name: str(each or "") for name, each in override.model_dump().items()}
    cells["promoted"] = "yes" if override.promoted else ""  # a spreadsheet would translate True
    if override.share is not None:  # and where points group thousands, it would read 0.125 as 125
        cells["share"] = np.format_float_positional(override.share, min_digits=4)
    return cells
