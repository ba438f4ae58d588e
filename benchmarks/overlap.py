"""Real tables, most with overlapping classes: how many rows each filter misjudges.

A row is misjudged if it is flagged though right, or wrong but not flagged.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import average_precision_score

from benchmarks import peer
from benchmarks.diagnose import diagnose
from benchmarks.markdown import print_table
from benchmarks.spot_check import flags_after_answers
from benchmarks.tables import REAL_TABLES
from larp.corruptions.base import Corruption, corrupt_in_turn
from larp.corruptions.label_noise import Flip, NextClass
from larp.data.dataset import Dataset
from larp.data.splits import hold_out
from larp.data.views import columns
from larp.seeds import generator

MOST_ROWS = 3000
NOISES: dict[str, list[Corruption]] = {
    "as it is": [],
    "5% flips": [Flip(rate=0.05)],
    "20% flips": [Flip(rate=0.2)],
    "next class": [NextClass(rate=0.3)],
}
_FILTERS = ["flag nothing", "cleanlab", "larp", "larp, after a spot check"]
_FLOOR_MARGIN = 2


def run(cache: Memory) -> None:
    cases = pd.DataFrame(case for name in REAL_TABLES for case in _measure(name, cache))
    by_noise = cases.groupby("noise", sort=False)[_FILTERS].mean().T.rename_axis("misjudged, %")
    print_table("By noise", by_noise.assign(mean=by_noise.mean(axis=1)))
    print_table("By table", cases.groupby("table", sort=False)[_FILTERS].mean())
    evidence = pd.crosstab(cases.noise, cases.evidence).reindex(list(NOISES))
    print_table("Evidence", evidence)
    named = cases.set_index(["table", "noise"])
    is_worse = named["larp"] > named["flag nothing"] + 0.5
    print_table("Cases with more misjudged than by flagging nothing", named[is_worse][_FILTERS])
    is_high = named.floor > named["flag nothing"] + _FLOOR_MARGIN
    title = f"Cases whose floor is over {_FLOOR_MARGIN} points too high, of {len(cases)}"
    print_table(title, named[is_high][["flag nothing", "floor"]])
    print(f"\nMean average precision: {cases['average precision'].mean():.3f}")


def run_on_whole_tables(cache: Memory) -> None:
    results = pd.DataFrame(_untouched(name, load()) for name, load in REAL_TABLES.items())
    print_table("Whole tables as they are", results.set_index("table"))


def sample_of(name: str) -> Dataset:
    return hold_out(REAL_TABLES[name](), MOST_ROWS, generator("overlap", name))[0]


def _measure(name: str, cache: Memory) -> Iterator[dict[str, object]]:
    clean = sample_of(name)
    for noise, chain in NOISES.items():
        rng = generator("overlap", name, noise)
        rows, wrong = corrupt_in_turn(clean, chain, rng)
        diagnosis, labels = diagnose(rows), np.unique(rows.labels, return_inverse=True)[1]
        flags = (
            np.zeros(len(rows), dtype=bool),
            cache.cache(peer.flag_with_boosting)(columns(rows)[0], labels, seed=0),
            diagnosis.flagged,
            flags_after_answers(diagnosis, wrong, rng),
        )
        precision = average_precision_score(wrong, diagnosis.scores) if wrong.any() else np.nan
        yield {
            "table": name,
            "noise": noise,
            "evidence": diagnosis.evidence,
            "floor": 100 * diagnosis.floor,
            "average precision": precision,
        } | {each: 100 * np.mean(flag != wrong) for each, flag in zip(_FILTERS, flags, strict=True)}


def _untouched(name: str, rows: Dataset) -> dict[str, object]:
    diagnosis = diagnose(rows)
    flagged = pd.Series(100.0 * diagnosis.flagged)
    return {
        "table": name,
        "rows": len(rows),
        "evidence": diagnosis.evidence,
        "flagged, %": flagged.mean(),
        "of the hardest-hit class, %": flagged.groupby(rows.labels).mean().max(),
        "doubtful, %": 100 * diagnosis.doubtful.mean(),
    }
