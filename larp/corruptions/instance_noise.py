"""Label noise that depends on the row itself, as people's mistakes do.

After Xia et al., "Part-dependent Label Noise" (2020): rows differ in their chance of a mistake,
and a random linear map of the features decides which wrong label they get. Here the chance comes
from the features too, so that mistakes cluster even with two classes.
"""

import numpy as np
from scipy.stats import rankdata

from larp.corruptions.base import Corrupted, Corruption, relabel
from larp.data.dataset import Dataset
from larp.data.views import columns


class InstanceNoise(Corruption):
    """Similar rows get the same wrong label, and some regions get more mistakes than others."""

    def corrupt(self, rows: Dataset, rng: np.random.Generator) -> Corrupted:
        (features,) = columns(rows)
        labels = rows.labels.copy()
        for label in np.unique(rows.labels):
            members = np.flatnonzero(rows.labels == label)
            directions = rng.standard_normal((features.shape[1], len(rows.classes)))
            pull = features[members] @ directions
            # From a third of the rate to five thirds of it, along one direction.
            rank = (rankdata(pull[:, label]) - 0.5) / len(members)
            chance = self.rate + min(self.rate, 1 - self.rate) * (2 * rank - 1) * 2 / 3
            pull[:, label] = -np.inf
            wrong = (pull + rng.gumbel(size=pull.shape)).argmax(axis=1)
            hit = rng.random(len(members)) < chance
            labels[members[hit]] = wrong[hit]
        return relabel(rows, labels)
