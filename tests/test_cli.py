"""The command, in its own process, with the servers that it starts for itself."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

LARP = str(Path(sys.executable).with_name("larp"))
STUDY = ["study", "--prefilter", "random", "--learner", "knn", "--learner", "tree", "--seeds", "2"]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    return {"cwd": folder, "env": os.environ | {"LARP_HOME": str(folder / "home")}, "text": True}


@pytest.fixture(scope="module")
def finished(place):
    return subprocess.run([LARP, *STUDY], capture_output=True, **place)


@contextmanager
def started(arguments, place):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Tests that run in the background would hand down an ignored Ctrl-C.
    hear = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    command = [LARP, *arguments]
    with subprocess.Popen(command, start_new_session=True, **pipes, **hear, **place) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def all_gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, processes))


def post(url, body):
    headers = {"Content-Type": "application/json"}
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(body).encode(), headers)
    ) as reply:
        return json.load(reply)


def test_a_study_runs_quietly_with_nothing_set_up(finished, place):
    assert (finished.returncode, finished.stderr) == (0, "")
    assert "Sharing one subset costs each learner" in " ".join(finished.stdout.split())
    assert (place["cwd"] / re.search(r"Report: (.*)", finished.stdout)[1]).is_file()
    assert sorted(path.name for path in place["cwd"].iterdir()) == ["home", "larp-results"]


def test_the_dashboards_show_the_study_on_loopback_alone(finished, place):
    with started(["ui"], place) as ui:
        links = dict(ui.stdout.readline().split(maxsplit=1) for _ in range(3))
        prefect, mlflow = (
            re.match(r"http://[^/]+", links[name])[0] for name in ("Prefect", "MLflow")
        )
        servers = psutil.Process(ui.pid).children(recursive=True)
        listeners = [
            connection.laddr.ip
            for server in servers
            for connection in server.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        assert set(listeners) == {"127.0.0.1"}

        tasks = post(f"{prefect}/api/task_runs/filter", {})
        assert [task["state_type"] for task in tasks] == ["COMPLETED"] * (2 * (3 + 4) + 2)
        experiment = re.search(r"experiments/(\d+)", links["MLflow"])[1]
        runs = post(f"{mlflow}/api/2.0/mlflow/runs/search", {"experiment_ids": [experiment]})
        assert {run["info"]["run_name"] for run in runs["runs"]} >= {"digits with flip:0.2", "knn"}
    wait_until(lambda: all_gone(servers))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=lambda each: each.name)
def test_a_study_that_is_stopped_leaves_no_process(ending, finished, place):
    def cached():
        return len(list((place["cwd"] / "home/cache").rglob("*")))

    before = cached()
    with started(["study", "--prefilter", "random", "--seeds", "20"], place) as study:
        wait_until(lambda: cached() > before + 22)
        children = psutil.Process(study.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if ending == signal.SIGINT else os.kill)(study.pid, ending)
        wait_until(lambda: all_gone(children))
        assert len(children) >= 3
        if ending == signal.SIGINT:
            assert (study.wait(), study.stderr.read()) == (130, "")


def test_a_mistake_is_one_line_and_a_failure(place):
    refused = subprocess.run([LARP, "study", "--learner", "svm"], capture_output=True, **place)
    assert refused.returncode == 1
    assert re.fullmatch(r"larp: Unknown learner 'svm'.* rbf-svm, .*\n", refused.stderr)


def test_help_imports_nothing_heavy():
    script = "import sys, larp.flows.cli; print({'numpy', 'prefect'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
