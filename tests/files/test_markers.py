"""Nothing of a dropped or set-aside row is in a release, but for its id and its class."""

import json

import numpy as np
import pandas as pd
import pytest
from files.markers import INPUTS, Planter, assert_only_kept_rows_show
from files.samples import read

import larp

QUICK = {"learners": ["knn"], "prefilters": ["loss"], "cuts": [0.2], "folds": 2, "workers": 1}


def planted(name, seed, folder):
    (folder := folder / "curators-own-folder").mkdir()
    plant = Planter(folder, np.random.default_rng(seed), size=60)
    return plant, *INPUTS[name](plant)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", INPUTS)
def test_whichever_rows_are_dropped_in_any_format(name, seed, tmp_path):
    plant, data, options = planted(name, seed, tmp_path)
    source = read(data, **options)
    keep = (source.rows.set_aside == "") & (
        plant.rng.random(len(source.rows)) < (0.9, 0.5, 0.1)[seed]
    )
    source.write_kept(keep, tmp_path / "release/data")
    source.rows.to_csv(tmp_path / "release/rows.csv")
    (tmp_path / "release/notes.txt").write_text("\n".join(source.public_notes), "utf-8")
    assert_only_kept_rows_show(tmp_path / "release", plant, keep)


@pytest.mark.usefixtures("prefect_url")
@pytest.mark.parametrize(
    "name",
    ["a.csv", "workbook", "frame", "nested_parquet", "paths.csv"],
)
def test_in_any_file_of_a_whole_release(name, tmp_path):
    plant, data, options = planted(name, 3, tmp_path)
    result = larp.curate(data, out=tmp_path / "release", drop=0.2, **options, **QUICK)
    assert 0 < result.decision.filtered < result.decision.dropped
    decisions = pd.read_csv(result.folder / "decisions.csv", keep_default_na=False)
    assert set(decisions.label) == {"", "ill", "well"}
    assert_only_kept_rows_show(result.folder, plant, decisions.keep)


@pytest.mark.usefixtures("prefect_url")
def test_a_key_that_only_a_line_set_aside_has_is_not_described(tmp_path):
    rows = [{"x": row % 2 + row / 100, "label": "ab"[row % 2]} for row in range(60)]
    lines = map(json.dumps, [*rows, {"x": 0, "ann@example.org": "withdrew"}])
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    result = larp.curate(tmp_path / "rows.jsonl", out=tmp_path / "release", **QUICK)
    described = json.loads((result.folder / "croissant.json").read_text())["recordSet"][-1]
    assert [field["name"] for field in described["field"]] == ["x", "label"]
    assert not [file for file in result.folder.glob("*.*") if b"ann@" in file.read_bytes()]
