"""A curation drops rows only on evidence, never from one group, and alike in each version."""

import json

import numpy as np
import pandas as pd
import pytest
import toys

import larp
from larp import LarpError
from larp.corruptions.label_noise import Flip
from larp.curation.assessment import assess
from larp.curation.noise import write_spot_check
from larp.curation.plan import Plan
from larp.release.manifest import Manifest
from larp.release.publish import private_report

QUICK = {"learners": ["logistic", "tree"], "cuts": [0.05, 0.3], "workers": 1}


def overlapping(rows=2000, flips=0.0):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    truth = 2 * table.a + 2 * table.b + rng.logistic(size=rows) > 0
    names = np.array(["no", "yes"])
    # One-sided mistakes that grow with a feature are beyond any test on the data.
    wrong = truth & (rng.random(rows) < flips * (1 + np.tanh(table.c)))
    return table.assign(label=names[1 * (truth ^ wrong)]), names[1 * truth]


def minority(share, flips):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 5)), columns=list("abcde"))
    table["site"] = rng.choice(["x", "y", "hills"], 3000, p=[0.5, 0.5 - share, share])
    wrong = rng.random(3000) < flips
    return table.assign(label=(table.a + table.b > 0) ^ (table.site == "hills") ^ wrong), wrong


def answer(out, truth):
    file = out.with_name(f"{out.name}-review") / "spot-check.csv"
    sheet = pd.read_csv(file)
    sheet.assign(true_label=np.asarray(truth)[sheet.row]).to_csv(file, index=False)
    return sheet.row


def kept(result):
    return pd.read_csv(result.folder / "decisions.csv").keep.to_numpy()


def assessed(table, out, **settings):
    plan = Plan.resolve(larp.CurateConfig(data="table", out=out, **settings), table)
    prefilter = plan.design.prefilters["committee"]
    return plan, assess(plan, lambda rows: prefilter.score(rows, plan.source.trusted, 0), None)


def test_overlap_costs_no_row_until_a_spot_check_shows_mistakes(tmp_path, prefect_url):
    (table, truth), out = overlapping(flips=0.35), tmp_path / "release"
    wrong = (table.label != truth).to_numpy()
    first = larp.curate(table, out=out, **QUICK)
    assert (first.decision.dropped, first.noise.evidence, first.noise.floor) == (0, "undecided", 0)
    assert "A spot check of up to 100 rows would settle it" in (out / "DATASHEET.md").read_text(
        "utf-8"
    )

    checked = answer(out, truth)
    second = larp.curate(table, out=out, update=True, **QUICK)
    noise, keep = json.loads((second.folder / "result.json").read_text())["noise"], kept(second)
    assert (noise["evidence"], noise["checked"], second.since_last.answers) == ("found", 100, True)
    assert noise["low"] < wrong.mean() < noise["high"]
    assert noise["release_low"] < wrong[keep].mean() < noise["release_high"] < noise["high"]
    assert 0 < second.decision.filtered <= noise["flagged"] * len(table)
    assert np.array_equal(keep[checked], ~wrong[checked])
    assert "The curator checked 100 rows: " in (second.folder / "DATASHEET.md").read_text("utf-8")
    assert not larp.curate(table, out=out, update=True, **QUICK).is_new


def test_decisions_stand_when_rows_are_added_and_answers_can_forbid_a_cut(tmp_path, prefect_url):
    rows = Flip(rate=0.2).corrupt(toys.table(1500), np.random.default_rng(0)).rows
    table, out = rows.table.assign(label=rows.labels), tmp_path / "release"
    first = larp.curate(table[:1400], out=out, **QUICK)
    edited = table.assign(y=table.y + (table.index < 5))
    second = larp.curate(edited, out=out, update=True, **QUICK)
    changes = second.since_last.rows
    assert (changes.added, changes.gone, changes.edited) == (100, 0, 5)
    assert first.decision.filtered > 200
    assert changes.dropped + changes.restored <= 2

    answer(out, table.label)
    third = larp.curate(edited, out=out, update=True, **QUICK)
    assert (third.decision.dropped, third.noise.estimate, third.noise.low) == (0, 0, 0)
    assert third.noise.release_high is None
    assert third.noise.covered == pytest.approx(1395 / 1500)


def test_a_minority_with_its_own_rule_stays_and_is_named_privately(tmp_path, prefect_url):
    (table, _), out = minority(0.07, flips=0), tmp_path / "release"
    result = larp.curate(table, ignore=["site"], out=out, **QUICK)
    assert (result.decision.dropped, result.noise.floor) == (0, 0)
    assert "hills" in result.private_notes[0]
    assert "hills" in private_report(Manifest.read(out)).read_text("utf-8")
    assert not any(b"hills" in path.read_bytes() for path in out.iterdir() if path.is_file())
    assert (table.site[answer(out, table.label)] == "hills").sum() >= 10


def test_a_rule_that_the_models_half_learn_is_spared_while_flips_are_flagged(tmp_path):
    table, wrong = minority(0.02, flips=0.1)
    flagged, hills = assessed(table, tmp_path / "out")[1].ranking.flagged, table.site == "hills"
    assert not flagged[hills].any()
    assert flagged[wrong & ~hills].mean() > 0.9


def test_a_group_that_the_answers_show_to_be_a_bad_source_is_flagged(tmp_path):
    (table, _), out = minority(0.07, flips=0), tmp_path / "out"
    write_spot_check(*assessed(table, out, ignore=["site"]))
    answer(out, table.a + table.b > 0)
    assessment = assessed(table, out, ignore=["site"])[1]
    assert not assessment.groups
    assert np.mean(assessment.ranking.flagged == (table.site == "hills")) > 0.98


def test_flips_that_land_in_a_rare_class_make_no_group(tmp_path, real_adult):
    rows = Flip(rate=0.2).corrupt(real_adult.take(np.arange(5000)), np.random.default_rng(0)).rows
    assessment = assessed(rows.table.assign(label=rows.labels), tmp_path / "out", noise_rate=0.2)[1]
    assert not assessment.groups
    assert assessment.ranking.flagged.mean() == pytest.approx(0.2, abs=0.04)


def test_labels_that_nothing_predicts_fail_any_limit_on_noise(tmp_path, prefect_url):
    table = overlapping(rows=300)[0]
    table["label"] = np.random.default_rng(0).permutation(table.label)
    with pytest.raises(LarpError, match="do not predict the labels"):
        larp.curate(table, out=tmp_path / "release", fail_above={"noise": 0.9}, **QUICK)


@pytest.mark.parametrize("setting", [{"noise_rate": 0.1}, {"fail_above": {"noise": 0.1}}], ids=str)
def test_a_prefilter_that_knows_no_noise_takes_no_setting_about_it(setting, tmp_path):
    with pytest.raises(LarpError, match="the committee"):
        larp.curate(overlapping()[0], out=tmp_path / "release", prefilters="loss", **setting)


def test_correcting_the_refuted_rows_leaves_the_other_flags_standing(tmp_path):
    (table, truth), out = overlapping(flips=0.35), tmp_path / "out"
    write_spot_check(*assessed(table, out))
    checked = answer(out, truth)
    before = assessed(table, out)[1].ranking.flagged
    table.loc[checked, "label"] = truth[checked]
    after = assessed(table, out)[1].ranking.flagged
    assert np.delete(before, checked).sum() > 100
    assert np.array_equal(np.delete(before, checked), np.delete(after, checked))


def test_the_spot_check_follows_its_rows_when_the_input_moves(tmp_path):
    (table, _), out = overlapping(rows=600), tmp_path / "out"
    write_spot_check(*assessed(table, out))
    moved = table[::-1].reset_index(drop=True)
    write_spot_check(*assessed(moved, out))
    answer(out, moved.label)
    assert assessed(moved, out)[0].spot_check.share_wrong().mean == 0


def test_keeping_the_most_doubtful_rows_does_not_turn_the_models_against_the_rest(tmp_path):
    (table, _), out = overlapping(), tmp_path / "out"
    most_doubtful = np.argsort(-assessed(table, out)[1].scores.values)[:150]
    (tmp_path / "out-review").mkdir()
    pd.DataFrame({"id": most_doubtful, "decision": "keep"}).to_csv(
        tmp_path / "out-review/overrides.csv", index=False
    )
    plan, assessment = assessed(table, out)
    assert len(plan.vouched) == 150
    assert assessment.scores.diagnosis.evidence == "undecided"
