"""Read numbers as people write them."""

import re

import pandas as pd

_UNIT = re.compile(r"[-+(]?([$€£¥]) ?[-\d.,() ]+|[-+(]?\d[\d., ]*?( ?[$€£¥%]| [^\W\d][\w/]*)\)?")


def number_readings(text: pd.Series, may_group_with_points: bool) -> dict[str, pd.Series]:
    """Read tidy text under each decimal mark. What is no number under a mark is missing there."""
    text = _bare(text)
    readings = {"point": _read(text, mark=r"\.", grouping="[, ']")}
    if may_group_with_points or text.str.contains(",", regex=False).any():
        readings["comma"] = _read(text, mark=",", grouping="[. ']")
    else:
        readings["comma"] = readings["point"].where(~text.str.contains(".", regex=False))
    return readings


def _bare(text: pd.Series) -> pd.Series:
    """Remove the unit of the first value, and spell every minus as a leading hyphen."""
    if len(text) and (unit := _UNIT.fullmatch(text.iloc[0])):
        text = text.str.replace(unit[1] or unit[2], "", regex=False).str.strip()
    if text.str.contains(r"−|[-)]$").any():
        text = text.str.replace("−", "-").str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)
    return text


def _read(text: pd.Series, mark: str, grouping: str) -> pd.Series:
    whole = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
    numbers = text.where(
        text.str.fullmatch(rf"[+-]?({whole}({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?")
    )
    plain = numbers.str.replace(grouping, "", regex=True).str.replace(",", ".")
    return plain.astype("float64[pyarrow]").astype("float64")
