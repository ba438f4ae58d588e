"""The rounds in which the committee learns from a sample of the rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from larp.arrays import Floats
from larp.prefilters.committee.noise import estimate_transitions, lookalike_share, recognised
from larp.prefilters.committee.panel import Panel
from larp.prefilters.committee.pooling import Pool
from larp.prefilters.committee.rows import Rows
from larp.prefilters.committee.witnesses import dissent

_FIRST_TREES, _FINAL_TREES = 16, 40
_ROUNDS = 2
_FIRST_GUESS_OF_NOISE = 0.1
_FIRST_LENIENCY = 0.8
_MOST_CELLS_TO_POOL = 1_000_000


@dataclass(frozen=True, eq=False)
class Consensus:
    pool: Pool
    transitions: Floats
    lookalike_share: float = 0
    is_pinned: bool = False
    """The trusted rows overruled the labels, of which any share may then be wrong."""

    def beliefs(self, opinions: Floats) -> Floats:
        """P(true class | features).

        Members learn mistakes between lookalikes as if the rows were ambiguous. The more of those
        there are, the more the belief is sharpened to make up for it, at most to its square.
        """
        return softmax((1 + self.lookalike_share) * self.pool.logits(opinions), axis=0)


class Deliberation(NamedTuple):
    first_opinions: Floats
    """These alone owe nothing to an assumption of noise."""
    panel: Panel
    consensus: Consensus
    beliefs: Floats


def deliberate(sample: Rows, rng: np.random.Generator) -> Deliberation:
    """Seat a panel on the labels, and then a larger one on what the first made of them."""
    labels = sample.one_hot()
    panel = Panel(sample, labels, _FIRST_TREES, rng)
    first_opinions = sample.add_outside_opinion(panel.teach(labels))
    consensus = _begin(first_opinions, sample)
    beliefs = consensus.beliefs(first_opinions)
    consensus, beliefs = _sit(panel, sample, consensus, beliefs)
    if (testimony := dissent(sample, beliefs, rng)) is not None:
        pool = Pool.even(len(consensus.pool.weights), sample.classes)
        consensus, beliefs = _count_noise(pool, testimony, sample, is_pinned=True), testimony
    del panel  # two at once would double the memory
    panel = Panel(sample, sample.posteriors(beliefs, consensus.transitions), _FINAL_TREES, rng)
    return Deliberation(first_opinions, panel, *_sit(panel, sample, consensus, beliefs))


def _sit(
    panel: Panel, sample: Rows, consensus: Consensus, beliefs: Floats
) -> tuple[Consensus, Floats]:
    """Teach the panel its own posteriors for a few rounds, and return its last beliefs."""
    for _ in range(_ROUNDS):
        targets = sample.posteriors(beliefs, consensus.transitions)
        opinions = sample.add_outside_opinion(panel.teach(targets))
        consensus = _agree(consensus, opinions, sample)
        beliefs = consensus.beliefs(opinions)
    return consensus, beliefs


def _begin(opinions: Floats, sample: Rows) -> Consensus:
    """Members that learnt the raw labels are sure of little, so the first anchors are lenient."""
    members, classes, _ = opinions.shape
    guess = (1 - _FIRST_GUESS_OF_NOISE) * np.eye(classes) + _FIRST_GUESS_OF_NOISE / classes
    consensus = Consensus(Pool.even(members, classes), guess)
    for _ in range(2):
        consensus = _agree(consensus, opinions, sample, _FIRST_LENIENCY)
    return replace(consensus, lookalike_share=0)


def _agree(
    consensus: Consensus, opinions: Floats, sample: Rows, leniency: float | None = None
) -> Consensus:
    """Refit the pool, then the noise, then the pool under that noise."""
    pool = _refit_pool(consensus, opinions, sample)
    beliefs = softmax(pool.logits(opinions), axis=0)
    consensus = _count_noise(pool, beliefs, sample, consensus.is_pinned, leniency)
    return replace(consensus, pool=_refit_pool(consensus, opinions, sample))


def _count_noise(
    pool: Pool, beliefs: Floats, sample: Rows, is_pinned: bool, leniency: float | None = None
) -> Consensus:
    known = recognised(beliefs, sample.labels) | is_pinned
    # Trusted rows show what a class looks like, but not how the other labels went wrong.
    beliefs, labels = beliefs.compress(~sample.trusted, axis=1), sample.labels[~sample.trusted]
    share = lookalike_share(beliefs, labels)
    transitions = estimate_transitions(beliefs, labels, known, leniency or share, is_pinned)
    return Consensus(pool, transitions, share, is_pinned)


def _refit_pool(consensus: Consensus, opinions: Floats, sample: Rows) -> Pool:
    some = slice(None, None, opinions[0].size // _MOST_CELLS_TO_POOL + 1)
    likelihoods = sample.take(some).likelihoods(consensus.transitions)
    return consensus.pool.refit(np.ascontiguousarray(opinions[..., some]), likelihoods)
