"""`larp schedule`: deploy a study, a sweep or a curation, and serve it unless a team does."""

import os
import signal
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Self
from uuid import UUID
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from larp.curation.config import CurateConfig
from larp.errors import LarpError
from larp.flows.launch import FLOWS, check
from larp.release.publish import check_destination
from larp.study.config import RunConfig
from larp.tasks.dashboards import dashboards, prefect_link
from larp.tasks.prefect_api import prefect_api
from larp.tasks.workbench import workbench

if TYPE_CHECKING:
    from larp.tasks.deployments import Deployment

_SHORTEST = timedelta(seconds=10)


@dataclass(frozen=True)
class Timetable:
    cron: str | None
    every: timedelta | None
    timezone: str

    @classmethod
    def of(cls, cron: str | None, every: timedelta | None, timezone: str | None) -> Self:
        return cls(cron, every, timezone or get_localzone_name() or "UTC")

    def __post_init__(self) -> None:
        if (self.cron is None) == (self.every is None):
            raise LarpError('Give either --cron, such as "0 3 * * *", or --every, such as 6h.')
        if self.every is not None and self.every < _SHORTEST:
            raise LarpError(f"--every must be at least {_SHORTEST.seconds}s.")
        if self.timezone not in available_timezones():
            raise LarpError(f"Unknown time zone {self.timezone!r}. Write it as in Europe/Sofia.")
        if self.cron is not None:
            try:
                next(CronSim(self.cron, datetime.now()))
            except (CronSimError, StopIteration) as error:
                raise LarpError(
                    f'{self.cron!r} is not a cron schedule, such as "0 3 * * *": {error}.'
                ) from error

    def __str__(self) -> str:
        return f"at {self.cron!r} in {self.timezone}" if self.cron else f"every {self.every}"


def hand_over(
    config: RunConfig, file: Path, name: str | None, timetable: Timetable, pool: str
) -> None:
    """The data and the plug-ins need only be where the pool's workers are, so go unchecked."""
    if not os.environ.get("PREFECT_API_URL"):
        raise LarpError("--work-pool is for a team's server. Name it in PREFECT_API_URL.")
    with prefect_api("larp.tasks.deployments"):
        deployment = _deployment(config, file, name, timetable).hand_to(pool)
    print(f"Scheduled {config.title} {timetable}, for the workers of {pool}.")
    print(f"Prefect  {prefect_link(None, _page(deployment))}")


def serve(
    config: RunConfig, file: Path, name: str | None, timetable: Timetable, ports: tuple[int, int]
) -> None:
    if isinstance(config, CurateConfig):
        check_destination(config, update=True)
    with workbench(config) as bench:
        check(bench, config)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a service manager stops us
    print("Starting the servers...", flush=True)
    with (
        dashboards(*ports) as running,
        _deployment(config, file, name, timetable).served() as (deployment, outcomes),
    ):
        print(running.links(_page(deployment)))
        print(f"Running {config.title} {timetable}, until Ctrl-C.", flush=True)
        for outcome in outcomes:
            print(f"{datetime.now():%Y-%m-%d %H:%M}  {outcome}", flush=True)


def _page(deployment: UUID) -> str:
    return f"deployments/deployment/{deployment}"


def _deployment(
    config: RunConfig, file: Path, name: str | None, timetable: Timetable
) -> "Deployment":
    from prefect.schedules import Schedule

    from larp.tasks.deployments import Deployment

    # Counting from a fixed Monday, a restart never puts the next run off.
    monday = datetime(2024, 1, 1, tzinfo=ZoneInfo(timetable.timezone))
    schedule = Schedule(
        cron=timetable.cron,
        interval=timetable.every,
        anchor_date=monday,
        timezone=timetable.timezone,
        active=True,
    )
    flow = resolve_name(FLOWS[type(config)])
    return Deployment(flow, config, file, name, schedule)
