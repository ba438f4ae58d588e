"""The sweep flow, on a real Prefect server and a real MLflow store."""

import subprocess
from collections import Counter

import pandas as pd
import psutil
import pytest
from processes import LARP, all_gone, in_folder, post, started, wait_until
from toys import witnessed

from larp import run_sweep
from larp.flows.launch import count_sweep
from larp.sweep.result import IncompleteSweep

SWEEP = """
data = "toys:table"
prefilters = "random"
learners = ["toys:Witness", "tree"]
cuts = [0.1, 0.2, 0.3]
seeds = 3
workers = 2

[grid]
corruptions.rate = [0.1, 0.4]

[[cases]]
name = "small"
train_rows = 100

[[cases]]
name = "the same fits"
train_rows = 100
objective = "mean"
"""
DISTINCT_SUBSETS = 2 * 3 * 4  # rates, seeds and cuts; the cases share them


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "sweep.toml").write_text(SWEEP)
    return folder


@pytest.fixture(scope="module")
def census_before(folder):
    return count_sweep(folder / "sweep.toml")


@pytest.fixture(scope="module")
def result(folder, census_before, prefect_url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITNESS", str(folder / "fits"))
        return run_sweep(folder / "sweep.toml", out=folder / "out")


def mlflow_runs():
    from larp.tasks.tracker import Tracker

    tracker = Tracker.open()
    return tracker.client.search_runs([tracker.experiment])


def open_runs(prefect_url):
    still_open = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    return {
        (run["name"], run["id"])
        for kind in ("flow_runs", "task_runs")
        for run in post(f"{prefect_url}/{kind}/filter", {kind: still_open})
    }


def test_studies_that_overlap_make_each_fit_once(result, folder):
    fits = Counter(rows for _, rows in witnessed(folder / "fits"))
    assert list(fits.values()) == [1] * DISTINCT_SUBSETS


def test_a_dry_run_bounds_the_fits_and_then_finds_them_done(census_before, result, folder):
    after = count_sweep(folder / "sweep.toml")
    assert (census_before.studies, census_before.done) == (4, 0)
    assert 2 * DISTINCT_SUBSETS < after.done == after.fits <= census_before.fits


def test_the_table_has_each_studys_figures(result, folder):
    table = pd.read_csv(folder / "out/sweep.csv")
    prices = table[table.measure == "price"]
    assert prices.high.tolist() == pytest.approx(
        [each.result.price.high for each in result.studies]
    )
    assert not table.duplicated([*result.fields, "learner", "measure"]).any()
    tree = table.query("learner == 'tree' and measure == 'learner_unfiltered' and case == 'small'")
    by_rate = tree.groupby("corruptions.rate").value.mean()
    assert by_rate[0.4] > by_rate[0.1] + 0.1

    areas = pd.read_csv(folder / "out/areas.csv").query("learner == 'tree' and case == 'small'")
    assert areas.unfiltered.tolist() == pytest.approx([tree.value.sum()])


def test_the_report_links_to_each_study(result, folder):
    page = (folder / "out/report.html").read_text("utf-8")
    assert page.count("data:image/png") == 2
    for study in result.studies:
        assert f'href="{study.folder}/report.html"' in page
        assert (folder / "out" / study.folder / "report.html").exists()


def test_mlflow_can_chart_the_price_against_a_swept_field(result):
    charted = {
        run.info.run_name: (float(run.data.params["corruptions.rate"]), run.data.metrics["price"])
        for run in mlflow_runs()
        if run.data.tags.get("sweep") == result.title and run.data.metrics
    }
    assert charted == {
        f"{', '.join(map(str, study.values.values()))} in {result.title}": (
            study.values["corruptions.rate"],
            study.result.price.mean,
        )
        for study in result.studies
    }


def test_a_sweeps_runs_have_names_that_differ_at_their_start(result):
    runs = mlflow_runs()
    studies = {run.info.run_id for run in runs if run.data.tags.get("sweep") == result.title}
    ours = [
        run for run in runs if {run.info.run_id, run.data.tags.get("mlflow.parentRunId")} & studies
    ]
    assert len({run.info.run_name[:34] for run in ours}) == len(ours) == 1 + 4 * 3


def test_a_failed_study_leaves_the_others_theirs(prefect_url, tmp_path):
    cases = [{"name": "=<b>", "learners": "tree"}, {"learners": "toys:Raises"}]
    settings = {"data": "toys:table", "prefilters": "random", "cuts": [0.1], "seeds": 1}
    with pytest.raises(IncompleteSweep, match=r"learners=toys:Raises failed. Every learner"):
        run_sweep(**settings, cases=cases, workers=1, out=tmp_path)
    assert set(pd.read_csv(tmp_path / "sweep.csv").case) == {"'=<b>"}
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")


def test_a_killed_sweep_goes_on_where_it_stopped(
    result, folder, prefect_url, tmp_path, monkeypatch
):
    log, command = tmp_path / "fits", ["sweep", str(folder / "sweep.toml"), "--out", "out"]
    place = in_folder(tmp_path, WITNESS=str(log), WITNESS_SECONDS="0.4")
    left_by_other_tests = open_runs(prefect_url)
    for fits in (5, 22):
        with started(command, place) as sweep:
            wait_until(lambda fits=fits: len(witnessed(log)) >= fits)
            children = psutil.Process(sweep.pid).children(recursive=True)
        wait_until(lambda children=children: all_gone(children))
    subprocess.run([LARP, *command], check=True, **place)

    assert (tmp_path / "out/sweep.csv").read_text() == (folder / "out/sweep.csv").read_text()
    in_flight = 2 * 2 * 2  # at each kill, each worker's fit and perhaps one being stored
    assert len(witnessed(log)) <= DISTINCT_SUBSETS + in_flight
    assert open_runs(prefect_url) <= left_by_other_tests
    monkeypatch.setenv("LARP_HOME", place["env"]["LARP_HOME"])
    assert [run.info.status for run in mlflow_runs()] == ["FINISHED"] * (1 + 4 * 3)
