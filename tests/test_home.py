"""`LARP_HOME` is its owner's alone, and what is wrong with it comes with a remedy."""

import os
import sqlite3
import stat
from contextlib import closing

import pytest

from larp import LarpError
from larp.home import file_sizes, state_folder
from larp.tasks.damaged_database import refuse_if_damaged
from larp.tasks.prefect_api import prefect_api


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LARP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def make(folder, permissions):
    folder.mkdir()
    folder.chmod(permissions)


def test_a_new_home_is_private(home):
    state_folder("cache", "v1")
    assert mode(home) == 0o700


def test_a_home_that_was_open_is_closed(home):
    make(home, 0o755)
    make(home / "private", 0o755)
    state_folder("cache")
    assert mode(home) == 0o700


@pytest.mark.parametrize(("permissions", "others"), [(0o755, ["notes.txt"]), (0o1777, [])])
def test_a_folder_with_other_uses_stays_open_around_our_parts(home, permissions, others):
    make(home, permissions)
    make(home / "private", 0o755)
    for name in others:
        (home / name).touch()
    state_folder("cache")
    assert [mode(home / part) for part in ("", "private", "cache")] == [permissions, 0o700, 0o700]


def test_a_group_keeps_a_home_that_was_given_to_it(home):
    make(home, 0o2775)
    state_folder("cache")
    assert mode(home) == 0o2770


def test_a_home_that_cannot_be_made_comes_with_a_remedy(home):
    home.touch()
    with pytest.raises(LarpError, match="set LARP_HOME to another folder"):
        state_folder("cache")


def test_a_read_only_home_can_be_looked_at_and_comes_with_a_remedy(home, monkeypatch):
    (state_folder("cache") / "fit").write_text("12345")
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions would not bind root
    assert (file_sizes("cache"), file_sizes("outbox")) == ([5], [])
    with pytest.raises(LarpError, match=r"read-only. Make it writable, or set LARP_HOME"):
        state_folder("cache")


def test_a_damaged_prefect_database_comes_with_a_remedy(home, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    (state_folder("prefect") / "prefect.db").write_text("not a database" * 100)
    with (
        pytest.raises(LarpError, match=r"prefect.db is damaged.* move prefect.db\*"),
        prefect_api(),
    ):
        pass


def test_damage_deep_in_a_database_is_found(tmp_path):
    path = tmp_path / "runs.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE runs (name)")
        database.executemany("INSERT INTO runs VALUES (?)", [("run" * 100,)] * 100)
    refuse_if_damaged(path, "", thoroughly=True)
    path.write_bytes(path.read_bytes()[:-8192] + b"\xff" * 8192)
    with pytest.raises(LarpError, match="is damaged"):
        refuse_if_damaged(path, "", thoroughly=True)
