"""Optical Recognition of Handwritten Digits (Alpaydin and Kaynak, UCI), as in scikit-learn."""

import numpy as np
from sklearn.datasets import load_digits

from larp.data.dataset import Dataset

_DARKEST_INK = 16


def load() -> Dataset:
    """1,797 handwritten digits of 8 × 8 pixels. Needs no download."""
    digits = load_digits()
    images = np.rint(digits.images * (255 / _DARKEST_INK)).astype(np.uint8)
    return Dataset.build(images[..., np.newaxis], digits.target)
