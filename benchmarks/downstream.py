"""Six unlike learners, none of them tuned, to train on what a filter keeps."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from larp.arrays import Floats, Integers


def predict_with_each(features: Floats, labels: Integers, test: Floats, seed: int) -> Integers:
    """Return a row of test predictions for each learner."""
    learners = [
        LogisticRegression(max_iter=500),
        SVC(),
        XGBClassifier(n_estimators=40, max_bin=64, random_state=seed),
        RandomForestClassifier(n_estimators=50, random_state=seed),
        DecisionTreeClassifier(random_state=seed),
        KNeighborsClassifier(),
    ]
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) == 1:  # a filter deleted the other class
        return np.full((len(learners), len(test)), classes[0])
    return np.stack([classes[learner.fit(features, codes).predict(test)] for learner in learners])


def logistic_log_loss(features: Floats, labels: Integers, test: Floats, truth: Integers) -> float:
    """Dropping hard rows leaves accuracy as it is, and shows in the probabilities."""
    classes = max(labels.max(), truth.max()) + 1
    chances = np.zeros((len(test), classes))
    if len(present := np.unique(labels)) == 1:
        chances[:, present] = 1
    else:
        chances[:, present] = (
            LogisticRegression(max_iter=500).fit(features, labels).predict_proba(test)
        )
    chances = (chances + 1e-6) / (chances + 1e-6).sum(axis=1, keepdims=True)
    return float(log_loss(truth, chances, labels=np.arange(classes)))
