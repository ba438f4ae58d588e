"""What every format is read into."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from larp.arrays import Mask


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one file, folder or DataFrame, before any column is given a meaning."""

    name: str
    columns: Mapping[str, pd.Series]
    """As `cells` makes them."""
    numbers: Sequence[int] | Sequence[str]
    """Where each row is found, in `unit`s."""
    write: Callable[[Mask, Path], None]
    """Writes the rows under a mask into a folder."""
    unit: str = "row"
    home: Path = Path()
    """The folder that image paths start from."""
    is_test: Mask | None = None
    set_aside: Mapping[int, str] = field(default_factory=dict)
    """Why the row at a position is not data."""
    embedded: Mapping[str, Callable[[], Iterator[bytes]]] = field(default_factory=dict)
    """For each column of embedded images, a way to stream them."""
    may_group_with_points: bool = False
    """Whether the format is one in which 1.234 can mean a thousand and more."""
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}"
