"""What a run works with: the workers, the arrays that they share, and the cache of results."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

from loky import cpu_count

from larp.home import state_folder
from larp.store import Cache, Ref, unmap_all
from larp.study import jobs
from larp.study.config import RunConfig
from larp.tasks.progress import Progress
from larp.tasks.scratch import scratch_folder
from larp.tasks.workers import Workers

T = TypeVar("T")

_current: ContextVar["Workbench | None"] = ContextVar("workbench", default=None)


class Workbench:
    def __init__(self, workers: int, scratch: Path) -> None:
        self.progress = Progress()
        self._scratch = scratch
        self._cache = Cache(state_folder("cache", "v1"))
        self._resolved: dict[str, object] = {}
        # One process has the GPU to itself, and trains many models on it at once.
        self._workers = {"cpu": Workers(workers), "cuda": Workers(1)}
        self._queues = {
            device: ThreadPoolExecutor(pool.count) for device, pool in self._workers.items()
        }
        self._device: Future[str] | None = None
        self._lock = Lock()

    def resolved(self, config: RunConfig, resolve: Callable[[], T]) -> T:
        """Resolve a configuration once, for both the check before a flow and the flow."""
        key = config.model_dump_json()
        if key not in self._resolved:
            self._resolved[key] = resolve()
        return cast("T", self._resolved[key])

    def find_device(self) -> Future[str]:
        """Ask a worker, since the driver never imports torch."""
        with self._lock:
            self._device = self._device or self.submit(jobs.device_type)
            return self._device

    def share(self, value: T) -> Ref[T]:
        return Ref.store(value, self._scratch)

    def submit(self, job: Callable[..., T], *args: Any) -> Future[T]:
        return self._queues["cpu"].submit(self._workers["cpu"].run, job, *args)

    def recall(self, key: str) -> Any | None:
        return self._cache.get(key)

    def remember(
        self, keys: Sequence[str], device: str, job: Callable[..., Sequence[T]], *args: Any
    ) -> Future[Sequence[T]]:
        """Run a job that gives one result for each key, and cache them as soon as it ends."""

        def run() -> Sequence[T]:
            results = self._workers[device].run(job, *args)
            for key, result in zip(keys, results, strict=True):
                self._cache.put(key, result)
            return results

        return self._queues[device].submit(run)

    def close(self) -> None:
        self.progress.stop()
        for device, workers in self._workers.items():
            self._queues[device].shutdown(wait=False, cancel_futures=True)
            workers.close()
        unmap_all()


@contextmanager
def workbench(workers: int | None) -> Iterator[Workbench]:
    """Open a workbench, or join the one that is already open."""
    if bench := _current.get():
        try:
            yield bench
        except (KeyboardInterrupt, SystemExit):
            bench.close()  # or Prefect would wait for every task that is in the queue
            raise
        return
    with scratch_folder() as scratch:
        bench = Workbench(workers or cpu_count(), scratch)
        token = _current.set(bench)
        try:
            yield bench
        finally:
            _current.reset(token)
            bench.close()
