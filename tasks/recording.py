"""How our tasks run, and making sure that Prefect has recorded them before larp leaves.

A server records task runs in the background, and drops its backlog when it stops.
"""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar, cast

from httpx import HTTPError
from prefect import Task, get_client
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import TERMINAL_STATES
from prefect.events.worker import EventsWorker
from prefect.futures import PrefectFuture
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

P = ParamSpec("P")
R = TypeVar("R")

_PATIENCE_SECONDS = 30
_PAUSE_SECONDS = (0.1,) * 10 + (0.25,) * 4 + (2,) * 14
"""Half a minute in few requests, since Prefect Cloud allows an account 250 a minute."""
_RUNS_AT_ONCE = 200
_MOST_TASKS_AT_ONCE = 64
_ended: SimpleQueue[str] = SimpleQueue()
"""The flow run of each task run that has ended."""


def step(run_name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Make a Prefect task. Its results are cached by larp's own keys, and not by Prefect."""

    def decorate(function: Callable[P, R]) -> Task[P, R]:
        @wraps(function)
        def counted(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                return function(*args, **kwargs)
            finally:
                _ended.put(flow_run.id)

        return Task(counted, task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False)

    return decorate


def task_threads() -> TaskRunner[PrefectFuture[Any]]:
    """Tasks mostly wait for workers, so threads suffice."""
    threads = ThreadPoolTaskRunner[Any](max_workers=_MOST_TASKS_AT_ONCE)
    return cast("TaskRunner[PrefectFuture[Any]]", threads)


def wait_until_recorded() -> bool:
    """Give up at the first runs that the server fails to record, or each would take as long."""
    # Under a notebook's event loop, these would return a coroutine and not wait.
    with ThreadPoolExecutor() as outside_any_loop:
        for queue in (APILogWorker, EventsWorker):
            outside_any_loop.submit(queue.drain_all, _PATIENCE_SECONDS).result()
    ended = Counter(_ended.get() for _ in range(_ended.qsize()))
    runs = list(ended)
    batches = [runs[first : first + _RUNS_AT_ONCE] for first in range(0, len(runs), _RUNS_AT_ONCE)]
    with suppress(HTTPError), get_client(sync_client=True) as client:
        return all(
            _is_recorded_soon(client, batch, sum(ended[run] for run in batch)) for batch in batches
        )
    return False


def _is_recorded_soon(client: SyncPrefectClient, flow_runs: list[str], count: int) -> bool:
    finished = {
        "flow_runs": {"id": {"any_": flow_runs}},
        "task_runs": {
            "state": {"type": {"any_": [state.value for state in TERMINAL_STATES]}},
            "subflow_runs": {"exists_": False},  # Prefect lists each subflow as a task too
        },
    }
    for pause in _PAUSE_SECONDS:
        if client.request("POST", "/task_runs/count", json=finished).json() >= count:
            return True
        time.sleep(pause)
    return False
