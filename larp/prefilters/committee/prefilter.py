"""The committee as a prefilter."""

import numpy as np
from pydantic import Field

from larp.data.dataset import Dataset
from larp.prefilters.base import Prefilter, Scores
from larp.prefilters.committee.evidence import gather_evidence
from larp.prefilters.committee.findings import describe
from larp.prefilters.committee.verdict import judge


class Committee(Prefilter):
    """Scores each label by its probability of being wrong, as several unlike models see it."""

    threshold: float = Field(default=0.4, gt=0, lt=1)
    """Flag the rows above this. F1 peaks at half its own best value, so a little under 0.5."""
    backbone: str | None = "auto"
    """For images: a model's name on the hub or its folder, or "none" for a CNN trained here.

    By default it is facebook/dinov2-small if the `backbones` extra is installed, and else the
    CNN. Images of up to 16 pixels a side then need neither.
    """

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        rows = train if trusted is None else train.joined(trusted)
        is_trusted = np.arange(len(rows)) >= len(train)
        evidence = gather_evidence(rows, self.backbone, seed)
        verdict = judge(rows, evidence, is_trusted, seed)
        return Scores(
            values=verdict.wrong[~is_trusted],
            flagged=verdict.flagged(self.threshold)[~is_trusted],
            suggested=verdict.suggested(self.threshold)[~is_trusted],
            findings=describe(verdict, rows.classes, evidence.source),
            transitions=verdict.transitions,
        )
