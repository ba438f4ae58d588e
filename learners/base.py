"""What our own classifiers have in common."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from larp.learners.contract import Array


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Subclasses are dataclasses, whose generated constructor only stores its arguments."""

    _array_checks: ClassVar[dict[str, Any]] = {"dtype": np.float32}

    def _start_fit(self, X: Array, y: Array) -> tuple[Array, Array]:
        """Check the parameters and data, and code the labels from 0."""
        self._validate_params()
        X, y = validate_data(self, X, y, **self._array_checks)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return X, codes

    def _check_queries(self, X: Array) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False, **self._array_checks))

    def _best_class(self, scores: Array) -> Array:
        return np.asarray(self.classes_[scores.argmax(axis=1)])
