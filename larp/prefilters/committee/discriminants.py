"""Discriminant analysis. A fold's model is the sums over all rows less the fold's own."""

import numpy as np
from sklearn.decomposition import PCA

from larp.arrays import Floats
from larp.prefilters.committee.member import Member

_LEAST_WEIGHT = 1e-3
_DEGREES_OF_FREEDOM = 8


class _Discriminant(Member[Floats]):
    most_dimensions: int

    def __init__(self, features: list[Floats], scale: Floats) -> None:
        self._axes = _main_axes(np.vstack(features) * scale, self.most_dimensions) * scale[:, None]
        self.sample = [self.describe(part) for part in features]
        self._scatters = _outside_each_fold([part.T @ part for part in self.sample])

    def describe(self, features: Floats, fold: int = 0) -> Floats:
        return features @ self._axes

    def _pool(self, targets: list[Floats]) -> Floats:
        """Set each fold's class sizes and means, and return its shrunk within-class covariance."""
        weights = [part.astype(np.float64) for part in targets]
        self._sizes = _outside_each_fold([part.sum(axis=1) for part in weights]) + _LEAST_WEIGHT
        sums = _outside_each_fold(list(map(np.matmul, weights, self.sample)))
        self._means = sums / self._sizes[..., None]
        rows = self._sizes.sum(axis=1)[:, None, None]
        within = (self._scatters - self._means.mT @ sums) / rows
        dimensions = within.shape[-1]
        variance = np.linalg.trace(within)[:, None, None].clip(min=0) / dimensions
        shrinkage = 0.9 * np.minimum(1, dimensions / rows) + 1e-4
        return np.asarray(
            (1 - shrinkage) * within + (shrinkage * variance + 1e-5) * np.eye(dimensions)
        )

    def _opinion(self, log_densities: Floats, fold: int) -> Floats:
        """These models are overconfident far from a class, so large gaps count as their log."""
        joint = log_densities + np.log(self._sizes[fold])[:, None]
        return np.asarray(-2 * np.log1p((joint.max(axis=0) - joint) / 2, dtype=np.float32))


class LinearDiscriminant(_Discriminant):
    """Gaussian classes that share one covariance."""

    most_dimensions = 256

    def teach(self, targets: list[Floats]) -> None:
        self._slopes = np.linalg.solve(self._pool(targets), self._means.mT).mT

    def opine(self, rows: Floats, fold: int) -> Floats:
        slopes = self._slopes[fold]
        offsets = np.vecdot(slopes, self._means[fold])[:, None] / 2
        return self._opinion(slopes @ rows.T - offsets, fold)


class QuadraticDiscriminant(_Discriminant):
    """Student's t classes, each with its own covariance, shrunk towards the shared one."""

    most_dimensions = 32

    def teach(self, targets: list[Floats]) -> None:
        shared = self._pool(targets)[:, None]
        scatters = _outside_each_fold(list(map(_class_scatters, self.sample, targets)))
        sizes, means = self._sizes[..., None, None], self._means[..., None]
        prior_rows = shared.shape[-1]
        covariances = (scatters - sizes * means * means.mT + prior_rows * shared) / (
            sizes + prior_rows
        )
        self._whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).mT

    def opine(self, rows: Floats, fold: int) -> Floats:
        whiteners = self._whiteners[fold]
        whitened = (
            (rows - mean) @ whitener
            for mean, whitener in zip(self._means[fold], whiteners, strict=True)
        )
        distances = np.array([np.einsum("ij,ij->i", offsets, offsets) for offsets in whitened])
        tails = (
            (_DEGREES_OF_FREEDOM + rows.shape[1]) / 2 * np.log1p(distances / _DEGREES_OF_FREEDOM)
        )
        volumes = np.log(np.linalg.diagonal(whiteners)).sum(axis=1, keepdims=True)
        return self._opinion(volumes - tails, fold)


def _main_axes(rows: Floats, most: int) -> Floats:
    if rows.shape[1] <= most:
        return np.eye(rows.shape[1])
    with np.errstate(invalid="ignore"):  # constant rows have no share of variance
        pca = PCA(min(most, len(rows)), random_state=0).fit(rows)
    return np.asarray(pca.components_.T, dtype=np.float64)


def _class_scatters(rows: Floats, targets: Floats) -> Floats:
    return np.array([(rows.T * weights) @ rows for weights in targets])


def _outside_each_fold(sums: list[Floats]) -> Floats:
    stacked = np.array(sums)
    return np.asarray(stacked.sum(axis=0) - stacked)
