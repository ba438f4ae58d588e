"""What every format is read into."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from larp.arrays import Integers, Mask


@dataclass(frozen=True, eq=False)
class Selection:
    """Which rows to write, and which of them get another label or another path to their image."""

    keep: Mask
    label_column: str = ""
    donors: Mapping[int, int] = field(default_factory=dict)
    """For each relabelled row, one whose label it copies: so it keeps the file's own spelling."""
    path_column: str = ""
    paths: Mapping[int, str] = field(default_factory=dict)
    """For each row whose path names a place on this machine, the image's path in the release."""

    def label_rows(self) -> Integers:
        """The row that each row takes its label from."""
        rows = np.arange(len(self.keep))
        rows[list(self.donors)] = list(self.donors.values())
        return rows


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one file, folder or DataFrame, before any column is given a meaning."""

    name: str
    columns: Mapping[str, pd.Series]
    """As `cells` makes them."""
    numbers: Sequence[int] | Sequence[str]
    """Where each row is found, in `unit`s."""
    write: Callable[[Selection, Path], None]
    """Writes the selected rows into a folder."""
    unit: str = "row"
    home: Path = Path()
    """The folder that image paths start from."""
    is_test: Mask | None = None
    set_aside: Mapping[int, str] = field(default_factory=dict)
    """Why the row at a position is not data."""
    embedded: Mapping[str, Callable[[], Iterator[bytes]]] = field(default_factory=dict)
    """For each column of embedded images, a way to stream them."""
    implied: Sequence[str] = ()
    """Columns that the file describes without storing them. They name rows, and are no content."""
    moves: Callable[[Selection], Mapping[int, PurePath]] = lambda selection: {}
    """Where the images of relabelled rows go, if their place is their label."""
    may_group_with_points: bool = False
    """Whether the format is one in which 1.234 can mean a thousand and more."""
    notes: Sequence[str] = ()
    public_notes: Sequence[str] = ()
    """Those that quote no value and no path."""

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}"
