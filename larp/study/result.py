"""What a study found. `result.json` is a `StudyResult`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, Field

from larp.errors import LarpError
from larp.price.comparison import LearnerRisks, WorstRisk
from larp.price.intervals import Estimate
from larp.study.config import Limits
from larp.study.spread import Spread

Quality: TypeAlias = Literal["clean", "noisy"]


class DataSummary(BaseModel, frozen=True):
    name: str
    digest: str
    rows: dict[str, int]
    """Of each split, under the first seed."""
    corrupted: float
    """The share of training rows."""
    spread: Spread | None
    """Of the corrupted training rows, under the first seed."""


class Cut(BaseModel, frozen=True):
    candidate: str
    dropped: float
    """The share of all training rows."""
    corrupted_dropped: float | None
    """The share of the corrupted ones, if there are any."""


class SeedChoice(BaseModel, frozen=True):
    seed: int
    shared: Cut
    own_best: dict[str, Cut]


class ClassResult(BaseModel, frozen=True):
    """Recalls are on the test rows, and are means over the learners."""

    kept: float | None
    recall_unfiltered: float
    recall_shared: float
    gain: Estimate


class Share(BaseModel, frozen=True):
    loss: float
    """The learner's price, in money."""
    payment: float
    payment_without_subsidy: float | None
    """Under another scheme, if one that pays nobody can keep everyone in."""


class BreakEven(BaseModel, frozen=True):
    """At the price, and at the ends of its interval. None means that no size is enough."""

    mean: float | None
    low: float | None
    high: float | None


class InAdvance(BaseModel, frozen=True):
    price: float
    break_even_rows: float | None


class Sharing(BaseModel, frozen=True):
    """The cost-sharing game, played on the training rows."""

    rows: int
    cost: float
    cost_factor: float
    cost_exponent: float
    timings: dict[int, float]
    """The seconds for each number of rows, if the cost was fitted."""
    break_even_rows: BreakEven
    saving: float
    """What each learner has left over, against filtering alone. All stay in unless it is < 0."""
    learners: dict[str, Share]
    in_advance: InAdvance | str | None
    """For Huber learners on Gaussian data: the theorem's bound, or its condition that fails."""


class StudyResult(BaseModel, frozen=True):
    """Risks are measured on the test rows and averaged over the seeds. Rates are fractions."""

    format: Literal[1] = 1
    title: str
    risk: str
    risk_title: str
    risk_is_share: bool
    """If not, it is in the data's own units, and is never shown as a percentage."""
    price: Estimate | None
    """Like the next three, None if a learner failed."""
    relative_price: Estimate | None
    price_in_hindsight: Estimate | None
    worst_risk: WorstRisk | None
    learners: dict[str, LearnerRisks]
    sharing: Sharing | None
    """None without a `game`, or without a price."""
    failed: dict[str, str]
    """Each failed learner's error."""
    classes: dict[str, ClassResult]
    choices: list[SeedChoice]
    findings: list[str]
    """What the prefilters noticed under the first seed."""
    notes: list[str]
    labels: dict[str, Quality]
    """Of the validation and the test rows."""
    data: DataSummary
    config: dict[str, Any]
    device: str
    versions: dict[str, str]
    folder: Path = Field(default=Path(), exclude=True)
    """Where the files are. It is left out of them."""

    @property
    def shared_dropped(self) -> float:
        return sum(choice.shared.dropped for choice in self.choices) / len(self.choices)

    @property
    def dropped(self) -> float:
        """The share to log, and to hold to a limit."""
        return self.shared_dropped

    @property
    def run_name(self) -> str:
        return self.title

    def breaches(self, limits: Limits) -> Iterator[str]:
        """A sentence for each limit that this result is above."""
        yield from above("share dropped", self.dropped, limits.dropped)
        if self.price and self.worst_risk:
            yield from above("price", self.price.mean, limits.price)
            yield from above("worst-case risk", self.worst_risk.shared, limits.worst_risk)


def above(name: str, figure: float, limit: float | None) -> Iterator[str]:
    if limit is not None and figure > limit:
        yield f"The {name}, {figure:.4g}, is above its limit of {limit:g}."


class IncompleteRun(LarpError):
    """A learner failed, or a limit was passed. What there is has been written."""

    def __init__(self, message: str, result: StudyResult) -> None:
        super().__init__(message)
        self.result = result
