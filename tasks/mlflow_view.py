"""The saved views that larp's links open: our figures as columns, and the releases as lines."""

import json
from collections.abc import Mapping

from mlflow.exceptions import MlflowException

from larp.tasks.tracker import LAST_STEP, Tracker

_RECENT_RUNS = 200
_RELEASES = f"tags.{LAST_STEP} != ''"
_FIXED_COLUMNS = ("attributes.`Run Name`", "attributes.`Created`")
_HEADING = "By version. Unchecked noise is a floor"
_LINES = (["noise"], ["share_dropped"], ["rows", "rows_kept"], ["worst_risk_shared"])


def save_views(tracker: Tracker) -> dict[str, str]:
    """Give the pages that are worth a link, by their titles."""
    columns = _columns(tracker)
    table = {"selectedColumns": columns, "columnOrder": [*_FIXED_COLUMNS, *columns]}
    if not tracker.client.search_runs([tracker.experiment], _RELEASES, max_results=1):
        return {"MLflow": _page(tracker, "larp", table)}
    drift = _page(tracker, "larp-drift", table | _charts() | {"searchFilter": _RELEASES})
    return {"MLflow": _page(tracker, "larp", table), "Drift": f"{drift}&compareRunsMode=CHART"}


def _page(tracker: Tracker, name: str, view: Mapping[str, object]) -> str:
    # Without this query, MLflow opens in its mode for traces, which shows no runs.
    page = f"#/experiments/{tracker.experiment}/runs?workflowType=machine_learning"
    try:
        tag = f"mlflow.sharedViewState.{name}"
        tracker.client.set_experiment_tag(tracker.experiment, tag, json.dumps(view))
    except MlflowException:  # a login may be allowed to read alone
        return page
    return f"{page}&viewStateShareKey={name}"


def _columns(tracker: Tracker) -> list[str]:
    """A price is in points, as in the reports, unless its risk is in the data's own units."""
    runs = tracker.client.search_runs([tracker.experiment], max_results=_RECENT_RUNS)
    logged = [set(run.data.metrics) for run in runs]
    in_own_units = any("price" in names and "price_points" not in names for names in logged)
    test_risks = {name for names in logged for name in names if name.startswith("test_")}
    metrics = [
        *("version", "rows", "noise", "share_dropped", "price_points"),
        *(["price"] if in_own_units else []),
        *("test_error", "worst_risk_unfiltered", "worst_risk_shared"),
        *sorted(test_risks - {"test_error"}),
    ]
    return [*(f"metrics.`{name}`" for name in metrics), "tags.`noise_is`", "tags.`failure`"]


def _charts() -> dict[str, object]:
    section = {"uuid": "drift", "name": _HEADING, "display": True, "columns": 2}
    lines = [
        {
            "type": "LINE",
            "uuid": metrics[0],
            "metricSectionId": section["uuid"],
            "metricKey": metrics[0],
            "selectedMetricKeys": metrics,
            "xAxisKey": "step",
            "displayPoints": True,
            "lineSmoothness": 0,
        }
        for metrics in _LINES
    ]
    return {
        "compareRunCharts": lines,
        "compareRunSections": [section],
        "isAccordionReordered": True,
    }
