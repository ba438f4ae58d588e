"""The command line. Each command imports what it needs, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from larp.errors import LarpError

app = App(
    name="larp",
    help="Find the one filtered subset that protects every learner, and measure its price.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    error_formatter=str,
)

Names = list[str] | None


@app.command
def study(
    file: Annotated[Path | None, Parameter(name="STUDY.toml")] = None,
    /,
    *,
    data: str | None = None,
    corrupt: Names = None,
    prefilter: Names = None,
    learner: Names = None,
    seeds: int | None = None,
    workers: int | None = None,
    out: Path | None = None,
) -> None:
    """Corrupt a dataset, filter it, and measure what sharing the filter costs each learner.

    Parameters
    ----------
    file
        Settings in TOML. Flags override them.
    data
        A dataset from `larp list`. The default is digits.
    corrupt
        KIND:RATE, by default flip:0.2. Repeat it for a chain.
    prefilter
        Repeat it to offer several, or join names with + for a chain.
    learner
        A name or an import path. Repeat it for each learner.
    seeds
        How often to repeat the study. The default is 3.
    workers
        Processes that fit. The default is one for each core.
    out
        The folder for report.html, risks.csv and result.json.
    """
    from larp.flows.launch import run_study
    from larp.report.terminal import print_result
    from larp.study.config import StudyConfig
    from larp.study.result import IncompleteStudy

    config = StudyConfig.read(
        file,
        data=data,
        corruptions=corrupt,
        prefilters=prefilter,
        learners=learner,
        seeds=seeds,
        workers=workers,
        out=out,
    )
    try:
        print_result(run_study(config), config.folder)
    except IncompleteStudy as incomplete:
        print_result(incomplete.result, config.folder)
        raise


@app.command
def ui(*, prefect_port: int = 0, mlflow_port: int = 0) -> None:
    """Serve the Prefect and MLflow dashboards until Ctrl-C.

    Parameters
    ----------
    prefect_port
        0 takes any free port.
    mlflow_port
        0 takes any free port.
    """
    from larp.tasks.dashboards import dashboards

    print("Starting the dashboards...", flush=True)
    with dashboards(prefect_port, mlflow_port) as running:
        for name, link in running.links.items():
            print(f"{name:<8} {link}", flush=True)
        running.wait()


@app.command(name="list")
def list_names() -> None:
    """Show every dataset, corruption, prefilter, learner, view and risk by name."""
    from larp.report.catalogue import print_catalogue

    print_catalogue()


def main() -> None:
    try:
        app()
    except LarpError as error:
        sys.exit(f"larp: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
