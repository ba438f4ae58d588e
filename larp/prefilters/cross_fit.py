"""Class probabilities for each row from a model that saw neither it nor its group."""

from typing import Any

import numpy as np
from sklearn.base import clone

from larp.arrays import Array, Floats, Integers


def cross_fit(estimator: Any, X: Array, labels: Integers, folds: Integers, classes: int) -> Floats:
    """Predict each fold from the others. Rows labelled -1 are predicted, but never trained on."""
    probabilities = np.zeros((len(labels), classes), dtype=np.float32)
    for fold in np.unique(folds):
        held, seen = np.flatnonzero(folds == fold), (folds != fold) & (labels >= 0)
        present, codes = np.unique(labels[seen], return_inverse=True)
        if len(present) < 2:
            probabilities[held] = 1 / classes
            continue
        model = clone(estimator).fit(X[seen], codes)
        probabilities[np.ix_(held, present)] = model.predict_proba(X[held])
    return probabilities
