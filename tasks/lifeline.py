"""Run a command for as long as our standard input stays open.

The system closes a process's pipes however it dies, so even `kill -9` of larp leaves no server.
"""

import subprocess
import sys
import threading
from contextlib import suppress

import psutil

_GRACE_SECONDS = 10


def main(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    closed = threading.Event()

    def watch() -> None:
        sys.stdin.read()
        closed.set()

    threading.Thread(target=watch, daemon=True).start()
    while not closed.wait(0.1):
        if child.poll() is not None:
            return child.returncode
    _stop(psutil.Process().children(recursive=True))
    return 0


def _stop(processes: list[psutil.Process]) -> None:
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        _, processes = psutil.wait_procs(processes, timeout=_GRACE_SECONDS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
