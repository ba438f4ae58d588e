"""The default prefilter's diagnosis of some rows."""

from larp.data.dataset import Dataset
from larp.prefilters.committee import Committee
from larp.prefilters.diagnosis import Diagnosis


def diagnose(rows: Dataset, seed: int = 0) -> Diagnosis:
    diagnosis = Committee().score(rows, None, seed).diagnosis
    assert diagnosis is not None
    return diagnosis
