"""A file that the page, another page and a person may all edit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from larp.errors import LarpError
from larp.home import state_folder
from larp.store import digest

CHANGED_ELSEWHERE = "has just been changed in another tab, or in the file. Look again first."


class EditedFile:
    def __init__(self, path: Path, *companions: Path) -> None:
        self.path, self._companions = path, companions
        self._lock = FileLock(state_folder("locks") / digest(str(path.resolve())))

    @property
    def revision(self) -> str:
        """It changes whenever the file or one of its companions does."""
        return " ".join(map(_stamp, (self.path, *self._companions)))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """No other page can write meanwhile, so what is checked within still holds when saved."""
        try:
            with self._lock:
                yield
        except OSError as error:
            raise LarpError(f"Not saved. Cannot write {self.path}: {error.strerror}.") from error


def _stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return "none"
    return f"{stat.st_ino}-{stat.st_mtime_ns}-{stat.st_size}"
