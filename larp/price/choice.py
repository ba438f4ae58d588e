"""Choose the subset that all learners share, and the one that each would pick alone."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from larp.arrays import Floats

Objective: TypeAlias = Literal["worst", "regret", "mean"]


@dataclass(frozen=True)
class Choice:
    """Positions among the candidates."""

    shared: int
    own_best: tuple[int, ...]


def choose(risks: Floats, dropped: Floats, objective: Objective) -> Choice:
    """Choose from `risks[learner, candidate]`.

    Ties go to the lower mean risk, and then to the candidate that drops less. An infinite risk
    rules a candidate out.
    """
    own_best = tuple(_least(learner_risks, dropped) for learner_risks in risks)
    return Choice(_least(cost(risks, objective), risks.mean(axis=0), dropped), own_best)


def cost(risks: Floats, objective: Objective) -> Floats:
    """What the shared choice minimises, for each candidate."""
    if objective == "regret":
        risks = risks - risks.min(axis=1, keepdims=True)
    return np.asarray(risks.mean(axis=0) if objective == "mean" else risks.max(axis=0))


def _least(*keys: Floats) -> int:
    # Rounded, so that the order of a floating-point sum cannot break a tie.
    return int(np.lexsort(np.round(keys[::-1], 12))[0])
