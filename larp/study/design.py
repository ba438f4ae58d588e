"""Resolve a configuration's names into data and methods, refusing whatever cannot work."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

import pandas as pd
from pydantic import ValidationError

from larp.corruptions import CORRUPTIONS
from larp.corruptions.base import Corruption
from larp.data import DATASETS, VIEWS
from larp.data.dataset import Dataset, Modality
from larp.data.files import ReadOptions, Source, read_source
from larp.errors import LarpError, explain
from larp.learner import Learner
from larp.method import Method
from larp.prefilters import PREFILTERS
from larp.prefilters.base import Prefilter
from larp.prefilters.chain import Chain
from larp.price import RISKS
from larp.price.risks import PlainRisk, Risk
from larp.registry import Registry
from larp.seeds import derive_seed
from larp.store import digest
from larp.study.candidates import OwnCut
from larp.study.config import CorruptionSpec, LearnerSpec, MethodSpec, StudyConfig

M = TypeVar("M", bound=Method)

_DEFAULT_LEARNERS = {
    "images": ("cnn", "rbf-svm", "xgboost"),
    "table": ("mlp", "linear-svm", "rbf-svm", "xgboost", "random-forest"),
}
_HUBER_LEARNERS = Learner.family("huber", {"delta": [0.01, 1]})
_TABLE_VIEWS = ("columns", "values")
_FIRST_STAGES = {"shortcut": "shortcut", "features": "autoencoder", "values": "stahel-donoho"}
_VALUE_PREFILTERS = ("quantile", "z-score", "stahel-donoho")
LABEL_PREFILTER = "committee"


@dataclass(frozen=True)
class Loaded:
    """Data that many studies can share."""

    dataset: Dataset
    source: Source | None = None
    """The files behind the dataset, unless it is a named one."""

    @cached_property
    def digest(self) -> str:
        return digest(self.dataset)[:16]


@dataclass(frozen=True)
class Design:
    config: StudyConfig
    loaded: Loaded
    corruptions: tuple[Corruption, ...]
    prefilters: dict[str, Prefilter]
    learners: tuple[Learner, ...]
    risk: Risk
    limit: float | None = None
    """A share of all rows to try dropping, for a curator who has capped or fixed it."""
    own_cuts: Mapping[str, OwnCut] = field(default_factory=dict)
    """By prefilter, for a curation, which first weighs the evidence on all its rows."""

    @classmethod
    def resolve(
        cls, config: StudyConfig, given: pd.DataFrame | Source | Loaded | None = None
    ) -> Self:
        corruptions = {str(spec): _corruption(spec) for spec in config.corruptions}
        specs = config.prefilters or _default_prefilters(corruptions.values())
        prefilters = {str(spec): _prefilter(spec) for spec in specs}
        risk = _risk(config.risk)
        learners = _learners(config.learners, risk)

        # Last, since it can take a download.
        loaded = given if isinstance(given, Loaded) else load(config, given)
        modality = loaded.dataset.modality
        for name, corruption in corruptions.items():
            _require(modality in corruption.modalities, name, modality)
        for name, prefilter in prefilters.items():
            _require(all(modality in part.modalities for part in prefilter.parts()), name, modality)
        for learner in learners:
            needs_images = learner.view_name not in _TABLE_VIEWS
            _require(modality == "images" or not needs_images, learner.name, modality)
        _require(modality in risk.modalities, config.risk.name, modality)
        risk.truth(loaded.dataset)  # which refuses data that it cannot judge
        _check_classes(loaded.dataset, risk, corruptions, config.data_name)
        return cls(
            config=config,
            loaded=loaded,
            corruptions=tuple(corruptions[str(spec)] for spec in config.corruptions),
            prefilters=prefilters,
            learners=learners or _default_learners(modality, risk),
            risk=risk,
        )

    @property
    def dataset(self) -> Dataset:
        return self.loaded.dataset

    @property
    def source(self) -> Source | None:
        return self.loaded.source

    @property
    def data_digest(self) -> str:
        return self.loaded.digest

    @property
    def folder(self) -> Path:
        """Only the same study of the same data can overwrite a default folder."""
        slug = re.sub(r"[^\w.]+", "-", self.config.title)[:60]
        study = derive_seed(self.config.decisive(), self.config.data, self.data_digest)
        return self.config.out or Path("larp-results", f"{slug}-{study:08x}")

    @property
    def seeds(self) -> range:
        return range(self.config.first_seed, self.config.first_seed + self.config.seeds)

    @property
    def needing_trusted(self) -> list[str]:
        """The names of the prefilters and learners that cannot do without trusted rows."""
        prefilters = [
            name
            for name, prefilter in self.prefilters.items()
            if any(part.needs_trusted for part in prefilter.parts())
        ]
        return [*prefilters, *(each.name for each in self.learners if each.needs_trusted)]

    def is_timed(self, seed: int) -> bool:
        """Times differ from run to run, so only a game that asks for them gets any."""
        game = self.config.game
        return game is not None and game.cost_per_second is not None and seed == self.seeds[0]


def load(config: StudyConfig, given: pd.DataFrame | Source | None = None) -> Loaded:
    """Data that is `given` stands in for the data that the configuration names."""
    if given is None and _is_name(config.data):
        return Loaded(_load_named(config))
    if not isinstance(given, Source):
        given = read_source(Path(config.data) if given is None else given, config)
    return Loaded(given.dataset, given)


def _is_name(data: str) -> bool:
    """A bare word or `module:function` is a name, unless only a file goes by it."""
    looks_like_one = re.fullmatch(r"[\w-]+|[\w.]+:[\w.]+", data)
    return data in DATASETS.paths or bool(looks_like_one and not Path(data).exists())


def _load_named(config: StudyConfig) -> Dataset:
    read = DATASETS.resolve(config.data)
    for option in ReadOptions.model_fields.keys() & config.decisive():
        raise LarpError(
            f"The setting {option!r} is for your own files, not the dataset {config.data!r}. "
            f"If you mean a file or folder of that name, write ./{config.data}"
        )
    dataset = read()
    if not isinstance(dataset, Dataset):
        raise LarpError(f"{config.data} returned a {type(dataset).__name__}, not a Dataset.")
    return dataset


def _corruption(spec: CorruptionSpec) -> Corruption:
    rate = {} if spec.rate is None else {"rate": spec.rate}
    return _method(CORRUPTIONS, Corruption, spec.name, spec.params | rate)  # type: ignore[type-abstract]


def _prefilter(spec: MethodSpec) -> Prefilter:
    """Names joined by + make a chain, whose `params` has a table for each name."""
    names = [name.strip() for name in spec.name.split("+")]
    if len(names) == 1:
        return _method(PREFILTERS, Prefilter, spec.name, spec.params)  # type: ignore[type-abstract]
    if "oracle" in names:
        raise LarpError("The oracle cannot be part of a chain. Offer it as a prefilter of its own.")
    if strays := spec.params.keys() - names:
        raise LarpError(f"The params of {spec.name!r} go under its stages' names, not {strays}.")
    stages = [
        _prefilter(MethodSpec.read(name=name, params=spec.params.get(name))) for name in names
    ]
    return Chain(stages=tuple(stages))


def _default_prefilters(corruptions: Iterable[Corruption]) -> list[MethodSpec]:
    damage = {corruption.damage for corruption in corruptions}
    if damage == {"values"}:
        return [MethodSpec(name=name) for name in (*_VALUE_PREFILTERS, "oracle")]
    stages = [name for kind, name in _FIRST_STAGES.items() if kind in damage]
    if "labels" in damage or not stages:
        stages.append(LABEL_PREFILTER)
    return [MethodSpec(name="+".join(stages)), MethodSpec(name="oracle")]


def _risk(spec: MethodSpec) -> Risk:
    found = RISKS.resolve(spec.name)
    if isinstance(found, type) or not callable(found):
        return _method(RISKS, Risk, spec.name, spec.params)  # type: ignore[type-abstract]
    if spec.params:
        raise LarpError(f"The risk {spec.name!r} has no parameters.")
    return PlainRisk(name=spec.name, formula=found)


def _default_learners(modality: Modality, risk: Risk) -> tuple[Learner, ...]:
    """The usual ones, as far as the risk can judge them."""
    usual = [*map(Learner, _DEFAULT_LEARNERS[modality])] if risk.classifies else _HUBER_LEARNERS
    judged = [replace(each, output=risk.output) for each in usual]
    if all(each.refusal for each in judged):
        raise LarpError("The risk can judge none of the default learners. Name some that it can.")
    return tuple(each for each in judged if not each.refusal)


def _learners(specs: Iterable[LearnerSpec], risk: Risk) -> tuple[Learner, ...]:
    families = (Learner.family(spec.name, spec.params, spec.view) for spec in specs)
    by_name = {each.name: replace(each, output=risk.output) for each in chain(*families)}
    for learner in by_name.values():
        learner.check()
        VIEWS.resolve(learner.view_name)
    return tuple(by_name.values())


def _method(registry: Registry, contract: type[M], name: str, params: dict[str, Any]) -> M:
    kind = registry.resolve(name)
    if not (isinstance(kind, type) and issubclass(kind, contract)):
        raise LarpError(f"{name!r} must subclass {contract.__module__}.{contract.__name__}.")
    try:
        return kind.model_validate(params)
    except ValidationError as error:
        hint = f" For example: {name}:0.2" if error.errors()[0]["loc"] == ("rate",) else ""
        raise LarpError(explain(error, kind, f"{name} parameter") + hint) from error


def _check_classes(
    dataset: Dataset, risk: Risk, corruptions: Mapping[str, Corruption], data: str
) -> None:
    if len(dataset.classes) > 1:
        return
    if risk.classifies:
        raise LarpError(f'{data} has no classes to tell. For its mean, set risk = "squared-error".')
    for name, corruption in corruptions.items():
        if corruption.damage == "labels":
            raise LarpError(f"{name!r} changes labels, but {data} has none. Try contamination:0.2.")


def _require(suits: bool, name: str, modality: Modality) -> None:
    if not suits:
        data = "a table" if modality == "table" else "images"
        raise LarpError(f"{name!r} does not work on {data}. `larp list` shows what does.")
