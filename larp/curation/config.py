"""The settings of a curation."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from larp.price.choice import Objective
from larp.study.config import RunConfig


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
        out = absolute(self.out)
        return out.with_name(f"{out.name}-review")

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
        return {name: value for name, value in super().decisive().items() if name != "overrides"}

    @property
    def title(self) -> str:
        return f"{self.data_name} curated"


def absolute(path: Path) -> Path:
    """Give a path such as `.` its name. A link keeps its own, and does not take its target's."""
    return Path(os.path.abspath(path))  # noqa: PTH100
