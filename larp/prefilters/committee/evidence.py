"""Choose what the committee gets to see of each row."""

from dataclasses import dataclass

from larp.arrays import Floats
from larp.data.dataset import Dataset
from larp.data.embedding import DEFAULT_BACKBONE, can_load_backbones, embedding, is_tiny
from larp.data.splits import assign_folds
from larp.data.views import columns
from larp.learner import Learner
from larp.prefilters.cross_fit import cross_fit
from larp.seeds import generator

_CNN_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    features: Floats
    probabilities: Floats | None = None
    """Out-of-fold, from a model outside the committee, shaped (rows, classes)."""
    source: str | None = None
    """Where it came from, if the reader could not tell."""


def gather_evidence(rows: Dataset, backbone: str | None, seed: int) -> Evidence:
    """A backbone that fails to load is an error, never a reason to use something else."""
    if rows.modality == "table":
        return Evidence(columns(rows)[0])
    if backbone == "auto":
        if is_tiny(rows):
            return Evidence(columns(rows)[0])
        backbone = DEFAULT_BACKBONE if can_load_backbones() else None
    if backbone not in (None, "none"):
        (features,) = embedding(rows, backbone=backbone)
        return Evidence(features, source=f"the frozen features of {backbone}")
    # A CNN's features would give away each row's label, so it votes out of fold instead.
    folds = assign_folds(rows, _CNN_FOLDS, generator("committee CNN", seed))
    network = Learner("cnn").build(seed)
    votes = cross_fit(network, rows.images, rows.labels, folds, len(rows.classes))
    (features,) = columns(rows)
    return Evidence(features, votes, "a small CNN, with no pretrained backbone")
