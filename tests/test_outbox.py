"""MLflow gets each run exactly once, whatever happens on the way."""

import os
import sys
from contextlib import contextmanager

import httpx
import pytest
from processes import free_port, wait_until

from larp.home import state_folder
from larp.tasks import outbox
from larp.tasks.lifeline import tethered
from larp.tasks.records import Record
from larp.tasks.servers import mlflow_database
from larp.tasks.tracker import Tracker

PASSWORD = "a long enough password"
FORMAT_1 = """
{"record":{"format":1,"name":"old","failed":false,"tags":{},"params":{},
"metrics":{"price":0.1},"curves":{},"dataset":["iris","0"],
"children":[{"format":1,"name":"old a","failed":false,"tags":{},"params":{},
"metrics":{},"curves":{"risk":[[0,0.5],[9,0.2]]},"dataset":null,"children":[]},
{"format":1,"name":"old b","failed":false,"tags":{},"params":{},
"metrics":{},"curves":{"risk":[[0,0.5],[9,0.2]]},"dataset":null,"children":[]}]},
"started":1000,"tags":{"prefect_flow_run":"x"}}
"""


def post(name, tmp_path):
    (tmp_path / "result.json").write_text("{}")
    children = [Record(name=f"{name} {n}", curves={"risk": [(0, 0.5), (9, 0.2)]}) for n in "ab"]
    record = Record(
        name=name,
        params={"a.b": 1},
        metrics={"odd": float("nan")},
        dataset=("iris", "0"),
        children=children,
    )
    outbox.post(record, [tmp_path / "result.json"], 1000, {})


def check_logged_whole(name):
    tracker = Tracker.open()
    runs = tracker.client.search_runs([tracker.experiment], f"run_name LIKE '{name}%'")
    parent, child, _ = runs = sorted(runs, key=lambda run: run.info.run_name)
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert len(tracker.client.get_metric_history(child.info.run_id, "risk")) == 2
    assert len(tracker.client.list_artifacts(parent.info.run_id)) == 1
    assert not outbox.waiting()


def test_logging_that_was_cut_short_is_finished_and_never_repeated(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    post("cut", tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Tracker, "_end", interrupt)
        outbox.deliver()
    for _ in range(2):
        assert outbox.deliver() is None
        check_logged_whole("cut")
        post("cut", tmp_path)
    outbox.deliver()


def test_a_run_that_was_stored_in_format_1_is_delivered():
    envelope = state_folder("outbox", "fd7dc74dae47", "0" * 40, "files").parent
    (envelope / "files/result.json").write_text("{}")
    (envelope / "letter.json").write_text(FORMAT_1)
    assert outbox.deliver() is None
    check_logged_whole("old")


def test_the_numbers_arrive_although_the_store_of_files_lacks_its_library(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)  # so nothing can reach S3 either
    monkeypatch.setitem(sys.modules, "botocore", None)
    client = Tracker.open().client
    experiment = client.create_experiment("in a bucket", "s3://bucket/larp")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "in a bucket")
    for name in ("first", "second"):
        post(name, tmp_path)
        assert "needs the Python module boto3. Install it" in outbox.deliver()
    assert [run.info.status for run in client.search_runs([experiment])] == ["FINISHED"] * 6
    assert len(outbox.waiting()) == 2

    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    assert not outbox.waiting()


def test_a_damaged_database_is_named_and_the_run_waits(tmp_path, monkeypatch):
    monkeypatch.setenv("LARP_HOME", str(tmp_path))
    (state_folder("mlflow") / "mlflow.db").write_text("not a database" * 100)
    post("kept", tmp_path)
    assert "mlflow.db is damaged. Stop every larp command, and move" in outbox.deliver()
    assert outbox.waiting()


@contextmanager
def server_with_a_login(database, port, folder):
    """As a team runs it, with MLflow's own logins and its files behind the server."""
    command = ["mlflow", "server", "--app-name", "basic-auth", "--backend-store-uri", database]
    command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    variables = {
        "MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": PASSWORD * 2,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }

    def answers():
        assert process.poll() is None, (folder / "server.log").read_text()
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with tethered(command, os.environ | variables, folder / "server.log") as process:
        wait_until(answers, pause=0.5)
        yield


def test_a_server_with_a_login_gets_each_run_once_through_an_outage(tmp_path, monkeypatch):
    Tracker.open()
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    post("late", tmp_path)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Users/curator/reviews")
    post("later", tmp_path)
    (tmp_path / "result.json").unlink()
    assert "Check MLFLOW_TRACKING_URI" in outbox.deliver()

    with server_with_a_login(mlflow_database(), port, tmp_path):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "admin")
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "mistyped")
        problem = outbox.deliver()
        assert "401" in problem
        assert "MLFLOW_TRACKING_PASSWORD" in problem
        assert len(outbox.waiting()) == 2

        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORD)
        assert outbox.deliver() is None
        check_logged_whole("later")
        tracker = Tracker.open()
        assert tracker.client.get_experiment(tracker.experiment).name == "/Users/curator/reviews"
        assert len(tracker.client.search_runs([tracker.experiment])) == 6

        post("cut off", tmp_path)
    monkeypatch.setattr(Tracker, "open", lambda: tracker)  # it goes down in mid-delivery
    assert outbox.deliver()
    assert len(outbox.waiting()) == 1
