"""The heavy steps, which run in workers. They take references, and return what is to be stored."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from larp.arrays import Array, Integers, Mask
from larp.data import VIEWS
from larp.data.dataset import Dataset
from larp.learner import LEARNERS, Learner
from larp.learners.contract import predict_from_subsets
from larp.prefilters.base import Finding, Prefilter, Scores
from larp.prefilters.shortcut.patch import suspect_patches
from larp.store import Ref, digest
from larp.versions import code_digest


class Encoded(NamedTuple):
    """All that a fit may see. The labels of held-out rows are not part of it."""

    features: Array
    labels: Integers
    queries: Array
    """The validation rows, and then the test rows."""


class Fit(NamedTuple):
    outputs: Array
    """One for each query."""
    converged: bool


def score(
    prefilter: Prefilter, train: Ref[Dataset], trusted: Ref[Dataset] | None, seed: int
) -> tuple[Scores]:
    return (prefilter.score(train.load(), trusted.load() if trusted else None, seed),)


def score_key(
    prefilter: Prefilter, train: Ref[Dataset], trusted: Ref[Dataset] | None, seed: int, device: str
) -> str:
    packages = ("larp.prefilters", "larp.data", "larp.learners")
    parts = [(repr(part), code_digest(type(part), *packages)) for part in prefilter.parts()]
    return digest("score", parts, train.digest, trusted and trusted.digest, seed, device)


def suspect(rows: Ref[Dataset], seed: int) -> tuple[Finding, ...]:
    return suspect_patches(rows.load(), seed)


def encode(view: str, train: Ref[Dataset], *held_out: Ref[Dataset]) -> Encoded:
    rows = train.load()
    features, *queries = VIEWS.resolve(view)(rows, *(part.load() for part in held_out))
    return Encoded(np.asarray(features), np.asarray(rows.labels), np.concatenate(queries))


def fit(learner: Learner, seed: int, data: Ref[Encoded], subsets: Sequence[Ref[Mask]]) -> list[Fit]:
    features, labels, queries = map(np.asarray, data.load())
    rows = [np.flatnonzero(subset.load()) for subset in subsets]
    fits = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        for outputs in predict_from_subsets(learner.build(seed), features, labels, rows, queries):
            converged = not any(warning.category is ConvergenceWarning for warning in caught)
            fits.append(Fit(outputs.astype(np.min_scalar_type(labels.max())), converged))
            caught.clear()
    return fits


def fit_key(learner: Learner, seed: int, data: Ref[Encoded], device: str) -> str:
    """Digest all that decides a fit, but for its subset. The code fixes the other parameters."""
    code = code_digest(LEARNERS.resolve(learner.kind), "larp.learners")
    settings = repr((learner.kind, sorted(learner.params.items())))
    return digest("fit", settings, code, seed if learner.is_random else None, data.digest, device)


def device_type() -> str:
    from larp.learners.training import choose_device

    return choose_device().type
