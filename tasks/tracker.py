"""MLflow, through explicit run ids alone: its "active run" belongs to one thread."""

import json
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException
from mlflow.utils.time import get_current_time_millis

from larp.errors import LarpError
from larp.home import state_folder
from larp.store import digest
from larp.tasks.servers import database_lock, mlflow_database

EXPERIMENT = "larp"
_SHOWN_METRICS = ("price", "worst_risk_unfiltered", "worst_risk_shared", "share_dropped")
_LONGEST_KEY, _LONGEST_VALUE = 200, 6000


@dataclass(frozen=True)
class Tracker:
    uri: str
    client: MlflowClient
    experiment: str

    @classmethod
    def open(cls) -> Self:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        # The defaults retry an absent server for minutes, and print a link for each run.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        uri, folder = (
            os.environ.get("MLFLOW_TRACKING_URI") or mlflow_database(),
            state_folder("mlflow"),
        )
        # Without a server to hold them, artifacts would land in the working directory.
        artifacts = (folder / "artifacts").as_uri() if uri.startswith("sqlite") else None
        try:
            with database_lock(folder):
                client = MlflowClient(uri)
                return cls(uri, client, _experiment(client, artifacts))
        except MlflowException as error:
            raise LarpError(
                f"Cannot use the MLflow server that MLFLOW_TRACKING_URI names: {error.message}"
            ) from error

    def link(self, server: str) -> str:
        """Save a view with our figures as columns. MLflow alone opens on a page with no runs."""
        columns = [f"metrics.`{name}`" for name in _SHOWN_METRICS]
        view = json.dumps({"selectedColumns": columns})
        self.client.set_experiment_tag(self.experiment, "mlflow.sharedViewState.larp", view)
        query = "workflowType=machine_learning&viewStateShareKey=larp"
        page = f"#/experiments/{self.experiment}/runs?{query}"
        return f"{server.rstrip('/')}/{page}"

    @contextmanager
    def run(
        self, name: str, tags: Mapping[str, str], *, started: int | None, failed: bool
    ) -> Iterator[str]:
        run_id = self.client.create_run(self.experiment, started, dict(tags), name).info.run_id
        status = "FAILED"
        try:
            yield run_id
            status = "FAILED" if failed else "FINISHED"
        finally:
            self.client.set_terminated(run_id, status)

    def log(
        self,
        run_id: str,
        params: Mapping[str, object],
        metrics: Mapping[str, float],
        curves: Mapping[str, Sequence[tuple[int, float]]],
    ) -> None:
        now = get_current_time_millis()
        series = {**{name: [(0, value)] for name, value in metrics.items()}, **curves}
        self.client.log_batch(
            run_id,
            params=[Param(safe_key(key), str(params[key])[:_LONGEST_VALUE]) for key in params],
            metrics=[
                Metric(safe_key(name), value, now, step)
                for name, points in series.items()
                for step, value in points
            ],
        )


def safe_key(name: str) -> str:
    """MLflow refuses most punctuation. A hash keeps names apart that lose theirs."""
    safe = re.sub(r"[^\w -]", "_", name, flags=re.ASCII)[:_LONGEST_KEY]
    return name if safe == name else f"{safe}-{digest(name)[:6]}"


def _experiment(client: MlflowClient, artifacts: str | None) -> str:
    found = client.get_experiment_by_name(EXPERIMENT)
    if found is None:
        return str(client.create_experiment(EXPERIMENT, artifacts))
    if found.lifecycle_stage == "deleted":  # it keeps its name, yet takes no runs
        client.restore_experiment(found.experiment_id)
    return str(found.experiment_id)
