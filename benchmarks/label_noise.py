"""Injected label noise: how well each filter finds it, and what the learners lose to the rest.

Excess is the learners' mean test error less that after dropping exactly the wrong rows.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import balanced_accuracy_score, f1_score

from benchmarks import peer
from benchmarks.cases import Case, cases
from benchmarks.downstream import logistic_log_loss, predict_with_each
from benchmarks.markdown import print_table
from benchmarks.spot_check import flags_after_answers
from benchmarks.tables import TABLES
from larp.arrays import Floats, Mask
from larp.data.views import columns
from larp.prefilters.committee import Committee
from larp.prefilters.committee.observations import observe
from larp.prefilters.committee.verdict import judge
from larp.seeds import generator

_OURS, _PEER, _PEER_ON_OURS = "larp", "cleanlab", "cleanlab on larp's probabilities"
_CHECKED = "larp, after a spot check"


def run(cache: Memory) -> None:
    trials = pd.DataFrame(
        row for name in TABLES for case in cases(name) for row in _measure(case, cache)
    )
    by_case = trials.groupby(["tables", "table", "noise", "filter"], sort=False).mean()
    for tables, results in by_case.groupby("tables", sort=False):
        print_table(f"Means over the tables {tables}", _summary(results), decimals=3)
    print_table("Means over all tables", _summary(by_case), decimals=3)
    print_table("By table", _side_by_side(by_case, ["table"]))
    print_table("By noise", _side_by_side(by_case, ["noise"]))
    each = _side_by_side(by_case, ["table", "noise"])
    print_table("Every case", each)
    is_lost = (each[f"F1, {_CHECKED}"] < each[f"F1, {_PEER}"]) | (
        each[f"excess, {_CHECKED}"] > each[f"excess, {_PEER}"]
    )
    print_table(f"Cases lost to cleanlab even after a spot check, of {len(each)}", each[is_lost])


def _measure(case: Case, cache: Memory) -> Iterator[dict[str, object]]:
    features, test = columns(case.train, case.test)
    labels, truth = case.train.labels, case.test.labels

    def errors(dropped: Mask) -> Floats:
        fit = cache.cache(predict_with_each)
        predictions = fit(features[~dropped], labels[~dropped], test, case.seed)
        balanced = [balanced_accuracy_score(truth, learner) for learner in predictions]
        loss = cache.cache(logistic_log_loss)(features[~dropped], labels[~dropped], test, truth)
        return np.array([100 * np.mean(predictions != truth), 100 - 100 * np.mean(balanced), loss])

    nothing = np.zeros(len(labels), dtype=bool)
    verdict = judge(
        case.train,
        observe(case.train, None, case.seed),
        nothing,
        Committee().threshold,
        case.seed,
        keep_beliefs=True,
    )
    assert verdict.beliefs is not None
    flags = {
        _OURS: verdict.diagnosis.flagged,
        _CHECKED: flags_after_answers(
            verdict.diagnosis, case.wrong, generator(case.seed, "answers")
        ),
        _PEER: cache.cache(peer.flag_with_boosting)(features, labels, case.seed),
        _PEER_ON_OURS: peer.flag_from_probabilities(verdict.beliefs, labels),
        "no filter": nothing,
    }
    oracle = errors(case.wrong)
    for name, dropped in flags.items():
        excess, balanced_excess, excess_loss = errors(dropped) - oracle
        yield {
            "tables": "set aside" if TABLES[case.table].set_aside else "used in tuning",
            "table": case.table,
            "noise": case.noise,
            "filter": name,
            "excess": excess,
            "balanced excess": balanced_excess,
            "excess log loss": excess_loss,
            "F1": f1_score(case.wrong, dropped),
        }


def _summary(by_case: pd.DataFrame) -> pd.DataFrame:
    return by_case.groupby("filter", sort=False).mean()


def _side_by_side(by_case: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    means = by_case.groupby([*keys, "filter"], sort=False).mean()
    return pd.DataFrame(
        {
            f"{measure}, {name}": means[measure].xs(name, level="filter")
            for measure in ("excess", "F1")
            for name in (_OURS, _CHECKED, _PEER)
        }
    )
