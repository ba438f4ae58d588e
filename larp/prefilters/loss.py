"""Out-of-fold loss: −log p(label | row), from a model that did not train on the row."""

from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from larp.arrays import Floats
from larp.data import VIEWS
from larp.data.dataset import Dataset
from larp.data.splits import assign_folds
from larp.learner import Learner
from larp.prefilters.base import Prefilter, Scores
from larp.prefilters.cross_fit import cross_fit
from larp.seeds import generator

_DEFAULT_JUDGES = {
    "table": Learner("xgboost", {"max_depth": 4, "learning_rate": 0.1}),
    "images": Learner("cnn", {"epochs": 5}),
}


class OutOfFoldLoss(Prefilter):
    """Drops the rows whose labels one model finds least likely, out of fold."""

    learner: str | None = None
    """Any learner that gives probabilities. By default, shallow boosting or a briefly run CNN."""
    params: dict[str, Any] = Field(default_factory=dict)
    folds: int = Field(default=4, ge=2)

    @model_validator(mode="after")
    def _judge_gives_probabilities(self) -> Self:
        if self.learner is None:
            if self.params:
                raise ValueError("params belong to a learner, so name one")
            return self
        judge = Learner(self.learner, self.params)
        judge.check()
        if not hasattr(judge.build(), "predict_proba"):
            raise ValueError(f"the learner {self.learner!r} gives no probabilities")
        return self

    def score(self, train: Dataset, trusted: Dataset | None, seed: int) -> Scores:
        probabilities = self.probabilities(train, seed)
        given = probabilities[np.arange(len(train)), train.labels]
        return Scores(-np.log(given.clip(1e-12)), suggested=probabilities.argmax(axis=1))

    def probabilities(self, train: Dataset, seed: int) -> Floats:
        judge = _DEFAULT_JUDGES[train.modality]
        if self.learner:
            judge = Learner(self.learner, self.params)
        (X,) = VIEWS.resolve(judge.view_name)(train)
        folds = assign_folds(train, self.folds, generator("loss folds", seed))
        return cross_fit(judge.build(seed), X, train.labels, folds, len(train.classes))
