"""Images go to the page by position, and encoded anew, so no request can name a file."""

import io
from contextlib import suppress
from pathlib import Path

import pandas as pd
from PIL import Image

from larp.arrays import Array
from larp.data.files.images import decode_images
from larp.errors import LarpError
from larp.release.originals import longest_side
from larp.report.page import png
from larp.review.desk import Desk
from larp.review.rows import check_position

_LONGEST_LOSSLESS_SIDE, _JPEG_QUALITY = 200, 92
"""A large photograph takes many times longer to encode as a PNG."""


def thumbnail(desk: Desk, position: int) -> bytes:
    """The pixels that the learners saw."""
    check_position(desk, position)
    if isinstance(shown := desk.dossier.shown, pd.DataFrame):
        raise LarpError("The rows of a table have no pictures.")
    return png(shown[position])


def picture(desk: Desk, position: int, side: int) -> tuple[bytes, str]:
    """The row's own image, shrunk to this side if it is larger, and its media type.

    If its file has gone, the thumbnail stands in.
    """
    small, file = thumbnail(desk, position), Path(desk.dossier.rows.file.get(position, ""))
    if (side := min(side, longest_side(file))) > max(desk.dossier.shown.shape[1:3]):
        with suppress(LarpError):
            (pixels,), failures = decode_images(lambda: [file], side, lambda _: str(file))
            if not failures:
                return _encoded(pixels)
    return small, "image/png"


def _encoded(pixels: Array) -> tuple[bytes, str]:
    if max(pixels.shape[:2]) <= _LONGEST_LOSSLESS_SIDE:
        return png(pixels), "image/png"
    content = io.BytesIO()
    image = Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
    image.save(content, "jpeg", quality=_JPEG_QUALITY, subsampling=0)
    return content.getvalue(), "image/jpeg"
