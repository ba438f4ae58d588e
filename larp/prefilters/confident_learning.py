"""Confident learning, after Northcutt, Jiang and Chuang (2021).

A row is confidently of class c if its probability of c reaches the mean among the rows labelled
c. Counting such rows estimates how many of each label belong to each other class, and that many
are flagged, by the largest lead of that class over the label.
"""

import numpy as np

from larp.arrays import Floats, Integers, Mask
from larp.data.dataset import Dataset
from larp.prefilters.base import Scores
from larp.prefilters.loss import OutOfFoldLoss


class ConfidentLearning(OutOfFoldLoss):
    """Flags as many rows of each label as one model confidently puts in another class."""

    learner: str = "random-forest"
    """Any learner that gives probabilities."""

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        return prune(self.probabilities(train, seed), train.labels)


def prune(probabilities: Floats, labels: Integers) -> Scores:
    """Rank the flagged rows first, and within each part by the best other class's lead."""
    leads = probabilities - probabilities[np.arange(len(labels)), labels, None]
    flagged: Mask = np.zeros(len(labels), dtype=bool)
    for label, counts in enumerate(confident_joint(probabilities, labels).round().astype(int)):
        members = np.flatnonzero(labels == label)
        for other in np.flatnonzero(counts * (np.arange(len(counts)) != label)):
            likeliest = np.argsort(-leads[members, other], kind="stable")[: counts[other]]
            flagged[members[likeliest]] = True
    leads[np.arange(len(labels)), labels] = -1
    lead = leads.max(axis=1)
    flagged &= lead > 0
    return Scores(lead + flagged, flagged, np.where(flagged, leads.argmax(axis=1), labels))


def confident_joint(probabilities: Floats, labels: Integers) -> Floats:
    """Return counts[label, true class], scaled so that each label's add up to its rows."""
    classes = probabilities.shape[1]
    sizes = np.bincount(labels, minlength=classes)
    own = np.bincount(labels, probabilities[np.arange(len(labels)), labels], classes)
    thresholds = np.where(own > 0, own / sizes.clip(min=1) - 1e-6, np.inf)
    confident = np.where(probabilities >= thresholds, probabilities, -1)
    counted = confident.max(axis=1) >= 0
    counts = np.zeros((classes, classes))
    np.add.at(counts, (labels[counted], confident.argmax(axis=1)[counted]), 1)
    np.fill_diagonal(counts, counts.diagonal().clip(min=1))
    return np.asarray(counts * (sizes / counts.sum(axis=1))[:, None])
