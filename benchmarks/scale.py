"""Time and peak memory on large synthetic tables, each in a process of its own."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import f1_score

import larp
from benchmarks.markdown import print_table
from larp.seeds import generator

_ROWS_AND_CLASSES = ((1_000_000, 10), (200_000, 1000))
_COLUMNS, _NOISE = 50, 0.2


def run(cache: Memory) -> None:
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        results = pd.DataFrame(pool.map(_measure, *zip(*_ROWS_AND_CLASSES, strict=True)))
    print_table(f"Gaussian classes in {_COLUMNS} columns", results.set_index("rows"))


def _measure(rows: int, classes: int) -> dict[str, object]:
    rng = generator("scale", rows, classes)
    truth, wrong = rng.integers(classes, size=rows), rng.random(rows) < _NOISE
    features = rng.normal(scale=0.7, size=(classes, _COLUMNS))[truth]
    features += rng.standard_normal(features.shape)
    labels = np.where(wrong, (truth + rng.integers(1, classes, rows)) % classes, truth)
    start = time.perf_counter()
    flagged = larp.score(features, labels)["flagged"]
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "rows": rows,
        "classes": classes,
        "seconds": seconds,
        "peak memory, GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9,
        "F1": f1_score(wrong, flagged),
    }
