"""Run a flow with nothing set up beforehand."""

import tempfile
from pathlib import Path
from typing import Any

from larp.errors import LarpError
from larp.study.config import StudyConfig
from larp.study.result import StudyResult
from larp.study.splits import split_and_corrupt
from larp.tasks.prefect_api import prefect_api
from larp.tasks.workbench import workbench


def run_study(config: StudyConfig | Path | str | None = None, /, **settings: Any) -> StudyResult:
    """Run a study from a configuration, a TOML file, keyword settings, or both.

    >>> run_study(data="adult", corruptions="flip:0.3", seeds=5).price  # doctest: +SKIP
    """
    if isinstance(config, StudyConfig):
        config = StudyConfig.read(**config.model_dump() | settings)
    else:
        config = StudyConfig.read(Path(config) if config else None, **settings)

    with workbench(config.workers) as bench:
        # Whatever can be refused is refused before a server starts.
        split_and_corrupt(bench.design(config), config.first_seed)
        _check_writable(config.folder)
        bench.find_device()
        with prefect_api(import_meanwhile="larp.flows.study"):
            from larp.flows.study import study

            return study(config)


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise LarpError(f"Cannot write to {folder}: {error.strerror}.") from error
