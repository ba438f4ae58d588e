"""Find the images that a table embeds or points to, and copy the kept ones."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, count, islice
from pathlib import Path, PurePath, PureWindowsPath

import numpy as np
import pandas as pd

from larp.arrays import Mask
from larp.data.files.cells import as_text, holds_numbers
from larp.data.files.images import IMAGE_SUFFIXES, Encoded
from larp.data.files.table import Table
from larp.data.files.wording import listed
from larp.errors import LarpError

_ELSEWHERE = "external-images"
_LOCAL = r"^(?:[/\\]|~[/\\]|\w+:[/\\])|(?:^|[/\\])\.\.[/\\]"
"""A path that is absolute, on any system, or that climbs out of a folder."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """One image for each row of a table."""

    stream: Callable[[], Iterable[Encoded]]
    column: str
    paths: Mapping[int, str]
    """For each row whose path tells of this machine, the image's path within the dataset."""
    files: Sequence[Path] = ()
    """Empty if the images are embedded."""
    targets: Mapping[Path, PurePath] = field(default_factory=dict)
    """Where each file that exists goes in a release."""

    def copy(self, keep: Mask, moves: Mapping[int, PurePath], folder: Path) -> None:
        moved = {self.files[row]: target for row, target in moves.items()}
        for file in self.targets.keys() & set(compress(self.files, keep)):
            target = folder / moved.get(file, self.targets[file])
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)


def find_image_column(table: Table, candidates: Iterable[str]) -> str | None:
    found = [name for name in candidates if name in table.embedded or _holds_paths(table, name)]
    found = [name for name in found if name in table.embedded] or found
    if len(found) > 1:
        raise LarpError(
            f"{table.name} has images in {listed(found)}. Leave out all but one with --ignore."
        )
    return found[0] if found else None


def has_images(table: Table, column: str, image_folder: Path | None) -> bool:
    """Whether the column names images that are really there."""
    files = _files(table.columns[column].head(100), image_folder or table.home)
    return _holds_paths(table, column) and any(map(os.path.isfile, files))


def find_pictures(table: Table, column: str, image_folder: Path | None) -> Pictures:
    written = as_text(table.columns[column])
    local = np.flatnonzero(written.str.strip().str.contains(_LOCAL)).tolist()
    if column in table.embedded:
        paths = {row: PureWindowsPath(written.iat[row]).name for row in local}
        return Pictures(table.embedded[column], column, paths)
    home = _absolute(image_folder or table.home)
    files = _files(written, home)
    present = set(filter(os.path.isfile, files))
    if not present:
        raise LarpError(
            f"The column {column!r} of {table.name} names images, but none is there, starting with "
            f"{files[0]}. Give their folder with --image-folder, or the column with --ignore."
        )
    outside = {file for file in present if not file.is_relative_to(home)}
    targets: dict[Path, PurePath] = {file: file.relative_to(home) for file in present - outside}
    targets |= _places_inside(outside)
    paths = {row: _path_within(files[row], written.iat[row], home, targets) for row in local}
    return Pictures(lambda: files, column, paths, files, targets)


def _places_inside(outside: Collection[Path]) -> dict[Path, PurePath]:
    """Each keeps its own folder, and only as many more as it takes to tell them all apart."""
    if not outside:
        return {}
    common = os.path.commonpath([file.parent for file in outside])
    parts = {file: file.relative_to(common).parts for file in outside}
    depth = next(n for n in count(2) if len({each[-n:] for each in parts.values()}) == len(parts))
    return {file: PurePath(_ELSEWHERE, *each[-depth:]) for file, each in parts.items()}


def _path_within(file: Path, written: str, home: Path, targets: Mapping[Path, PurePath]) -> str:
    """A missing image that is not in the table's folder goes by its name alone."""
    if file in targets:
        return targets[file].as_posix()
    is_inside = file.is_relative_to(home) and (Path(written).is_absolute() or ".." in written)
    return file.relative_to(home).as_posix() if is_inside else file.name


def _holds_paths(table: Table, name: str) -> bool:
    """Addresses on the web do not count: we never fetch them."""
    if holds_numbers(column := table.columns[name]):
        return False
    sample = [text.strip().lower() for text in islice(filter(None, column), 200)]
    paths = [text for text in sample if text.endswith(IMAGE_SUFFIXES) and "://" not in text]
    return 2 * len(paths) > len(sample)


def _files(column: pd.Series, home: Path) -> list[Path]:
    return [_absolute(home / text.strip().replace("\\", "/")) for text in as_text(column)]


def _absolute(path: Path) -> Path:
    """Remove every `..` without following links, so that a linked image keeps its name."""
    return Path(os.path.normpath(path.absolute()))
