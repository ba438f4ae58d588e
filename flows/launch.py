"""Run a flow with nothing set up beforehand. What can be refused is, before a server starts."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import pandas as pd

from larp.curation.config import CurateConfig
from larp.curation.plan import Plan
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.flows.settings_file import read_as
from larp.home import state_folder
from larp.release.publish import check_destination
from larp.study.config import RunConfig, StudyConfig
from larp.study.design import Design
from larp.study.result import StudyResult
from larp.study.splits import split_and_corrupt
from larp.sweep.config import SweepConfig
from larp.sweep.designs import resolve_sweep
from larp.sweep.result import SweepResult
from larp.tasks import outbox
from larp.tasks.census import Census, take_census
from larp.tasks.prefect_api import prefect_api
from larp.tasks.work import is_full_disk
from larp.tasks.workbench import Workbench, workbench

C = TypeVar("C", bound=RunConfig)

FLOWS: dict[type[RunConfig], str] = {
    StudyConfig: "larp.flows.study:study",
    SweepConfig: "larp.flows.sweep:sweep",
    CurateConfig: "larp.flows.curate:curate",
}
_FRAME = "DataFrame"
"""Stands for one in a flow's parameters, which cannot carry it."""
_NEXT_TO_NO_BYTES = 2**20


def run_study(config: StudyConfig | Path | str | None = None, /, **settings: Any) -> StudyResult:
    """Run a study from a configuration or a TOML file, and keyword settings that override it.

    For example: `run_study(data="adult", corruptions="flip:0.3", seeds=5).price`.
    """
    result: StudyResult = _launch(*_read(StudyConfig, config, settings))
    return result


def run_sweep(config: SweepConfig | Path | str | None = None, /, **settings: Any) -> SweepResult:
    """Run a sweep, given as for `run_study`.

    For example: `run_sweep(grid={"corruptions.rate": [0.1, 0.3]}).table`.
    """
    result: SweepResult = _launch(*_read(SweepConfig, config, settings))
    return result


def count_sweep(config: SweepConfig | Path | str | None = None, /, **settings: Any) -> Census:
    """Count the fits that `run_sweep` needs, and those that are done already."""
    sweep, frame = _read(SweepConfig, config, settings)
    with workbench(sweep) as bench:
        return take_census(bench, (design for _, design in resolve_sweep(sweep, frame)))


def run_curation(
    data: pd.DataFrame | Path | str, *, update: bool = False, **settings: Any
) -> CurationResult:
    """Curate a file, a folder of images or a DataFrame into a release in the folder `out`.

    For example: `curate("reviews.csv", label="stars", out="release").decision`. A TOML file is
    read as settings. With `update`, `out` may hold a release, whose next version is made beside it
    if anything has changed.
    """
    if not isinstance(data, pd.DataFrame) and Path(data).suffix.lower() == ".toml":
        config, frame = _read(CurateConfig, data, settings)
    else:
        config, frame = _read(CurateConfig, None, settings | {"data": data})
    check_destination(config, update=update)
    result: CurationResult = _launch(config, frame)
    return result


def check(bench: Workbench, config: RunConfig, frame: pd.DataFrame | None = None) -> None:
    """Resolve a configuration, which the flow then finds on the workbench."""
    match config:
        case SweepConfig():
            bench.resolved(config, lambda: resolve_sweep(config, frame))
            _check_writable(config.folder)
        case StudyConfig():
            design = bench.resolved(config, lambda: Design.resolve(config, frame))
            split_and_corrupt(design, config.first_seed)
            _check_writable(design.folder)
        case CurateConfig():
            bench.resolved(config, lambda: Plan.resolve(config, frame))
            _check_writable(config.out.resolve().parent)


def _read(
    kind: type[C], config: C | Path | str | None, settings: dict[str, Any]
) -> tuple[C, pd.DataFrame | None]:
    frame = settings.get("data")
    if isinstance(frame, pd.DataFrame):
        settings = settings | {"data": _FRAME}
    else:
        frame = None
    if isinstance(config, RunConfig):
        return kind.read(**config.model_dump() | settings), frame
    return read_as(kind, Path(config), settings) if config else kind.read(**settings), frame


def _launch(config: RunConfig, frame: pd.DataFrame | None) -> Any:
    flow = FLOWS[type(config)]
    with _naming_a_full_disk(), workbench(config) as bench:
        check(bench, config, frame)
        with prefect_api(flow.partition(":")[0], "larp.tasks.tracker"):
            from larp.tasks.stale_runs import run_tagged

            try:
                result = run_tagged(resolve_name(flow), config=config)
            except LarpError:  # such a run may have logged why it failed
                outbox.catch_up()
                raise
            outbox.catch_up()
            return result


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    """It shows as any of a dozen errors, from any library or server."""
    try:
        yield
    except Exception as error:
        home = state_folder()
        if not is_full_disk(error) and shutil.disk_usage(home).free > _NEXT_TO_NO_BYTES:
            raise
        raise LarpError(
            f"The disk that holds {home}, or the results, is full. Free some space, and the "
            "same command goes on where it stopped. `larp cache` shows what larp keeps."
        ) from error


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise LarpError(f"Cannot write to {folder}: {error.strerror}.") from error
