"""A learner as a study names it: small enough to send to a worker, and built there."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, Self

from sklearn.base import is_classifier

from larp.errors import LarpError, unknown_name
from larp.learners import LEARNERS as LEARNER_PATHS
from larp.learners.contract import takes_trusted
from larp.local_paths import without_folders
from larp.output import Output
from larp.registry import Registry
from larp.seeds import derive_seed

LEARNERS = Registry("learner", LEARNER_PATHS)


@dataclass(frozen=True)
class Learner:
    kind: str
    """A name from `LEARNERS`, or the import path of a classifier or of a function to make one."""
    params: Mapping[str, Any] = field(default_factory=dict)
    view: str | None = None
    """Overrides the view that the estimator asks for."""
    output: Output = field(default_factory=Output)
    """What its fits leave for the study's risk to judge."""

    @classmethod
    def family(cls, kind: str, params: Mapping[str, Any], view: str | None = None) -> list[Self]:
        """Make one learner for each combination of the parameters that are lists."""
        choices = [value if isinstance(value, list) else [value] for value in params.values()]
        if not all(choices):
            raise LarpError(f"The learner {kind!r} has a parameter with an empty list of values.")
        return [
            cls(kind, dict(zip(params, values, strict=True)), view) for values in product(*choices)
        ]

    @property
    def name(self) -> str:
        settings = {**self.params, **({"view": self.view} if self.view else {})}
        listed = ", ".join(f"{key}={value}" for key, value in without_folders(settings).items())
        return f"{self.kind}({listed})" if listed else self.kind

    @property
    def view_name(self) -> str:
        return self.view or getattr(self.build(), "view", "columns")

    @property
    def is_random(self) -> bool:
        estimator = self.build()
        return bool(_seed_parameters(estimator)) and not getattr(estimator, "ignores_seed", False)

    @cached_property
    def weight(self) -> float:
        """A fit's rough cost, to order a queue by: networks and ensembles take ten times others."""
        return 10 if self.is_network or "n_estimators" in self.build().get_params() else 1

    @cached_property
    def is_network(self) -> bool:
        return getattr(self.build(), "uses_gpu", False)

    @property
    def wants_gpu(self) -> bool:
        return self.is_network and self.params.get("device") != "cpu"

    @property
    def takes_trusted(self) -> bool:
        return takes_trusted(self.build())

    @property
    def needs_trusted(self) -> bool:
        return getattr(self.build(), "needs_trusted", False)

    @property
    def shares_work(self) -> bool:
        return self.output.shares_work(self.build())

    @property
    def refusal(self) -> str | None:
        return self.output.refusal(self.build(), self.view_name)

    def build(self, seed: int = 0) -> Any:
        """Return a new estimator. A `random_state` that the user gave is mixed with `seed`."""
        estimator = self._construct()
        given = _seed_parameters(estimator)
        return estimator.set_params(**{key: derive_seed(seed, given[key]) for key in given})

    def check(self) -> None:
        """Refuse a wrong parameter now, and not from a worker some minutes later."""
        try:
            estimator = self.build()
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
        except (TypeError, ValueError) as error:
            raise LarpError(f"Cannot build the learner {self.name!r}: {error}") from error
        if self.refusal:
            raise LarpError(f"The risk cannot judge the learner {self.name!r}: {self.refusal}.")

    def _construct(self) -> Any:
        make = LEARNERS.resolve(self.kind)
        accepted = inspect.signature(make).parameters
        estimator = make(**{key: self.params[key] for key in self.params if key in accepted})
        classifies = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
        if not (classifies or getattr(estimator, "estimates_mean", False)):
            raise LarpError(f"The learner {self.kind!r} is not a scikit-learn classifier.")
        others = {key: self.params[key] for key in self.params if key not in accepted}
        known = estimator.get_params()
        for key in others.keys() - known.keys():
            raise LarpError(unknown_name(f"{self.kind} parameter", key, known))
        return estimator.set_params(**others)


def _seed_parameters(estimator: Any) -> dict[str, Any]:
    parameters = estimator.get_params()
    return {key: parameters[key] for key in parameters if key.endswith("random_state")}
