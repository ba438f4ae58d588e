"""Views: the arrays that models train on.

A view takes the training rows and any held-out rows, and returns one array for each. Whatever it
learns, such as a scale or a list of categories, it learns from the training rows alone.
"""

import math

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from larp.arrays import Floats, Images
from larp.data.dataset import Dataset

_THUMBNAIL_VALUES = 256


def pixels(train: Dataset, *held_out: Dataset) -> list[Images]:
    """Images as they are, for networks."""
    return [rows.images for rows in (train, *held_out)]


def columns(train: Dataset, *held_out: Dataset) -> list[Floats]:
    """Scaled numeric columns: an encoded table, or thumbnails of at most 256 values."""
    if train.modality == "table":
        return _encode_tables(train.table, [rows.table for rows in held_out])
    flat = [thumbnails(rows.images).reshape(len(rows), -1) for rows in (train, *held_out)]
    # One scale for all pixels, or a border that is nearly always blank would dominate distances.
    centre, scale = flat[0].mean(axis=0), np.sqrt(flat[0].var(axis=0).mean()) or 1
    return [(values - centre) / scale for values in flat]


def thumbnails(images: Images, most_values: int = _THUMBNAIL_VALUES) -> Floats:
    """Average square blocks of pixels, to leave at most `most_values` numbers an image."""
    rows, height, width, channels = images.shape
    block = math.ceil(math.sqrt(height * width * channels / most_values))
    block = min(block, height, width)
    high, wide = height // block, width // block
    blocks = images[:, : high * block, : wide * block].reshape(
        rows, high, block, wide, block, channels
    )
    return np.asarray(blocks.mean(axis=(2, 4), dtype=np.float32))


def _encode_tables(train: pd.DataFrame, held_out: list[pd.DataFrame]) -> list[Floats]:
    from skrub import DatetimeEncoder, StringEncoder, TableVectorizer  # slow, and for tables only

    numbers = make_pipeline(
        StandardScaler(),
        SimpleImputer(strategy="constant", add_indicator=True, keep_empty_features=True),
    )
    encoder = TableVectorizer(
        numeric=numbers,
        datetime=make_pipeline(DatetimeEncoder(add_weekday=True), numbers),
        high_cardinality=StringEncoder(random_state=0),
    )
    encoded = [encoder.fit_transform(train), *map(encoder.transform, held_out)]
    return [np.ascontiguousarray(table, dtype=np.float32) for table in encoded]
