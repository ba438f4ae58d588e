"""One typed configuration for the TOML file, the flags, the Python call and Prefect's form."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from larp.corruptions import CORRUPTIONS
from larp.data.files import ReadOptions
from larp.errors import LarpError, explain
from larp.local_paths import without_folders
from larp.price.choice import Objective
from larp.price.game import Game

OPERATIONAL = ("workers", "cluster", "out")
"""The settings that say where a run happens."""


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise LarpError(f"Cannot read {file} as a TOML file in UTF-8: {error}") from error


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    @classmethod
    def read(cls, file: Path | None = None, /, **overrides: Any) -> Self:
        """Read a TOML file if given, and then apply the overrides that are not None."""
        written = read_toml(file) if file else {}
        given = {key: value for key, value in overrides.items() if value is not None}
        try:
            return cls.model_validate(written | given)
        except ValidationError as error:
            raise LarpError(explain(error, cls, "setting")) from error


class MethodSpec(Settings):
    name: str
    """A name from `larp list`, or an import path."""
    params: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return cls.parse(given) if isinstance(given, str) else given

    @classmethod
    def parse(cls, text: str) -> dict[str, Any]:
        return {"name": text}

    def __str__(self) -> str:
        listed = ", ".join(f"{key}={value}" for key, value in without_folders(self.params).items())
        return f"{self.name}({listed})" if listed else self.name


class LearnerSpec(MethodSpec):
    view: str | None = None
    """The array to train on, if not the learner's usual one."""


class CorruptionSpec(MethodSpec):
    rate: float | None = None
    """The share of training rows to hit."""

    @classmethod
    def parse(cls, text: str) -> dict[str, Any]:
        name, _, rate = text.rpartition(":")
        # An import path may hold a colon too.
        has_rate = name in CORRUPTIONS.paths or (name and not rate[:1].isalpha())
        return {"name": name, "rate": rate} if has_rate else {"name": text}

    def __str__(self) -> str:
        return super().__str__() + ("" if self.rate is None else f":{self.rate:g}")


class Limits(Settings):
    """A result above one of these fails its run, so that an alert can fire. All are fractions."""

    price: float | None = None
    worst_risk: float | None = None
    """The highest of the learners' test risks on the shared subset."""
    dropped: float | None = Field(default=None, ge=0, le=1)
    """The share of the rows."""
    noise: float | None = Field(default=None, ge=0, le=1)
    """For a curation: the share of wrong labels. Labels that nothing predicts fail it too."""


_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given)


class RunConfig(Settings, ReadOptions):
    """What a study and a curation have in common."""

    data: str
    """A table, or a folder of images."""
    prefilters: Annotated[list[MethodSpec], _ONE_OR_MORE] = Field(default_factory=list)
    """By default, the one that suits the damage."""
    learners: Annotated[list[LearnerSpec], _ONE_OR_MORE] = Field(default_factory=list)
    """By default, a set that suits the data. A list of parameter values makes a family."""
    cuts: list[Annotated[float, Field(gt=0, lt=1)]] | None = None
    """The shares of rows to try dropping, beside none and each prefilter's own."""
    workers: PositiveInt | None = None
    """Processes that fit, each on one core. By default, one for each core."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers then do the fitting."""
    fail_above: Limits = Limits()

    @field_validator(
        "data", "test", "trusted", "image_folder", "out", mode="before", check_fields=False
    )
    @classmethod
    def _expand_home(cls, given: Any) -> Any:
        return os.path.expanduser(given) if isinstance(given, str | Path) else given  # noqa: PTH111

    @property
    def data_name(self) -> str:
        return Path(os.path.abspath(self.data)).name  # noqa: PTH100  (names a link, not its target)

    @property
    def title(self) -> str:
        return self.data_name

    def decisive(self) -> dict[str, Any]:
        """The settings that can change a result. Being published, paths lose their folders."""
        unused = {name for name in ReadOptions.model_fields if self._is_default(name)}
        settings = self.model_dump(exclude={*OPERATIONAL, "fail_above", *unused}, exclude_none=True)
        settings["data"] = self.data_name
        for methods in settings.keys() & {"prefilters", "learners"}:
            settings[methods] = without_folders(settings[methods])
        return {
            key: each.name if isinstance(each, Path) else each for key, each in settings.items()
        }

    def _is_default(self, name: str) -> bool:
        return bool(getattr(self, name) == ReadOptions.model_fields[name].default)


class StudyConfig(RunConfig):
    """If this data were corrupted like so, what would a shared filter cost each learner?"""

    data: str = "digits"
    """A dataset's name, a file or folder, or the import path of a function that gives a Dataset."""
    corruptions: Annotated[list[CorruptionSpec], _ONE_OR_MORE] = Field(
        default_factory=lambda: [CorruptionSpec(name="flip", rate=0.2)]
    )
    """Applied to the training rows, in order."""
    objective: Objective = "worst"
    """What the shared subset minimises: the highest risk, the highest regret or the mean risk."""
    risk: MethodSpec = MethodSpec(name="error")
    """How a learner is judged."""
    game: Game | None = None
    """What risk and filtering cost in money, to find who should pay what for a shared filter."""
    seeds: PositiveInt = 3
    """How often to redraw the validation rows, the corruption and the training."""
    first_seed: int = Field(default=0, ge=0)
    """The seeds count up from this one."""
    validation_labels: Literal["clean", "noisy"] = "clean"
    """With noisy, the validation rows are corrupted as the training rows are."""
    train_rows: PositiveInt | None = None
    """At most about this many training rows. By default, all that are left."""
    validation_rows: PositiveInt | None = None
    """By default, a fifth of the rows outside the test split."""
    test_rows: PositiveInt | None = None
    """By default, the dataset's own test split, or else a fifth of the rows."""
    trusted_rows: int | None = Field(default=None, ge=0)
    """Clean rows for the methods that take them. By default none, unless there is such a one."""
    out: Path | None = None
    """The folder for the results. By default, one under larp-results named for the study."""

    @field_validator("fail_above")
    @classmethod
    def _knows_its_noise(cls, limits: Limits) -> Limits:
        if limits.noise is not None:
            raise ValueError("a study sets its own noise, so only a curation can limit it")
        return limits

    @property
    def title(self) -> str:
        damage = " and ".join(map(str, self.corruptions)) or "no corruption"
        return f"{self.data_name} with {damage}"
