"""The study flow, on a real Prefect server and a real MLflow store."""

import errno
import json

import pandas as pd
import pytest
import toys

from larp import LarpError, run_study
from larp.home import state_folder
from larp.store import Cache
from larp.study.jobs import Fit
from larp.study.result import IncompleteRun, StudyResult

pytestmark = pytest.mark.usefixtures("prefect_url")

SMALL = {
    "data": "toys:with_given_test",
    "corruptions": "flip:0.3",
    "prefilters": [{"name": "loss", "params": {"learner": "logistic"}}, "oracle"],
    "learners": ["tree", "logistic", "rbf-svm", {"name": "mlp", "params": {"min_steps": 30}}],
    "cuts": [0.1, 0.3],
    "seeds": 2,
    "workers": 2,
}
QUICK = SMALL | {"learners": ["tree"], "workers": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def result(folder, prefect_url):
    return run_study(**SMALL, out=folder)


def test_the_shared_filter_protects_the_worst_learner(result):
    assert result.worst_risk.unfiltered == result.learners["tree"].unfiltered > 0.25
    assert result.worst_risk.shared < 0.12
    assert all(choice.shared.corrupted_dropped > 0.8 for choice in result.choices)


def test_the_files_agree_with_each_other(result, folder):
    assert (
        StudyResult.model_validate_json((folder / "result.json").read_text()).model_dump()
        == result.model_dump()
    )
    risks = pd.read_csv(folder / "risks.csv")
    assert (
        len(risks) == len(risks.groupby(["seed", "learner", "candidate", "split"])) == 2 * 4 * 4 * 2
    )
    shared, own_best = risks.refit_risk[risks.is_shared], risks.refit_risk[risks.is_own_best]
    assert result.price.mean == pytest.approx(shared.mean() - own_best.mean())
    assert result.price_in_hindsight.mean >= 0


def test_the_oracle_is_measured_but_never_chosen(result, folder):
    oracle = pd.read_csv(folder / "risks.csv").query("candidate == 'oracle'")
    assert len(oracle) == 16
    assert not (oracle.is_shared | oracle.is_own_best).any()


def test_only_random_training_changes_in_the_refit(result, folder):
    refits = pd.read_csv(folder / "risks.csv").dropna(subset="refit_risk")
    changed = (refits.risk != refits.refit_risk).groupby(refits.learner).any()
    assert changed["mlp(min_steps=30)"]
    assert not changed["logistic"]


def test_one_worker_gives_the_numbers_of_two(result, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LARP_HOME", str(tmp_path / "no-cache"))
    assert run_study(**SMALL | {"workers": 1}, out=tmp_path).model_dump() == result.model_dump()
    assert (tmp_path / "risks.csv").read_text() == (folder / "risks.csv").read_text()


def test_other_test_labels_change_no_choice(result, tmp_path, monkeypatch):
    monkeypatch.setenv("LARP_HOME", str(tmp_path / "no-cache"))
    other = run_study(**SMALL | {"data": "toys:with_other_test_labels"}, out=tmp_path)
    assert other.choices == result.choices
    assert other.worst_risk.shared > 0.9


def test_a_single_learner_has_no_price_and_repeats_no_fit(result, tmp_path):
    def cached():
        return {path: path.stat().st_ino for path in state_folder("cache").rglob("*/*")}

    before = cached()
    alone = run_study(**QUICK | {"learners": ["logistic"]}, out=tmp_path)
    assert (alone.price.low, alone.price.mean, alone.price.high) == (0, 0, 0)
    assert alone.learners["logistic"].own_best == result.learners["logistic"].own_best
    assert before.items() <= cached().items()
    assert len(cached()) - len(before) <= 2  # at most its own best subset, refitted, each seed


def test_failed_learners_are_named_and_the_others_kept(tmp_path):
    learners = ["toys:Raises", "tree", "toys:Dies"]
    with pytest.raises(IncompleteRun, match="toys:Raises, toys:Dies"):
        run_study(**QUICK | {"learners": learners, "seeds": 1, "cuts": [0.3]}, out=tmp_path)

    written = json.loads((tmp_path / "result.json").read_text())
    assert written["price"] is written["worst_risk"] is None
    assert list(written["learners"]) == ["tree"]
    assert "RuntimeError: out of" in written["failed"]["toys:Raises"]
    assert "worker process died" in written["failed"]["toys:Dies"]
    assert "out of &lt;b&gt;patience" in (tmp_path / "report.html").read_text("utf-8")


def test_a_failed_prefilter_does_not_wait_for_the_early_fits(tmp_path, monkeypatch):
    monkeypatch.setenv("WITNESS", str(tmp_path / "fits"))
    monkeypatch.setenv("WITNESS_SECONDS", "20")
    slow = {"name": "toys:Witness", "params": {"shrink_threshold": [0.1, 0.2, 0.3]}}
    failing = {"name": "loss", "params": {"learner": "toys:Raises"}}
    with pytest.raises(LarpError, match="patience"):
        run_study(**QUICK | {"learners": [slow], "prefilters": [failing]}, out=tmp_path)
    assert len(toys.witnessed(tmp_path / "fits")) <= 1


def test_the_report_is_self_contained_and_keeps_names_as_text(tmp_path):
    run_study(**QUICK | {"data": "toys:with_markup_for_names", "seeds": 1}, out=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert "://" not in page
    assert "leave out the variation between seeds" in page


def test_mlflow_has_a_parent_run_and_a_child_for_each_learner(result):
    from larp.tasks.tracker import Tracker

    tracker = Tracker.open()
    runs = tracker.client.search_runs([tracker.experiment], order_by=["start_time"])
    parent = next(run for run in runs if "mlp" in run.data.params.get("learners", ""))
    children = {
        run.info.run_name: run
        for run in runs
        if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    }
    assert parent.info.status == "FINISHED"
    assert parent.data.metrics["price"] == result.price.mean
    assert parent.data.metrics["price_points"] == pytest.approx(100 * result.price.mean)
    assert parent.data.metrics["worst_risk_shared"] == result.worst_risk.shared
    assert parent.inputs.dataset_inputs[0].dataset.digest == result.data.digest
    assert "report.html" in [
        file.path for file in tracker.client.list_artifacts(parent.info.run_id)
    ]
    assert {name: run.data.metrics["test_error"] for name, run in children.items()} == {
        name: risks.shared for name, risks in result.learners.items()
    }
    curve = next(
        key
        for key in children["tree"].data.metrics
        if key.startswith("curve of test") and "loss" in key
    )
    history = tracker.client.get_metric_history(children["tree"].info.run_id, curve)
    assert [point.step for point in history] == [0, 10, 30]


def test_a_killed_worker_costs_no_result(tmp_path):
    fuse = tmp_path / "fuse"
    learner = {"name": "toys:DiesOnce", "params": {"fuse": str(fuse)}}
    result = run_study(**QUICK | {"learners": [learner], "seeds": 1}, out=tmp_path)
    assert fuse.exists()
    assert not result.failed


def test_a_full_disk_is_named_and_blames_no_learner(tmp_path, monkeypatch):
    def put(cache, key, value):
        if isinstance(value, Fit):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Cache, "put", put)
    with pytest.raises(LarpError, match="is full"):
        run_study(**QUICK | {"first_seed": 9, "seeds": 1}, out=tmp_path)
    assert not (tmp_path / "result.json").exists()


def test_a_result_above_a_limit_is_written_and_fails(result, tmp_path):
    limits = {"dropped": 0.05, "worst_risk": 0.5}
    with pytest.raises(IncompleteRun, match=r"^The share dropped, [\d.]+, is above [^T]*0.05.$"):
        run_study(**QUICK, fail_above=limits, out=tmp_path)
    assert (tmp_path / "report.html").exists()


def test_adult_with_a_shortcut(real_adult, tmp_path):
    settings = {"data": "adult", "corruptions": "shortcut:0.9", "learners": ["logistic", "xgboost"]}
    result = run_study(**settings, cuts=[0.5], seeds=1, out=tmp_path)
    assert result.worst_risk.gain.low > 0.04
    assert "'cue'" in result.findings[0]
