"""The review page and its server, on real curations."""

import io
import mimetypes
import os
import re
import shutil
import uuid
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import pandas as pd
import pytest
import toys
from browsers import CHROMIUM, browser, window_of
from PIL import Image
from playwright.sync_api import expect
from processes import in_folder, started

import larp
from larp import LarpError
from larp.corruptions.label_noise import Flip
from larp.curation.overrides import read_overrides
from larp.curation.spot_check import SpotCheck
from larp.release.holding import accept
from larp.release.manifest import Manifest
from larp.release.private import Private
from larp.release.versions import Release
from larp.review.actions import Action
from larp.review.clusters import Place
from larp.review.desk import Desk
from larp.review.server import serving
from larp.review.session import Session, Tab

pytestmark = pytest.mark.usefixtures("prefect_url")

MARKUP = "<img src=x onerror=alert(1)>"
NAMES = np.array(["=1+1", f"{MARKUP}.pc.hardware", f"{MARKUP}.pc.software"])
NOTE = "<b>private</b> " + "and rather long, " * 20 + "to its end"
NOISY = Flip(rate=0.2).corrupt(toys.table(600), np.random.default_rng(1)).rows
QUICK = {"learners": ["knn"], "folds": 2, "workers": 1}
SETTINGS = QUICK | {
    "id": "case",
    "ignore": ["note", "folder"],
    "cuts": [0.1, 0.2, 0.6],
    "drop": 0.2,
}


@pytest.fixture(scope="module")
def original(tmp_path_factory, prefect_url):
    """Of 650 rows, the last 50 have no label, so a share of the input is not one of the rest."""
    folder = tmp_path_factory.mktemp("review")
    table = pd.concat([NOISY.table.assign(label=NAMES[NOISY.labels]), toys.table(50, seed=1).table])
    table = table.assign(case=[f"{row:05}" for row in range(650)], note=NOTE)
    table["folder"] = "scans/" + table.label + "/" + table.case
    table.to_csv(folder / "cases.csv", index=False)
    return larp.curate(folder / "cases.csv", out=folder / "r", **SETTINGS).folder


@pytest.fixture
def release(original, tmp_path):
    """A copy with private files of its own, since a next version discards them."""
    copy, manifest = shutil.copytree(original, tmp_path / "release"), Manifest.read(original)
    own = manifest.model_copy(update={"release_id": uuid.uuid4().hex})
    own.write(copy)
    shutil.copytree(Private.of(manifest).folder, Private.of(own).folder)
    return copy


@pytest.fixture
def overrides(release):
    path = release.with_name("release-review") / "overrides.csv"
    path.parent.mkdir()
    return path


@pytest.fixture
def spot_check(original, overrides):
    shutil.copytree(original.with_name("r-review"), overrides.parent, dirs_exist_ok=True)
    return overrides.with_name("spot-check.csv")


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with browser() as running:
        yield running


@pytest.fixture
def window(chromium):
    faults = []
    with window_of(chromium) as opened:
        opened.on("weberror", lambda fault: faults.append(fault.error))
        yield opened
    assert not faults


@pytest.fixture
def open_tab(window):
    """Opens a release's page, on one server for all tabs."""
    addresses = {}

    def opened(release, until=".closeup"):
        if release not in addresses:
            addresses[release] = servers.enter_context(serving(Session(release, None)))
        page = window.new_page()
        page.goto(addresses[release])
        page.wait_for_selector(until)
        return page

    with ExitStack() as servers:
        yield opened


@contextmanager
def api_of(release):
    with serving(Session(release, None)) as address, httpx.Client(trust_env=False) as client:
        client.get(address)
        client.base_url = httpx.URL(address).copy_with(query=None, path="/api")
        client.base_url = f"{client.base_url}{client.get('about').json()['release']}"
        yield client


@contextmanager
def reviewing(release, page):
    """The real command, which is killed with no chance to tidy up."""
    place = in_folder(release.parent, LARP_HOME=os.environ["LARP_HOME"])
    with started(["review", release.name], place) as process:
        page.goto(re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0])
        page.wait_for_selector(".closeup")
        yield


def settle(page):
    page.evaluate("async () => (await import('./commands.js')).inTurn(() => {})")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def type_into(page, key, text):
    page.keyboard.press(key)
    page.fill(".picker input", text)
    press(page, "Enter")


def shown_id(page):
    return page.inner_text(".verdict .name span").removeprefix("id ")


def said(overrides):
    return {each.id: each.decision for each in read_overrides(overrides)}


def weights_of(release):
    return pd.read_csv(release / "weights.csv", dtype={"id": str}).set_index("id").weight


def decide_in_the_queue(page):
    """Return the id of the row that each decision was about."""
    ids = {}
    for name, key in {"keep": "k", "drop": "d", "relabel": "r", "undone": "d"}.items():
        ids[name] = shown_id(page)
        if key == "r":
            label = NAMES[1] if page.inner_text(".claims .chip") != NAMES[1] else NAMES[0]
            type_into(page, key, label[-8:])
        else:
            press(page, key)
    press(page, "z")
    assert shown_id(page) == ids.pop("undone")
    return ids, label


def decide_in_the_graph(page):
    ids = {}

    def decide(name, key):
        page.click(".members li:not(:has(.badge))")
        press(page, "Shift")
        ids[name] = page.get_attribute(".members .current", "title").removeprefix("id ")
        press(page, key)

    press(page, "2")
    for name, key in {"good": "k", "bad": "d", "promote": "p"}.items():
        decide(name, key)
    page.click(".validation .cluster")
    page.wait_for_selector("button:has-text('Raise')")
    for name, key in {"raise": "+", "lower": "-"}.items():
        decide(name, key)
    press(page, "s")
    assert "In the last solve" in page.inner_text(".pane .news")
    return ids


def test_every_kind_of_decision_outlives_the_server_and_is_published(release, original, window):
    page = window.new_page()
    with reviewing(release, page):
        assert page.locator(".passage:has-text('<b>private</b>')").count() == 7
        ids, label = decide_in_the_queue(page)
        ids |= decide_in_the_graph(page)
        press(page, "3", "ArrowLeft", "Enter")
        assert "Your choice for the next version is 9.2%" in page.inner_text(".cut")
    larp.verify(release)
    preview = Tab().solution(Desk(release)).now

    with reviewing(release, page):
        press(page, "v")
        lines = page.locator(".worklist li")
        found = {name: lines.filter(has_text=f"{id_} ·") for name, id_ in ids.items()}
        assert lines.count() == len(ids)
        assert {name: line.locator(".badge").inner_text() for name, line in found.items()} == {
            "keep": "kept",
            "drop": "dropped",
            "relabel": "relabelled",
            "good": "kept",
            "bad": "dropped",
            "promote": "promoted",
            "raise": "weight +1",
            "lower": "weight −1",
        }
        assert page.locator("img").count() == 0
        press(page, "4")
        page.click("text=Publish version 2")
        press(page, "2", "Enter", "ArrowDown")
        under_cursor = shown_id(page)
        expect(page.locator(".title")).to_contain_text("version 2", timeout=180_000)
        settle(page)
        assert shown_id(page) == under_cursor
        assert "These are the weights of version 2" in page.inner_text(".pane .news")
        press(page, "4")
        expect(page.locator(".publish")).to_contain_text("This version has all your decisions")

    second = release.with_name("release-v2")
    manifest = larp.verify(second, original.with_name("cases.csv"))
    published = pd.read_csv(second / "data/cases.csv", dtype=str).set_index("case").label
    weights = weights_of(second)
    assert published[ids["relabel"]] == label
    assert not {ids["drop"], ids["bad"]} & set(published.index)
    assert (weights[[ids["keep"], ids["good"], ids["promote"]]] > 0).all()
    assert weights.index.tolist() == published.index.tolist()
    assert (manifest.config["drop"], len(published)) == (0.1, 600 - 2 - 59)
    # The preview cannot know which rows the filter drops once it has scored them again.
    rows = weights.index.astype(int)
    keep = np.isin(np.arange(600), rows)
    assert preview.graph.weights(keep)[rows] == pytest.approx(
        weights.to_numpy(), rel=1e-4, abs=1e-5
    )
    both = preview.keep[rows]
    assert preview.training[rows][both] == pytest.approx(
        weights[both].to_numpy(), rel=0.05, abs=0.01
    )


def test_after_an_update_the_page_keeps_its_place_and_renews_what_lapsed(
    release, original, overrides, open_tab
):
    page = open_tab(release)
    type_into(page, "c", "hardware")
    ids = []
    for key in "ddk":
        ids.append(shown_id(page))
        press(page, key)
    under_cursor = shown_id(page)

    table = pd.read_csv(original.with_name("cases.csv"), dtype=str)
    table.loc[table.case.isin(ids[:2]), "note"] = "edited"
    table[::-1].to_csv(edited := release.with_name("cases.csv"), index=False)
    larp.curate(edited, out=release, update=True, **SETTINGS)
    expect(page.locator(".title")).to_contain_text("version 2")
    settle(page)
    assert shown_id(page) == under_cursor
    assert NAMES[1] in page.inner_text(".filters")
    press(page, "4")
    assert "This version lacks 2 of your decisions" in page.inner_text(".publish")
    press(page, "1", "z")
    assert (shown_id(page), said(overrides)) == (ids[2], dict.fromkeys(ids[:2], "drop"))

    press(page, "4")
    page.click("text=Look at each")
    expect(page.locator(".why")).to_contain_text("the row has changed")
    press(page, "n")
    expect(page.locator("header")).to_contain_text("1 line not applied")
    press(page, "4")
    page.click("text=Renew all")
    expect(page.locator("header")).not_to_contain_text("not applied")
    applied = Desk(release).ledger.matches.applied.values()
    assert sorted(each.id for each in applied) == sorted(ids[:2]) == sorted(said(overrides))


def test_a_held_version_says_so_until_it_is_accepted(release, overrides, open_tab):
    held = release.rename(overrides.with_name("held-0123abcd"))
    overrides.with_name("holding.json").write_text('{"limits": {"dropped": 0.01}}')
    page = open_tab(release)
    expect(page.locator(".title")).to_contain_text("version 1, held back")
    press(page, "4")
    for text in ("above its limit of 0.01", f"larp accept {held}", "Make version 1 again"):
        expect(page.locator(".publish")).to_contain_text(text)

    accept(release)
    expect(page.locator(".publish")).to_contain_text("Publish version 2")
    assert "held back" not in page.inner_text("body")
    assert page.inner_text(".publish code") == str(release)


def test_a_file_that_cannot_be_read_is_named_with_its_line_until_it_is_mended(
    release, overrides, open_tab
):
    overrides.write_text("id;decision\n00004;keep\n00005;delete\n")
    page = open_tab(release, until="#trouble .warning")
    assert re.search(r"overrides.csv, line 3: .*'delete'", page.inner_text("#trouble"))
    overrides.write_text("id;decision;why\n00005;drop;flou é\n", "cp1252")
    expect(page.locator("#trouble")).to_contain_text("line 2: this is not UTF-8 text")
    overrides.write_text("id;decision;why\n00005;drop;flou é\n", "utf-8")
    expect(page.locator(".closeup")).to_be_visible()
    assert "1 decision saved" in page.inner_text("header")


def test_decisions_that_a_spreadsheet_saved_over_are_offered_back(release, overrides, open_tab):
    page = open_tab(release)
    press(page, "k")
    old_copy = overrides.read_bytes()
    press(page, "d", "d")
    decided = said(overrides)
    overrides.write_bytes(old_copy + b"00599,keep\r\n")
    expect(page.locator("#lost")).to_contain_text("The file has lost 2 decisions")
    page.click("text=Put back")
    expect(page.locator("#lost")).to_be_hidden()
    assert said(overrides) == decided | {"00599": "keep"}


def test_clicks_decide_the_rows_that_were_meant(release, overrides, open_tab):
    page = open_tab(release)
    first = shown_id(page)
    page.dblclick("button.drop", delay=100)
    settle(page)
    assert said(overrides) == {first: "drop"}

    press(page, "z", "2", ",")
    rows = page.locator(".members li")
    rows.nth(1).click()
    settle(page)
    rows.nth(3).click(modifiers=["Control"])
    press(page, "k")
    ids = [rows.nth(at).get_attribute("title").removeprefix("id ") for at in (1, 3)]
    assert said(overrides) == dict.fromkeys(ids, "keep")


def test_two_tabs_neither_overwrite_nor_undo_each_other(release, overrides, open_tab):
    one, other = open_tab(release), open_tab(release)
    first = shown_id(one)
    other.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    press(other, "Shift")
    press(one, "d")
    press(other, "k")
    assert "changed in another tab" in other.inner_text("#toast")
    assert said(overrides) == {first: "drop"}

    other.evaluate("delete document.hidden")
    expect(other.locator(".verdict .badge")).to_have_text("dropped")
    type_into(other, "/", "00599")
    press(other, "k")
    one.reload()
    one.wait_for_selector(".closeup")
    press(one, "z")
    assert said(overrides) == {"00599": "keep"}


def test_a_row_is_found_by_its_id(release, open_tab):
    page = open_tab(release)
    type_into(page, "/", "0042")
    assert (shown_id(page), page.locator(".worklist li").count()) == ("00042", 11)
    type_into(page, "/", "00640")
    assert "cannot be decided: no label" in page.inner_text(".stage")


def test_the_page_shows_the_numbers_of_the_releases_files(release, open_tab):
    page, weights = open_tab(release), weights_of(release)
    press(page, "2")
    seen = {}
    for cluster in range(3):
        page.locator(".training .cluster").nth(cluster).click()
        settle(page)
        pairs = "rows => rows.map(row => [row.title.slice(3), row.lastChild.innerText])"
        seen |= page.locator(".members li").evaluate_all(pairs)
    assert seen == {id_: f"{weights[id_]:.2f}" if id_ in weights else "left out" for id_ in seen}
    assert 0 < list(seen.values()).count("left out") < len(seen)

    decision = Release.read(release).result().decision
    press(page, "3")
    assert page.inner_text(".figures b") == f"{decision.filtered / decision.rows:.1%}" == "18.5%"
    assert f"{decision.kept} of 650 stay" in page.inner_text(".figures")
    for name in NAMES:
        tally, line = decision.by_class[name], page.locator(".tables tr").filter(has_text=name)
        assert line.locator("td").last.inner_text() == f"{tally.kept / tally.rows:.1%}"
    assert "lose most" not in page.inner_text(".cut")
    press(page, "ArrowRight", "ArrowRight")
    assert "These classes lose most of their training rows" in page.inner_text(".cut")
    assert "It drops rows that nothing shows to be wrong" in page.inner_text(".cut")
    press(page, "4")
    assert "18.5%" in page.inner_text(".publish")


def test_the_spot_check_is_asked_blind_and_gives_the_next_versions_interval(
    release, original, spot_check, open_tab
):
    drawn, truth = pd.read_csv(spot_check).row, toys.table(600)
    page, fetched = open_tab(release), []
    page.on("response", lambda answer: "/spot-check/" in answer.url and fetched.append(answer))
    press(page, "b")
    cells = dict(zip(*(page.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert float(cells["y"]) == truth.table.y[drawn[0]]
    assert "not shown: folder" in page.inner_text(".question")
    for text in (page.inner_text(".question"), fetched[0].text()):
        assert not any(hint in text for hint in (*NAMES, f"{drawn[0]:05}", "score", "position"))

    answers = NAMES[truth.labels[drawn[:30]]].tolist()
    keys = [str(sorted(NAMES).index(name) + 1) for name in answers]
    press(page, "ArrowRight", "-", "ArrowLeft", keys[0], "?", *keys[2:20])
    assert "The first estimate comes after 20 definite answers" in page.inner_text(".standing")
    press(page, keys[20])
    assert page.locator(".estimate").count() == 1

    sheet = pd.read_csv(spot_check, dtype=str).assign(checked_by="the lab")
    sheet.loc[20:28, "true_label"] = answers[20:29]
    sheet.to_csv(spot_check, sep=";", index=False)
    expect(page.locator(".standing")).to_contain_text("29 of 100 answered")
    press(page, *["ArrowRight"] * 12, keys[29])
    answers[1] = "?"
    assert SpotCheck.read(spot_check).answers == dict(enumerate(answers))
    assert spot_check.read_text().count("the lab") == 100
    interval = page.inner_text(".estimate b")
    page.click("nav >> text=Publish")
    expect(page.locator(".publish")).to_contain_text("1 change since version 1")
    assert not spot_check.with_name("overrides.csv").exists()

    noise = larp.curate(original.with_name("cases.csv"), out=release, update=True, **SETTINGS).noise
    expect(page.locator(".publish")).to_contain_text(f"checked 30 rows: {interval} of the input")
    shown = [float(bound) / 100 for bound in interval.removesuffix("%").split(" to ")]
    assert shown == pytest.approx([noise.low, noise.high], abs=0.001)
    assert "This version has all your decisions" in page.inner_text(".publish")


def test_many_classes_are_typed_and_a_row_that_has_gone_cannot_be_told(
    release, overrides, open_tab
):
    rows = Desk(release).rows[:12].assign(suspicion=0.1, apart=False, chance=1 / 12)
    rows["class"] = [f"kind {letter}" for letter in "abcdefghijkl"]
    file = overrides.with_name("spot-check.csv")
    check = SpotCheck.draw(file, rows, True, np.random.default_rng(0))
    check.rows.loc[check.drawn[1], "content"] = "gone"
    check.write()
    result = release / "result.json"
    result.write_text(result.read_text().replace('"found"', '"undecided"'))

    page = open_tab(release)
    page.click("text=Start the spot check")
    settle(page)
    page.keyboard.type("kind g", delay=20)
    press(page, "Enter")
    assert "This row has left the input" in page.inner_text(".question")
    press(page, "-", "?", "Escape")
    expect(page.locator(".closeup")).to_be_visible()
    assert SpotCheck.read(file).answers == {0: "kind g", 1: "?"}


CUT_SHORT_OR_OFF_SCREEN = """(css) => [...document.querySelectorAll(css)].filter((each) => {
  const { right, width } = each.getBoundingClientRect();
  return !width || right > innerWidth || each.scrollWidth > each.clientWidth + 1;
}).map((each) => each.outerHTML)"""


def test_long_names_and_long_text_fit_a_small_window(release, open_tab):
    page = open_tab(release)
    for width in (1024, 1440):
        page.set_viewport_size({"width": width, "height": 768})
        press(page, "1")
        fitting = "main, .stage, .claims .chip, .labels, .passage, .bar span"
        assert page.evaluate(CUT_SHORT_OR_OFF_SCREEN, fitting) == []
        assert page.locator(".own .passage").first.inner_text() == NOTE
        assert page.locator(".own .passage").first.bounding_box()["width"] > width / 2
        assert page.locator(".texts .passage").first.bounding_box()["width"] > 280
        press(page, "2")
        assert page.evaluate(CUT_SHORT_OR_OFF_SCREEN, "main, .stage, .about b, .members b") == []
        assert set(NAMES) <= set(page.locator(".about b").all_inner_texts())
        press(page, "3")
        assert page.evaluate(CUT_SHORT_OR_OFF_SCREEN, "main, .card") == []


def test_the_page_runs_where_scripts_count_as_plain_text(release, open_tab, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    assert shown_id(open_tab(release))


def test_strangers_other_files_and_other_versions_are_refused(release):
    with api_of(release) as api:
        drop, site = {"kind": "drop", "positions": [0]}, api.base_url.join("/")
        answers = [
            (403, httpx.get(f"{api.base_url}rows", trust_env=False)),
            (403, api.get("rows", headers={"Host": "example.org"})),
            (403, api.post("actions", json=drop, headers={"Origin": "http://example.org"})),
            (404, api.get(f"{site}%2e%2e/app.py")),
            (400, api.post(f"{site}api/another/actions", json=drop)),
            (400, api.post("actions", json=drop | {"positions": [-1]})),
            (400, api.post("actions", json=drop | {"kind": "relabel", "label": "new"})),
            (400, api.get("rows/600")),
        ]
    assert [answer.status_code for _, answer in answers] == [status for status, _ in answers]
    assert [path.name for path in release.parent.iterdir()] == ["release"]


def test_the_queue_filters_and_the_cuts_count_what_they_keep(release):
    decisions = pd.read_csv(release / "decisions.csv")[:600]
    decisions = decisions[decisions.label == NAMES[1]]
    with api_of(release) as api:
        reason = decisions.reason[~decisions.keep].mode()[0]
        query = {"label": NAMES[1], "reason": reason, "count": 600}
        rows = api.get("rows", params=query).json()["rows"]
        wanted = decisions.row[decisions.reason == reason]
        assert sorted(row["position"] for row in rows) == wanted.tolist() != []

        api.post("actions", json={"kind": "keep", "positions": [rows[0]["position"]]})
        cuts = {cut["share"]: cut for cut in api.get("cuts").json()["cuts"]}
    assert (sum(cuts[0]["kept"]), sum(cuts[0.2]["kept"])) == (600, 481)
    risks = pd.read_csv(release / "risks.csv").query("split == 'validation' and is_shared")
    assert cuts[0.2]["risks"]["knn"] == pytest.approx(risks.risk.mean())


def test_a_raise_shows_in_the_next_solve_and_one_too_many_is_not_saved(release):
    desk, tab = Desk(release), Tab()
    first = tab.solution(desk)
    row = first.members((), Place(side="validation"), 1)["rows"][0]
    raising = Action(kind="raise", positions=[row["position"]])
    desk.act(raising)
    assert first.drawing(())["is_stale"]
    assert tab.solution(desk, again=True).now.validation[row["position"]] > 1.099 * row["weight"]
    with pytest.raises(LarpError, match="sum to 100%"):
        desk.act(Action(kind="raise", positions=first.now.graph.validation.tolist()))
    assert len(read_overrides(desk.ledger.path)) == 1


def test_a_failed_publication_is_reported_and_the_review_goes_on(release):
    def fail(config):
        raise LarpError(f"No room beside {config.out.name}.")

    session = Session(release, fail)
    session.want_publication()
    session.publish()
    assert session.state()["failure"] == "No room beside release."
    assert not session.state()["is_publishing"]

    later = Manifest.read(release).model_copy(update={"version": 2})
    later.write(shutil.copytree(release, release.with_name("release-v2")))
    assert session.state()["failure"] is None


def test_a_folder_with_no_name_is_no_release(tmp_path):
    with pytest.raises(LarpError, match="is not a release"):
        Desk(tmp_path.parents[-1])


def test_a_release_from_another_home_cannot_be_reviewed(release, tmp_path, monkeypatch):
    monkeypatch.setenv("LARP_HOME", str(tmp_path / "elsewhere"))
    with pytest.raises(LarpError, match="Set LARP_HOME"):
        Desk(release)


def save_photos(path, photos, large):
    """All but those at some positions are small."""
    images = []
    for row, pixels in enumerate(photos.images):
        image = Image.fromarray(pixels).resize((1200, 900) if row in large else (32, 24))
        image.save(file := io.BytesIO(), "jpeg")
        images.append({"bytes": file.getvalue(), "path": f"{row:02}.jpg"})
    pd.DataFrame({"image": images, "label": photos.labels}).to_parquet(path)
    return path


def test_a_large_photo_among_small_ones_opens_large_and_can_be_magnified(tmp_path, open_tab):
    data = save_photos(tmp_path / "photos.parquet", toys.photos(60, classes=2), large=[7])
    trusted = save_photos(tmp_path / "checked.parquet", toys.photos(10, 2, seed=1), large=[])
    settings = QUICK | {"trusted": trusted, "prefilters": ["random"], "cuts": [0.1]}
    release = larp.curate(data, out=tmp_path / "release", **settings).folder
    data.unlink()

    page = open_tab(release)
    type_into(page, "/", "07.jpg")
    expect(page.locator(".subject img")).to_have_js_property("naturalWidth", 960)
    page.click(".subject img")
    expect(image := page.locator(".zoom img")).to_have_js_property("naturalWidth", 1200)
    fitted = image.bounding_box()["width"]
    press(page, "+")
    assert image.bounding_box()["width"] == pytest.approx(1.5 * fitted, abs=1)
    page.set_viewport_size({"width": 1024, "height": 768})
    press(page, "Escape", "2")
    assert page.evaluate(CUT_SHORT_OR_OFF_SCREEN, ".about b") == []

    rows = Desk(release).rows[7:8].assign(suspicion=0.1, apart=False, chance=1.0)
    file = tmp_path / "release-review/spot-check.csv"
    SpotCheck.draw(file, rows, True, np.random.default_rng(0)).write()
    press(page, "b")
    expect(image := page.locator(".question img")).to_have_js_property("naturalWidth", 960)
    assert image.get_attribute("src").endswith("/pictures/0?side=960")

    with api_of(release) as api:
        paths = ("thumbnails/7", "pictures/0?side=960", "pictures/65?side=960")
        assert {Image.open(io.BytesIO(api.get(path).content)).size for path in paths} == {(32, 24)}
        assert api.get("rows/65").json()["row"]["trusted"]
        place = {"zoom": [], "place": {"side": "validation"}, "count": 5}
        assert all(row["trusted"] for row in api.post("members", json=place).json()["rows"])
        assert api.post("actions", json={"kind": "drop", "positions": [65]}).status_code == 400
