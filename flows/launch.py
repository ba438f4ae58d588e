"""Run a flow with nothing set up beforehand. What can be refused is, before a server starts."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from larp.curation.config import CurateConfig
from larp.curation.plan import Plan
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.release.publish import check_destination
from larp.study.config import StudyConfig
from larp.study.design import Design
from larp.study.result import StudyResult
from larp.study.splits import split_and_corrupt
from larp.tasks.prefect_api import prefect_api
from larp.tasks.workbench import workbench

_FRAME = "DataFrame"
"""Stands for one in a flow's parameters, which cannot carry it."""


def run_study(config: StudyConfig | Path | str | None = None, /, **settings: Any) -> StudyResult:
    """Run a study from a configuration or a TOML file, and keyword settings that override it.

    For example: `run_study(data="adult", corruptions="flip:0.3", seeds=5).price`.
    """
    frame = _take_frame(settings)
    if isinstance(config, StudyConfig):
        study_config = StudyConfig.read(**config.model_dump() | settings)
    else:
        study_config = StudyConfig.read(Path(config) if config else None, **settings)

    with workbench(study_config.workers) as bench:
        design = bench.resolved(study_config, lambda: Design.resolve(study_config, frame))
        split_and_corrupt(design, study_config.first_seed)
        _check_writable(design.folder)
        bench.find_device()
        with prefect_api(import_meanwhile="larp.flows.study"):
            from larp.flows.study import study

            return study(study_config)


def run_curation(data: pd.DataFrame | Path | str, **settings: Any) -> CurationResult:
    """Curate a file, a folder of images or a DataFrame into a release in the folder `out`.

    For example: `curate("reviews.csv", label="stars", out="release").decision`.
    """
    settings["data"] = data
    frame = _take_frame(settings)
    config = CurateConfig.read(**settings)
    check_destination(config)

    with workbench(config.workers) as bench:
        bench.resolved(config, lambda: Plan.resolve(config, frame))
        _check_writable(config.out.resolve().parent)
        bench.find_device()
        with prefect_api(import_meanwhile="larp.flows.curate"):
            from larp.flows.curate import curate

            return curate(config)


def _take_frame(settings: dict[str, Any]) -> pd.DataFrame | None:
    frame = settings.get("data")
    if not isinstance(frame, pd.DataFrame):
        return None
    settings["data"] = _FRAME
    return frame


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise LarpError(f"Cannot write to {folder}: {error.strerror}.") from error
