"""How much we read. Input past these limits is refused as soon as that is known."""

from larp.errors import LarpError

MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 60_000_000
MOST_CLASSES = 2_000
MOST_PIXELS = 80_000_000
"""In one image."""
MOST_IMAGE_BYTES = 2**30
"""For all the decoded images together."""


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
