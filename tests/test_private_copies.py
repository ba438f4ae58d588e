"""What outlives a release: a killed command's draft, and the private copy of the rows."""

import json
import shutil
import subprocess
import sys
import uuid

import pytest

from larp.errors import LarpError
from larp.flows.cli import app
from larp.release.drafts import clear_abandoned, whole_or_nothing
from larp.release.inventory import private_copies
from larp.release.manifest import Manifest
from larp.release.private import Private

WAITS_TO_BE_KILLED = """
import sys
from pathlib import Path
from larp.release.drafts import whole_or_nothing
from larp.release.private import Private

private = Private.with_id("a" * 32)
with whole_or_nothing(Path(sys.argv[1]), private) as release:
    (release / "rows.csv").write_text("rows")
    private.report.write_text("rows")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    monkeypatch.setenv("LARP_HOME", str(tmp_path / "home"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def publish(out):
    private = Private.with_id(uuid.uuid4().hex)
    with whole_or_nothing(out, private) as release:
        made_of = {"sources": [], "content": "", "labels": "", "overrides": "", "config": {}}
        rest = {"version": 1, "files": {}, "seed": 0, "versions": {}}
        Manifest(release_id=private.release_id, **made_of, **rest).write(release)
        private.report.write_text("rows")
    return private


def test_a_draft_is_cleared_once_its_command_is_killed_and_not_before(place):
    command = [sys.executable, "-c", WAITS_TO_BE_KILLED, place / "release"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert clear_abandoned(beside=place / "other") == 0
        assert private_copies() == []
        writer.kill()
    assert len(list(place.rglob("rows.csv"))) == len(Private.all()) == 1
    app("cache prune")
    assert list(place.iterdir()) == Private.all() == []


def test_a_draft_that_no_home_knows_is_cleared_beside_a_new_release(place):
    for name in (".release.0123abcd.partial", ".mine.partial"):
        (place / name / "data").mkdir(parents=True)
    assert clear_abandoned(beside=place / "release") == 1
    assert [path.name for path in place.iterdir()] == [".mine.partial"]


def test_a_release_that_cannot_be_moved_into_place_leaves_no_private_copy(place):
    (place / "release/appeared").mkdir(parents=True)
    with pytest.raises(LarpError, match="Cannot write the release"):
        publish(place / "release")
    assert Private.all() == []
    assert [path.name for path in place.iterdir()] == ["release"]


def test_only_the_copies_of_releases_that_are_gone_go_and_only_after_asking(place, capsys):
    copies = {name: publish(place / name) for name in ("stays", "renamed", "moved", "deleted")}
    (place / "renamed").rename(place / "new-name")
    moved = shutil.move(place / "moved", place.parent / "archive/moved")
    shutil.rmtree(place / "deleted")

    with pytest.raises(LarpError, match="Nothing was removed"):
        app("cache forget --missing")
    assert f"not found at {place / 'moved'}" in capsys.readouterr().out
    assert len(Private.all()) == 4

    app(["verify", str(moved)])
    app("cache forget --missing --yes")
    assert set(copies.values()) - set(Private.all()) == {copies["deleted"]}
    assert {copy.release.name for copy in private_copies()} == {"stays", "new-name", "moved"}


def test_a_copy_is_named_by_its_release_its_old_place_or_its_id(place):
    copies = {name: publish(place / name) for name in ("there", "deleted", "by-id", "stays")}
    shutil.rmtree(place / "deleted")
    with pytest.raises(LarpError, match="No private copy belongs to 'typo'"):
        app("cache forget stays typo")
    app(f"cache forget there deleted {copies['by-id'].release_id[:8]}")
    assert Private.all() == [copies["stays"]]
    assert (place / "there/manifest.json").exists()


def test_copies_that_record_no_place_are_found_by_their_settings(place, capsys):
    first, second, gone = (publish(place / name) for name in ("r", "r-v2", "gone"))
    for private in (first, second, gone):
        (private.folder / "place.json").unlink()
    (second.folder / "dossier").mkdir()
    facts = {"config": {"out": str(place / "r")}}
    (second.folder / "dossier/facts.json").write_text(json.dumps(facts))
    shutil.rmtree(place / "gone")

    app("cache")
    shown = capsys.readouterr().out
    assert all(f" {text}\n" in shown for text in (place / "r", place / "r-v2", "not found"))
    app("cache forget --missing --yes")
    assert set(Private.all()) == {first, second}


def test_an_old_copy_is_still_forgotten_by_its_folder_after_a_later_version(place):
    private = publish(place / "release")
    (private.folder / "place.json").unlink()
    (private.folder / "dossier").mkdir()
    (private.folder / "dossier/facts.json").write_text(json.dumps({"config": {"out": "release"}}))
    private.discard_dossier(place / "release")
    shutil.rmtree(place / "release")
    app("cache forget release")
    assert Private.all() == []
