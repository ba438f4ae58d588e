"""How much we read. Input past these limits is refused as soon as that is known."""

from pathlib import Path

from larp.errors import LarpError

MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 60_000_000
MOST_CLASSES = 2_000
MOST_PIXELS = 80_000_000
"""In one image."""
MOST_IMAGE_BYTES = 2**30
"""For all the decoded images together."""
MOST_LINE_BYTES = 2**24
MOST_EMPTY_LINES = 5_000_000
MOST_DEPTH = 100
"""Of lists and objects inside one another."""
_MOST_PACKING, _SMALL_FILE = 100, 2**27


def check_size(name: object, rows: int, columns: int = 1) -> None:
    for noun, count, most in (
        ("rows", rows, MOST_ROWS),
        ("columns", columns, MOST_COLUMNS),
        ("cells", rows * columns, MOST_CELLS),
    ):
        if count > most:
            raise LarpError(
                f"{name} has more than {most:,} {noun}, which is the most that larp reads. "
                "Split it, or take a part of it."
            )


def check_packing(path: Path, unpacked: int) -> None:
    """Real data does not shrink this much, and a small file must not fill the memory."""
    if unpacked > max(_SMALL_FILE, _MOST_PACKING * path.stat().st_size):
        raise LarpError(
            f"{path} unpacks to more than {_MOST_PACKING} times its size. If it does hold your "
            "data, save that as a CSV or JSON Lines file that is not compressed."
        )
