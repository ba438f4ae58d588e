"""The risk contract: (outputs, truth, row weights) → a number.

Risks are vectorised for the bootstrap: outputs are shaped (..., rows), weights (draws, rows),
and the result (draws, ...).
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from larp.arrays import Array, Floats, Integers

Risk: TypeAlias = Callable[[Array, Array, Floats], Floats]


def error(outputs: Array, truth: Array, weights: Floats) -> Floats:
    """The share of rows classified wrongly."""
    mistakes = np.tensordot(weights, outputs != truth, axes=(1, -1))
    return np.asarray((mistakes.T / weights.sum(axis=1)).T)


def balanced_error(outputs: Array, truth: Array, weights: Floats) -> Floats:
    """The mean of the classes' error rates, so that a rare class counts as much as any."""
    classes = np.unique(truth, return_inverse=True)[1]
    return error(outputs, truth, weights / sum_by_class(weights, classes)[:, classes])


def sum_by_class(values: Floats, classes: Integers) -> Floats:
    """Sum the columns of `values` that share a class."""
    membership = csr_array((np.ones(len(classes)), (np.arange(len(classes)), classes)))
    return np.asarray(values @ membership)


def plain(risk: Risk, outputs: Array, truth: Array) -> Floats:
    """Measure a risk with every row counted once."""
    return np.asarray(risk(outputs, truth, np.ones((1, len(truth))))[0])
