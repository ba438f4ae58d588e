"""A study in MLflow: one parent run, and a child run for each learner."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from mlflow.entities import Dataset, DatasetInput

from larp.report.curves import mean_curves
from larp.report.files import FILES
from larp.report.wording import markdown_headline
from larp.study.conclude import Conclusion
from larp.study.config import CorruptionSpec
from larp.study.result import StudyResult
from larp.tasks.tracker import Tracker


def log_study(tracker: Tracker, conclusion: Conclusion, started: int, flow_run: str) -> None:
    result = conclusion.result
    tags = {"mlflow.note.content": markdown_headline(result), "prefect_flow_run": flow_run}
    with tracker.run(result.title, tags, started=started, failed=bool(result.failed)) as parent:
        tracker.log(parent, _parameters(conclusion), _headline(result), {})
        data = Dataset(result.data.name, result.data.digest, "code", "{}")
        tracker.client.log_inputs(parent, [DatasetInput(data)])
        for name in FILES:
            tracker.client.log_artifact(parent, str(result.folder / name))

        child = {"mlflow.parentRunId": parent}
        curves = mean_curves(conclusion.risks)
        for name, risks in result.learners.items():
            with tracker.run(name, child, started=started, failed=False) as run:
                metrics = _flatten(risks.model_dump())
                metrics |= {f"test_{result.risk.replace('-', '_')}": risks.shared}
                tracker.log(run, {"learner": name}, metrics, _by_percent_dropped(curves, name))
        for name, error in result.failed.items():
            with tracker.run(name, child, started=started, failed=True) as run:
                tracker.log(run, {"learner": name, "error": error}, {}, {})


def _parameters(conclusion: Conclusion) -> dict[str, object]:
    result = conclusion.result
    corruptions = map(CorruptionSpec.model_validate, result.config.get("corruptions", ()))
    prefilters = conclusion.risks.prefilter.unique()[1:]
    return result.config | {
        "corruptions": ", ".join(map(str, corruptions)) or "none",
        "prefilters": ", ".join(prefilters),
        "learners": ", ".join([*result.learners, *result.failed]),
        "data_digest": result.data.digest,
        "device": result.device,
    }


def _headline(result: StudyResult) -> dict[str, float]:
    wanted = {"price", "relative_price", "price_in_hindsight", "worst_risk"}
    figures = _flatten(result.model_dump(include=wanted, exclude_none=True))
    return figures | {"share_dropped": result.shared_dropped}


def _flatten(figures: Mapping[str, Any]) -> dict[str, float]:
    """Name an estimate's mean `price`, and its bounds `price_low` and `price_high`."""
    (flat,) = pd.json_normalize([dict(figures)], sep="_").to_dict("records") or [{}]
    return {str(name).removesuffix("_mean"): value for name, value in flat.items()}


def _by_percent_dropped(curves: pd.DataFrame, learner: str) -> dict[str, list[tuple[int, float]]]:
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
