"""Wall time from a whole table with 20% flips to the flags, encoding included for both."""

import timeit
from collections.abc import Callable

import pandas as pd
from joblib import Memory
from scipy.stats import gmean

import larp
from benchmarks import peer
from benchmarks.markdown import print_table
from benchmarks.tables import TABLES
from larp.corruptions.label_noise import Flip
from larp.data.views import columns
from larp.seeds import generator

_SECONDS_WORTH_REPEATING, _RUNS = 3, 3


def run(cache: Memory) -> None:
    results = pd.DataFrame(map(_measure, TABLES)).set_index("table")
    results["ratio"] = results["larp"] / results["cleanlab"]
    print_table("Seconds to flag a whole table", results)
    print(f"\nGeometric mean of the ratios: {gmean(results['ratio']):.2f}")


def _measure(name: str) -> dict[str, object]:
    rows, _ = Flip(rate=0.2).corrupt(TABLES[name].load(), generator("speed", name))
    return {
        "table": name,
        "rows": len(rows),
        "larp": _seconds(lambda: larp.score(rows.features, rows.labels)),
        "cleanlab": _seconds(
            lambda: peer.flag_with_boosting(columns(rows)[0], rows.labels, seed=0)
        ),
    }


def _seconds(work: Callable[[], object]) -> float:
    """Short runs are repeated and the best is taken, so that neither side pays for its imports."""
    first = timeit.timeit(work, number=1)
    repeats = _RUNS - 1 if first < _SECONDS_WORTH_REPEATING else 0
    return min([first, *timeit.repeat(work, number=1, repeat=repeats)])
