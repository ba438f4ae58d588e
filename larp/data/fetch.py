"""Find a named dataset's original files on disk, or download them once."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pooch
from filelock import FileLock

from larp.errors import LarpError
from larp.home import state_folder


@dataclass(frozen=True)
class Original:
    """A file as its makers publish it."""

    url: str
    checksum: str
    """Such as `sha256:9f86d0...`."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def fetch(self) -> Path:
        return find(self.name, self.checksum) or self._download()

    def _download(self) -> Path:
        folder = state_folder("datasets")
        try:
            with FileLock(folder / f"{self.name}.lock"):
                return Path(pooch.retrieve(self.url, self.checksum, self.name, folder))
        except OSError as error:
            cause = f"the download failed ({type(error).__name__})"
        except ValueError:
            cause = "the download has the wrong checksum"
        if lookalike := next(_search(self.name), None):
            cause += f", and {lookalike} differs from the original"
        raise LarpError(
            f"Cannot get {self.name}: {cause}. Save {self.url} as {folder / self.name}, "
            "or in any folder that LARP_DATA lists."
        )


def find(name: str, checksum: str) -> Path | None:
    """Return a file of this name and checksum from `LARP_DATA` or the earlier downloads."""
    algorithm, _, digest = checksum.partition(":")
    matches = (path for path in _search(name) if pooch.file_hash(path, algorithm) == digest)
    return next(matches, None)


def find_all(checksums: Mapping[str, str]) -> list[Path] | None:
    """Return every one of these files, or None if any is missing."""
    found = [path for name, checksum in checksums.items() if (path := find(name, checksum))]
    return found if len(found) == len(checksums) else None


def _search(name: str) -> Iterator[Path]:
    listed = filter(None, os.environ.get("LARP_DATA", "").split(os.pathsep))
    for folder in (*map(Path, listed), state_folder("datasets")):
        yield from filter(Path.is_file, sorted(folder.expanduser().rglob(name)))
