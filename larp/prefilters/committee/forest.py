"""Forests whose leaves are relabelled without growing them again."""

import math
from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn import config_context
from sklearn.preprocessing import normalize
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from larp.arrays import Floats, Integers, Mask
from larp.prefilters.committee.member import Member
from larp.threads import in_threads

_MOST_CLASSES_TO_GROW_ON = 32
_LEAST_VOTE = 0.005
"""Smaller probabilities are left out, so that the votes of many classes stay sparse."""
_SMOOTHING = 0.04


class Forest(Member[csr_array]):
    """Each tree learns from half of the folds and votes on the others."""

    most_rows_to_grow_on = 6000

    def __init__(
        self, features: list[Floats], targets: list[Floats], trees: int, rng: np.random.Generator
    ) -> None:
        folds = len(features)
        halves = np.array([rng.permutation(folds) < folds // 2 for _ in range(trees // 2)])
        self._learns_from: Mask = np.vstack([halves, ~halves])
        rows, classes = np.vstack(features), np.hstack(targets).argmax(axis=0)
        seen = np.repeat(self._learns_from, [len(fold) for fold in features], axis=1)
        self._trees = in_threads(
            lambda plan: self._grow(rows, classes, *plan).tree_,
            zip(seen, rng.spawn(len(seen)), strict=True),
        )
        self._first_node = np.cumsum([0, *(tree.node_count for tree in self._trees)])
        self.sample = [self.describe(part, fold) for fold, part in enumerate(features)]
        homes = vstack(list(map(self._leaves, features, self._learns_from.T)))
        self._leaf_means = csr_array(normalize(homes.T, norm="l1"))

    @property
    def importances(self) -> Floats:
        """How much each column's splits purified the classes."""
        gains = [tree.compute_feature_importances(normalize=False) for tree in self._trees]
        return np.asarray(np.maximum(np.sum(gains, axis=0), 0))

    def describe(self, features: Floats, fold: int) -> csr_array:
        return self._leaves(features, ~self._learns_from[:, fold])

    def teach(self, targets: list[Floats]) -> None:
        votes = np.hstack(targets).T
        self._votes = self._leaf_means @ csr_array(votes * (votes >= _LEAST_VOTE))

    def opine(self, rows: csr_array, fold: int) -> Floats:
        shares = (rows @ self._votes).toarray().T / np.sum(~self._learns_from[:, fold])
        return np.asarray(np.log(shares + _SMOOTHING / len(shares), dtype=np.float32))

    def _leaves(self, features: Floats, trees: Mask) -> csr_array:
        """Mark the leaf that each row reaches in each of these trees."""
        leaves = [
            self._first_node[tree] + self._trees[tree].apply(features)
            for tree in np.flatnonzero(trees)
        ]
        reached = np.column_stack(leaves).ravel()
        starts = np.arange(len(features) + 1) * len(leaves)
        marks = np.ones(len(reached), dtype=np.float32)
        return csr_array((marks, reached, starts), shape=(len(features), self._first_node[-1]))

    def _grow(
        self, features: Floats, classes: Integers, seen: Mask, rng: np.random.Generator
    ) -> DecisionTreeClassifier:
        rows = rng.permutation(np.flatnonzero(seen))[: self.most_rows_to_grow_on]
        # A tree's time and memory grow with its classes, so each merges many in its own way.
        merged = rng.permutation(classes.max() + 1) % _MOST_CLASSES_TO_GROW_ON
        tree = self._seedling(features.shape[1], int(merged.max()) + 1, int(rng.integers(2**31)))
        with config_context(skip_parameter_validation=True):
            return tree.fit(features[rows], merged[classes[rows]], check_input=False)

    @abstractmethod
    def _seedling(self, columns: int, classes: int, seed: int) -> DecisionTreeClassifier: ...


class RandomisedForest(Forest):
    """Splits at random places, down to tiny leaves. It follows smooth and local structure."""

    def _seedling(self, columns: int, classes: int, seed: int) -> DecisionTreeClassifier:
        tried = min(columns, max(2, int(1.5 * math.sqrt(columns))))
        return ExtraTreeClassifier(min_samples_leaf=2, max_features=tried, random_state=seed)


class GreedyForest(Forest):
    """Takes the best few splits. It finds sharp rules, and the columns that matter among many."""

    most_rows_to_grow_on = 3000

    def _seedling(self, columns: int, classes: int, seed: int) -> DecisionTreeClassifier:
        return DecisionTreeClassifier(
            min_samples_leaf=5,
            max_depth=10,
            max_leaf_nodes=12 + 4 * classes,
            max_features=math.ceil(min(0.6 * columns, 3 * math.sqrt(columns))),
            random_state=seed,
        )
