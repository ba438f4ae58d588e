"""XGBoost, for labels of any kind."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from larp.learners.base import Classifier
from larp.learners.constraints import COUNT, NON_NEGATIVE, POSITIVE, SHARE
from larp.learners.contract import Array


@dataclass(eq=False, repr=False)
class XGBoost(Classifier):
    """Gradient-boosted trees, with XGBoost's defaults.

    The parameters are listed because XGBoost itself accepts a mistyped one in silence. For the
    others, use the import path `xgboost:XGBClassifier`.
    """

    n_estimators: int = 100
    max_depth: int = 6
    learning_rate: float = 0.3
    min_child_weight: float = 1
    reg_lambda: float = 1
    subsample: float = 1
    colsample_bytree: float = 1
    random_state: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[object]]] = {
        "n_estimators": [COUNT],
        "max_depth": [COUNT],
        "learning_rate": [POSITIVE],
        "min_child_weight": [NON_NEGATIVE],
        "reg_lambda": [NON_NEGATIVE],
        "subsample": [SHARE],
        "colsample_bytree": [SHARE],
        "random_state": ["random_state"],
    }

    def fit(self, X: Array, y: Array) -> Self:
        from xgboost import XGBClassifier

        self.model_ = XGBClassifier(**self.get_params()).fit(*self._start_fit(X, y))
        return self

    def predict_proba(self, X: Array) -> Array:
        X = self._check_queries(X)
        return np.asarray(self.model_.predict_proba(X))

    def predict(self, X: Array) -> Array:
        return self._best_class(self.predict_proba(X))
