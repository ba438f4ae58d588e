"""Copies of the images that a table embeds, so that the review page can show them at full size."""

import warnings
from io import BytesIO
from pathlib import Path

from PIL import Image

from larp.data.dataset import Dataset
from larp.data.files import Source


class Originals:
    def __init__(self, source: Source, rows: Dataset) -> None:
        self._source, self._rows = source, rows

    def save(self, folder: Path) -> None:
        """Write each image that was shrunk for the learners to a file named for its row."""
        wanted, seen = set(self._rows.ids.tolist()), max(self._rows.images.shape[1:3])
        folder.mkdir(exist_ok=True)
        for row, image in enumerate(self._source.images()):
            if row in wanted and isinstance(image, bytes) and longest_side(image) > seen:
                (folder / str(row)).write_bytes(image)


def longest_side(image: Path | bytes) -> int:
    """From its header. An image that is gone or cannot be read has 0."""
    file = BytesIO(image) if isinstance(image, bytes) else image
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as opened:
            return max(opened.size)
    except (OSError, Image.DecompressionBombError):
        return 0
