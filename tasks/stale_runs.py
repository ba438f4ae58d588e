"""Prefect shows a killed command's runs as running for ever, so the next command closes them.

Each command tags its flow runs with the name of a lease, which dies with it.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from itertools import chain
from pathlib import Path
from threading import Event, Thread
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun, State, StateType
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow
from prefect.states import Crashed

from larp.store import digest
from larp.tasks.leases import abandoned, lease
from larp.tasks.recording import wait_until_recorded

_BACKLOG_SECONDS = 30
_OPEN = {"state": {"type": {"any_": [each.value for each in set(StateType) - TERMINAL_STATES]}}}


@contextmanager
def command_tag() -> Iterator[str]:
    """The lease stays behind, so that the next command looks at its runs."""
    with lease(*_place()) as folder:
        yield _tag(folder)


def run_tagged(flow: Flow[..., Any], **parameters: Any) -> Any:
    """Under `prefect.tags`, each task would get the tag too, and ask the server for a slot."""
    with lease(*_place()) as folder:
        with get_client(sync_client=True) as client:
            serialized = flow.serialize_parameters(parameters)
            run = client.create_flow_run(flow, parameters=serialized, tags=[_tag(folder)])
        try:
            result = run_flow(flow, run, parameters)
        finally:
            is_recorded = wait_until_recorded()
    if is_recorded:  # and the flow succeeded, so the next command has nothing to close
        shutil.rmtree(folder, ignore_errors=True)
    return result


@contextmanager
def closing_abandoned_runs() -> Iterator[None]:
    """Look twice, since the server may yet record a killed command's last tasks."""
    folders, leaving = abandoned(*_place()), Event()
    for folder in folders:
        close_runs(_tag(folder))

    def look_again() -> None:
        leaving.wait(_BACKLOG_SECONDS)  # no longer, since a user may retry a run with that tag
        for folder in folders:
            with suppress(HTTPError):  # the lease stays, for the next command
                close_runs(_tag(folder))
                shutil.rmtree(folder, ignore_errors=True)

    later = Thread(target=copy_context().run, args=[look_again])
    later.start()
    try:
        yield
    finally:
        leaving.set()
        later.join()


def close_runs(tag: str) -> None:
    with get_client(sync_client=True) as client:
        _close(client, {"tags": {"all_": [tag]}})


def _close(client: SyncPrefectClient, flow_runs: dict[str, Any]) -> None:
    """Look under finished runs too: a flow's state is written at once, and its tasks' later."""
    for page in _pages(client, "flow_runs", {"flow_runs": flow_runs}):
        ids = [run["id"] for run in page]
        _close(client, {"parent_flow_run_id": {"any_": ids}})
        open_tasks = {"flow_runs": {"id": {"any_": ids}}, "task_runs": _OPEN}
        for task in chain.from_iterable(_pages(client, "task_runs", open_tasks)):
            client.set_task_run_state(UUID(task["id"]), _killed(), force=True)
    open_runs = chain.from_iterable(_pages(client, "flow_runs", {"flow_runs": flow_runs | _OPEN}))
    for run in map(FlowRun.model_validate, open_runs):
        with suppress(ObjectNotFound):  # another command may be closing the same runs
            if run.state_type != StateType.SCHEDULED:
                client.set_flow_run_state(run.id, _killed(), force=True)
            elif is_timetabled(run):
                client.delete_flow_run(run.id)  # or they would all start late


def is_timetabled(run: FlowRun) -> bool:
    """Else a person started or retried it, and it waits for as long as it takes."""
    return run.auto_scheduled and not run.run_count


def _killed() -> State[None]:
    return Crashed(message="larp was killed. Running it again goes on from here.")


def _pages(client: SyncPrefectClient, kind: str, query: dict[str, Any]) -> list[list[Any]]:
    """All are read first, since closing a run would shift the later pages."""
    pages: list[list[Any]] = []
    while True:
        rest = query | {"offset": sum(map(len, pages))}
        if not (page := client.request("POST", f"/{kind}/filter", json=rest).json()):  # type: ignore[arg-type]
            return pages
        pages.append(page)


def server_key() -> str:
    return digest(os.environ.get("PREFECT_API_URL", ""))[:12]


def without_command_tags(tags: list[str]) -> list[str]:
    return [tag for tag in tags if not re.fullmatch("larp-[0-9a-f]{12}", tag)]


def _place() -> tuple[str, str]:
    return "commands", server_key()


def _tag(folder: Path) -> str:
    return f"larp-{folder.name}"
