"""CIFAR-10N: people's mistakes, with every method on the same frozen features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks import peer
from benchmarks.cases import SEEDS
from benchmarks.markdown import print_table
from larp.arrays import Floats, Integers, Mask
from larp.corruptions.cifar10n import Cifar10N
from larp.data.dataset import Dataset
from larp.data.embedding import embedding
from larp.data.named import cifar10
from larp.prefilters.committee import Committee
from larp.prefilters.committee.observations import Observations
from larp.prefilters.committee.verdict import judge
from larp.seeds import generator

_IMAGES = 10_000
_PROBE_STRENGTHS = (1e-4, 1e-3, 1e-2)
"""Each rival is reported at the best of these values of C, chosen with hindsight."""


def run(cache: Memory) -> None:
    clean = cifar10.load().take(np.arange(_IMAGES))
    (features,) = embedding(clean)
    results = {}
    for labels in ("aggregate", "random1", "worst"):
        rows, wrong = Cifar10N(labels=labels).corrupt(clean, generator())
        trials = pd.DataFrame(
            (method, variant, f1_score(wrong, flagged))
            for seed in SEEDS
            for method, variant, flagged in _flags(rows, features, seed, cache)
        )
        means = trials.groupby([0, 1], sort=False)[2].mean()
        results[labels] = means.groupby(level=0, sort=False).max()
    title = f"F1 on the first {_IMAGES:,} images of CIFAR-10N"
    print_table(title, pd.DataFrame(results).rename_axis("method"), decimals=3)


def _flags(
    rows: Dataset, features: Floats, seed: int, cache: Memory
) -> Iterator[tuple[str, float, Mask]]:
    labels, nothing = rows.labels, np.zeros(len(rows), dtype=bool)
    verdict = judge(
        rows, Observations(features), nothing, Committee().threshold, seed, keep_beliefs=True
    )
    assert verdict.beliefs is not None
    yield "larp", 0, verdict.diagnosis.flagged
    models = [
        ("a logistic probe", strength, cache.cache(_probe)(features, labels, strength, seed))
        for strength in _PROBE_STRENGTHS
    ]
    for model, variant, probabilities in [*models, ("larp's committee", 0, verdict.beliefs)]:
        yield f"cleanlab on {model}", variant, peer.flag_from_probabilities(probabilities, labels)
        yield f"{model} disagrees", variant, probabilities.argmax(axis=1) != labels


def _probe(features: Floats, labels: Integers, strength: float, seed: int) -> Floats:
    model = LogisticRegression(C=strength, max_iter=300)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return np.asarray(cross_val_predict(model, features, labels, cv=folds, method="predict_proba"))
