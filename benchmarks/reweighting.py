"""Uniform weights, FSR and Reweighter under label noise and class imbalance together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from benchmarks.intervals import mean_and_margin
from benchmarks.markdown import print_table
from larp.arrays import Floats
from larp.corruptions.base import corrupt_in_turn
from larp.corruptions.imbalance import Imbalance
from larp.corruptions.label_noise import Flip
from larp.data.dataset import Dataset
from larp.data.named import cifar10, digits
from larp.data.splits import hold_out
from larp.prefilters.committee import Committee
from larp.reweighting import Reweighting, features_of
from larp.reweighting.selection import class_balanced
from larp.seeds import generator

_SEEDS, _FACTORS, _NOISE, _TEST_SHARE = range(10), (10, 50), 0.2, 0.3
_IMAGES = 10_000
_STRENGTHS = (1, 0.01)
"""Logistic regression's C. At 1 it learns wrong labels by heart, which flatters weights."""
_DIFFERENCES = [
    ("FSR", "uniform"),
    ("Reweighter", "FSR"),
    ("committee, weighted", "committee"),
]


def main() -> None:
    datasets = {"digits": digits.load(), "CIFAR-10": cifar10.load().take(np.arange(_IMAGES))}
    trials = pd.DataFrame(
        {"case": f"{name}, {factor}", **accuracies}
        for name, rows in datasets.items()
        for factor in _FACTORS
        for seed in _SEEDS
        for accuracies in _trial(rows, factor, seed)
    )
    for first, second in _DIFFERENCES:
        trials[f"{first} − {second}"] = trials[first] - trials[second]
    for strength in _STRENGTHS:
        cases = trials[trials["C"] == strength].drop(columns="C").groupby("case", sort=False)
        title = f"Balanced accuracy in %, by dataset and imbalance factor, with C = {strength}"
        print_table(title, cases.agg(mean_and_margin).T.rename_axis("weights"))


def _trial(rows: Dataset, factor: int, seed: int) -> Iterator[dict[str, float]]:
    rng = generator("reweighting benchmark", factor, seed)
    test, clean = hold_out(rows, round(_TEST_SHARE * len(rows)), rng)
    train, _ = corrupt_in_turn(clean, [Imbalance(rate=1 - 1 / factor), Flip(rate=_NOISE)], rng)
    features, test_features = np.split(features_of(train, test), [len(train)])

    def accuracy(weights: Floats, strength: float) -> float:
        learner, used = LogisticRegression(C=strength, max_iter=1000), weights > 0
        learner.fit(features[used], train.labels[used], sample_weight=weights[used])
        return float(100 * balanced_accuracy_score(test.labels, learner.predict(test_features)))

    methods = dict(_weights(train, features, seed))
    for strength in _STRENGTHS:
        yield {"C": strength} | {name: accuracy(methods[name], strength) for name in methods}


def _weights(train: Dataset, features: Floats, seed: int) -> Iterator[tuple[str, Floats]]:
    yield "uniform", np.ones(len(train))
    yield "class-balanced", len(train) * class_balanced(train.labels)
    state = Reweighting.prepare(features, train.labels, len(train.classes), seed=seed)
    yield "FSR", state.weights()
    yield "Reweighter", state.solve().weights()

    flagged = Committee().score(train, None, seed).flagged
    assert flagged is not None
    yield "committee", 1.0 * ~flagged
    yield "committee, weighted", state.solve().weights(~flagged)


if __name__ == "__main__":
    main()
