"""Tally soft class memberships against the labels."""

import numpy as np
from scipy.sparse import csr_array

from larp.arrays import Floats, Integers


def count_by_label(memberships: Floats, labels: Integers) -> Floats:
    """Return counts[class, label]."""
    classes, rows = memberships.shape
    by_label = csr_array((np.ones(rows), labels, np.arange(rows + 1)), shape=(rows, classes))
    return np.asarray(memberships @ by_label)
