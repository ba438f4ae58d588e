"""A curator's data once it is read: rows to learn from, and the way back to their files."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from larp.data.dataset import Dataset
from larp.data.files.cells import as_text
from larp.data.files.columns import Kind
from larp.data.files.images import Encoded
from larp.data.files.inputs import Inputs, Role
from larp.data.files.names import find_column
from larp.data.files.table import Selection
from larp.errors import LarpError


@dataclass(frozen=True, eq=False)
class Source:
    """Make one with `read_source`."""

    dataset: Dataset
    """Every usable row, and the test rows. Ids are positions in `rows`, then count on."""
    trusted: Dataset | None
    rows: pd.DataFrame
    """For each input row, in order: `row`, `id`, `label`, `is_test` and `set_aside`.

    All of it may be published: an id is never a path on this machine or a stray line's text, and a
    label that is not one of the classes is blank.
    """
    label_column: str
    column_kinds: Mapping[str, Kind]
    """For each input column, in order. One that is not read as a feature counts as text."""
    notes: tuple[str, ...]
    """For the curator's eyes: they may quote values and paths."""
    public_notes: tuple[str, ...]
    """What can be said with counts and the names of columns and classes alone."""
    _inputs: Inputs = field(repr=False)

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(self.column_kinds)

    @property
    def files(self) -> Mapping[Path, str]:
        """Every input file, with its SHA-256 when it was read."""
        return self._inputs.digests

    @property
    def file_groups(self) -> list[list[Path]]:
        """The same files: each table's by itself, and each split's images together."""
        left, groups = set(self.files), []
        for pictures in self._inputs.pictures.values():
            groups.append(sorted(left.intersection(pictures.targets)))
            left.difference_update(pictures.targets)
        return [*([file] for file in sorted(left)), *filter(None, groups)]

    def column(self, name: str) -> pd.Series:
        """Any input column as text, in line with `rows`."""
        table = self._inputs.tables["data"]
        return as_text(table.columns[find_column(name, table.columns, table.name)]).rename(name)

    @property
    def image_files(self) -> Sequence[Path]:
        """In line with `rows`. It is empty unless the rows are images, each in a file."""
        pictures = self._inputs.pictures.get("data")
        return pictures.files if pictures else ()

    @property
    def local_paths(self) -> pd.Series:
        """In line with `rows`: an image's path as the table has it, if a release has another."""
        pictures = self._inputs.pictures.get("data")
        if not (pictures and pictures.paths):
            return pd.Series("", self.rows.index)
        paths = self.column(pictures.column).str.strip()
        return paths.where(paths.index.isin(list(pictures.paths)), "")

    def images(self) -> Iterable[Encoded]:
        """Each row's image, as its file or its bytes, if the rows have images."""
        pictures = self._inputs.pictures.get("data")
        return pictures.stream() if pictures else ()

    def image_digests(self) -> Iterator[str]:
        """The SHA-256 of each row's image, if the rows have images. A missing one has none."""
        for image in self.images():
            if isinstance(image, Path):
                yield self.files.get(image, "")
            else:
                yield hashlib.sha256(image).hexdigest()

    def moves(self, donors: Mapping[int, int]) -> dict[int, str]:
        """Where `write_kept` puts the relabelled images of a folder."""
        selection = Selection(np.ones(len(self.rows), dtype=bool), self.label_column, donors)
        moved = self._inputs.tables["data"].moves(selection)
        return {row: path.as_posix() for row, path in moved.items()}

    def write_kept(
        self, keep: ArrayLike, folder: Path, donors: Mapping[int, int] | None = None
    ) -> list[Path]:
        """Write the rows under a mask, and a separate test split whole, into an empty folder.

        `donors` gives each kept row that is relabelled a row whose label it takes.
        """
        mask = np.asarray(keep)
        if mask.dtype != bool or mask.shape != (len(self.rows),):
            raise ValueError(
                f"keep must be {len(self.rows)} booleans, not {mask.dtype}{mask.shape}"
            )
        self._check_destination(folder)
        self._inputs.check_unchanged()
        selection = Selection(mask, self.label_column, donors or {})
        try:
            for role, subfolder in self._layout().items():
                whole = Selection(np.ones(len(self._inputs.tables[role]), dtype=bool))
                self._write(role, selection if role == "data" else whole, folder / subfolder)
            self._inputs.check_unchanged()  # again, for a change made while we were copying
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return sorted(path for path in folder.rglob("*") if path.is_file())

    def _check_destination(self, folder: Path) -> None:
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise LarpError(f"{folder} is in use. Write the kept rows to a new or empty folder.")
        for path in self._inputs.paths.values():
            if folder.resolve().is_relative_to(path):
                raise LarpError(f"{folder} is inside the input {path}. Write somewhere else.")

    def _layout(self) -> dict[Role, str]:
        """Two plain files lie side by side. Anything that could collide gets its own folder."""
        inputs = self._inputs
        if "test" not in inputs.tables:
            return {"data": ""}
        names = {Path(inputs.tables[role].name).name.lower() for role in ("data", "test")}
        has_image_files = any(pictures.files for pictures in inputs.pictures.values())
        if len(names) == 2 and "data" in inputs.paths and not has_image_files:
            return {"data": "", "test": ""}
        has_own_splits = inputs.tables["data"].is_test is not None
        return {"data": "" if has_own_splits else "train", "test": "test"}

    def _write(self, role: Role, selection: Selection, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        table = self._inputs.tables[role]
        if pictures := self._inputs.pictures.get(role):
            paths = {row: path for row, path in pictures.paths.items() if selection.keep[row]}
            selection = replace(selection, path_column=pictures.column, paths=paths)
            pictures.copy(selection.keep, table.moves(selection), folder)
        table.write(selection, folder)
