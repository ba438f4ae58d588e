"""Each learner's risk against the share of rows dropped."""

import pandas as pd

from larp.study.candidates import KEEP_ALL


def mean_curves(risks: pd.DataFrame) -> pd.DataFrame:
    """Average the table of risks over seeds, starting each prefilter's curve from no cut."""
    names = ["learner", "split", "prefilter", "candidate", "is_reference"]
    means = risks.groupby(names, sort=False)[["dropped", "risk"]].mean().reset_index()
    start, cuts = means[means.prefilter == KEEP_ALL], means[means.prefilter != KEEP_ALL]
    starts = [start.assign(prefilter=name) for name in cuts.prefilter[~cuts.is_reference].unique()]
    return pd.concat([*starts, cuts], ignore_index=True).sort_values("dropped", kind="stable")
