"""What the review page does to overrides.csv, while people and spreadsheets edit it too."""

import csv
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from files.samples import read
from hypothesis import given, settings
from hypothesis import strategies as st

from larp import LarpError
from larp.curation.journal import CUT, cut_at
from larp.curation.matching import identify
from larp.curation.overrides import Override
from larp.review import rows, summary
from larp.review.actions import Action
from larp.review.clusters import Place
from larp.review.ledger import Ledger
from larp.review.session import Session

CASES = pd.DataFrame(
    {
        "case": ["007", "008", "1.10", "=A1", "é;1", "12345678901234567890"],
        "x": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5],
        "label": ["+1", "true", "=1+1", "+1", "true", "=1+1"],
    }
)
ROWS = identify(read(CASES, id="case"))


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "overrides.csv", ROWS)


def say(ledger, row, decision, **more):
    return ledger.record_again({row: Override(id="any", decision=decision, **more)})


def said(ledger):
    applied = Ledger(ledger.path, ROWS).matches.applied
    return {row: each.decision for row, each in applied.items() if each.decision}


def test_all_that_a_person_typed_survives_decisions(ledger):
    typed = [
        "why;ID;Decision;;to do",
        "first look;007;Drop;a;",
        "second look;007;KEEP;;",
        ";;;;",
        "not yet there;gone;drop;;",
        ";;;;ask the lab",
        "blurred;008;drop;;",
    ]
    ledger.path.write_text("\n".join(["Checked in May", *typed]))
    say(ledger, 2, "keep")
    ledger.undo(say(ledger, 1, "keep"))
    say(ledger, 1, None)
    title, *lines = ledger.path.read_text("utf-8-sig").splitlines()
    assert title == "Checked in May"
    starts = [";".join(line.split(";")[:5]) for line in lines]
    assert starts == [*typed[:-1], "blurred;008;;;", ";1.10;keep;;"]
    assert said(ledger) == {0: "keep", 2: "keep"}


def test_a_withdrawal_brings_no_older_line_back(ledger):
    ledger.path.write_text("id,decision,share\n007,drop\n007,keep\n,cut,0.1\n,cut,0.2\n")
    ledger.record_again({0: Override(), CUT: cut_at(None)})
    assert (said(ledger), ledger.matches.cut) == ({}, None)
    assert "007,drop" in ledger.path.read_text()


def test_a_file_that_cannot_be_understood_is_not_written_to(ledger):
    ledger.path.write_text("id,decision\n007,dorp\n")
    with pytest.raises(LarpError, match="line 2"):
        say(ledger, 1, "keep")
    assert ledger.path.read_text() == "id,decision\n007,dorp\n"


def test_a_later_decision_from_elsewhere_is_not_undone(ledger):
    edits = say(ledger, 0, "keep")
    say(Ledger(ledger.path, ROWS), 0, "drop")
    with pytest.raises(LarpError, match="since been changed"):
        ledger.undo(edits)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["keep", "drop", None])), max_size=6),
    st.integers(0, 6),
)
def test_whenever_an_old_copy_is_saved_all_later_decisions_can_be_put_back(
    tmp_path_factory, steps, opened_at
):
    ledger = Ledger(tmp_path_factory.mktemp("journal") / "overrides.csv", ROWS)
    say(ledger, 4, "keep")
    for step in steps[:opened_at]:
        say(ledger, *step)
    old_copy = ledger.path.read_bytes()
    for step in steps[opened_at:]:
        say(ledger, *step)
    assert ledger.matches.lines == Ledger(ledger.path, ROWS).matches.lines
    ledger.record({CUT: cut_at(0.1)})
    wanted = said(ledger) | {5: "drop"}
    ledger.path.write_bytes(old_copy + b"12345678901234567890,drop\r\n")

    restarted = Ledger(ledger.path, ROWS)
    restarted.record_again(restarted.lost)
    assert (said(ledger), ledger.matches.cut, ledger.lost) == (wanted, 0.1, {})


def test_a_decision_on_a_row_that_is_there_twice_can_be_undone(tmp_path):
    twice = identify(read(pd.concat([CASES, CASES[:1]], ignore_index=True), id="case"))
    ledger = Ledger(tmp_path / "overrides.csv", twice)
    say(ledger, 0, "keep")
    edits = say(ledger, 6, "drop")
    assert ledger.matches.rows("keep", "drop") == [0, 6]
    ledger.undo(edits)
    assert (ledger.matches.rows("keep"), ledger.matches.rows("drop")) == ([0], [])


def test_what_a_person_changed_or_gave_up_is_not_offered_back(ledger):
    say(ledger, 0, "keep")
    say(ledger, 1, "keep")
    ledger.path.write_text("id,decision\n007,drop\n")
    assert list(ledger.lost) == [1]
    ledger.give_up_lost()
    assert (Ledger(ledger.path, ROWS).lost, said(ledger)) == ({}, {0: "drop"})


def test_a_lapsed_decision_is_renewed_on_its_own_line_and_lapses_again_when_undone(ledger):
    say(ledger, 0, "relabel", new_label="true")
    later = Ledger(ledger.path, identify(read(CASES.assign(x=CASES.x + 1), id="case")))
    later.undo(say(later, 0, "drop"))
    edits = later.record_again(later.lapsed)
    assert (later.matches.new_labels, later.matches.unapplied) == ({0: "true"}, [])
    later.undo(edits)
    assert (later.matches.applied, list(later.lapsed), later.lost) == ({}, [0], {})


def test_a_review_that_version_0_1_0_stored_opens(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "review-0.1.0.zip", tmp_path)
    monkeypatch.setenv("LARP_HOME", str(tmp_path / "home"))
    session = Session(tmp_path / "pets", None)
    desk = session.desk
    desk.act(Action(kind="keep", positions=[20]))
    assert {row: each.effect for row, each in desk.overrides.items()} == {
        1: ("relabel", "dog", False, 0),
        10: ("drop", "", False, 0),
        12: ("keep", "", True, 1),
        20: ("keep", "", False, 0),
    }
    assert (summary.about(desk)["filtered"], summary.progress(desk)["cut"]) == (6, 0.2)
    assert rows.listing(desk, rows.Filters())["total"] == 56
    assert rows.close_up(desk, 7)["row"]["id"] == "007"
    assert [cut["drops"] for cut in summary.cuts(desk)["cuts"]] == [0, 6, 12]
    place = Place(side="training", held=range(60))
    shown = session.tabs[""].solution(desk).members((), place, 60)["rows"]
    published = pd.read_csv(tmp_path / "pets/weights.csv").weight
    assert [row["before"] for row in shown if row["keep"]] == published.tolist()


@pytest.mark.libreoffice
@pytest.mark.parametrize(("separator", "language"), [(",", 1033), (";", 1031)])
def test_decisions_come_back_from_libreoffice(ledger, tmp_path, separator, language):
    for row, label in enumerate(["true", "=1+1", "+1"]):
        say(ledger, row, "relabel", new_label=label)
    say(ledger, 3, "keep", promoted=True, weight_steps=-2)
    say(ledger, 5, "drop")
    ledger.record({CUT: cut_at(0.125)})

    def convert(file, to, *options):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", *options, "--convert-to", to, file]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    # The options are the separator, the quote, UTF-8, the first line, the formats and the language.
    convert("overrides.csv", "ods", f"--infilter=CSV:44,34,76,1,,{language}")
    say(ledger, 4, "drop")  # while the spreadsheet has the file open
    wanted = {row: each.effect for row, each in ledger.matches.applied.items()}
    convert("overrides.ods", f"csv:Text - txt - csv (StarCalc):{ord(separator)},34,76")

    with ledger.path.open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file, delimiter=separator))["id"] == "7"
    assert list(ledger.lost) == [4]
    ledger.record_again(ledger.lost)
    matches = Ledger(ledger.path, ROWS).matches
    assert {row: each.effect for row, each in matches.applied.items()} == wanted
    assert (matches.cut, matches.unapplied) == (0.125, [])
