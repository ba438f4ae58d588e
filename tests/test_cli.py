"""The command, in its own process, with the servers that it starts for itself."""

import os
import re
import signal
import stat
import subprocess
import sys
from urllib.error import HTTPError

import psutil
import pytest
from processes import (
    LARP,
    all_gone,
    in_folder,
    post,
    printed_links,
    site_and_login,
    started,
    wait_until,
)

from larp.store import Cache

STUDY = ["study", "--prefilter", "random", "--learner", "knn", "--learner", "tree", "--seeds", "2"]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return in_folder(tmp_path_factory.mktemp("cli"))


@pytest.fixture(scope="module")
def finished(place):
    """The same study twice at once, on a new home."""
    with started(STUDY, place) as twin:
        first = subprocess.run([LARP, *STUDY], capture_output=True, **place)
        assert (twin.communicate(), twin.returncode) == ((first.stdout, first.stderr), 0)
    return first


def test_a_study_runs_quietly_with_nothing_set_up(finished, place):
    assert (finished.returncode, finished.stderr) == (0, "")
    assert "Sharing one subset costs each learner" in " ".join(finished.stdout.split())
    assert (place["cwd"] / re.search(r"Report: (.*)", finished.stdout)[1]).is_file()
    assert sorted(path.name for path in place["cwd"].iterdir()) == ["home", "larp-results"]


def test_the_dashboards_show_the_study_on_loopback_and_to_their_owner_alone(finished, place):
    with started(["ui"], place) as ui:
        links = printed_links(ui)
        prefect, prefect_login = site_and_login(links["Prefect"])
        mlflow, mlflow_login = site_and_login(links["MLflow"])
        servers = psutil.Process(ui.pid).children(recursive=True)
        listeners = [
            connection.laddr.ip
            for server in servers
            for connection in server.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        assert set(listeners) == {"127.0.0.1"}

        tasks = post(f"{prefect}/api/task_runs/filter", {}, prefect_login)
        of_each_seed, early_fits, reports = 2 + 4, 3, 2
        of_each_run = 2 * of_each_seed + early_fits + reports
        assert [task["state_type"] for task in tasks] == ["COMPLETED"] * 2 * of_each_run
        experiment = re.search(r"experiments/(\d+)", links["MLflow"])[1]
        search = f"{mlflow}/api/2.0/mlflow/runs/search", {"experiment_ids": [experiment]}
        runs = post(*search, mlflow_login)
        names = sorted(run["info"]["run_name"] for run in runs["runs"])
        assert names == ["digits with flip:0.2", "knn", "tree"]
        for request in (search, (f"{prefect}/api/task_runs/filter", {})):
            with pytest.raises(HTTPError, match="403"):
                post(*request, {})
    assert stat.S_IMODE((place["cwd"] / "home").stat().st_mode) == 0o700
    wait_until(lambda: all_gone(servers))


def test_ctrl_c_is_quiet_and_leaves_no_process(finished, place):
    def cached():
        return len(list((place["cwd"] / "home/cache").rglob("*")))

    before = cached()
    with started(["study", "--prefilter", "random", "--seeds", "20"], place) as study:
        wait_until(lambda: cached() > before + 22)
        children = psutil.Process(study.pid).children(recursive=True)
        os.killpg(study.pid, signal.SIGINT)  # as a terminal does
        wait_until(lambda: all_gone(children))
        assert len(children) >= 3
        assert (study.wait(), study.stderr.read()) == (130, "")


def test_pruning_keeps_what_was_used_lately(tmp_path):
    cache = Cache(tmp_path / "home/cache/v1")
    cache.folder.mkdir(parents=True)
    for key in ("old", "old but used", "new"):
        cache.put(key, key)
        os.utime(cache.folder / key, (0, 0) if "old" in key else None)
    cache.get("old but used")

    def larp(*arguments):
        return subprocess.check_output([LARP, "cache", *arguments], **in_folder(tmp_path))

    assert re.search(r"cache +3 files", larp())
    assert "Removed 1 " in larp("prune")
    assert sorted(path.name for path in cache.folder.iterdir()) == ["new", "old but used"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("study --learner svm", r"Unknown learner 'svm'.* rbf-svm, .*"),
        ("schedule a.toml --every 5", r"--every takes a number and a unit, .*"),
        ("schedule a.toml --every 5s", r"--every must be at least 10s\."),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(command, message, place):
    refused = subprocess.run([LARP, *command.split()], capture_output=True, **place)
    assert refused.returncode == 1
    assert re.fullmatch(f"larp: {message}\n", refused.stderr)


def test_help_imports_nothing_heavy():
    script = "import sys, larp.flows.cli; print({'numpy', 'prefect'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
