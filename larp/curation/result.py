"""What a curation found. A release's `result.json` is a `CurationResult`."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from larp.prefilters.diagnosis import Evidence
from larp.price.guarantee import Guarantee
from larp.price.intervals import Estimate
from larp.study.config import Limits
from larp.study.result import StudyResult, above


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


class OverrideCounts(BaseModel, frozen=True):
    """Rows that a person decided."""

    kept: int
    dropped: int
    relabelled: int
    unapplied: dict[str, int]
    """Lines of overrides.csv, by why they were passed over."""

    @property
    def decided(self) -> int:
        return self.kept + self.dropped + self.relabelled


class Decision(Tally, frozen=True):
    """Counts are of the input's rows."""

    recipe: str
    filtered: int
    """Dropped by the recipe. The others were dropped by a person, or could not be used."""
    refuted: int = 0
    """Dropped because the spot check gave them another label."""
    overrides: OverrideCounts
    flagged_but_kept: int
    reasons: dict[str, int]
    by_class: dict[str, Tally]
    by_column: dict[str, dict[str, Tally]]
    vetoes: dict[str, str]
    """What each candidate that was ruled out would have harmed."""
    limit: Limit | None


class Noise(BaseModel, frozen=True):
    """What is known of the input's wrong labels. Shares are of its rows outside a test split."""

    evidence: Evidence
    floor: float
    """At least this share is wrong."""
    flagged: float = 0
    doubtful: float
    """The models disagree with this share, with no evidence that it is wrong."""
    stated_rate: float | None = None
    """The share that the curator gave as wrong."""
    checked: int | None = None
    """The answered rows of the spot check, which gives the rest."""
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    release_low: float | None = None
    release_high: float | None = None
    """The interval for the release's own rows, unless the input has changed since the draw."""
    covered: float | None = None
    """The share of the rows that were in the input when the spot check was drawn."""

    @property
    def rate(self) -> float:
        """The best figure that there is: the spot check's estimate, or else the floor."""
        return max(self.floor, (self.stated_rate if self.estimate is None else self.estimate) or 0)

    @property
    def is_unknown(self) -> bool:
        return self.evidence == "unpredictable" and self.estimate is None


class NoiseCorrected(BaseModel, frozen=True):
    unfiltered: float
    shared: float


class RowChanges(BaseModel, frozen=True):
    """Rows are known by their content. One that was edited has kept its id."""

    added: int
    gone: int
    edited: int = 0
    dropped: int
    restored: int
    relabelled: int


class SinceLast(BaseModel, frozen=True):
    """The last version's number and kept rows, and what has changed since."""

    version: int
    kept: int
    input: bool
    overrides: bool
    answers: bool = False
    """Of the spot check."""
    settings: list[str]
    rows: RowChanges | None
    """None if the last version was made under another LARP_HOME."""


class CurationResult(StudyResult, frozen=True):
    """The risks are evidence about the recipe, from folds of the data, in place of seeds."""

    decision: Decision
    noise: Noise | None = None
    """None if the prefilter does not tell wrong labels from hard rows."""
    guarantees: dict[str, Guarantee]
    """For each kind of risk."""
    noise_corrected: dict[str, NoiseCorrected]
    """For each learner. A check, not a result: a filter's own noise estimate flatters it."""
    since_last: SinceLast | None = None
    private_notes: list[str] = Field(default_factory=list, exclude=True)
    """For the curator alone, since they quote values."""
    is_new: bool = Field(default=True, exclude=True)
    """False if nothing had changed, so that this is an earlier run's result."""

    @property
    def dropped(self) -> float:
        """Of the release itself, where `shared_dropped` is of the folds."""
        return self.decision.dropped / self.decision.rows

    @property
    def run_name(self) -> str:
        return f"{self.title}, version {self.version}"

    @property
    def version(self) -> int:
        return self.since_last.version + 1 if self.since_last else 1

    def breaches(self, limits: Limits) -> Iterator[str]:
        yield from super().breaches(limits)
        if self.noise is None or limits.noise is None:
            return
        if self.noise.is_unknown:
            yield "The features do not predict the labels, so the noise may be above any limit."
        else:
            yield from above("share of wrong labels", self.noise.rate, limits.noise)
