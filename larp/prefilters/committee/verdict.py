"""Judge every row, in bounded time and memory: learn from a sample, then score in chunks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from larp.arrays import Floats, Integers, Mask
from larp.data.dataset import Dataset
from larp.data.splits import assign_folds
from larp.prefilters.committee.deliberation import deliberate
from larp.prefilters.committee.noise_model import NoiseModel
from larp.prefilters.committee.observations import Observations
from larp.prefilters.committee.panel import Panel
from larp.prefilters.committee.proof import Proof, plainly_wrong, prove, rows_to_test
from larp.prefilters.committee.rows import Rows
from larp.prefilters.diagnosis import UNPROVEN, Diagnosis
from larp.seeds import generator
from larp.threads import in_threads, one_thread

_FOLDS = 10
_CHUNK_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Verdict:
    diagnosis: Diagnosis
    judged: Mask
    """By class. The others are too small to learn, and their labels are taken as right."""
    beliefs: Floats | None = None
    """P(true class | features), shaped (rows, classes), if asked for and any was judged."""


class _Hearing(NamedTuple):
    wrong: Floats
    alternatives: Integers
    disputed: Mask
    beliefs: Floats | None


def judge(
    data: Dataset,
    observations: Observations,
    trusted: Mask,
    threshold: float,
    seed: int,
    noise_rate: float | None = None,
    keep_beliefs: bool = False,
) -> Verdict:
    rng, classes = generator("committee", seed), len(data.classes)
    features, votes, folds = observations.features, observations.probabilities, _folds(data, rng)
    rows = Rows(features, data.labels, folds, data.groups, trusted, votes, classes)
    judged = rows.learnable_classes()
    presumed_right = Diagnosis.presuming_right(data.labels, threshold)
    heard, names = judged[data.labels], np.flatnonzero(judged)
    if not (heard & ~trusted).any():
        return Verdict(presumed_right, judged)
    with one_thread():
        proof, hearing = _examine(rows.restrict(judged), noise_rate, rng, keep_beliefs)
    floor = min(proof.floor, plainly_wrong(hearing.wrong[~trusted[heard]]))
    diagnosis = Diagnosis(
        evidence="undecided" if proof.evidence == "found" and not floor else proof.evidence,
        floor=floor,
        threshold=threshold,
        labels=data.labels[heard],
        alternatives=names[hearing.alternatives],
        suspicions=hearing.wrong,
        proven=np.full(heard.sum(), floor > 0),
        disputed=hearing.disputed & ~trusted[heard],
    )
    beliefs = None
    if hearing.beliefs is not None:
        beliefs = np.eye(classes, dtype=np.float32)[data.labels]
        beliefs[np.ix_(heard, judged)] = hearing.beliefs
    diagnosis = presumed_right.with_rows(heard, diagnosis)
    if noise_rate is not None:
        diagnosis = diagnosis.at_rate(noise_rate, ~trusted)
    return Verdict(diagnosis, judged, beliefs)


def _folds(data: Dataset, rng: np.random.Generator) -> Integers:
    """With only a few groups, folds balanced by class might put them all in one."""
    groups = np.unique(data.groups, return_inverse=True)[1]
    return groups if groups.max() < _FOLDS else assign_folds(data, _FOLDS, rng)


def _examine(
    rows: Rows, noise_rate: float | None, rng: np.random.Generator, keep_beliefs: bool
) -> tuple[Proof, _Hearing]:
    sample = rows.sample(rng)
    first_opinions, panel, consensus, beliefs = deliberate(sample, rng)
    hearing = _hear(rows, panel, consensus.beliefs, consensus.transitions, keep_beliefs)
    if consensus.is_pinned:
        return Proof("found", plainly_wrong(hearing.wrong[~rows.trusted])), hearing
    proof = prove(first_opinions, sample, consensus.transitions, beliefs, noise_rate)
    if proof.partial is None:
        return proof, hearing

    # The committee took overlap for noise, so its members learn the given labels again.
    some = rows_to_test(sample)
    opinions = np.ascontiguousarray(
        sample.add_outside_opinion(panel.teach(sample.one_hot()))[..., some]
    )
    clean = NoiseModel.without_noise(opinions, proof.partial.rows, consensus.transitions)
    model = clean.with_noise(*proof.partial.parameters.noise.tolist())
    cautious = _hear(rows, panel, model.believe, model.transitions, keep_beliefs)
    return proof, cautious._replace(wrong=np.maximum(cautious.wrong, UNPROVEN * hearing.wrong))


def _hear(
    rows: Rows,
    panel: Panel,
    believe: Callable[[Floats], Floats],
    transitions: Floats,
    keep_beliefs: bool,
) -> _Hearing:
    size = len(rows.labels)
    kept = np.zeros((size, rows.classes), dtype=np.float32) if keep_beliefs else None
    hearing = _Hearing(np.zeros(size), np.zeros(size, dtype=int), np.zeros(size, dtype=bool), kept)

    def hear(fold: int) -> None:
        members = np.flatnonzero(rows.folds == fold)
        for chunk in np.array_split(members, len(members) // _CHUNK_ROWS + 1):
            part = rows.take(chunk)
            beliefs = believe(part.add_outside_opinion(panel.opine(part.features, fold)))
            posteriors = part.posteriors(beliefs, transitions)
            posteriors[part.labels, np.arange(len(chunk))] = 0
            hearing.wrong[chunk] = posteriors.sum(axis=0).clip(max=1)
            hearing.alternatives[chunk] = posteriors.argmax(axis=0)
            hearing.disputed[chunk] = beliefs.argmax(axis=0) != part.labels
            if kept is not None:
                kept[chunk] = beliefs.T

    in_threads(hear, range(rows.folds.max() + 1))
    return hearing
