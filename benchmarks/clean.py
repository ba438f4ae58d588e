"""Whole tables with no injected noise: how many rows the default flag costs."""

import numpy as np
import pandas as pd
from joblib import Memory

import larp
from benchmarks.cases import SEEDS
from benchmarks.markdown import print_table
from benchmarks.tables import TABLES


def run(cache: Memory) -> None:
    results = pd.DataFrame(map(_measure, TABLES)).set_index("table")
    print_table("Rows flagged with no injected noise", results)


def _measure(name: str) -> dict[str, object]:
    rows = TABLES[name].load()
    flags = [
        larp.score(rows.features, rows.labels, groups=rows.groups, seed=seed)["flagged"]
        for seed in SEEDS
    ]
    percent = pd.Series(100 * np.mean(flags, axis=0))
    return {
        "table": name,
        "rows": len(rows),
        "flagged, %": percent.mean(),
        "of the hardest-hit class, %": percent.groupby(rows.labels).mean().max(),
    }
