"""The committee as a prefilter."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from larp.arrays import Mask
from larp.data.dataset import Dataset
from larp.data.files.wording import listed
from larp.prefilters.base import Finding, Prefilter, Scores
from larp.prefilters.committee.observations import Observations, observe
from larp.prefilters.committee.verdict import judge
from larp.prefilters.diagnosis import Diagnosis

_MOST_NAMES = 8


class Committee(Prefilter):
    """Ranks labels by how much unlike models doubt them, and flags those proved to be wrong."""

    threshold: float = Field(default=0.4, gt=0, lt=1)
    """Flag the rows above this. F1 peaks at half its own best value, so a little under 0.5."""
    noise_rate: float | None = Field(default=None, ge=0, lt=1)
    """The share of the labels that you know to be wrong, which then counts as evidence."""
    backbone: str | None = "auto"
    """For images: a model's name on the hub or its folder, or "none" for a CNN trained here.

    By default it is facebook/dinov2-small if the `backbones` extra is installed, and else the
    CNN. Images of up to 16 pixels a side then need neither.
    """

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        rows = train if trusted is None else train.joined(trusted)
        is_trusted = np.arange(len(rows)) >= len(train)
        diagnosis, findings = self.diagnose(
            rows, observe(rows, self.backbone, seed), is_trusted, seed
        )
        return Scores.of(diagnosis.take(~is_trusted), tuple(map(Finding, findings)))

    def diagnose(
        self, rows: Dataset, seen: Observations, trusted: Mask, seed: int
    ) -> tuple[Diagnosis, list[str]]:
        """Judge these rows, of which some are trusted, and say what could not be seen."""
        verdict = judge(rows, seen, trusted, self.threshold, seed, self.noise_rate)
        return verdict.diagnosis, list(_remarks(rows, verdict.judged, seen))


def _remarks(rows: Dataset, judged: Mask, seen: Observations) -> Iterator[str]:
    if seen.source:
        yield f"The labels were judged by {seen.source}."
    if unjudged := [rows.classes[label] for label in np.unique(rows.labels) if not judged[label]]:
        yield f"Too few rows or groups to check these labels: {listed(unjudged, _MOST_NAMES)}."
