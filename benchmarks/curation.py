"""Curate tables whose true labels are known, and retrain every learner on input and release."""

import argparse
import os
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from joblib import Parallel, delayed

import larp
from benchmarks.markdown import print_table
from benchmarks.overlap import sample_of
from benchmarks.studies import scratch_home
from benchmarks.tables import REAL_TABLES, TABLES
from larp.arrays import Array
from larp.corruptions.label_noise import Flip
from larp.data.dataset import Dataset
from larp.data.views import columns
from larp.learner import Learner
from larp.learners.contract import predict_from_subsets
from larp.price.comparison import Comparison, class_recalls
from larp.price.intervals import Estimate
from larp.price.risks import balanced_error
from larp.report.wording import percent, with_margin
from larp.seeds import generator
from larp.study.splits import split_test

CASES = {
    "adult-noisy": ("adult", 0.2),
    "letters-noisy": ("letters", 0.2),
    "rare": ("letters", 0),
}


def measure(case: str, folder: Path) -> None:
    table, rate = CASES[case]
    test, clean = split_test(TABLES[table].load(), None)
    if case == "rare":
        clean, test = _with_rare_classes(clean), test.take(test.labels < 7)
    train = Flip(rate=rate).corrupt(clean, generator("secret flips")).rows
    file, out = folder / f"{case}.csv", folder / case
    train.table.assign(label=np.array(train.classes)[train.labels]).to_csv(file, index=False)
    result = larp.curate(file, out=out)

    decision, keep = result.decision, pd.read_csv(out / "decisions.csv").keep.to_numpy()
    emptied = sum(not tally.kept for tally in decision.by_class.values())
    print(f"\n## {case}: {decision.recipe} drops {decision.dropped:,} of {decision.rows:,} rows")
    print(f"\nClasses that disappear: {emptied}.", flush=True)
    if decision.dropped:
        _compare(train, keep, test, list(result.learners))


def _with_rare_classes(letters: Dataset) -> Dataset:
    """Six letters whole, a seventh as 1% of the rows, and one row of an eighth."""
    common = np.flatnonzero(letters.labels < 6)
    rare, single = (np.flatnonzero(letters.labels == label) for label in (6, 7))
    return letters.take(np.sort(np.r_[common, rare[: len(common) // 99], single[:1]]))


def _compare(train: Dataset, keep: Array, test: Dataset, learners: list[str]) -> None:
    fits = Parallel(n_jobs=-1)(
        delayed(_retrain)(name, rows, test)
        for name in learners
        for rows in (train, train.take(keep))
    )
    outputs = np.reshape(fits, (1, len(learners), 2, len(test)))
    risks = Comparison.measure(outputs[:, :, [0, 1, 1]], test.labels, test.groups, balanced_error)
    rows = {
        name: [percent(each.unfiltered), percent(each.shared), with_margin(each.gain)]
        for name, each in ((name, risks.learner(at)) for at, name in enumerate(learners))
    }
    table = pd.DataFrame(rows, index=["input", "release", "gain"]).T.rename_axis("learner")
    print_table("True balanced error", table)
    before, after = (class_recalls(outputs[:, :, at], test.labels, test.groups) for at in (0, 1))
    gains = {label: Estimate.from_draws(after[label] - before[label]) for label in before}
    least = min(gains, key=lambda label: gains[label].high)
    print(f"\nLeast gain in a class's recall: {test.classes[least]}, {with_margin(gains[least])}.")


def _retrain(name: str, train: Dataset, test: Dataset) -> Array:
    X, queries = columns(train, test)
    estimator, everything = Learner(name).build(seed=1), [np.arange(len(train))]
    return next(predict_from_subsets(estimator, X, train.labels, everything, queries))


def measure_untouched(folder: Path) -> None:
    dropped = {}
    for name in REAL_TABLES:
        rows = sample_of(name)
        cells = rows.table if rows.modality == "table" else rows.images.reshape(len(rows), -1)
        table = (
            pd.DataFrame(cells)
            .rename(columns=str)
            .assign(label=np.array(rows.classes)[rows.labels])
        )
        result = larp.curate(table, label="label", exact_labels=True, out=folder / f"real {name}")
        dropped[name] = {"rows": len(rows), "dropped": result.decision.dropped}
    print_table("Real tables as they are", pd.DataFrame(dropped).T.rename_axis("table"))


def measure_scale(folder: Path, rows: int = 200_000) -> None:
    """Time the whole command on a new home, and watch the memory of all its processes."""
    mixed_table(rows).to_csv(folder / "large.csv", index=False)
    command = [str(Path(sys.executable).with_name("larp")), "curate", "large.csv", "--out", "large"]
    environment = {**os.environ, "LARP_HOME": str(folder / "new"), "PREFECT_API_URL": ""}
    started, peak = time.monotonic(), 0
    with psutil.Popen(command, cwd=folder, env=environment) as larp_process:
        while larp_process.poll() is None:
            with suppress(psutil.Error):
                family = [larp_process, *larp_process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(1)
    print(f"\n{rows:,} rows: {time.monotonic() - started:.0f} s, at most {peak / 1e9:.1f} GB.")


def mixed_table(rows: int) -> pd.DataFrame:
    """18 numbers, 9 categories, 2 dates and a text; five classes; 15% of the labels redrawn."""
    rng = generator("mixed table")
    labels = rng.integers(5, size=rows)

    def hint(values: int) -> Array:
        typical = rng.integers(values, size=5)[labels]
        return np.where(rng.random(rows) < 0.2, typical, rng.integers(values, size=rows))

    numbers = rng.normal(rng.normal(0, 0.5, (5, 18))[labels]).round(3)
    table = pd.DataFrame(numbers).add_prefix("number ").mask(rng.random(numbers.shape) < 0.02)
    for values in (2, 3, 4, 6, 9, 12, 20, 30, 500):
        table[f"one of {values}"] = np.char.add("kind ", hint(values).astype(str))
    for name in ("opened", "closed"):
        table[name] = np.datetime64("2015-01-01") + hint(3000)
    table["remark"] = [
        f"word{a} word{b} word{c}" for a, b, c in zip(*map(hint, [900] * 3), strict=True)
    ]
    given = np.where(rng.random(rows) < 0.15, rng.integers(5, size=rows), labels)
    return table.assign(label=np.array(list("abcde"))[given])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.curation", description=__doc__)
    measures = {case: partial(measure, case) for case in CASES}
    measures |= {"untouched": measure_untouched, "scale": measure_scale}
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(measures)} (default: all)")
    cases = parser.parse_args().cases or list(measures)
    if unknown := set(cases) - set(measures):
        parser.error(f"unknown case: {', '.join(sorted(unknown))}")
    with scratch_home() as folder:
        for case in cases:
            measures[case](folder)


if __name__ == "__main__":
    main()
