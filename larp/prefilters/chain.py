"""Several prefilters in turn, for data with more than one kind of damage."""

import numpy as np
from pydantic import SerializeAsAny

from larp.data.dataset import Dataset
from larp.errors import LarpError
from larp.prefilters.base import Finding, Prefilter, Scores
from larp.prefilters.diagnosis import Diagnosis


class Chain(Prefilter):
    """Each stage but the last drops the rows that it flags, and the last ranks those left."""

    stages: tuple[SerializeAsAny[Prefilter], ...]

    def parts(self) -> tuple[Prefilter, ...]:
        return self.stages

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        left = np.arange(len(train))
        findings: tuple[Finding, ...] = ()
        for place, stage in enumerate(self.stages[:-1], start=1):
            scores = stage.score(train.take(left), trusted, seed)
            if scores.flagged is None:
                raise LarpError(
                    f"Stage {place} of the chain has no cut of its own, so it would drop nothing. "
                    "Put it last, or offer it as a prefilter by itself."
                )
            findings += scores.findings
            left = left[~scores.flagged]

        last = self.stages[-1].score(train.take(left), trusted, seed)
        values, flagged = np.full(len(train), np.inf), np.ones(len(train), dtype=bool)
        suggested = train.labels.copy()
        values[left] = last.values
        flagged[left] = False if last.flagged is None else last.flagged
        if last.suggested is not None:
            suggested[left] = last.suggested
        diagnosis = last.diagnosis
        if diagnosis is not None:
            presumed = Diagnosis.presuming_right(train.labels, diagnosis.threshold)
            diagnosis = presumed.with_rows(left, diagnosis)
        return Scores(values, flagged, suggested, findings + last.findings, diagnosis)
