"""Put a flow on a schedule, and run the worker that carries it out."""

import json
import os
import re
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast
from uuid import UUID

from filelock import FileLock, Timeout
from httpx import HTTPError
from prefect import Flow, get_client
from prefect.client.base import ServerType
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import (
    TERMINAL_STATES,
    ConcurrencyLimitConfig,
    FlowRun,
    StateType,
)
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.schedules import Schedule
from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_CUSTOM_HEADERS
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from larp.errors import LarpError
from larp.home import state_folder
from larp.report.wording import escape_markdown, unescape_markdown
from larp.store import digest
from larp.study.config import RunConfig
from larp.tasks import NO_TELEMETRY
from larp.tasks.lifeline import tethered
from larp.tasks.stale_runs import (
    close_runs,
    command_tag,
    is_timetabled,
    server_key,
    without_command_tags,
)

_READ_FROM = "Read from "
_POLL_SECONDS = 3
_CLOUD_POLL_SECONDS = 15  # all of an account's clients share 250 requests a minute
# Not for our own server, which on being killed forgets who holds the slot and never frees it.
_ONE_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy="CANCEL_NEW")


@dataclass(frozen=True)
class Deployment:
    flow: Flow[..., Any]
    config: RunConfig
    file: Path
    """Where the settings were read from."""
    given_name: str | None
    schedule: Schedule

    def hand_to(self, pool: str) -> UUID:
        """Leave the runs to the workers of a team's pool."""
        with get_client(sync_client=True) as client:
            try:
                client.read_work_pool(pool)
            except ObjectNotFound as error:
                raise LarpError(
                    f"Prefect has no work pool {pool!r}. This makes one, with a worker: "
                    f"prefect worker start --type process --pool {pool}"
                ) from error
        return self._apply(self._name(), pool, concurrency_limit=_ONE_AT_A_TIME)

    @contextmanager
    def served(self) -> Iterator[tuple[UUID, Iterator[str]]]:
        """Run it here, one run at a time. Yield its id, and how each run ends."""
        pool, log = _own_pool(), state_folder("prefect") / "worker.log"
        name, seconds = self._name(own_pool=pool), _poll_seconds()
        queue = f"{self.flow.name}-{name}"
        worker = ["prefect", "worker", "start", "--pool", pool, "--work-queue", queue]
        settings = {
            "LARP_HOME": str(state_folder()),
            "PREFECT_API_URL": PREFECT_API_URL.value(),
            "PREFECT_CLIENT_CUSTOM_HEADERS": json.dumps(PREFECT_CLIENT_CUSTOM_HEADERS.value()),
            "PREFECT_WORKER_QUERY_SECONDS": str(seconds),
        }
        with self._served_here_alone(name), command_tag() as tag:
            self._pause(name)  # in case the last command was killed
            deployment = self._apply(name, pool, work_queue_name=queue, tags=[tag])
            try:
                _adopt_waiting_runs(deployment, tag)
                with tethered([*worker, "--limit", "1"], os.environ | settings, log) as process:
                    yield (
                        deployment,
                        _outcomes(deployment, tag, lambda: process.poll() is None, log),
                    )
            finally:
                self._pause(name)
                close_runs(tag)

    def _name(self, own_pool: str | None = None) -> str:
        """Unless a name is given, never that of another file's or another machine's deployment."""
        plain = re.sub(r"[^\w.-]+", "-", self.given_name or self.file.stem)
        if self.given_name:
            return plain
        suffixed = f"{plain}-{digest(self._origin, socket.gethostname())[:6]}"
        found = self._find(plain)
        is_anothers = found is not None and not self._is_ours(found, own_pool)
        return suffixed if is_anothers or self._find(suffixed) else plain

    def _is_ours(self, found: DeploymentResponse, own_pool: str | None) -> bool:
        if own_pool and found.work_pool_name != own_pool and not found.paused:
            return False
        if (found.description or "").startswith(_READ_FROM):
            return found.description == self._origin
        return bool(found.job_variables.get("working_dir") == str(Path.cwd()))

    @property
    def _origin(self) -> str:
        return _READ_FROM + escape_markdown(f"{self.file.resolve()}, and run in {Path.cwd()}")

    @contextmanager
    def _served_here_alone(self, name: str) -> Iterator[None]:
        lock = FileLock(state_folder("locks") / digest(server_key(), self.flow.name, name))
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise LarpError(
                f"Another `larp schedule` is running the deployment {name!r}. Stop that one "
                "first, or give this one another --name."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def _find(self, name: str) -> DeploymentResponse | None:
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            return client.read_deployment_by_name(f"{self.flow.name}/{name}")
        return None

    def _pause(self, name: str) -> None:
        """Unlike the client's own way to pause, this also deletes the runs that are overdue."""
        if found := self._find(name):
            with get_client(sync_client=True) as client:
                client.request(
                    "POST", "/deployments/{id}/pause_deployment", path_params={"id": found.id}
                )

    def _apply(self, name: str, pool: str, **options: Any) -> UUID:
        variables = dict(NO_TELEMETRY)
        if experiment := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
            variables["MLFLOW_EXPERIMENT_NAME"] = experiment
        deployment = self.flow.to_deployment(
            name,
            description=self._origin,
            schedule=self.schedule,
            paused=False,
            parameters={"config": self.config.model_dump(mode="json", exclude_none=True)},
            work_pool_name=pool,
            # Relative paths and plug-ins are found from here, as for any other command.
            job_variables={"working_dir": str(Path.cwd()), "env": variables},
            entrypoint_type=EntrypointType.MODULE_PATH,
            **options,
        )
        return cast("UUID", cast("RunnerDeployment", deployment).apply())


def _poll_seconds() -> int:
    with get_client(sync_client=True) as client:
        return _CLOUD_POLL_SECONDS if client.server_type == ServerType.CLOUD else _POLL_SECONDS


def _adopt_waiting_runs(deployment: UUID, tag: str) -> None:
    """A person may have started some while no command served them, under an earlier one's tag."""
    with get_client(sync_client=True) as client:
        for run in _scheduled_runs(client, deployment):
            if not is_timetabled(run):
                client.update_flow_run(run.id, tags=[*without_command_tags(run.tags), tag])


def _own_pool() -> str:
    pool = WorkPoolCreate(
        name=f"larp-{socket.gethostname()}",
        type=ProcessWorker.type,
        base_job_template=ProcessWorker.get_default_base_job_template(),
    )
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):
        client.create_work_pool(pool)
    return pool.name


def _outcomes(
    deployment: UUID, tag: str, worker_lives: Callable[[], bool], log: Path
) -> Iterator[str]:
    ended = {"tags": {"all_": [tag]}, "state": {"type": {"any_": list(TERMINAL_STATES)}}}
    seen: set[UUID] = set()
    seconds = _poll_seconds()
    with get_client(sync_client=True) as client:
        while worker_lives():
            with suppress(HTTPError):  # the worker outlasts a restart of the server, and so must we
                _drop_backlog(client, deployment)
                latest = client.read_flow_runs(
                    flow_run_filter=FlowRunFilter.model_validate(ended),
                    sort=FlowRunSort.END_TIME_DESC,
                    limit=10,
                )
                for run in [run for run in reversed(latest) if run.id not in seen]:
                    yield f"{run.state_name}  {_explanation(client, run)}"
                    seen.add(run.id)
            time.sleep(seconds)
    raise LarpError(f"The worker stopped. Its log is {log}.")


def _explanation(client: SyncPrefectClient, run: FlowRun) -> str:
    """What went wrong, or else the headline that the run left."""
    if run.state and not run.state.is_completed():
        return (run.state.message or "").removeprefix("Flow run encountered an exception: ")
    of_run = FlowRunFilter.model_validate({"id": {"any_": [run.id]}})
    results = client.read_artifacts(flow_run_filter=of_run)
    return " ".join(unescape_markdown(each.description or "") for each in results)


def _drop_backlog(client: SyncPrefectClient, deployment: UUID) -> None:
    """Of the runs that fell due during a long run, a sleep or a stop, the latest is enough."""
    overdue = _scheduled_runs(client, deployment, before_=datetime.now(UTC))
    for run in list(filter(is_timetabled, overdue))[1:]:
        with suppress(ObjectNotFound):
            client.delete_flow_run(run.id)


def _scheduled_runs(client: SyncPrefectClient, deployment: UUID, **due: datetime) -> list[FlowRun]:
    """The latest comes first."""
    scheduled = {
        "deployment_id": {"any_": [deployment]},
        "state": {"type": {"any_": [StateType.SCHEDULED]}},
        "next_scheduled_start_time": due,
    }
    return client.read_flow_runs(
        flow_run_filter=FlowRunFilter.model_validate(scheduled),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )
