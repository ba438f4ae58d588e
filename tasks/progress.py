"""Progress bars with the time left, on standard error."""

from threading import Lock

from rich import progress
from rich.console import Console


class Progress:
    """One bar for each kind of work. Any thread may add to it."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description:<8}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("gone,"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console,
            transient=True,
            disable=not (console.is_terminal or console.is_jupyter),
            refresh_per_second=2,
            speed_estimate_period=3600,  # fits differ a hundredfold, so average over all of them
        )
        self._ids: dict[str, progress.TaskID] = {}
        self._totals: dict[str, int] = {}
        self._lock = Lock()

    def expect(self, work: str, count: int) -> None:
        with self._lock:
            if work not in self._ids:
                self._ids[work], self._totals[work] = self._bars.add_task(work), 0
            self._totals[work] += count
            self._bars.update(self._ids[work], total=self._totals[work])
            self._bars.start()

    def advance(self, work: str, count: int = 1) -> None:
        self._bars.advance(self._ids[work], count)

    def skip(self, work: str, count: int) -> None:
        """Work that was already done says nothing about the speed of the rest."""
        self.expect(work, -count)

    def stop(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()
