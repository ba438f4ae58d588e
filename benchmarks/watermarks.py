"""With no trusted rows, how often a watermark is named in clean images and in stamped ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.markdown import print_table
from larp.corruptions.shortcut import Shortcut
from larp.data import DATASETS
from larp.data.dataset import Dataset
from larp.prefilters.shortcut.patch import suspect_patches
from larp.seeds import generator

DATA = ("digits", "mnist", "fashion-mnist", "cifar10")
CLEAN_SIZES, STAMPED_SIZE, SEEDS = (100, 300, 1000, 1700), 1000, 5
STAMPS = {
    "fixed, on 25%": Shortcut(rate=0.25),
    "fixed, on 60%": Shortcut(rate=0.6),
    "wandering, on 60%": Shortcut(rate=0.6, wandering=True),
    "noisy and wandering, on 60%": Shortcut(rate=0.6, wandering=True, noise=0.08),
}


def main() -> None:
    counts = {name: _counts(DATASETS.resolve(name)()) for name in DATA}
    print_table("Watermarks named", pd.DataFrame(counts).rename_axis("stamp"))


def _counts(dataset: Dataset) -> dict[str, str]:
    named = {
        "none": [
            bool(suspect_patches(_draw(dataset, size, seed), seed))
            for size in CLEAN_SIZES
            for seed in range(SEEDS)
        ]
    }
    for name, stamp in STAMPS.items():
        named[name] = [_is_named(dataset, stamp, seed) for seed in range(SEEDS)]
    return {name: f"{sum(each)} of {len(each)}" for name, each in named.items()}


def _draw(dataset: Dataset, size: int, seed: int) -> Dataset:
    return dataset.take(generator("watermarks", size, seed).permutation(len(dataset))[:size])


def _is_named(dataset: Dataset, stamp: Shortcut, seed: int) -> bool:
    """Stamp one class, and see if it alone is named."""
    rows, label = _draw(dataset, STAMPED_SIZE, seed), 2 * seed % len(dataset.classes)
    stamped = stamp.corrupt(rows, generator("stamp", seed)).rows.images
    images = np.where((rows.labels == label).reshape(-1, 1, 1, 1), stamped, rows.images)
    findings = suspect_patches(replace(rows, features=images), seed)
    return any(each.text.endswith(f": {rows.classes[label]}.") for each in findings)


if __name__ == "__main__":
    main()
