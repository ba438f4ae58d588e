"""How much of the oracle's gain the shortcut prefilter recovers, and whether it cries wolf."""

from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Memory

from benchmarks.markdown import print_table
from benchmarks.studies import scratch_home
from larp import StudyConfig, run_study
from larp.prefilters.shortcut import ShortcutFinder
from larp.study.design import Design
from larp.study.splits import split_and_corrupt

SEEDS = 3
SETTINGS: dict[str, dict[str, Any]] = {
    "adult": {"learners": ["logistic", "xgboost"]},
    "digits": {"learners": ["logistic", "rbf-svm"]},
    "cifar10": {
        "learners": [{"name": "cnn", "params": {"epochs": 3}}, "logistic"],
        "train_rows": 6000,
        "validation_rows": 2000,
        "test_rows": 4000,
    },
}
NOISY_PATCH = {"wandering": True, "noise": 0.08}
CASES = [
    *(("adult", "shortcut", rate, {}) for rate in (0.1, 0.5, 0.9)),
    *(("adult", "shortcut", rate, {"noise": 0.3}) for rate in (0.1, 0.5, 0.9)),
    *(("digits", "shortcut", rate, {}) for rate in (0.1, 0.5, 0.9)),
    *(("digits", "shortcut", rate, NOISY_PATCH) for rate in (0.5, 0.9)),
    *(("cifar10", "shortcut", rate, {}) for rate in (0.5, 0.9)),
    *(("cifar10", "shortcut", rate, NOISY_PATCH) for rate in (0.1, 0.9)),
    *(("cifar10", "tint", rate, {}) for rate in (0.5, 0.9)),
]
NO_SHORTCUT = ([], ["imbalance:0.98"], ["flip:0.3"])


def run(cache: Memory) -> None:
    with scratch_home() as folder:
        recoveries = pd.DataFrame([_recovery(*case, folder / "study") for case in CASES])
    print_table("Shortcuts: mean test error, %", recoveries.set_index(["data", "corruption"]), 1)
    alarms = {
        data: {" ".join(damage) or "clean": _alarms(data, damage) for damage in NO_SHORTCUT}
        for data in SETTINGS
    }
    print_table(
        "Shortcuts reported where there is none", pd.DataFrame(alarms).rename_axis("damage")
    )


def _recovery(data: str, name: str, rate: float, params: Any, out: Path) -> dict[str, Any]:
    corruption = {"name": name, "rate": rate, "params": params}
    settings = SETTINGS[data] | {"data": data, "seeds": SEEDS, "cuts": [0.25, 0.5], "out": out}
    config = StudyConfig.read(corruptions=[corruption], objective="mean", **settings)
    result = run_study(config)
    tested = pd.read_csv(out / "risks.csv").query("split == 'test'")
    none, chosen, oracle = (
        100 * tested.risk[rows].mean()
        for rows in (tested.candidate == "keep-all", tested.is_shared, tested.is_reference)
    )
    return {
        "data": data,
        "corruption": str(config.corruptions[0]),
        "named": "yes" if result.findings else "no",
        "no filter": none,
        "chosen cut": chosen,
        "oracle": oracle,
        # A ratio of two differences that are both noise would mean nothing.
        "recovered": f"{(none - chosen) / (none - oracle):.0%}" if none - oracle >= 0.5 else "–",
    }


def _alarms(data: str, corruptions: list[str]) -> str:
    settings = SETTINGS[data] | {"data": data, "prefilters": "shortcut"}
    design = Design.resolve(StudyConfig.read(corruptions=corruptions, **settings))
    alarms = 0
    for seed in range(SEEDS):
        splits = split_and_corrupt(design, seed)
        alarms += bool(ShortcutFinder().score(splits.train, splits.trusted, seed).findings)
    return f"{alarms} of {SEEDS}"
