"""The commands that serve the dashboards, and run flows unattended."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from cyclopts import CoercionError, Parameter, Token, convert

from larp.errors import LarpError
from larp.flows.cli.app import app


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
        print(running.links("runs"))
        print("Serving until Ctrl-C.", flush=True)
        running.wait()


def _interval(_: object, tokens: Sequence[Token]) -> Any:
    try:
        return convert(timedelta, tokens)
    except CoercionError as error:
        raise LarpError("--every takes a number and a unit, such as 30m, 6h or 7d.") from error


@app.command
def schedule(
    file: Annotated[Path, Parameter(name="FILE.toml")],
    /,
    *,
    cron: str | None = None,
    every: Annotated[timedelta | None, Parameter(converter=_interval)] = None,
    timezone: str | None = None,
    name: str | None = None,
    work_pool: str | None = None,
    prefect_port: int = 0,
    mlflow_port: int = 0,
) -> None:
    """Run a study, a sweep or a curation on a schedule, until Ctrl-C.

    Parameters
    ----------
    file
        The settings. For a curation, it also says flow = "curate".
    cron
        When to run, such as "0 3 * * *" for three each night.
    every
        Or the time between runs, such as 30m, 6h or 7d.
    timezone
        For --cron, such as Europe/Sofia. The default is this machine's.
    name
        Of the deployment in Prefect, which replaces one of that name. By default, the file's,
        with a suffix if another file has that.
    work_pool
        Leave the runs to this pool's workers on a team's server, and return at once.
    prefect_port
        0 takes any free port.
    mlflow_port
        0 takes any free port.
    """
    from larp.flows.schedule import Timetable, hand_over, serve
    from larp.flows.settings_file import read_flow_file

    timetable, config = Timetable.of(cron, every, timezone), read_flow_file(file)
    if work_pool:
        hand_over(config, file, name, timetable, work_pool)
    else:
        serve(config, file, name, timetable, (prefect_port, mlflow_port))
