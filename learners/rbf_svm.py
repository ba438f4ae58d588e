"""An RBF SVM that scales, by sharing one Nyström map φ among all subsets.

For each class against the rest it minimises  ½‖w‖² + C Σᵢ max(0, 1 − yᵢ w·φ(xᵢ))².
The map is drawn from the features of all training rows. It never sees a label.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_random_state, gen_batches

from larp.learners.base import Classifier
from larp.learners.constraints import COUNT, POSITIVE, one_of
from larp.learners.contract import Array

_ROWS_AT_ONCE = 4096
_JITTER = 1e-4  # keeps the landmarks' kernel invertible when some of them coincide


@dataclass(eq=False, repr=False)
class RBFSVM(Classifier):
    """A fast RBF SVM, on a kernel map of up to 1,000 landmark rows."""

    C: float = 1
    gamma: float | str = "scale"
    n_landmarks: int = 1000
    random_state: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[object]]] = {
        "C": [POSITIVE],
        "gamma": [POSITIVE, one_of("scale")],
        "n_landmarks": [COUNT],
        "random_state": ["random_state"],
    }

    def fit(self, X: Array, y: Array) -> Self:
        X, codes = self._start_fit(X, y)
        self.coef_ = self._solve(self._fit_map(X), codes)
        return self

    def decision_function(self, X: Array) -> Array:
        margins = self._kernel(self._check_queries(X)) @ self.coef_
        return margins[:, 0] if len(self.classes_) == 2 else margins

    def predict(self, X: Array) -> Array:
        return self._decide(self._kernel(self._check_queries(X)) @ self.coef_)

    def predict_from_subsets(
        self, X: Array, y: Array, subsets: Sequence[Array], queries: Array
    ) -> Iterator[Array]:
        X, codes = self._start_fit(X, y)
        mapped, query_kernel = self._fit_map(X), self._kernel(queries)
        for rows in subsets:
            yield self._decide(query_kernel @ self._solve(mapped[rows], codes[rows]))

    def _fit_map(self, X: Array) -> Array:
        """Map X in a basis that makes the objective's curvature on all rows the identity.

        Every subset's problem is then well conditioned, and L-BFGS needs few passes.
        """
        chosen = check_random_state(self.random_state).permutation(len(X))[: self.n_landmarks]
        self.landmarks_ = X[chosen].astype(np.float64)
        spread = X.shape[1] * X.var(dtype=np.float64)
        self.gamma_ = 1 / (spread or 1) if self.gamma == "scale" else self.gamma

        mapped = self._kernel(X)
        identity = np.eye(mapped.shape[1])
        penalty = identity * _JITTER
        penalty[:-1, :-1] += rbf_kernel(self.landmarks_, gamma=self.gamma_)
        penalty[-1, -1] = 1
        curvature = penalty.copy()
        for rows in gen_batches(len(X), _ROWS_AT_ONCE):
            block = mapped[rows].astype(np.float64)  # float32 would lose the small eigenvalues
            curvature += 2 * self.C * (block.T @ block)

        basis = solve_triangular(cholesky(curvature), identity)
        self.basis_ = basis.astype(np.float32)
        self.penalty_ = (basis.T @ penalty @ basis).astype(np.float32)
        for rows in gen_batches(len(X), _ROWS_AT_ONCE):
            mapped[rows] = mapped[rows] @ self.basis_
        return mapped

    def _kernel(self, X: Array) -> Array:
        """Each row's kernel with each landmark, and a last column of ones for the intercept."""
        kernel = np.ones((len(X), len(self.landmarks_) + 1), dtype=np.float32)
        for rows in gen_batches(len(X), _ROWS_AT_ONCE):
            kernel[rows, :-1] = rbf_kernel(X[rows], self.landmarks_, gamma=self.gamma_)
        return kernel

    def _solve(self, mapped: Array, codes: Array) -> Array:
        """Return the coefficients of `_kernel`'s columns, one set for each class."""
        positives = np.array([1]) if len(self.classes_) == 2 else np.arange(len(self.classes_))
        signs = np.where(codes[:, np.newaxis] == positives, 1, -1).astype(np.float32)
        shape = (mapped.shape[1], len(positives))

        def objective(flat: Array) -> tuple[float, Array]:
            weights = flat.reshape(shape).astype(np.float32)
            slack = np.maximum(0, 1 - signs * (mapped @ weights))
            shrink = self.penalty_ @ weights
            value = (weights * shrink).sum(dtype=float) / 2 + self.C * (slack**2).sum(dtype=float)
            gradient = shrink - 2 * self.C * ((signs * slack).T @ mapped).T
            return float(value), gradient.ravel().astype(np.float64)

        start = np.zeros(shape).ravel()
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
        return np.asarray(self.basis_ @ best.x.reshape(shape).astype(np.float32))

    def _decide(self, margins: Array) -> Array:
        return self._best_class(
            np.hstack([-margins, margins]) if len(self.classes_) == 2 else margins
        )
