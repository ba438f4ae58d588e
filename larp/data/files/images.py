"""Decode images of any size, depth and colour mode into one array of bounded size."""

import math
import warnings
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageOps

from larp.arrays import Images
from larp.data.files import limits
from larp.errors import LarpError

Encoded: TypeAlias = Path | bytes

# HEIC is listed so that such photos are set aside by name, rather than skipped as non-images.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff"),
    *(".webp", ".avif", ".ppm", ".pgm", ".pbm", ".heic"),
)
_DECODERS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
_LONGEST_SIDE = 64
_ON_ITS_SIDE = {5, 6, 7, 8}
"""Values of the EXIF orientation."""


def decode_images(
    stream: Callable[[], Iterable[Encoded]], longest_side: int | None, place: Callable[[int], str]
) -> tuple[Images, dict[int, str]]:
    """Return the pixels, and why the image at each of some positions could not be read."""
    with warnings.catch_warnings(action="ignore"):  # Pillow remarks on odd tags and large images
        sizes = [_size(image, place(row)) for row, image in enumerate(stream())]
        width, height = _common_size(sizes, longest_side, place(0))
        pixels = np.zeros((len(sizes), height, width, 3), dtype=np.uint8)
        failures, is_grey = {}, True
        for row, image in enumerate(stream()):
            try:
                pixels[row] = np.asarray(_decode(image, (width, height)))
            except (FileNotFoundError, IsADirectoryError):  # A blank path leads to a folder.
                failures[row] = "missing image"
            except Exception:  # Pillow's decoders raise errors of many types on damaged files
                failures[row] = "unreadable image"
            is_grey = is_grey and bool((pixels[row] == pixels[row, ..., :1]).all())
    return (pixels[..., :1].copy() if is_grey else pixels), failures


def _open(image: Encoded) -> Image.Image:
    return Image.open(BytesIO(image) if isinstance(image, bytes) else image, formats=_DECODERS)


def _size(encoded: Encoded, place: str) -> tuple[int, int] | None:
    """The upright width and height, from the header."""
    too_large = LarpError(
        f"{place}: the image has more than {limits.MOST_PIXELS:,} pixels, which is the most "
        "that larp reads. Shrink it, or leave it out."
    )
    try:
        with _open(encoded) as image:
            width, height = image.size
            if width * height > limits.MOST_PIXELS:
                raise Image.DecompressionBombError
            turned = "exif" in image.info and (
                image.getexif().get(ExifTags.Base.Orientation) in _ON_ITS_SIDE
            )
    except Image.DecompressionBombError as error:
        raise too_large from error
    except Exception:  # Decoding will fail too, and record it.
        return None
    return (height, width) if turned else (width, height)


def _common_size(
    sizes: list[tuple[int, int] | None], longest_side: int | None, first: str
) -> tuple[int, int]:
    """The median size, shrunk to the longest side and to the memory allowed."""
    known = [size for size in sizes if size]
    if not known:
        raise LarpError(f"None of the images can be read, starting at {first}. Save them as PNG.")
    width, height = np.median(known, axis=0)
    affordable = math.sqrt(limits.MOST_IMAGE_BYTES / (3 * len(sizes) * width * height))
    wanted = (longest_side or min(_LONGEST_SIDE, max(width, height))) / max(width, height)
    if longest_side and wanted > affordable:
        raise LarpError(
            f"{len(sizes):,} images of {longest_side} pixels do not fit in the memory allowed. "
            f"Give an --image-size of at most {int(affordable * max(width, height))}."
        )
    scale = min(wanted, affordable) + 1e-9  # so that 63.999... rounds down to 64
    return max(1, int(width * scale)), max(1, int(height * scale))


def _decode(encoded: Encoded, size: tuple[int, int]) -> Image.Image:
    with _open(encoded) as image:
        image.draft(None, (2 * max(size), 2 * max(size)))  # JPEG decodes far faster when scaled
        return _in_colour(ImageOps.exif_transpose(image)).resize(size, reducing_gap=3)


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":
        image = _in_eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip deep images to white. Those of 32 bits have no set range but their own."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    low, high = (0, 2**16 - 1) if image.mode.startswith("I;16") else (values.min(), values.max())
    return Image.fromarray(np.round((values - low) * (255 / (high - low or 1))).astype(np.uint8))
