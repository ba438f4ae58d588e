"""The file of a person's decisions, and which rows they reach."""

import numpy as np
import pandas as pd
import pytest
import toys
from files.samples import png, read, save, save_images
from hypothesis import given, settings
from hypothesis import strategies as st

from larp import CurateConfig, LarpError
from larp.curation.matching import Matches, identify
from larp.curation.overrides import Override, OverridesFile, read_overrides
from larp.curation.plan import Plan
from larp.curation.sheet import Sheet

ROWS = pd.DataFrame({"x": [0.5, 1.5, 2.5, 2.5, 4.5], "label": ["cat", "dog", "cat", "cat", ""]})
names = st.text("=+-@'\",;\n 01aé", min_size=1, max_size=5).map(str.strip).filter(bool)


def about(rows, row, decision="drop", **more):
    return Override(id=rows.id[row], content=rows.content[row], decision=decision, **more)


def write_overrides(overrides, path):
    OverridesFile(Sheet(path), []).edited({}, overrides).sheet.write()


def read_back(path):
    return [each.model_copy(update={"place": ""}) for each in read_overrides(path)]


@settings(max_examples=15)
@given(names, names, st.integers(-3, 3))
def test_a_file_gives_back_what_was_written(tmp_path_factory, id_, label, steps):
    path = tmp_path_factory.mktemp("overrides") / "overrides.csv"
    overrides = [
        Override(id=id_, decision="relabel", new_label=label, promoted=True, weight_steps=steps),
        Override(id="7", decision="drop", content="h1"),
    ]
    write_overrides(overrides, path)
    assert read_back(path) == overrides
    write_overrides([], path)
    assert read_overrides(path) == []


def test_a_file_may_be_typed(tmp_path):
    path = save(
        tmp_path / "a.csv", "Checked by Ann\n\nID;Decision;New label\n3; Relabel ;dog\n;;\n"
    )
    assert read_back(path) == [Override(id="3", decision="relabel", new_label="dog")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,decision\n1,keep\n2,remove", "line 3.*'remove'"),
        ("id,decision\n1,relabel", "needs a new_label"),
        ("id,decision,new_label\n1,keep,dog", "only relabel"),
        ("id,decision,format\n1,keep,2", "another version"),
        ("1,keep", "needs a header"),
        ("id,verdict\n1,keep", "columns id and decision"),
        ("id,decision\n1,keep\né,keep", "line 3.*CSV UTF-8"),
        ("id,decision\n\n5;drop", "line 3: '5;drop' is one cell"),
        ("id,decision,share\n,cut,0,05", "line 2 has 4 fields"),
        ('id,decision,why\n1,keep,"two\nlines"\n2,keep,"open', "line 4: a quoted value"),
    ],
)
def test_a_line_that_is_unclear_is_refused(text, message, tmp_path):
    with pytest.raises(LarpError, match=message):
        read_overrides(save(tmp_path / "overrides.csv", text, "cp1252"))


def test_a_decision_follows_its_row_and_never_lands_on_another():
    before = identify(read(ROWS))
    overrides = [about(before, 0), about(before, 1, "relabel", new_label="CAT"), about(before, 3)]
    later = pd.concat([ROWS[1:], ROWS[:1].assign(x=9.5)], ignore_index=True)
    matches = Matches.find(overrides, identify(read(later)))
    assert matches.new_labels == {0: "cat"}
    assert matches.rows("drop") == [1]
    assert matches.unapplied == [(overrides[0], "its row has changed")]


def test_a_superseded_line_does_not_land_on_a_copy():
    rows = identify(read(ROWS))
    matches = Matches.find([about(rows, 2), about(rows, 2, "keep")], rows)
    assert (matches.rows("keep"), matches.rows("drop")) == ([2], [])


@pytest.mark.parametrize(("saved", "name"), [("1", "+1"), ("2", "02"), ("TRUE", "true")])
def test_a_label_that_a_spreadsheet_respelled_finds_its_class(saved, name):
    rows = identify(read(ROWS.assign(label=["-1", "+1", "02", "true", "-1"])))
    assert Matches.find([about(rows, 0, "relabel", new_label=saved)], rows).new_labels == {0: name}


@pytest.mark.parametrize("share", ["0,05", "5%", "0.05"])
def test_a_cut_is_read_as_spreadsheets_save_it(share, tmp_path):
    path = save(tmp_path / "a.csv", f"id;decision;share;why\n;cut;{share};\n;;;to do\n")
    assert Matches.find(read_overrides(path), identify(read(ROWS))).cut == 0.05


def test_each_line_that_is_passed_over_has_its_reason():
    rows = identify(read(ROWS))
    typed = [Override(id=id_, decision="keep") for id_ in ("0", "4", "9")]
    matches = Matches.find([about(rows, 0), about(rows, 3), *typed], rows)
    assert (matches.rows("keep"), matches.rows("drop")) == ([0], [3])
    assert [reason for _, reason in matches.unapplied] == [
        "a later line is about the same row",
        "its row could not be used",
        "its row has gone",
    ]
    with pytest.raises(LarpError, match="Did you mean 'dog'"):
        Matches.find([about(rows, 0, "relabel", new_label="dig")], rows)


def test_an_unknown_class_is_refused_with_its_line(tmp_path):
    path = save(tmp_path / "a.csv", "id,decision,new_label\n1,keep\n0,relabel,dig\n")
    with pytest.raises(LarpError, match="line 3: Unknown class 'dig'"):
        Matches.find(read_overrides(path), identify(read(ROWS)))


@pytest.mark.parametrize(("first", "second"), [("007", "008"), ("7", "8")])
def test_a_copied_line_goes_by_the_id_that_it_was_given(first, second):
    rows = identify(read(ROWS.assign(case=["007", "008", "009", "010", "011"]), id="case"))
    line = about(rows, 0).model_copy(update={"id": first})
    copy = line.model_copy(update={"id": second, "decision": "keep"})
    matches = Matches.find([line, copy], rows)
    assert (matches.rows("drop"), matches.rows("keep"), matches.unapplied) == ([0], [1], [])
    assert Matches.find([copy], rows).rows("keep") == [1]


def test_an_id_that_a_spreadsheet_respelled_as_another_rows_is_not_a_changed_id():
    ids = ["07", "7", "1234567890123456", "1234567890123450", "x"]
    rows = identify(read(ROWS.assign(case=ids), id="case"))
    lines = [about(rows, row).model_copy(update={"id": ids[row + 1]}) for row in (0, 2)]
    assert Matches.find(lines, rows).rows("drop") == [0, 2]


def test_a_copied_line_with_another_row_number_is_passed_over_for_that_reason():
    rows = identify(read(ROWS))
    copy = about(rows, 0, "keep").model_copy(update={"id": "1"})
    matches = Matches.find([about(rows, 0), copy], rows)
    assert (matches.rows("drop"), matches.rows("keep"), matches.lapsed) == ([0], [], {1: 1})
    assert matches.unapplied == [(copy, "its content is that of another line's row")]


def test_another_image_under_the_same_name_is_another_row(tmp_path):
    save_images(tmp_path, ["train/a/1.png", "train/b/1.png", "test/a/1.png"])
    overrides = [about(identify(read(tmp_path)), row) for row in range(3)]
    (tmp_path / "train/a/1.png").write_bytes(png(9))
    matches = Matches.find(overrides, identify(read(tmp_path)))
    assert matches.rows("drop") == [2]
    reasons = [reason for _, reason in matches.unapplied]
    assert reasons == ["its row is in the test split", "its row has changed"]


@pytest.mark.parametrize("with_content", [False, True])
def test_a_line_may_name_an_image_by_its_absolute_path(tmp_path, with_content):
    names = ["a/1.png", "b/1.png", "b/2.png"]
    save_images(tmp_path, names)
    paths = [str(tmp_path / name) for name in names]
    pd.DataFrame({"path": paths, "label": list("abb")}).to_csv(tmp_path / "t.csv", index=False)
    rows = identify(read(tmp_path / "t.csv"))
    line = Override(id=paths[1], decision="drop", content=rows.content[1] * with_content)
    elsewhere = Override(id=str(tmp_path / "old/b/2.png"), decision="drop")
    matches = Matches.find([line, elsewhere], rows)
    assert matches.applied == {1: line.model_copy(update={"id": "b/1.png"})}


def test_decided_rows_teach_the_prefilter_and_neither_test_nor_choose(tmp_path):
    data = toys.table(300)
    frame, config = data.table.assign(label=data.labels), CurateConfig(data="x", out=tmp_path / "r")
    before = Plan.resolve(config, frame)
    kept, relabelled, dropped = before.split(0).test.ids[:3]
    label = (data.labels[relabelled] + 1) % 3
    config.overrides_file.parent.mkdir()
    write_overrides(
        [
            about(before.identities, kept, "keep"),
            about(before.identities, relabelled, "relabel", new_label=str(label)),
            about(before.identities, dropped),
        ],
        config.overrides_file,
    )
    after = Plan.resolve(config, frame)
    assert after.vouched.ids.tolist() == [kept, relabelled]
    assert after.vouched.labels.tolist() == [data.labels[kept], label]
    for fold in range(3):
        old, new = before.split(fold), after.split(fold)
        assert np.array_equal(new.test.ids, old.test.ids[3:])
        assert np.array_equal(new.validation.ids, old.validation.ids)
