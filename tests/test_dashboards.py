"""Five versions of one dataset, the last of them above its limit, as the dashboards show them."""

import shlex
import shutil
import subprocess

import numpy as np
import pytest
import toys
from browsers import CHROMIUM, browser_page
from playwright.sync_api import expect
from processes import LARP, post, printed_links, started

import larp
from larp import LarpError
from larp.corruptions import CORRUPTIONS
from larp.curation.result import Noise
from larp.release.private import Private
from larp.release.versions import Release, all_releases, latest_release
from larp.review.desk import Desk
from larp.study.result import IncompleteRun
from larp.tasks import release_records
from larp.tasks.tracker import Tracker

RATES = (0.05, 0.1, 0.15, 0.2, 0.35)
QUICK = {"learners": ["tree"], "cuts": [0.3], "folds": 2, "workers": 1, "update": True}
LIMIT = {"noise": 0.23}


def export(folder, rate):
    flip = CORRUPTIONS.resolve("flip")(rate=rate)
    rows, _ = flip.corrupt(toys.table(600), np.random.default_rng(1))
    rows.table.assign(label=rows.labels).to_csv(folder / "export.csv", index=False)


def curate(folder, **settings):
    return larp.curate(folder / "export.csv", out=folder / "reviews", **QUICK | settings)


def refused(folder, **settings):
    with pytest.raises(IncompleteRun) as failure:
        curate(folder, **settings)
    return failure.value


def logged(name):
    tracker = Tracker.open()
    (run,) = tracker.client.search_runs([tracker.experiment], f"run_name = '{name}'")
    return run


def line(metric):
    run = logged("reviews, all versions").info.run_id
    history = Tracker.open().client.get_metric_history(run, metric)
    return sorted((point.step, point.value) for point in history)


@pytest.fixture(scope="module", autouse=True)
def own_experiment(prefect_url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_EXPERIMENT_NAME", "drift")
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory, own_experiment):
    folder = tmp_path_factory.mktemp("drifting")
    for rate in RATES[:-1]:
        export(folder, rate)
        curate(folder, fail_above=LIMIT)
    return folder


@pytest.fixture(scope="module")
def held(folder, prefect_url):
    """What there is to see after the fifth version has broken its limit, before anyone acts."""
    export(folder, RATES[-1])
    failure = refused(folder, fail_above=LIMIT)
    private = Private.of(larp.verify(failure.result.folder))
    (in_prefect,) = post(f"{prefect_url}/flow_runs/filter", {"sort": "START_TIME_DESC", "limit": 1})
    again = [refused(folder, fail_above=LIMIT), refused(folder)]
    latest = latest_release(folder / "reviews")
    return {
        "alert": str(failure),
        "later alerts": list(map(str, again)),
        "report": private.report,
        "latest": latest.manifest.version,
        "latest can be reviewed": Private.of(latest.manifest).dossier() is not None,
        "under review": Desk(failure.result.folder),
        "prefect": in_prefect["state"],
        "mlflow": [logged("export.csv curated, version 5"), logged("reviews, all versions")],
        "steps": line("version"),
    }


@pytest.fixture(scope="module")
def accepted(folder, held):
    *_, command = held["alert"].partition("larp accept ")
    return subprocess.check_output([LARP, "accept", *shlex.split(command)], text=True)


def test_a_version_above_its_limit_is_held_back_and_the_alert_says_so(held):
    assert "above its limit of 0.23. Version 5 is held back until a person" in held["alert"]
    assert str(held["report"]) in held["alert"]
    assert held["report"].exists()
    assert (held["latest"], held["latest can be reviewed"]) == (4, True)
    assert held["steps"] == [(version, version) for version in (1, 2, 3, 4)]


def test_a_held_version_can_be_reviewed_with_the_releases_own_overrides(held, folder):
    assert held["under review"].result.version == 5
    assert held["under review"].config.overrides_file == folder / "reviews-review/overrides.csv"


def test_later_runs_of_that_input_fail_alike_even_if_they_give_no_limit(held):
    assert held["later alerts"] == [held["alert"]] * 2


def test_both_dashboards_show_it_as_failed_with_the_reason(held, folder):
    assert held["prefect"]["type"] == "FAILED"
    assert held["alert"] in held["prefect"]["message"]
    for run in held["mlflow"]:
        assert run.info.status == "FAILED"
        assert run.data.tags["failure"].endswith("held back until a person accepts it.")
        assert held["alert"].startswith(run.data.tags["failure"])
        assert str(folder) not in str(run.data.tags)


def test_accepting_publishes_it_and_ends_the_alert(accepted, folder):
    assert accepted.startswith("Accepted version 5.")
    assert larp.verify(folder / "reviews-v5").version == 5
    run = logged("reviews, all versions")
    assert (run.info.status, run.data.tags["failure"]) == ("FINISHED", "")
    again = curate(folder, fail_above=LIMIT)
    assert (again.version, again.is_new) == (5, False)


def test_the_releases_run_steps_through_the_figures_of_its_files(accepted, folder):
    results = [release.result() for release in all_releases(folder / "reviews")]
    assert line("noise") == [(each.version, each.noise.rate) for each in results]
    assert line("noise_doubtful") == [(each.version, each.noise.doubtful) for each in results]
    assert line("rows_kept") == [(each.version, each.decision.kept) for each in results]
    tags = logged("reviews, all versions").data.tags
    assert (tags["release"], tags["noise_evidence"], tags["noise_is"]) == (
        "reviews",
        "found",
        "a floor",
    )


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_a_link_of_larp_ui_shows_the_noise_of_five_versions_as_a_line(accepted, folder):
    noise = [release.result().noise.rate for release in all_releases(folder / "reviews")]
    with started(["ui"], {"text": True}) as ui, browser_page() as page:
        links = printed_links(ui)
        page.goto(links["Drift"])
        chart = page.locator(".js-plotly-plot").first
        expect(chart.locator(".scatterlayer .point")).to_have_count(5)
        expect(chart.locator(".js-line").first).to_be_in_viewport()
        drawn = chart.evaluate("chart => [chart.data[0].x, chart.data[0].y]")
        assert drawn == [[1, 2, 3, 4, 5], pytest.approx(noise)]

        page.goto(links["MLflow"].partition("/runs")[0])  # as from the list of experiments
        expect(page.get_by_role("link", name="reviews, all versions")).to_be_visible()


def test_noise_that_is_unknown_is_not_logged_as_none(folder):
    unknown = Noise(evidence="unpredictable", floor=0, doubtful=0.5)
    result = latest_release(folder / "reviews").result().model_copy(update={"noise": unknown})
    assert not [name for name in release_records._figures(result) if "noise" in name]
    assert release_records._tags(result, folder)["noise_is"] == "unknown"


def test_a_held_version_gives_way_to_the_next_and_a_raised_limit_publishes(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "replaced")
    export(tmp_path, RATES[-1])
    first = Release.read(refused(tmp_path, fail_above=LIMIT).result.folder)
    second = refused(tmp_path, fail_above=LIMIT, max_drop=0.5).result.folder
    assert not (tmp_path / "reviews").exists()
    assert (tmp_path / "reviews-review/spot-check.csv").exists()
    assert not Private.of(first.manifest).folder.exists()
    with pytest.raises(LarpError, match="no longer held"):
        larp.accept(first.folder)

    (second / "weights.csv").rename(tmp_path / "weights.csv")
    with pytest.raises(LarpError, match=r"weights\.csv is missing"):
        larp.accept(tmp_path / "reviews")
    (tmp_path / "weights.csv").rename(second / "weights.csv")

    assert curate(tmp_path, fail_above={"noise": 0.5}, max_drop=0.5).folder.name == "reviews"
    assert "Version 1 is published already" in str(
        refused(tmp_path, fail_above=LIMIT, max_drop=0.5)
    )
    curate(tmp_path)
    shutil.rmtree(tmp_path / "reviews")
    curate(tmp_path)
    assert line("version") == [(1, 1), (2, 2)]
