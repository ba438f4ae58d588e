"""Spot checks whose answers are the known true labels: how often the interval holds the truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import binomtest

from benchmarks.diagnose import diagnose
from benchmarks.markdown import print_table
from benchmarks.tables import REAL_TABLES, path_of
from larp.arrays import Floats, Integers, Mask
from larp.corruptions.cifar10n import Cifar10N
from larp.corruptions.label_noise import Flip
from larp.curation.spot_check.survey import ROWS, Survey, draw, draw_chances, heed, recalibrate
from larp.data.dataset import Dataset
from larp.data.named import cifar10
from larp.data.splits import hold_out
from larp.prefilters.diagnosis import Diagnosis
from larp.seeds import generator

_DRAWS, _IMAGES, _ADULT_ROWS = 200, 10_000, 3000


def run(cache: Memory) -> None:
    results = pd.DataFrame(_measure(*case) for case in _cases()).set_index("labels")
    print_table(f"{_DRAWS} spot checks of {ROWS} rows, in %", results, decimals=1)


def flags_after_answers(diagnosis: Diagnosis, wrong: Mask, rng: np.random.Generator) -> Mask:
    _, checked = _draw(diagnosis, rng)
    answers, nobody = 1.0 * wrong[checked], np.zeros(len(wrong), dtype=bool)
    chances = recalibrate(diagnosis.suspicions, nobody, checked, answers, diagnosis.labels)
    flagged = heed(diagnosis, np.arange(len(wrong)), chances, checked, answers).flagged
    flagged[checked] = wrong[checked]
    return flagged


def noisy_news() -> pd.DataFrame:
    return pd.read_csv(path_of("noisy-ag-news.csv.gz"))


def _cases() -> Iterator[tuple[str, Dataset, Mask]]:
    news = noisy_news()
    wrong = (news.label != news.true_label).to_numpy()
    yield "NoisyAG-News", Dataset.build(news[["text"]], news.label), wrong
    images = cifar10.load().take(np.arange(_IMAGES))
    for labels in ("aggregate", "random1", "worst"):
        yield f"CIFAR-10N {labels}", *Cifar10N(labels=labels).corrupt(images, generator())
    adult = hold_out(REAL_TABLES["adult"](), _ADULT_ROWS, generator("spot check"))[0]
    yield "Adult with 20% flips", *Flip(rate=0.2).corrupt(adult, generator("spot check flips"))
    wine = REAL_TABLES["white wine"]()
    yield "White wine as it is", wine, np.zeros(len(wine), dtype=bool)


def _measure(name: str, rows: Dataset, wrong: Mask) -> dict[str, object]:
    diagnosis = diagnose(rows)
    rng, everything = generator("spot checks", name), np.ones(len(rows), dtype=bool)
    draws = []
    for _ in range(_DRAWS):
        chances, checked = _draw(diagnosis, rng)
        answers, is_proven = 1.0 * wrong[checked], diagnosis.evidence == "found"
        survey = Survey.of(diagnosis.suspicions, ~everything, chances, checked, answers, is_proven)
        found = survey.share_wrong(everything, everything)
        plain = binomtest(rng.choice(wrong, ROWS, replace=False).sum(), ROWS)
        low, high = plain.proportion_ci(method="wilson")
        draws.append(
            {
                "estimate": found.mean,
                "intervals that hold": found.low <= wrong.mean() <= found.high,
                "width": found.high - found.low,
                "a plain sample's width": high - low,
                "misjudged after": np.mean(flags_after_answers(diagnosis, wrong, rng) != wrong),
            }
        )
    shares = {"wrong": wrong.mean(), "floor": diagnosis.floor}
    shares |= {
        "misjudged before": np.mean(diagnosis.flagged != wrong),
        **pd.DataFrame(draws).mean(),
    }
    return {"labels": name} | {column: 100.0 * share for column, share in shares.items()}


def _draw(diagnosis: Diagnosis, rng: np.random.Generator) -> tuple[Floats, Integers]:
    chances = draw_chances(diagnosis.scores, [])
    return chances, draw(chances, rng)
