"""MLflow, through explicit run ids alone: its "active run" belongs to one thread."""

import logging
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from larp.errors import LarpError
from larp.home import state_folder
from larp.store import digest, replacing
from larp.tasks.damaged_database import refuse_if_damaged
from larp.tasks.records import Record
from larp.tasks.servers import database_lock, mlflow_artifacts, mlflow_database

_SQLITE = "sqlite:///"
_KEY, LAST_STEP, _PARENT = "larp_key", "larp_last_step", "mlflow.parentRunId"
_LONGEST_KEY, _LONGEST_VALUE = 200, 5000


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
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        uri = os.environ.get("MLFLOW_TRACKING_URI") or mlflow_database()
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "larp"
        # Without a server to hold them, artifacts would land in the working directory.
        artifacts = mlflow_artifacts() if uri.startswith("sqlite") else None
        try:
            with database_lock(state_folder("mlflow")):
                if uri == mlflow_database():
                    _prepare(Path(uri.removeprefix(_SQLITE)))
                client = MlflowClient(uri)
                return cls(uri, client, _experiment(client, name, artifacts))
        except (MlflowException, SQLAlchemyError) as error:
            raise LarpError(_refusal(name, error)) from error

    def write(self, record: Record, key: str, started: int) -> str:
        """Log a run once, however often this is called, and finish one that was cut short."""
        if record.key:
            return self._extend(record, record.key, started)
        above = {_PARENT: self.write(record.parent, key, started)} if record.parent else {}
        run = self._find(key)
        if run and run.info.status != "RUNNING":
            return str(run.info.run_id)
        run_id = self._fill(run or self._create(record, key, started, above), record)
        for number, child in enumerate(record.children):
            child_key, parent = f"{key}-{number}", {_PARENT: run_id}
            found = self._find(child_key) if run else None
            child_id = self._fill(found or self._create(child, child_key, started, parent), child)
            self._end(child_id, child)
        self._end(run_id, record)
        return run_id

    def _extend(self, record: Record, key: str, started: int) -> str:
        """Add the steps that a lasting run lacks, and replace its tags and its status."""
        run = self._find(key) or self._create(record, key, started)
        logged = int(run.data.tags.get(LAST_STEP, 0))
        steps = [step for points in record.curves.values() for step, _ in points]
        new = {
            name: [(step, value) for step, value in points if step > logged]
            for name, points in record.curves.items()
        }
        run_id = self._fill(run, record.model_copy(update={"curves": new}))
        tags = _shortened(record.tags) | {LAST_STEP: str(max([logged, *steps]))}
        self.client.log_batch(run_id, tags=[RunTag(*each) for each in tags.items()])
        self._end(run_id, record)
        return run_id

    def _find(self, key: str) -> Run | None:
        runs = self.client.search_runs([self.experiment], f"tags.{_KEY} = '{key}'", max_results=1)
        return runs[0] if runs else None

    def _create(
        self, record: Record, key: str, started: int, tags: Mapping[str, str] | None = None
    ) -> Run:
        all_tags = {**_shortened(record.tags), **(tags or {}), _KEY: key}
        return self.client.create_run(self.experiment, started, all_tags, record.name)

    def _fill(self, run: Run, record: Record) -> str:
        """Metrics carry the run's own time, and MLflow ignores one that it has already."""
        points = {name: [(record.step, value)] for name, value in record.metrics.items()}
        self.client.log_batch(
            run.info.run_id,
            params=[
                Param(safe_key(name), value) for name, value in _shortened(record.params).items()
            ],
            metrics=[
                Metric(safe_key(name), value, run.info.start_time, step)
                for name, curve in (points | record.curves).items()
                for step, value in curve
            ],
        )
        if record.dataset:
            data = DatasetInput(Dataset(*record.dataset, "code", "{}"))
            self.client.log_inputs(run.info.run_id, [data])
        return str(run.info.run_id)

    def _end(self, run_id: str, record: Record) -> None:
        self.client.set_terminated(run_id, "FAILED" if record.failed else "FINISHED")


def safe_key(name: str) -> str:
    """MLflow refuses most punctuation. A hash keeps names apart that lose theirs."""
    safe = re.sub(r"[^\w .-]|^\.", "_", name, flags=re.ASCII)[:_LONGEST_KEY]
    return name if safe == name else f"{safe}-{digest(name)[:6]}"


def _shortened(values: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value)[:_LONGEST_VALUE] for name, value in values.items()}


def _refusal(experiment: str, error: Exception) -> str:
    return (
        f"Cannot use the experiment {experiment!r} in MLflow: {str(error).strip()} Check "
        "MLFLOW_TRACKING_URI, the login in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, "
        "and that MLFLOW_EXPERIMENT_NAME names an experiment that you may write to."
    )


def _prepare(database: Path) -> None:
    """MLflow takes seconds to create its tables, and a kill meanwhile would leave half of them."""
    refuse_if_damaged(database, "That loses the past runs in MLflow, but no result or release.")
    if not database.exists():
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, replacing(database) as draft:
            made = Path(folder, database.name)
            MlflowClient(_SQLITE + made.as_posix()).search_experiments()
            shutil.copyfile(made, draft)


def _experiment(client: MlflowClient, name: str, artifacts: str | None) -> str:
    found = client.get_experiment_by_name(name)
    if found is None:
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return str(client.create_experiment(name, artifacts, kind))
    if found.lifecycle_stage == "deleted":  # it keeps its name, yet takes no runs
        client.restore_experiment(found.experiment_id)
    return str(found.experiment_id)
