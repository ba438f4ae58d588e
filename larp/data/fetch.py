"""Find a named dataset's original files on disk, or download them once."""

import hashlib
import os
import tarfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pooch
from filelock import FileLock

from larp.errors import LarpError
from larp.home import state_folder, state_path


@dataclass(frozen=True)
class Original:
    """A file as its makers publish it."""

    url: str
    checksum: str
    """Such as `sha256:9f86d0...`."""
    content: Callable[[Path], bytes] | None = None
    """Reads what the checksum covers, for a file whose true copies differ in their bytes."""
    other_names: tuple[str, ...] = ()
    """Under which a local copy may lie."""
    folder: str = ""
    """Keeps the download apart from another dataset's file of the same name."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def find(self) -> Path | None:
        """Return a true copy from `LARP_DATA` or the earlier downloads."""
        return next(filter(self._is_true_copy, search(self.name, *self.other_names)), None)

    def fetch(self) -> Path:
        return self.find() or self._download()

    def _is_true_copy(self, path: Path) -> bool:
        if self.content is None:
            return _has_checksum(path, self.checksum)
        algorithm, _, digest = self.checksum.partition(":")
        try:
            return hashlib.new(algorithm, self.content(path)).hexdigest() == digest
        except Exception:  # a namesake may hold anything, and so fail a reader in any way
            return False

    def _download(self) -> Path:
        target = state_folder("datasets") / self.folder / self.name
        try:
            target.parent.mkdir(exist_ok=True)
            with FileLock(f"{target}.lock"):
                # Another process may have finished the download while this one waited.
                if (target.exists() and self._is_true_copy(target)) or self._download_to(target):
                    return target
            cause = "the download has the wrong checksum"
        except OSError as error:
            cause = f"the download failed ({type(error).__name__})"
        if lookalike := next(search(self.name), None):
            cause += f", and {lookalike} differs from the original"
        raise LarpError(
            f"Cannot get {self.name}: {cause}. Save {self.url} as {target}, "
            "or in any folder that LARP_DATA lists."
        )

    def _download_to(self, target: Path) -> bool:
        pooch.get_logger().info("Downloading %s to %s", self.url, target)
        with TemporaryDirectory(dir=target.parent) as scratch:
            arrival = Path(scratch) / f"partial-{self.name}"
            pooch.HTTPDownloader()(self.url, str(arrival), None)
            if is_true := self._is_true_copy(arrival):
                arrival.replace(target)
        return is_true


def find(name: str, checksum: str) -> Path | None:
    """Return a file of this name and checksum from `LARP_DATA` or the earlier downloads."""
    return next((path for path in search(name) if _has_checksum(path, checksum)), None)


def find_all(checksums: Mapping[str, str]) -> list[Path] | None:
    """Return every one of these files, or None if any is missing."""
    found = [path for name, checksum in checksums.items() if (path := find(name, checksum))]
    return found if len(found) == len(checksums) else None


def read_members(archive: Original, checksums: Mapping[str, str]) -> Sequence[bytes]:
    """Read these files of a tar archive, from an unpacked copy if there is one."""
    if unpacked := find_all(checksums):
        return [path.read_bytes() for path in unpacked]
    with tarfile.open(archive.fetch()) as members:
        contents = {
            PurePosixPath(member.name).name: file.read()
            for member in members
            if (file := members.extractfile(member))
        }
    return [contents[name] for name in checksums]


def search(*names: str) -> Iterator[Path]:
    """Yield every file of these names in `LARP_DATA` and the downloads, whatever it holds."""
    listed = filter(None, os.environ.get("LARP_DATA", "").split(os.pathsep))
    for folder in (*map(Path, listed), state_path("datasets")):
        for name in names:
            yield from filter(Path.is_file, sorted(folder.expanduser().rglob(name)))


def _has_checksum(path: Path, checksum: str) -> bool:
    algorithm, _, digest = checksum.partition(":")
    return bool(pooch.file_hash(path, algorithm) == digest)
