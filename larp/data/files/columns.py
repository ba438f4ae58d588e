"""Give each feature column its type: numbers, dates or text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from larp.data.files.cells import holds_numbers
from larp.data.files.dates import date_readings
from larp.data.files.numbers import number_readings, plain_numbers
from larp.data.files.options import ReadOptions
from larp.data.files.spellings import commonest_spelling, tidy
from larp.data.files.wording import counted, listed
from larp.errors import LarpError

Kind: TypeAlias = Literal["integer", "number", "boolean", "date", "text", "image"]

_NO_VALUE = r"(?i)|n/?a|nan|nat|null|none|missing|unknown|[?.–—]|-+|[+-]?inf(inity)?|#[a-z/0]+[!?]?"
"""Stands for a missing value among numbers or dates. Among text, NA is North America."""
_ENOUGH = 0.9
"""A column holds numbers, or dates, if this share of its different values do."""
_NESTED = r"(?s)\[.*\]|\{.*\}|b['\"].*"
_BOOLEANS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class _Readings:
    """A column's different values, indexed by their first row, under two conventions."""

    noun: Literal["number", "date"]
    values: pd.Series
    by_convention: dict[str, pd.Series]

    @property
    def understood(self) -> pd.Series:
        first, second = self.by_convention.values()
        return first.notna() | second.notna()

    @property
    def shown(self) -> set[str]:
        """The conventions that some value cannot be read without."""
        (one, first), (other, second) = self.by_convention.items()
        needed = {one: first.notna() & second.isna(), other: second.notna() & first.isna()}
        return {convention for convention, rows in needed.items() if rows.any()}


class ColumnTyper:
    """Types columns together, because one may show the convention that another leaves open."""

    def __init__(
        self, options: ReadOptions, place: Callable[[int], str], may_group_with_points: bool
    ) -> None:
        self.notes: list[str] = []
        self.kinds: dict[str, Kind] = {}
        self._place = place
        self._told = {"number": options.decimal, "date": options.date_order}
        points = may_group_with_points or options.decimal == "comma"
        self._readers: dict[Literal["number", "date"], Callable[..., dict[str, pd.Series]]] = {
            "number": partial(number_readings, may_group_with_points=points),
            "date": date_readings,
        }

    def type_columns(self, cells: Mapping[str, pd.Series]) -> pd.DataFrame:
        typed: dict[str, pd.Series] = {}
        found: dict[str, tuple[pd.Series, _Readings]] = {}
        shown: set[str] = set()
        for name, column in cells.items():
            if holds_numbers(column):
                typed[name] = column.astype("float64")
            elif (numbers := plain_numbers(text := tidy(column))) is not None:
                typed[name] = numbers
                shown |= {"point"} if text.str.contains(".", regex=False).any() else set()
            elif readings := self._read(name, text):
                found[name] = text, readings
                shown |= readings.shown
            else:
                typed[name] = self._words(name, text)
        for name, (text, readings) in found.items():
            values = self._settle(name, readings, shown).set_axis(readings.values)
            typed[name] = self._blank_out(name, text, text.map(values))
        table = pd.DataFrame({name: _finite(typed.pop(name)) for name in cells})
        self.kinds = {name: _kind(table[name]) for name in cells} | self.kinds
        return table

    def _read(self, name: str, text: pd.Series) -> _Readings | None:
        values = text.drop_duplicates()
        values = values[~values.str.fullmatch(_NO_VALUE)]
        if values.empty or _are_codes(values):
            return None
        sample = values.iloc[:: len(values) // 200 + 1]
        for noun, reader in self._readers.items():
            readings = _Readings(noun, sample, reader(sample))
            if readings.understood.mean() <= 0.5:
                continue
            if len(sample) < len(values):
                readings = _Readings(noun, values, reader(values))
            strays = values[~readings.understood]
            if max(len(strays) / len(values), text.isin(strays).mean()) <= 1 - _ENOUGH:
                return readings
            self.notes.append(
                f"The column {name!r} is read as text, not as {noun}s, because of {listed(strays)} "
                f"(first at {self._place(strays.index[0])})."
            )
        return None

    def _settle(self, name: str, readings: _Readings, shown_anywhere: set[str]) -> pd.Series:
        """Follow the column's own evidence, then the options, then the other columns."""
        choices = readings.by_convention
        first, second = choices.values()
        merged = first.fillna(second)
        in_doubt = readings.values[second.notna() & (merged != second)]
        if in_doubt.empty:
            return merged
        told = choices.keys() & {self._told[readings.noun]}
        for conventions in (readings.shown, told, choices.keys() & shown_anywhere):
            if len(conventions) == 1:
                return choices[conventions.pop()].fillna(merged)
        row, flag = (
            in_doubt.index[0],
            {"number": "--decimal", "date": "--date-order"}[readings.noun],
        )
        raise LarpError(
            f"{self._place(row)}: {in_doubt[row]!r} in the column {name!r} could be {first[row]} "
            f"or {second[row]}. Say which with {' or '.join(f'{flag} {way}' for way in choices)}."
        )

    def _blank_out(self, name: str, text: pd.Series, typed: pd.Series) -> pd.Series:
        lost = text[typed.isna() & (text != "")]
        if len(lost):
            self.notes.append(
                f"The column {name!r} has {counted(len(lost), 'value')} read as missing: "
                f"{listed(lost.unique())} (first at {self._place(lost.index[0])})."
            )
        return typed

    def _words(self, name: str, text: pd.Series) -> pd.Series:
        values = text.drop_duplicates()
        words = values[~values.str.fullmatch(_NO_VALUE)].str.lower()
        if len(words) and words.isin(_BOOLEANS).all():
            self.kinds[name] = "boolean"
            return self._blank_out(name, text, text.str.lower().map(_BOOLEANS))
        if values.str.fullmatch(_NESTED).mean() > 0.5:
            self.notes.append(
                f"The column {name!r} holds lists, records or bytes, which are read as text. "
                "To learn from their parts, give each its own column."
            )
        if values.str.len().max() > 2:  # In short codes, such as the genotype Aa, case matters.
            text = commonest_spelling(text)
        text = text.where(text != "")
        return text.astype("category") if _are_codes(values) else text


def _are_codes(values: pd.Series) -> bool:
    """The codes 01, 1 and 001 are three categories, not one number."""
    return bool(values.str.fullmatch(r"0\d+").any() and values.str.isdigit().mean() > 0.5)


def _finite(column: pd.Series) -> pd.Series:
    return column.where(np.isfinite(column)) if column.dtype.kind == "f" else column


def _kind(column: pd.Series) -> Kind:
    if column.dtype.kind == "f":
        return "integer" if (column.dropna() % 1 == 0).all() else "number"
    return "date" if column.dtype.kind == "M" else "text"
