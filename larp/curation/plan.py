"""Which of a curator's rows train, choose and test, and with which methods."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from larp.curation.config import CurateConfig
from larp.curation.matching import Matches, identify
from larp.curation.overrides import read_overrides
from larp.curation.spot_check import SpotCheck
from larp.data.dataset import Dataset
from larp.data.embedding import can_load_backbones, is_tiny
from larp.data.files import Source, read_source
from larp.data.splits import assign_folds, hold_out
from larp.errors import LarpError
from larp.prefilters.base import Finding, Prefilter
from larp.prefilters.chain import Chain
from larp.prefilters.committee import Committee
from larp.prefilters.reference import Oracle
from larp.seeds import generator
from larp.study.candidates import OwnCut
from larp.study.config import RunConfig, StudyConfig
from larp.study.design import LABEL_PREFILTER, Design
from larp.study.result import Quality
from larp.study.splits import HELD_OUT_SHARE, Splits, apart_from, split_test

_MOST_TEST_ROWS = 20_000
_FEWEST_ROWS = 30


@dataclass(frozen=True)
class Plan:
    asked: CurateConfig
    config: CurateConfig
    """The same, with any cut that an override fixes."""
    source: Source
    design: Design
    """A study with no corruption, whose seeds are the folds."""
    identities: pd.DataFrame
    overrides: Matches
    spot_check: SpotCheck | None
    """The one that was drawn for an earlier version, if it still suits the input."""
    trusted_rows_judge: bool = False
    suspects: tuple[Finding, ...] = ()

    @classmethod
    def resolve(cls, config: CurateConfig, frame: pd.DataFrame | None = None) -> Self:
        source = read_source(Path(config.data) if frame is None else frame, config)
        for column in config.breakdown:
            source.column(column)
        if config.overrides and not config.overrides_file.exists():
            raise LarpError(f"There is no file of overrides at {config.overrides}.")
        identities = identify(source)
        overrides = Matches.find(read_overrides(config.overrides_file), identities)
        fixed = {} if overrides.cut is None else {"drop": overrides.cut, "max_drop": None}
        used = config.model_copy(update=fixed)
        design = _design(used, source, LABEL_PREFILTER)
        plan = cls(config, used, source, design, identities, overrides, None)
        if (check := SpotCheck.read(config.spot_check_file)) and check.suits(
            plan.decidable_identities
        ):
            plan = replace(plan, spot_check=check)
        for fold in plan.design.seeds:
            plan.split(fold)
        return plan

    def judged_by_trusted_rows(self) -> Self:
        """Held-out rows share the data's shortcut, and would reward keeping it."""
        design = _design(self.config, self.source, f"shortcut+{LABEL_PREFILTER}")
        return replace(self, design=design, trusted_rows_judge=True)

    def with_own_cuts(self, own_cuts: Mapping[str, OwnCut]) -> Self:
        return replace(self, design=replace(self.design, own_cuts=own_cuts))

    @property
    def labels(self) -> Quality:
        return "clean" if self.trusted_rows_judge else "noisy"

    @cached_property
    def decidable(self) -> Dataset:
        """All rows but a given test split."""
        dataset = self.source.dataset
        return dataset if dataset.is_test is None else dataset.take(~dataset.is_test)

    @property
    def decidable_identities(self) -> pd.DataFrame:
        return self.identities.iloc[self.decidable.ids]

    @cached_property
    def undecided(self) -> Dataset:
        """The rows that the recipe is applied to."""
        return self._without_decided(self.decidable)

    @cached_property
    def vouched(self) -> Dataset:
        """The rows that a person has kept or relabelled, with their present labels.

        They were picked for looking wrong. Taken as trusted, they would seem to overrule the rest.
        """
        rows = self.decidable.take(
            np.isin(self.decidable.ids, self.overrides.rows("keep", "relabel"))
        )
        names = pd.Series(self.overrides.new_labels, dtype="str").reindex(rows.ids)
        new = pd.Index(rows.classes).get_indexer(pd.Index(names))
        return replace(rows, labels=np.where(new >= 0, new, rows.labels), is_test=None)

    @property
    def evidence_rows(self) -> Dataset:
        return self._test_and_evidence[1]

    @cached_property
    def guides_and_judges(self) -> tuple[Dataset, Dataset, Dataset] | None:
        """The trusted rows in three parts, to guide, to choose and to test, if there are enough."""
        trusted, rng = self.source.trusted, generator("trusted parts", self.config.seed)
        if trusted is None or len(np.unique(trusted.groups)) < _FEWEST_ROWS:
            return None
        guides, judges = hold_out(trusted, len(trusted) // 3, rng)
        parts = (guides, *hold_out(judges, len(judges) // 2, rng))
        return parts if all(parts) else None

    def split(self, seed: int) -> Splits:
        test, rows = self._test_and_evidence
        folds = assign_folds(rows, self.config.folds, generator("folds", self.config.seed))
        held = folds == seed - self.design.seeds[0]
        train, validation, guides = rows.take(~held), rows.take(held), self.source.trusted
        if self.trusted_rows_judge and self.guides_and_judges:
            guides, validation, test = self.guides_and_judges
            train = apart_from(train, validation, test)
        if not len(validation) or len(np.unique(train.labels)) < 2:
            raise LarpError(
                f"Cannot make {self.config.folds} folds of {len(np.unique(rows.groups)):,} groups "
                "of rows that each leave two classes to train on. Use more data, or finer groups."
            )
        guides = (apart_from(guides, validation, test) or None) if guides else None
        return Splits(train, np.zeros(len(train), dtype=bool), guides, validation, test)

    @cached_property
    def _test_and_evidence(self) -> tuple[Dataset, Dataset]:
        """Decided rows were not drawn at random. Leaving them out last moves no other row."""
        dataset, size = self.source.dataset, len(self.decidable)
        if len(self.undecided) < _FEWEST_ROWS:
            raise LarpError(
                f"Curating takes at least {_FEWEST_ROWS} labelled rows that no override decides, "
                f"not {len(self.undecided)}."
            )
        wanted = len(dataset) - size or round(size * HELD_OUT_SHARE)
        test, rest = split_test(dataset, min(wanted, _MOST_TEST_ROWS))
        rng = generator("evidence", self.config.seed)
        evidence = hold_out(rest, self.config.evidence_rows, rng)[0]
        if not len(test := self._without_decided(test)):
            raise LarpError("Overrides decide every held-out row. Give other rows to --test.")
        return test, self._without_decided(evidence)

    def _without_decided(self, rows: Dataset) -> Dataset:
        decided = self.overrides.rows("keep", "drop", "relabel")
        return rows.take(~np.isin(rows.ids, decided)) if decided else rows


def _default_learners(config: CurateConfig, rows: Dataset) -> list[object]:
    if rows.modality == "table":
        return ["logistic", "mlp", "rbf-svm", "xgboost", "random-forest", "tree"]
    if config.prefilters or is_tiny(rows) or not can_load_backbones():
        return ["cnn", "rbf-svm", "xgboost"]
    # Most people start from a pretrained model, and the default prefilter has its features anyway.
    return [
        "cnn",
        "rbf-svm",
        *({"name": name, "view": "embedding"} for name in ("logistic", "knn")),
    ]


def _design(config: CurateConfig, source: Source, default_prefilter: str) -> Design:
    study = StudyConfig.read(
        **config.model_dump(include=set(RunConfig.model_fields))
        | {
            "corruptions": [],
            "fail_above": {},
            "prefilters": config.prefilters or default_prefilter,
            "learners": config.learners or _default_learners(config, source.dataset),
            "objective": config.objective,
            "out": config.out,
            "risk": "balanced-error",
            "seeds": config.folds,
            "first_seed": config.seed * config.folds,
        }
    )
    design = Design.resolve(study, source)
    if any(isinstance(prefilter, Oracle) for prefilter in design.prefilters.values()):
        raise LarpError("The oracle needs the true labels, which only a study has.")
    asked = {"noise_rate": config.noise_rate, "fail_above.noise": config.fail_above.noise}
    if not all(isinstance(each.parts()[-1], Committee) for each in design.prefilters.values()):
        for setting in (name for name, value in asked.items() if value is not None):
            raise LarpError(f"{setting} needs each prefilter to be, or to end in, the committee.")
    if source.trusted is None and design.needing_trusted:
        needy = design.needing_trusted[0]
        raise LarpError(f"{needy!r} needs trusted rows. Give them to --trusted.")
    prefilters = {name: _told(each, config.noise_rate) for name, each in design.prefilters.items()}
    return replace(design, prefilters=prefilters, limit=config.limit or None)


def _told(prefilter: Prefilter, noise_rate: float | None) -> Prefilter:
    if noise_rate is None:
        return prefilter
    *earlier, last = prefilter.parts()
    last = last.model_copy(update={"noise_rate": noise_rate})
    return Chain(stages=(*earlier, last)) if earlier else last
