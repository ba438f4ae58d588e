"""The curation flow and its release, on a real Prefect server and a real MLflow store."""

import json
import shutil

import mlcroissant
import numpy as np
import pandas as pd
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import larp
from larp import LarpError
from larp.corruptions.imbalance import Imbalance
from larp.corruptions.label_noise import Flip, NextClass
from larp.corruptions.shortcut import Shortcut
from larp.curation.plan import Plan
from larp.flows.curate import curate
from larp.home import state_folder
from larp.release.manifest import Manifest, hash_files
from larp.release.publish import private_report
from larp.release.succession import Succession
from larp.spreadsheet import as_inert_text
from larp.tasks.prefect_api import prefect_api

pytestmark = pytest.mark.usefixtures("prefect_url")

NAMES = np.array(["=1+1", "<script>x</script>", "../x", "d", "e"])
QUICK = {"learners": ["logistic", "tree"], "cuts": [0.05, 0.2], "workers": 1}
CLEAN = toys.table(1500)
NOISY, WRONG = Flip(rate=0.2).corrupt(CLEAN, np.random.default_rng(1))


def frame(rows):
    return rows.table.assign(label=NAMES[rows.labels])


def read_decisions(release):
    return pd.read_csv(release / "decisions.csv", keep_default_na=False, dtype={"id": str})


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    table = frame(NOISY).assign(case=[f"{row:05}" for row in range(1500)], note="private-remark")
    table.loc[7, "label"] = ""
    path = tmp_path_factory.mktemp("secret-folder") / "cases.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def release(source, tmp_path_factory, prefect_url):
    out = tmp_path_factory.mktemp("curated") / "release"
    larp.curate(source, id="case", breakdown=["colour"], out=out, **QUICK)
    return out


@pytest.fixture
def copy(release, tmp_path):
    return shutil.copytree(release, tmp_path / "copy")


def test_the_wrong_labels_are_dropped_and_the_right_ones_suggested(release):
    decisions = read_decisions(release)
    assert list(decisions) == ["row", "id", "label", "keep", "score", "reason", "suggested_label"]
    assert decisions.id.tolist() == [f"{row:05}" for row in range(1500)]
    assert (decisions.reason[~decisions.keep] != "").all()
    assert decisions.reason[7] == "no label"
    assert WRONG[decisions.keep].mean() < 0.04
    suggested = decisions.suggested_label.str.removeprefix("'")
    assert (suggested == NAMES[CLEAN.labels])[suggested != ""].mean() > 0.9


def test_the_release_holds_exactly_the_kept_lines(release, source):
    header, *lines = source.read_bytes().splitlines(keepends=True)
    kept = np.array(lines, dtype=object)[read_decisions(release).keep]
    assert (release / "data/cases.csv").read_bytes() == header + b"".join(kept)
    assert {path.name for path in release.parent.iterdir()} == {"release", "release-review"}


def test_the_evidence_counts_what_was_done(release):
    result, decisions = json.loads((release / "result.json").read_text()), read_decisions(release)
    assert result["decision"]["kept"] == decisions.keep.sum()
    assert sum(each["rows"] for each in result["decision"]["by_column"]["colour"].values()) == 1500
    assert result["learners"]["tree"]["gain"]["mean"] > 0.08
    assert result["guarantees"]["error"]["worst_risk"] > result["worst_risk"]["shared"]
    assert (
        result["noise_corrected"]["logistic"]["shared"]
        < 0.1
        < result["learners"]["logistic"]["shared"]
    )
    datasheet = (release / "DATASHEET.md").read_text("utf-8")
    assert "This is about noisy labels" in datasheet
    assert "[TODO: curator]" in datasheet


def test_labels_stay_text_everywhere(release):
    private = private_report(Manifest.read(release))
    for page in (release / "report.html", release / "DATASHEET.md", private):
        assert "<script>" not in page.read_text("utf-8")
    assert set(read_decisions(release).label) == {"", "'=1+1", "<script>x</script>", "../x"}


@given(st.text(alphabet="=+-@'\t\r 1a.", max_size=5))
def test_no_cell_starts_a_formula_and_each_can_be_restored(text):
    (cell,) = as_inert_text(pd.Series([text]))
    assert cell.removeprefix("'") == text
    assert not cell.lstrip().startswith(tuple("=+-@")) or np.isfinite(float(cell))


def test_rows_and_paths_reach_the_private_report_alone(release):
    assert "private-remark" in private_report(Manifest.read(release)).read_text("utf-8")
    evidence = [path for path in release.iterdir() if path.is_file()]
    logged = [path for path in state_folder("mlflow").rglob("*") if path.is_file()]
    assert "report.html" in [path.name for path in logged]
    for path in (*evidence, *logged):
        assert b"private-remark" not in path.read_bytes()
        assert b"secret-folder" not in path.read_bytes()


def test_croissant_validates_and_loads_the_rows(release):
    dataset = mlcroissant.Dataset(release / "croissant.json")
    assert len(list(dataset.records("decisions"))) == 1500
    assert len(list(dataset.records("rows-1"))) == read_decisions(release).keep.sum()


def test_a_release_verifies_wherever_it_is_moved(copy, source):
    assert "data/cases.csv" in larp.verify(copy, source).files


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "data/cases.csv").write_text("x"), "data/cases.csv has changed"),
        (lambda folder: (folder / "decisions.csv").unlink(), "decisions.csv is missing"),
        (lambda folder: (folder / "data/more.csv").touch(), "more.csv is not in the manifest"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "is damaged"),
    ],
)
def test_verify_names_what_differs_even_when_edits_are_accepted(copy, damage, message):
    damage(copy)
    with pytest.raises(LarpError, match=message):
        larp.verify(copy, accept_edits=True)


def test_a_filled_in_datasheet_verifies_once_it_is_accepted(copy):
    (copy / "DATASHEET.md").write_text("Answered.")
    with pytest.raises(LarpError, match="--accept-edits"):
        larp.verify(copy)
    assert larp.verify(copy, accept_edits=True) == larp.verify(copy)


def test_verify_notices_another_source(release, source, tmp_path):
    (tmp_path / "cases.csv").write_text(source.read_text().replace("green", "olive"))
    with pytest.raises(LarpError, match="not a file that the release was made from"):
        larp.verify(release, tmp_path / "cases.csv")


@pytest.mark.parametrize(
    ("rare_share", "noise"), [(0.5, NextClass(rate=0.3)), (0.12, Flip(rate=0.2))], ids=repr
)
def test_a_class_that_wrong_labels_swell_is_still_cleaned(rare_share, noise, tmp_path):
    rng = np.random.default_rng(0)
    clean = Imbalance(rate=1 - rare_share / (1 - rare_share)).corrupt(toys.table(2500, 2), rng).rows
    noisy, wrong = noise.corrupt(clean, rng)
    larp.curate(frame(noisy), out=tmp_path / "release", **QUICK)
    assert wrong[read_decisions(tmp_path / "release").keep].mean() < 0.05


def test_checked_input_rows_decide_their_own_fate(tmp_path):
    frame(CLEAN)[:400].to_parquet(tmp_path / "checked.parquet")
    out = tmp_path / "release"
    larp.curate(frame(NOISY), trusted=tmp_path / "checked.parquet", drop=0.29, out=out, **QUICK)
    keep = read_decisions(out).keep
    assert np.array_equal(keep[:400], ~WRONG[:400])
    assert (~keep).sum() == 435

    larp.verify(out, frame(NOISY))
    with pytest.raises(LarpError, match="rows are not those"):
        larp.verify(out, frame(NOISY).assign(y=0))


def test_an_earlier_release_is_never_replaced(release, source):
    before = hash_files(release)
    with pytest.raises(LarpError, match="is in use"):
        larp.curate(source, out=release)
    assert hash_files(release) == before


def test_a_failed_learner_or_a_full_disk_leaves_no_release(source, tmp_path, monkeypatch):
    settings = QUICK | {"id": "case", "out": tmp_path / "release"}
    with pytest.raises(LarpError, match="no release"):
        larp.curate(source, **settings | {"learners": ["tree", "toys:Raises"]})

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Manifest, "write", full)
    with pytest.raises(LarpError, match="No space left"):
        larp.curate(source, **settings)
    assert list(tmp_path.iterdir()) == []


def test_a_clean_frame_with_rare_classes_loses_no_row(tmp_path):
    table = frame(CLEAN)
    table.loc[:14, ["y", "label"]] = [[6 + row / 10, "rare"] for row in range(15)]
    table.loc[15, "label"] = "single"
    before = table.copy()
    result = larp.curate(
        table, out=tmp_path / "release", **QUICK | {"learners": ["logistic", "knn"]}
    )

    assert result.decision.kept == 1500
    assert result.guarantees["balanced-error"].worst_risk is None
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "release/data/data.parquet"), before)


def test_a_cap_is_kept_and_priced_and_a_test_split_is_published_whole(source, tmp_path):
    frame(toys.table(400, seed=2)).assign(note="").to_csv(tmp_path / "test.csv", index=False)
    out = tmp_path / "release"
    result = larp.curate(
        source, id="case", test=tmp_path / "test.csv", max_drop=0.07, out=out, **QUICK
    )

    assert 0 < result.decision.filtered <= 0.07 * 1499
    assert result.decision.limit.cost.mean > 0.02
    assert (out / "data/test.csv").read_bytes() == (tmp_path / "test.csv").read_bytes()


def test_trusted_rows_expose_a_shortcut_and_then_judge(tmp_path):
    shortcut, rng = Shortcut(rate=0.9, noise=0.2), np.random.default_rng(5)
    marked = shortcut.corrupt(toys.table(6000, classes=5), rng).rows
    trusted = shortcut.match(toys.table(3000, classes=5, seed=3), rng)
    frame(trusted).to_csv(tmp_path / "trusted.csv", index=False)
    settings = QUICK | {"trusted": tmp_path / "trusted.csv", "out": tmp_path / "release"}
    result = larp.curate(frame(marked), **settings)

    assert result.labels["test"] == "clean"
    assert "'cue' is a shortcut" in result.findings[0]
    assert result.learners["logistic"].gain.low > 0


def test_images_are_published_byte_for_byte_and_a_watermark_is_only_named(tmp_path):
    photos = toys.photos(300)
    photos.images[(photos.labels == 0) & (np.arange(300) % 2 == 0), :3, :3] = (255, 0, 255)
    for row, (image, label) in enumerate(zip(photos.images, photos.labels, strict=True)):
        (tmp_path / f"photos/class {label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / f"photos/class {label}/{row}.png")
    (tmp_path / "photos/class 0/broken.png").write_bytes(b"\x89PNG")
    out = tmp_path / "release"
    result = larp.curate(tmp_path / "photos", out=out, **QUICK | {"learners": ["logistic"]})

    originals = hash_files(tmp_path / "photos")
    del originals["class 0/broken.png"]
    assert hash_files(out / "data") == originals
    assert any("watermark" in text and "class 0" in text for text in result.findings)
    assert (out / "report.html").read_text("utf-8").count("<img") == 2
    assert mlcroissant.Dataset(out / "croissant.json").metadata.file_sets


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"drop": 0.1, "max_drop": 0.2}, "not both"),
        ({"prefilters": ["oracle"]}, "only a study has"),
        ({"prefilters": ["shortcut"]}, "needs trusted rows"),
        ({"breakdown": ["color"]}, "colour"),
        ({"label": "y"}, "measurement"),
        ({"group": "note"}, "1 groups"),
    ],
)
def test_what_cannot_work_is_refused(source, tmp_path, settings, message):
    with pytest.raises(LarpError, match=message):
        larp.curate(source, out=tmp_path / "release", **settings)


def test_a_study_takes_the_same_files(source, tmp_path):
    result = larp.run_study(data=source, id="case", seeds=1, out=tmp_path, **QUICK)
    assert sum(result.data.rows.values()) == 1499
    assert "Set aside 1 row (no label)." in result.notes


def test_a_new_version_comes_only_of_a_change_and_says_what_it_was(source, copy, tmp_path):
    path = tmp_path / source.name
    shutil.copy(source, path)
    config = larp.CurateConfig(data=str(path), id="case", breakdown=["colour"], out=copy, **QUICK)

    def update():
        with prefect_api("larp.flows.curate"):
            return curate(config)

    same = update()
    assert (same.is_new, same.version, same.folder) == (False, 1, copy)

    before = read_decisions(copy)
    (restored, mended), dropped = before.index[WRONG & ~before.keep][-2:], before.keep.idxmax()
    right = NAMES[CLEAN.labels[mended]]
    config.overrides_file.parent.mkdir()
    config.overrides_file.write_text(
        f"id,decision,new_label\n{restored:05},keep\n{dropped:05},drop\n"
        f"{mended:05},relabel,{right}\nnobody,drop\n"
    )
    second = update()
    assert second.folder == tmp_path / "copy-v2"
    published = pd.read_csv(second.folder / "data/cases.csv", index_col="case").label
    assert (restored in published, dropped in published, published[mended]) == (True, False, right)
    assert second.since_last.rows.relabelled == 1
    datasheet = (second.folder / "DATASHEET.md").read_text("utf-8")
    assert "version 2, made because the overrides changed" in datasheet
    assert "Overrides keep 1, drop 1 and relabel 1." in datasheet
    assert "Passed over 1 override (its row has gone)" in datasheet
    assert "nobody" not in datasheet
    larp.verify(copy, path)
    larp.verify(second.folder, path)

    elsewhere = config.overrides_file.rename(tmp_path / "moved.csv")
    with pytest.raises(LarpError, match="applied overrides, but there are none"):
        Succession.of(Plan.resolve(config))
    elsewhere.rename(config.overrides_file)

    shutil.rmtree(copy)
    assert update() == second.model_copy(update={"is_new": False})
    with path.open("a") as rows:
        rows.write("0,0,red,../x,01500,private-remark\n")
    third = Succession.of(plan := Plan.resolve(config.model_copy(update={"seed": 1})))
    assert third.folder == tmp_path / "copy-v3"
    news = third.place(second, plan.identities.assign(keep=True, new_class="")).since_last
    assert (news.input, news.overrides, news.settings) == (True, False, ["seed"])
    assert (news.rows.added, news.rows.gone) == (1, 0)


def test_prefect_does_not_walk_through_the_rows_of_a_task_s_arguments(source, tmp_path):
    from prefect.utilities.collections import visit_collection

    visited = []
    plan = Plan.resolve(larp.CurateConfig.read(data=source, out=tmp_path / "out"))
    visit_collection(plan, visited.append)
    assert 0 < len(visited) < len(NOISY) / 3


def test_a_file_of_settings_runs_once_and_only_as_its_own_flow(source, release, tmp_path):
    file = tmp_path / "nightly.toml"
    file.write_text(f"flow = 'curate'\ndata = '{source}'\nid = 'case'\ncuts = [0.9]")
    with pytest.raises(LarpError, match="another command: larp curate"):
        larp.run_study(file)
    result = larp.curate(file, out=tmp_path / "out", **QUICK)
    assert read_decisions(result.folder).equals(read_decisions(release))

    from larp.tasks.tracker import Tracker

    tracker = Tracker.open()
    named = "attributes.run_name = 'cases.csv curated, version 1'"
    logged = tracker.client.search_runs([tracker.experiment], named)[0].data.metrics
    assert logged["share_dropped"] == pytest.approx(1 - read_decisions(release).keep.mean())
