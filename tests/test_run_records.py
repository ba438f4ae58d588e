"""What Prefect shows of a command once it has ended, however it ended."""

from unittest.mock import Mock
from uuid import UUID

import pytest
from prefect import flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.runtime import flow_run
from prefect.states import Completed, Running
from processes import post, wait_until

from larp.home import state_folder
from larp.tasks import recording, stale_runs
from larp.tasks.prefect_api import prefect_api
from larp.tasks.recording import step
from larp.tasks.stale_runs import command_tag, run_tagged

pytestmark = pytest.mark.usefixtures("prefect_url")


@flow
def part():
    pass


@step("last")
def last():
    pass


@flow
def whole():
    part()
    last()
    return flow_run.id


@pytest.fixture
def client(prefect_url, team_prefect):
    """Outside `prefect_api`, whose start and end are under test."""
    with SyncPrefectClient(prefect_url, api_key=team_prefect.secret) as client:
        yield client


def killed_run(client, state):
    """A run whose command left its lease behind."""
    with command_tag() as tag:
        return client.create_flow_run(whole, tags=[tag], state=state)


def add_task(client, run, state, key="0"):
    body = {"flow_run_id": str(run.id), "task_key": "chore", "dynamic_key": key, "name": "chore"}
    made = UUID(client.request("POST", "/task_runs/", json=body).json()["id"])
    client.set_task_run_state(made, state, force=True)
    return made


def state_of(client, task_run):
    return client.read_task_run(task_run).state_name


def test_a_command_waits_until_a_task_beside_subflows_is_recorded(prefect_url):
    with prefect_api():
        run = run_tagged(whole)
    tasks = post(f"{prefect_url}/task_runs/filter", {"flow_runs": {"id": {"any_": [run]}}})
    assert [each["state_type"] for each in tasks] == ["COMPLETED"] * 2


@pytest.mark.parametrize("state", [Running(), Completed()], ids=["running", "completed"])
def test_a_task_is_closed_although_its_flow_had_finished(client, state):
    run = killed_run(client, state)
    link = add_task(client, run, Completed(), key="link")
    child = client.create_flow_run(part, parent_task_run_id=link, state=Completed())
    tasks = [add_task(client, each, Running()) for each in (run, child)]
    with prefect_api():
        assert [state_of(client, each) for each in tasks] == ["Crashed", "Crashed"]
    assert state_of(client, link) == client.read_flow_run(child.id).state_name == "Completed"


def test_a_task_is_closed_although_the_server_records_it_late(client):
    run = killed_run(client, Running())
    with prefect_api():
        assert client.read_flow_run(run.id).state_name == "Crashed"
        late = add_task(client, run, Running())
    assert state_of(client, late) == "Crashed"


def test_a_long_command_soon_forgets_a_killed_one(client, monkeypatch):
    monkeypatch.setattr(stale_runs, "_BACKLOG_SECONDS", 0)
    run = killed_run(client, Running())
    (lease,) = state_folder("commands").glob(f"*/{run.tags[0].removeprefix('larp-')}")
    with prefect_api():
        wait_until(lambda: not lease.exists())
        client.set_flow_run_state(run.id, Running(), force=True)  # as when a user retries it
    assert client.read_flow_run(run.id).state_name == "Running"
    client.delete_flow_run(run.id)


def test_a_task_is_closed_although_its_command_gave_up_waiting(client, monkeypatch):
    monkeypatch.setattr(recording, "_is_recorded_soon", lambda *_: False)
    with prefect_api():
        run = client.read_flow_run(run_tagged(whole))
    unrecorded = add_task(client, run, Running())
    with prefect_api():
        assert state_of(client, unrecorded) == "Crashed"


def test_a_living_commands_runs_are_left_alone(client):
    with command_tag() as tag:
        run = client.create_flow_run(whole, tags=[tag], state=Running())
        busy = add_task(client, run, Running())
        with prefect_api():
            pass
        assert state_of(client, busy) == client.read_flow_run(run.id).state_name == "Running"
        client.delete_flow_run(run.id)


def test_waiting_for_a_slow_server_stays_within_prefect_clouds_rate(monkeypatch):
    slept, client = [], Mock()
    client.request.return_value.json.return_value = 0
    monkeypatch.setattr(recording, "time", Mock(sleep=slept.append))
    assert not recording._is_recorded_soon(client, ["run"], 1)
    assert sum(slept) == pytest.approx(30)
    assert client.request.call_count < 250 / 8
