"""What a simulated reviewer gains from 200 decisions in the page's order, and from random rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.diagnose import diagnose
from benchmarks.downstream import predict_with_each
from benchmarks.intervals import mean_and_margin
from benchmarks.markdown import print_table
from benchmarks.tables import TABLES
from larp.arrays import Integers, Mask
from larp.corruptions.base import Corruption
from larp.corruptions.cifar10n import Cifar10N
from larp.corruptions.instance_noise import InstanceNoise
from larp.corruptions.label_noise import Flip
from larp.data.dataset import Dataset
from larp.data.named import cifar10
from larp.data.splits import hold_out
from larp.reweighting import Reweighting, features_of, queue
from larp.seeds import generator

_DECISIONS, _SEEDS = 200, range(8)
_MOST_TRAINING_ROWS, _MOST_TEST_ROWS, _IMAGES = 2000, 3000, 10_000
_TUNED_ON = ("adult", "digits", "letters", "phoneme")
_SET_ASIDE = ("cifar10n", "timit-phonemes", "wilt")
_NOISES = (Flip(rate=0.2), InstanceNoise(rate=0.2))
"""Seeds take them in turn."""


def main() -> None:
    trials = pd.concat({name: _trials(name) for name in (*_TUNED_ON, *_SET_ASIDE)})
    trials["ours − random"] = trials["our order"] - trials["random rows"]
    trials["ours − twice random"] = trials["our order"] - 2 * trials["random rows"]
    groups = {name: [name] for name in trials.index.unique(0)}
    groups |= {"tuned on": [*_TUNED_ON], "set aside": [*_SET_ASIDE], "all": [*groups]}
    lines = {}
    for group, names in groups.items():
        by_seed = trials.loc[names].groupby(level=1).mean()
        before = by_seed.pop("no review").mean()
        lines[group] = {"no review": f"{before:.1f}", **by_seed.apply(mean_and_margin, decimals=2)}
    title = f"Accuracy in %, and the points that {_DECISIONS} decisions add"
    print_table(title, pd.DataFrame(lines).T.rename_axis("data"))


def _trials(name: str) -> pd.DataFrame:
    if name == "cifar10n":
        rows, people = cifar10.load().take(np.arange(_IMAGES)), Cifar10N(labels="random1")
        return pd.DataFrame(_trial(rows, people, seed) for seed in _SEEDS)
    rows = TABLES[name].load()
    return pd.DataFrame(_trial(rows, _NOISES[seed % len(_NOISES)], seed) for seed in _SEEDS)


def _trial(rows: Dataset, noise: Corruption, seed: int) -> dict[str, float]:
    rng = generator("review benchmark", seed)
    clean, rest = hold_out(rows, min(_MOST_TRAINING_ROWS, round(0.6 * len(rows))), rng)
    test, _ = hold_out(rest, _MOST_TEST_ROWS, rng)
    train, _ = noise.corrupt(clean, rng)
    features, test_features = np.split(features_of(train, test), [len(train)])

    def accuracy(keep: Mask, labels: Integers) -> float:
        predictions = predict_with_each(features[keep], labels[keep], test_features, seed)
        return float(100 * (predictions == test.labels).mean())

    def accuracy_after_review(looked_at: Integers) -> float:
        """As in a next version: decided rows are published, and the others are scored again."""
        decided = np.isin(np.arange(len(train)), looked_at)
        mended = replace(train, labels=np.where(decided, clean.labels, train.labels))
        return accuracy(decided | ~diagnose(mended, seed).suspected, mended.labels)

    diagnosis = diagnose(train, seed)
    keep = ~diagnosis.suspected
    suggested = np.where(keep, train.labels, diagnosis.alternatives)
    state = Reweighting.prepare(features, train.labels, len(train.classes), seed=seed)
    for _ in range(_DECISIONS):
        row = queue(state, diagnosis.scores, keep, suggested)[0]
        state = state.relabel(row, clean.labels[row])
    before = accuracy(keep, train.labels)
    return {
        "no review": before,
        "random rows": accuracy_after_review(rng.permutation(len(train))[:_DECISIONS]) - before,
        "our order": accuracy_after_review(np.flatnonzero(state.marks)) - before,
    }


if __name__ == "__main__":
    main()
