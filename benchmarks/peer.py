"""cleanlab, with its defaults, as its documentation uses it."""

import warnings

import numpy as np
from cleanlab.filter import find_label_issues
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from larp.arrays import Floats, Integers, Mask


def flag_from_probabilities(probabilities: Floats, labels: Integers) -> Mask:
    with warnings.catch_warnings(action="ignore"):  # about classes with few rows
        return np.asarray(find_label_issues(labels, probabilities, n_jobs=1))


def flag_with_boosting(features: Floats, labels: Integers, seed: int) -> Mask:
    model = HistGradientBoostingClassifier(random_state=seed)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        probabilities = cross_val_predict(model, features, labels, cv=folds, method="predict_proba")
    return flag_from_probabilities(probabilities, labels)
