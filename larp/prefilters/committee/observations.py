"""Choose what the committee gets to see of each row."""

from dataclasses import dataclass
from typing import Any

from sklearn.naive_bayes import MultinomialNB

from larp.arrays import Floats, Integers
from larp.data.dataset import Dataset
from larp.data.embedding import DEFAULT_BACKBONE, can_load_backbones, embedding, is_tiny
from larp.data.encoding import word_weights
from larp.data.splits import assign_folds
from larp.data.views import columns
from larp.learner import Learner
from larp.local_paths import without_folders
from larp.prefilters.cross_fit import cross_fit
from larp.seeds import generator

_CNN_FOLDS, _WORD_FOLDS = 3, 10


@dataclass(frozen=True, eq=False)
class Observations:
    features: Floats
    probabilities: Floats | None = None
    """Out-of-fold, from a model outside the committee, shaped (rows, classes)."""
    source: str | None = None
    """Where they came from, if the reader could not tell."""


def observe(rows: Dataset, backbone: str | None, seed: int) -> Observations:
    """A backbone that fails to load is an error, never a reason to use something else."""
    if rows.modality == "table":
        return Observations(columns(rows)[0], _votes_of_words(rows, seed))
    if backbone == "auto":
        if is_tiny(rows):
            return Observations(columns(rows)[0])
        backbone = DEFAULT_BACKBONE if can_load_backbones() else None
    if backbone not in (None, "none"):
        (features,) = embedding(rows, backbone=backbone)
        return Observations(features, source=f"the frozen features of {without_folders(backbone)}")
    # A CNN's features would give away each row's label, so it votes out of fold instead.
    folds = assign_folds(rows, _CNN_FOLDS, generator("committee CNN", seed))
    votes = _votes(Learner("cnn").build(seed), rows.images, rows, folds)
    return Observations(columns(rows)[0], votes, "a small CNN, with no pretrained backbone")


def _votes_of_words(rows: Dataset, seed: int) -> Floats | None:
    """A text's few dimensions lose its rare words, and its label would then look random."""
    if (words := word_weights(rows.table)) is None:
        return None
    folds = assign_folds(rows, _WORD_FOLDS, generator("committee words", seed))
    return _votes(MultinomialNB(alpha=0.1), words, rows, folds)


def _votes(model: Any, features: Any, rows: Dataset, folds: Integers) -> Floats:
    return cross_fit(model, features, rows.labels, folds, len(rows.classes))
