"""`larp schedule`, with a real Prefect server and worker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path

import psutil
import pytest
import toys
from prefect import Flow
from prefect.client.schemas import FlowRun
from prefect.flow_engine import run_flow
from prefect.runtime import flow_run
from processes import all_gone, in_folder, post, printed_links, started, wait_until

from larp import CurateConfig, LarpError, StudyConfig, SweepConfig
from larp.flows.schedule import Timetable, _deployment, hand_over
from larp.flows.settings_file import read_flow_file
from larp.tasks import deployments
from larp.tasks.prefect_api import prefect_api
from larp.tasks.run_names import title_unless_named

WEEKLY = Timetable("0 3 * * 1", None, "UTC")
NIGHTLY = """
data = "rows.csv"
prefilters = "random"
learners = ["tree"]
cuts = [0.1]
seeds = 1
workers = 1
out = "results"
fail_above.worst_risk = 0.01
"""


def test_a_schedule_fires_and_its_run_arrives_in_mlflow(prefect_url, tmp_path, monkeypatch):
    from larp.tasks.tracker import Tracker

    rows = toys.table()
    rows.table.assign(label=rows.labels).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "nightly.toml").write_text(NIGHTLY)
    place, ours = in_folder(tmp_path), {"deployments": {"name": {"any_": ["nightly"]}}}
    ended = ours | {"flow_runs": {"state": {"type": {"any_": ["FAILED", "CRASHED", "COMPLETED"]}}}}
    with started(["schedule", "nightly.toml", "--every", "10s"], place) as schedule:
        wait_until(lambda: post(f"{prefect_url}/flow_runs/count", ended), pause=1)
        printed_links(schedule)
        first_run = schedule.stdout.readline()
        children = psutil.Process(schedule.pid).children(recursive=True)
        schedule.terminate()
        assert (schedule.wait(), schedule.stderr.read()) == (130, "")
    wait_until(lambda: all_gone(children))

    assert "Failed" in first_run
    assert "is above its limit of 0.01" in first_run
    assert (tmp_path / "results/report.html").exists()
    monkeypatch.setenv("LARP_HOME", place["env"]["LARP_HOME"])
    tracker = Tracker.open()
    logged = tracker.client.search_runs([tracker.experiment], "metrics.worst_risk_shared > 0.01")
    assert [run.info.run_name for run in logged] == ["rows.csv with flip:0.2"]
    assert logged[0].info.status == "FAILED"
    assert "is above its limit of 0.01" in logged[0].data.tags["failure"]

    (deployment,) = post(f"{prefect_url}/deployments/filter", ours)
    assert deployment["paused"]
    form = deployment["parameter_openapi_schema"]["definitions"]["StudyConfig"]["properties"]
    assert "redraw" in form["seeds"]["description"]
    states = {run["state_type"] for run in post(f"{prefect_url}/flow_runs/filter", ours)}
    assert states <= {"FAILED", "CRASHED"}


@pytest.fixture
def served(prefect_url, tmp_path, monkeypatch):
    """Serve a file's deployment from a folder, with no worker to take its runs."""
    monkeypatch.setattr(deployments, "tethered", lambda *_: nullcontext())

    @contextmanager
    def serve(folder, file):
        (tmp_path / folder).mkdir(exist_ok=True)
        deployment = _deployment(StudyConfig(), Path(file), None, WEEKLY)
        with chdir(tmp_path / folder), prefect_api(), deployment.served() as (identity, _):
            yield str(identity)

    return serve


def test_a_file_of_the_same_name_leaves_the_first_schedule_running(served, prefect_url):
    with served("a", "twin.toml") as first:
        with served("b", "twin.toml") as second, served("a", "inner/twin.toml") as third:
            assert len({first, second, third}) == 3
        with pytest.raises(LarpError, match="Another `larp schedule`"), served("a", "twin.toml"):
            pass
        query = {"deployments": {"id": {"any_": [first]}}}
        (found,) = post(f"{prefect_url}/deployments/filter", query)
        assert (found["name"], found["paused"]) == ("twin", False)
    with served("b", "twin.toml") as second_again, served("a", "twin.toml") as first_again:
        assert (first_again, second_again) == (first, second)


def test_a_persons_run_waits_for_the_next_schedule_and_keeps_its_name(served, prefect_url):
    with served("a", "custom.toml") as deployment:
        pass
    with prefect_api():  # as `larp ui`, which closes the runs that the schedule left
        run = post(f"{prefect_url}/deployments/{deployment}/create_flow_run", {"name": "my trial"})
    with served("a", "custom.toml"):
        query = {"flow_runs": {"id": {"any_": [run["id"]]}}}
        (waiting,) = post(f"{prefect_url}/flow_runs/filter", query)
        assert len(waiting["tags"]) == 1
        assert waiting["tags"] != run["tags"]

        named = Flow(lambda config: flow_run.name, name="named", flow_run_name=title_unless_named)
        assert run_flow(named, FlowRun(**waiting), {"config": StudyConfig()}) == "my trial"
        assert named(StudyConfig()) == StudyConfig().title


def test_runs_start_from_the_dashboard_while_the_database_is_busy(prefect_url):
    flow = post(f"{prefect_url}/flows/", {"name": "clicked"})["id"]
    deployment = post(f"{prefect_url}/deployments/", {"name": "clicked", "flow_id": flow})["id"]
    button = f"{prefect_url}/deployments/{deployment}/create_flow_run"
    with ThreadPoolExecutor(2) as browsers:
        list(browsers.map(lambda _: post(button, {}), range(12)))
    assert post(f"{prefect_url}/flow_runs/count", {"flows": {"id": {"any_": [flow]}}}) == 12


def test_a_teams_pool_must_exist(prefect_url):
    with pytest.raises(LarpError, match="no work pool 'absent'"):
        hand_over(StudyConfig(), Path("weekly.toml"), None, WEEKLY, "absent")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("seeds = 2", StudyConfig),
        ("grid.seeds = [1, 2]", SweepConfig),
        ('flow = "curate"\ndata = "a.csv"\nout = "b"', CurateConfig),
    ],
)
def test_the_file_says_which_flow_to_run(text, kind, tmp_path):
    (tmp_path / "flow.toml").write_text(text)
    assert type(read_flow_file(tmp_path / "flow.toml")) is kind


@pytest.mark.parametrize(
    ("cron", "every", "timezone", "message"),
    [
        (None, None, "UTC", "either --cron"),
        ("* * * * *", timedelta(days=1), "UTC", "either --cron"),
        ("nightly", None, "UTC", "not a cron schedule"),
        ("0 0 30 2 *", None, "UTC", "not a cron schedule"),
        (None, timedelta(seconds=1), "UTC", "at least 10s"),
        ("0 3 * * *", None, "Sofia", "Unknown time zone"),
    ],
)
def test_a_timetable_that_cannot_work_is_refused(cron, every, timezone, message):
    with pytest.raises(LarpError, match=message):
        Timetable(cron, every, timezone)
