"""Worker processes, each running one job at a time on one core."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from queue import SimpleQueue
from typing import Any, TypeVar

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from larp.errors import LarpError

R = TypeVar("R")

# Each library sizes its thread pool on import. One thread each avoids oversubscription, and
# makes the numbers the same for any count of workers.
_ONE_THREAD = dict.fromkeys(
    (
        "LOKY_MAX_CPU_COUNT",
        "MKL_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)
# loky takes growth of 300 MB for a leak, and restarts the worker. Importing torch does that.
_ENVIRONMENT = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


class Workers:
    """Each process has an executor of its own, so one that dies fails only its own job.

    loky starts them afresh, which is safe after OpenMP has run, and does not import the user's
    script again, which would need a `__main__` guard.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._closed = False
        self._executors = [_executor() for _ in range(count)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        for slot in range(count):
            self._idle.put(slot)

    def run(self, job: Callable[..., R], *args: Any) -> R:
        """Wait for a free worker, and then for its answer."""
        slot = self._idle.get()
        try:
            if self._closed:
                raise CancelledError
            answer: R = self._executors[slot].submit(job, *args).result()
            return answer
        except BrokenProcessPool as error:
            self._executors[slot] = _executor()
            raise LarpError("Its worker process died, perhaps for lack of memory.") from error
        finally:
            self._idle.put(slot)

    def close(self) -> None:
        self._closed = True
        for executor in self._executors:
            executor.shutdown(kill_workers=True)


def _executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, env=_ENVIRONMENT, initializer=_follow, initargs=(os.getpid(),))


def _follow(driver: int) -> None:
    """Leave Ctrl-C to the driver, and exit when the driver does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while psutil.Process().ppid() == driver and psutil.pid_exists(driver):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
