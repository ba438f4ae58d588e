import pandas as pd
import pytest

from larp.data.files import ReadOptions, read_source


@pytest.mark.parametrize("as_file", [True, False])
def test_a_dropped_rows_value_is_not_left_among_the_categories(as_file, tmp_path):
    towns = pd.Categorical(["Secret", *["Oslo", "Lima", None] * 10])
    data = pd.DataFrame({"town": towns, "label": ["a", *"ab" * 15]})
    if as_file:
        data.to_parquet(tmp_path / "rows.parquet")
    source = read_source(tmp_path / "rows.parquet" if as_file else data, ReadOptions())
    (written,) = source.write_kept(data.index > 0, tmp_path / "kept")
    town = pd.read_parquet(written).town
    assert list(town.cat.categories) == ["Lima", "Oslo"]
    assert town.tolist() == data.town[1:].tolist()
