"""The scikit-learn face of every network. A subclass supplies the layers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state

from larp.learners.base import Classifier
from larp.learners.constraints import COUNT, NON_NEGATIVE, POSITIVE, one_of
from larp.learners.contract import Array
from larp.learners.plan import Augmentation, Recipe

if TYPE_CHECKING:
    from torch import nn

    from larp.learners.training import Trained


@dataclass(eq=False, repr=False, kw_only=True)
class Network(TransformerMixin, Classifier):  # type: ignore[misc]
    """Trains with AdamW, on a learning rate that warms up and then falls linearly to zero."""

    epochs: int = 10
    min_steps: int = 150
    """Even a small subset gets these, so that filtering is not blamed for too little training."""
    batch_size: int = 128
    learning_rate: float = 0.01
    weight_decay: float = 0.01
    device: str = "auto"
    random_state: int | None = None

    uses_gpu: ClassVar[bool] = True
    _parameter_constraints: ClassVar[dict[str, list[object]]] = {
        "epochs": [COUNT],
        "min_steps": [COUNT],
        "batch_size": [COUNT],
        "learning_rate": [POSITIVE],
        "weight_decay": [NON_NEGATIVE],
        "device": [one_of("auto", "cpu", "cuda")],
        "random_state": ["random_state"],
    }

    @abstractmethod
    def layers(self, row_shape: tuple[int, ...], classes: int) -> nn.Sequential:
        """Build the network. Its last layer maps features to logits."""

    def augmentation(self, row_shape: tuple[int, ...]) -> Augmentation:
        return Augmentation()

    def fit(self, X: Array, y: Array, *, record_margins: bool = False) -> Self:
        """With `record_margins`, `margins_` is each row's mean lead of its label over the rest."""
        X, codes = self._start_fit(X, y)
        (self.model_,) = self._train(X, codes, [np.arange(len(X))], record_margins)
        self.margins_ = self.model_.margins
        return self

    def predict_proba(self, X: Array) -> Array:
        X = self._check_queries(X)
        return np.asarray(softmax(self.model_.logits(X).astype(np.float64), axis=1))

    def predict(self, X: Array) -> Array:
        return self._best_class(self.predict_proba(X))

    def transform(self, X: Array) -> Array:
        """Return the features that the last layer sees."""
        X = self._check_queries(X)
        return self.model_.features(X)

    def predict_from_subsets(
        self, X: Array, y: Array, subsets: Sequence[Array], queries: Array
    ) -> Iterator[Array]:
        for model in self._train(*self._start_fit(X, y), subsets):
            yield self._best_class(model.logits(queries))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _train(
        self, X: Array, codes: Array, subsets: Sequence[Array], record_margins: bool = False
    ) -> Iterator[Trained]:
        from larp.learners.training import choose_device, train

        recipe = Recipe(
            epochs=self.epochs,
            min_steps=self.min_steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            augmentation=self.augmentation(X.shape[1:]),
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            record_margins=record_margins,
        )
        return train(
            lambda: self.layers(X.shape[1:], len(self.classes_)),
            X,
            codes,
            subsets,
            recipe,
            choose_device(self.device),
        )
