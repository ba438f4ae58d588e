"""A sweep's settings: those of a study, and which of them vary."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue, field_validator, model_validator

from larp.errors import LarpError
from larp.seeds import derive_seed
from larp.study.config import StudyConfig
from larp.sweep.paths import describe, flatten, with_value

CASE = "case"
_MOST_STUDIES = 10_000


class Point(BaseModel, frozen=True):
    """One study of a sweep."""

    sweep: str
    values: dict[str, int | float | str]
    """What it has for each swept field."""
    config: StudyConfig

    @property
    def name(self) -> str:
        return _name(self.values)

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.values.values()))

    @property
    def run_name(self) -> str:
        """The values come first, since a dashboard shows only the start of a name."""
        return f"{self.label} in {self.sweep}"

    @property
    def folder(self) -> Path:
        """Inside the sweep's."""
        return _study_folder(self.name)


class SweepConfig(StudyConfig):
    """How do the price and the risks change with a study's settings?"""

    name: str | None = None
    """A title for the report and the dashboards."""
    grid: dict[str, list[JsonValue]] = Field(default_factory=dict)
    """The values for each setting, such as corruptions.rate. Every combination is a study."""
    cases: list[dict[str, JsonValue]] = Field(default_factory=list)
    """Settings that change together, and optionally a name. Each case is run over the grid."""

    @field_validator("grid", "cases", mode="before")
    @classmethod
    def _undo_nesting(cls, given: Any) -> Any:
        """TOML reads a dotted key as tables within tables."""
        return [flatten(case) for case in given] if isinstance(given, list) else flatten(given)

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        if not (self.grid or self.cases):
            raise ValueError("a sweep needs a [grid], such as corruptions.rate = [0.1, 0.3]")
        count = math.prod(map(len, self.grid.values())) * max(1, len(self.cases))
        if not 0 < count <= _MOST_STUDIES:
            raise ValueError(f"the sweep has {count:,} studies, not 1 to {_MOST_STUDIES:,}")
        return self

    @property
    def fields(self) -> list[str]:
        return [*([CASE] if self.cases else []), *self.grid]

    @property
    def title(self) -> str:
        return self.name or f"{self.data_name} by {' and '.join(self.fields)}"

    @property
    def folder(self) -> Path:
        identity = self.decisive(), self.data
        return self.out or Path("larp-results", _folder_name(self.title, identity))

    def points(self) -> list[Point]:
        points: dict[str, Point] = {}
        for values, changes in self._combinations():
            if (name := _name(values)) in points:
                raise LarpError(f"The sweep has the study {name} twice. Remove or rename one.")
            with naming(name):
                study = self._study(name, changes)
            points[name] = Point(sweep=self.title, values=values, config=study)
        return list(points.values())

    def _combinations(self) -> Iterator[tuple[dict[str, Any], dict[str, JsonValue]]]:
        """Yield how each study is labelled, and what it changes."""
        for case, combination in product(self.cases or [{}], product(*self.grid.values())):
            together = {path: value for path, value in case.items() if path != "name"}
            varied = dict(zip(self.grid, combination, strict=True))
            labels = [case.get("name") or _name(together) or "as given"] if self.cases else []
            values = map(describe, [*labels, *combination])
            yield dict(zip(self.fields, values, strict=True)), together | varied

    def _study(self, name: str, changes: dict[str, JsonValue]) -> StudyConfig:
        study = StudyConfig.read(**self.model_dump(include=set(StudyConfig.model_fields)))
        for path, value in changes.items():
            study = with_value(study, path, value)
        return study.model_copy(update={"out": self.folder / _study_folder(name)})


@contextmanager
def naming(study: str) -> Iterator[None]:
    try:
        yield
    except LarpError as error:
        raise LarpError(f"In the study {study}: {error}") from error


def _name(values: dict[str, Any]) -> str:
    return ", ".join(f"{field}={describe(value)}" for field, value in values.items())


def _study_folder(name: str) -> Path:
    return Path("studies", _folder_name(name, name))


def _folder_name(text: str, identity: object) -> str:
    slug = re.sub(r"[^\w.]+", "-", text)[:60].strip(".-")
    return f"{slug}-{derive_seed(identity):08x}"
