"""The settings of a curation."""

import os
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator
from pydantic_core import to_jsonable_python

from larp.price.choice import Objective
from larp.study.config import RunConfig

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Names = Annotated[
    list[_Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class CurateConfig(RunConfig):
    """Choose the rows of your own data to publish, and write a release with the evidence."""

    out: Path
    """A new folder for the release. Later versions go beside it, as OUT-v2 and so on."""
    overrides: Path | None = None
    """A person's decisions about rows. By default, OUT-review/overrides.csv if it is there."""
    objective: Objective = "regret"
    """Under worst, the weakest learner alone would decide."""
    drop: float | None = Field(default=None, ge=0, lt=1)
    """Drop exactly this share of the rows."""
    max_drop: float | None = Field(default=None, ge=0, lt=1)
    """Drop at most this share of the rows."""
    noise_rate: float | None = Field(default=None, ge=0, lt=1)
    """The share of the labels that you know to be wrong. It counts as evidence for a cut."""
    breakdown: list[str] = Field(default_factory=list)
    """Columns by whose values the datasheet counts the dropped rows."""
    folds: int = Field(default=3, ge=2, le=20)
    """The recipe is chosen by cross-validation with this many folds."""
    evidence_rows: int = Field(default=30_000, ge=100)
    """At most this many rows choose the recipe. It is applied to all of them."""
    seed: int = Field(default=0, ge=0)
    license: _Text | None = None
    """For croissant.json: the licence's address, or an SPDX name such as CC-BY-4.0."""
    url: _Text | None = None
    """For croissant.json: the address of the dataset's own page."""
    creator: _Names = Field(default_factory=list)
    """For croissant.json: the people who made the dataset."""
    organization: _Names = Field(default_factory=list)
    """For croissant.json: the organisations that made the dataset. They count as creators."""
    date_published: date | None = None
    """For croissant.json: the day on which the dataset is published."""

    @field_validator("url")
    @classmethod
    def _on_the_web(cls, given: str | None) -> str | None:
        if given and not (urlsplit(given).scheme and urlsplit(given).netloc):
            raise ValueError("give a whole address, such as https://example.org/data")
        return given

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.drop is not None and self.max_drop is not None:
            raise ValueError("give drop or max_drop, not both")
        return self

    @property
    def limit(self) -> float | None:
        return self.max_drop if self.drop is None else self.drop

    @property
    def review_folder(self) -> Path:
        return review_folder(self.out)

    @property
    def overrides_file(self) -> Path:
        default = self.review_folder / "overrides.csv"
        return self.overrides.expanduser() if self.overrides else default

    @property
    def spot_check_file(self) -> Path:
        return self.review_folder / "spot-check.csv"

    def anchored(self) -> Self:
        """The same settings, with paths that hold from any working directory."""
        paths = {name: absolute(each.expanduser()) for name, each in self if isinstance(each, Path)}
        return self.model_copy(update=paths | {"data": str(absolute(Path(self.data)))})

    def decisive(self) -> dict[str, Any]:
        """What the overrides say can change a result, but not where they lie."""
        # Credits that are not given leave no trace, so they make no release look changed.
        unused = {
            "overrides",
            *(each for each in ("creator", "organization") if not dict(self)[each]),
        }
        settings = super().decisive().items()
        return {name: to_jsonable_python(value) for name, value in settings if name not in unused}

    @property
    def title(self) -> str:
        return f"{self.data_name} curated"


def review_folder(out: Path) -> Path:
    return absolute(out).parent / f"{absolute(out).name}-review"


def absolute(path: Path) -> Path:
    """Give a path such as `.` its name. A link keeps its own, and does not take its target's."""
    return Path(os.path.abspath(path))  # noqa: PTH100
