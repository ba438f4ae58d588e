"""What a curation found. A release's `result.json` is a `CurationResult`."""

from pydantic import BaseModel

from larp.price.guarantee import Guarantee
from larp.price.intervals import Estimate
from larp.study.result import StudyResult


class Tally(BaseModel, frozen=True):
    rows: int
    kept: int

    @property
    def dropped(self) -> int:
        return self.rows - self.kept


class Limit(BaseModel, frozen=True):
    """What capping or fixing the share dropped cost."""

    unlimited_candidate: str
    unlimited_dropped: float
    cost: Estimate
    """The learners' mean risk under the limit, less that without it."""


class Decision(Tally, frozen=True):
    """Counts are of the input's rows."""

    recipe: str
    filtered: int
    """Dropped by the recipe. The other dropped rows had no label, or could not be read."""
    flagged_but_kept: int
    reasons: dict[str, int]
    by_class: dict[str, Tally]
    by_column: dict[str, dict[str, Tally]]
    vetoes: dict[str, str]
    """What each candidate that was ruled out would have harmed."""
    limit: Limit | None


class NoiseCorrected(BaseModel, frozen=True):
    unfiltered: float
    shared: float


class CurationResult(StudyResult, frozen=True):
    """The risks are evidence about the recipe, from folds of the data, in place of seeds."""

    decision: Decision
    guarantees: dict[str, Guarantee]
    """For each kind of risk."""
    noise_corrected: dict[str, NoiseCorrected]
    """For each learner. A check, not a result: a filter's own noise estimate flatters it."""
