"""The learner contract: any scikit-learn classifier, which may also fit many subsets at once.

Two optional class attributes tell a study how to run it: `view`, the array that it trains on
(`"columns"` if absent), and `uses_gpu`.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

Array: TypeAlias = NDArray[Any]


@runtime_checkable
class SharesWork(Protocol):
    def predict_from_subsets(
        self, X: Array, y: Array, subsets: Sequence[Array], queries: Array
    ) -> Iterator[Array]:
        """Fit on each subset of row positions, and yield its predictions for `queries`.

        A subset's predictions must not depend on which others came with it, or on their order.
        """


def predict_from_subsets(
    estimator: Any, X: Array, y: Array, subsets: Sequence[Array], queries: Array
) -> Iterator[Array]:
    """Do as `SharesWork.predict_from_subsets`, for any classifier."""
    if isinstance(estimator, SharesWork):
        yield from estimator.predict_from_subsets(X, y, subsets, queries)
        return
    for rows in subsets:
        # Some libraries refuse labels with gaps, which a subset that lacks a class would have.
        classes, codes = np.unique(y[rows], return_inverse=True)
        predicted = clone(estimator).fit(X[rows], codes).predict(queries)
        yield classes[np.ravel(predicted).astype(np.intp)]
