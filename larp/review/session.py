"""What a review keeps between requests, and the making of the next version."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any, TypeAlias

from larp.curation.config import CurateConfig
from larp.curation.journal import Edit
from larp.errors import LarpError
from larp.review.clusters import Solution
from larp.review.desk import Desk
from larp.review.ledger import OvertakenError

NextVersion: TypeAlias = Callable[[CurateConfig], object]


@dataclass
class Tab:
    """What one tab of the browser has to itself."""

    history: list[list[Edit]] = field(default_factory=list)
    """What it can undo, whichever version that was said of."""
    _solution: Solution | None = None

    def solution(self, desk: Desk, *, again: bool = False) -> Solution:
        last = self._solution if self._solution and self._solution.desk is desk else None
        self._solution = Solution.solve(desk, last) if again or last is None else last
        return self._solution

    def undo(self, desk: Desk) -> list[int]:
        """Return the positions of the rows. A step that is refused blocks no earlier one."""
        if not self.history:
            raise LarpError("There is nothing to undo.")
        try:
            rows = desk.ledger.undo(self.history[-1])
        except OvertakenError:
            self.history.pop()
            raise
        self.history.pop()
        return desk.positions(rows)


class Session:
    def __init__(self, folder: Path, next_version: NextVersion) -> None:
        self.desk = self._last_desk = Desk(folder)
        self.tabs: dict[str, Tab] = defaultdict(Tab)
        self.publication_wanted = Event()
        self._next_version = next_version
        self._error: str | None = None
        self._lock, self._turning = Lock(), Lock()

    @contextmanager
    def using(self, release: str) -> Iterator[Desk]:
        with self._lock:
            yield self.desk_for(release)

    def desk_for(self, release: str) -> Desk:
        """In another version the same position may be another row.

        The version before the latest is still served, so that no key is lost while a page turns.
        """
        for desk in (self.desk, self._last_desk):
            if release == desk.release.manifest.release_id:
                return desk
        raise LarpError("This page shows an old version of the release, and is about to turn.")

    def state(self) -> dict[str, Any]:
        """All that can change behind a page's back. A command or a schedule may make a version."""
        is_publishing = self.publication_wanted.is_set()  # first, since it ends with a new version
        self._turn_to_latest()
        return {
            "release": self.desk.release.manifest.release_id,
            "folder": self.desk.release.folder,
            "revision": f"{self.desk.ledger.revision} {self.desk.answers.revision}",
            "is_publishing": is_publishing,
            "failure": self._error,
        }

    def want_publication(self) -> None:
        self._error = None
        self.publication_wanted.set()

    def publish(self) -> None:
        """Make the next version. Decisions can go on being made meanwhile."""
        try:
            self._turn_to_latest()
            self._next_version(self.desk.config)
        except LarpError as error:
            self._error = str(error)
        except Exception as error:  # the page and its decisions must outlive any fault in a run
            traceback.print_exc()
            self._error = f"{type(error).__name__}: {error}"
        self.publication_wanted.clear()

    def _turn_to_latest(self) -> None:
        """A version that was held back has moved, once it is accepted."""
        with self._turning:
            shown = self.desk.release
            newest = shown.newest()
            is_same = newest.manifest.release_id == shown.manifest.release_id
            if not is_same or newest.folder != shown.folder:
                self._last_desk, self.desk = self.desk, Desk(newest.folder)
                self._error = None
