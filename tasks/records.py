"""What MLflow is to show, as plain data that can wait on disk until MLflow takes it."""

import re
from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from larp.report.curves import mean_curves
from larp.report.sweep_summary import headline
from larp.report.wording import escape_markdown, markdown_headline
from larp.study.conclude import Conclusion
from larp.study.config import CorruptionSpec
from larp.study.result import StudyResult
from larp.sweep.config import Point
from larp.sweep.result import IncompleteSweep, SweepResult

Curve = list[tuple[int, float]]
_ENDS = ("", "_low", "_high")


class Record(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    """One MLflow run."""

    format: Literal[1, 2] = 2
    name: str
    failed: bool = False
    tags: dict[str, str] = {}
    params: dict[str, Any] = {}
    metrics: dict[str, float] = {}
    step: int = 0
    """That of the metrics."""
    curves: dict[str, Curve] = {}
    dataset: tuple[str, str] | None = None
    """Its name and digest."""
    children: list["Record"] = []
    key: str | None = None
    """Names a lasting run, which each later record with this key adds steps to."""
    parent: "Record | None" = None
    """A lasting run that this one lies in."""


def study_record(conclusion: Conclusion, point: Point | None = None, failure: str = "") -> Record:
    """A parent run, with a child for each learner.

    A sweep's studies are not nested in it, since MLflow's charts leave out collapsed runs.
    """
    result, curves = conclusion.result, mean_curves(conclusion.risks)
    test_risk = f"test_{result.risk.replace('-', '_')}"
    place = f" at {point.label}" if point else ""
    finished = [
        Record(
            name=name + place,
            params={"learner": name},
            metrics=_with_points(_flatten(risks.model_dump()), result) | {test_risk: risks.shared},
            curves=_by_percent_dropped(curves, name),
        )
        for name, risks in result.learners.items()
    ]
    failed = [
        Record(name=name + place, params={"learner": name, "error": error}, failed=True)
        for name, error in result.failed.items()
    ]
    return Record(
        name=point.run_name if point else result.run_name,
        failed=bool(failure),
        tags=description(markdown_headline(result), failure)
        | ({"sweep": point.sweep} if point else {}),
        params=_parameters(conclusion) | (point.values if point else {}),
        metrics=headline_figures(result),
        dataset=(result.data.name, result.data.digest),
        children=finished + failed,
    )


def sweep_record(result: SweepResult) -> Record:
    failure = str(IncompleteSweep(result)) if result.problems else ""
    return Record(
        name=result.title,
        failed=bool(result.problems),
        tags=description(escape_markdown(headline(result)), failure) | {"sweep": result.title},
        params=result.config,
    )


def description(markdown: str, failure: str) -> dict[str, str]:
    """The tags for what a run's page says first. Why it failed is also a column."""
    return {"mlflow.note.content": with_failure(markdown, failure), "failure": failure}


def with_failure(markdown: str, failure: str) -> str:
    return f"**{escape_markdown(failure)}**\n\n{markdown}" if failure else markdown


def _parameters(conclusion: Conclusion) -> dict[str, object]:
    result = conclusion.result
    corruptions = map(CorruptionSpec.model_validate, result.config.get("corruptions", ()))
    prefilters = conclusion.risks.prefilter.unique()[1:]
    return result.config | {
        "corruptions": ", ".join(map(str, corruptions)) or "none",
        "prefilters": ", ".join(prefilters),
        "learners": ", ".join([*result.learners, *result.failed]),
        "risk": result.risk_title,
        "unit": "fraction, of which a point is 0.01" if result.risk_is_share else "the data's own",
        "data_digest": result.data.digest,
        "device": result.device,
    }


def headline_figures(result: StudyResult) -> dict[str, float]:
    wanted: dict[str, Any] = {
        **dict.fromkeys(("price", "relative_price", "price_in_hindsight", "worst_risk"), True),
        "sharing": {"cost", "saving", "break_even_rows"},
    }
    figures = _flatten(result.model_dump(include=wanted, exclude_none=True))
    return _with_points(figures, result) | {"share_dropped": result.dropped}


def _with_points(figures: dict[str, float], result: StudyResult) -> dict[str, float]:
    """Give the price in the unit that the reports use, too."""
    if not result.risk_is_share or "price" not in figures:
        return figures
    return figures | {f"price_points{end}": 100 * figures[f"price{end}"] for end in _ENDS}


def _flatten(figures: Mapping[str, Any]) -> dict[str, float]:
    """Name an estimate's mean `price`, and its bounds `price_low` and `price_high`."""
    (flat,) = pd.json_normalize([dict(figures)], sep="_").to_dict("records") or [{}]
    return {re.sub("_interval|_mean$", "", str(name)): value for name, value in flat.items()}


def _by_percent_dropped(curves: pd.DataFrame, learner: str) -> dict[str, Curve]:
    """MLflow's steps are whole numbers, so cuts within one percent share a point."""
    points = curves[(curves.learner == learner) & ~curves.is_reference]
    steps = (100 * points.dropped).round().astype(int)
    return {
        f"curve of {split} risk by percent dropped - {prefilter}": list(
            zip(first.index.tolist(), first.tolist(), strict=True)
        )
        for (split, prefilter), curve in points.groupby(["split", "prefilter"])
        for first in [curve.risk.groupby(steps).first()]
    }
