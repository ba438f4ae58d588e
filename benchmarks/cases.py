"""The noisy training sets that every filter is tried on."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.tables import TABLES
from larp.arrays import Mask
from larp.corruptions.base import Corruption, corrupt_in_turn
from larp.corruptions.imbalance import Imbalance
from larp.corruptions.instance_noise import InstanceNoise
from larp.corruptions.label_noise import Flip, NextClass
from larp.data.dataset import Dataset
from larp.data.splits import hold_out
from larp.seeds import generator

SEEDS = (0, 1, 2)
_TEST_SHARE, _MOST_TEST_ROWS = 0.3, 2000
_NOISES: dict[str, list[Corruption]] = {
    "flip 10%": [Flip(rate=0.1)],
    "flip 30%": [Flip(rate=0.3)],
    "next class 30%": [NextClass(rate=0.3)],
    "instance 20%": [InstanceNoise(rate=0.2)],
}
_LONG_TAILS: dict[str, list[Corruption]] = {
    "long tail, flip 20%": [Imbalance(rate=0.9), Flip(rate=0.2)],
    "long tail, instance 20%": [Imbalance(rate=0.9), InstanceNoise(rate=0.2)],
}


@dataclass(frozen=True, eq=False)
class Case:
    table: str
    noise: str
    seed: int
    train: Dataset
    wrong: Mask
    test: Dataset


def cases(name: str) -> Iterator[Case]:
    """Every noise under every seed. A seed redraws the split and the noise."""
    table = TABLES[name]
    rows = table.load()
    for seed in SEEDS:
        rng = generator("benchmark", name, seed)
        test, rest = hold_out(rows, min(round(_TEST_SHARE * len(rows)), _MOST_TEST_ROWS), rng)
        clean, _ = hold_out(rest, table.most_rows, rng)
        for noise, chain in (_NOISES | _LONG_TAILS if table.is_balanced else _NOISES).items():
            train, wrong = corrupt_in_turn(clean, chain, generator("benchmark", name, noise, seed))
            yield Case(name, noise, seed, train, wrong, test)
