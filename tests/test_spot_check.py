"""The spot check's interval and its file."""

import numpy as np
import pandas as pd
import pytest

from larp import LarpError
from larp.curation.spot_check import SpotCheck
from larp.curation.spot_check.survey import Survey, draw, draw_chances

SIZE = 2000
SUSPICIONS = np.random.default_rng(0).beta(0.1, 0.6, SIZE)
EVERY = np.ones(SIZE, dtype=bool)
CHANCES_OF_BEING_WRONG = {
    "as scored": SUSPICIONS,
    "whatever the score": np.full(SIZE, 0.15),
    "against the score": 0.2 * (1 - SUSPICIONS),
    "never": np.zeros(SIZE),
}


def surveys(wrong, answers, is_proven):
    rng, chances = np.random.default_rng(1), draw_chances(SUSPICIONS, [])
    for _ in range(150):
        checked = draw(chances, rng)[:answers]
        yield Survey.of(SUSPICIONS, ~EVERY, chances, checked, 1.0 * wrong[checked], is_proven)


@pytest.mark.parametrize("answers", [30, 100])
@pytest.mark.parametrize("name", CHANCES_OF_BEING_WRONG)
def test_the_estimate_is_unbiased_and_its_interval_holds(name, answers):
    wrong = np.random.default_rng(2).random(SIZE) < CHANCES_OF_BEING_WRONG[name]
    found = [
        each.share_wrong(EVERY, EVERY) for each in surveys(wrong, answers, name == "as scored")
    ]
    assert np.mean([each.mean for each in found]) == pytest.approx(wrong.mean(), abs=0.015)
    assert np.mean([each.low <= wrong.mean() <= each.high for each in found]) > 0.9
    assert min(each.high - each.low for each in found) > 0.01


def test_dropping_the_answered_rows_does_not_flatter_the_release():
    wrong = np.random.default_rng(2).random(SIZE) < 0.1 + 0.8 * SUSPICIONS
    errors, alike = [], SUSPICIONS < 0.4
    for survey in surveys(wrong, 100, is_proven=True):
        kept = alike.copy()
        kept[survey.checked] = ~wrong[survey.checked]
        errors.append(survey.share_wrong(kept, alike).mean - wrong[kept].mean())
    assert np.mean(errors) == pytest.approx(0, abs=0.01)


def drawn(file, size=300):
    rows = pd.DataFrame(
        {
            "row": range(size),
            "id": [f"={row:04}" for row in range(size)],
            "content": [f"h{row}" for row in range(size)],
            "class": ["01", "True", "NA"] * (size // 3),
            "suspicion": SUSPICIONS[:size],
            "apart": False,
            "chance": draw_chances(SUSPICIONS[:size], []),
        }
    )
    check = SpotCheck.draw(file, rows, True, np.random.default_rng(0))
    check.write()
    return check


def own_labels(check):
    return dict(enumerate(check.rows["class"].iloc[check.drawn]))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "spot-check.csv"


def test_the_file_hints_at_no_answer_and_holds_no_formula(file):
    check = drawn(file)
    sheet = pd.read_csv(file)
    assert list(sheet) == ["row", "id", "true_label"]
    assert sheet.row.tolist() == check.drawn.tolist()
    assert sheet.true_label.isna().all()
    assert sheet.id.str.startswith("'=").all()


def test_a_sheet_as_a_spreadsheet_sorts_and_respells_it_says_the_same(file):
    check = drawn(file)
    saved = {"01": "1", "True": "TRUE", "NA": "NA"}
    lines = [f"{check.drawn[turn]};x;{saved[label]}" for turn, label in own_labels(check).items()]
    file.write_text("\r\n".join(["My check", "Row;ID;True label", *sorted(lines), ";;"]))
    again = SpotCheck.read(file)
    assert again.answers == own_labels(check)
    assert again.share_wrong().low == 0


def test_answers_count_up_to_the_first_gap(file):
    check = drawn(file)
    answered = check.with_answers(own_labels(check) | {19: ""})
    assert (len(answered.checked), answered.has_enough_answers) == (19, False)
    assert len(answered.with_answers({19: "?"}).checked) == 100


def test_a_row_that_nobody_can_tell_widens_the_interval_upwards_only(file):
    check = drawn(file)
    sure, unsure, wrong = (
        check.with_answers(
            own_labels(check) | dict.fromkeys(range(10), answer) if answer else own_labels(check)
        ).share_wrong()
        for answer in ("", "?", "(none)")
    )
    assert sure.low == unsure.low < wrong.low
    assert sure.high < unsure.high == wrong.high
    assert unsure.mean == 0


def test_checking_every_row_leaves_no_doubt(file):
    check = drawn(file, size=60)
    found = check.with_answers(own_labels(check) | dict.fromkeys(range(6), "(none)")).share_wrong()
    assert (found.low, found.high) == pytest.approx((0.1, 0.1))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("{row},,Ture", "line 2: Unknown class 'Ture'"),
        ("9999,,True", "line 2 answers for a row that this spot check did not draw"),
        ("{row},,True\n{row},,NA", "line 3 gives its row a second"),
    ],
)
def test_a_bad_answer_is_refused_with_its_line(file, lines, message):
    row = drawn(file).drawn[0]
    file.write_text("row,id,true_label\n" + lines.format(row=row))
    with pytest.raises(LarpError, match=message):
        SpotCheck.read(file)


def test_answers_without_their_draw_are_refused(file):
    drawn(file)
    file.with_name("spot-check-draw.parquet").unlink()
    with pytest.raises(LarpError, match="means nothing without"):
        SpotCheck.read(file)


def test_a_new_draw_keeps_the_answers_to_the_last(file):
    drawn(file).with_answers({0: "NA"}).sheet.write()
    answered = file.read_bytes()
    drawn(file)
    assert file.with_name("spot-check-1.csv").read_bytes() == answered
    assert not SpotCheck.read(file).answers
