"""Read numbers as people write them."""

import re

import pandas as pd

_UNIT = re.compile(r"[-+(]?([$€£¥]) ?[-\d.,() ]+|[-+(]?\d[\d., ]*?( ?[$€£¥%]| [^\W\d][\w/]*)\)?")


def plain_numbers(text: pd.Series) -> pd.Series | None:
    """Read a column that a program wrote, in one step, if it leaves no doubt about its meaning."""
    if not text.str.fullmatch(r"(-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?)?").all():
        return None
    pointed = text[text.str.contains(".", regex=False)]
    if len(pointed) and pointed.str.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}").all():
        return None
    return _to_floats(text.where(text != ""))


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
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({grouping}[0-9]{{3}})+)"
    numbers = text.where(
        text.str.fullmatch(rf"[+-]?({whole}({mark}[0-9]*)?|{mark}[0-9]+)([eE][+-]?[0-9]+)?")
    )
    return _to_floats(numbers.str.replace(grouping, "", regex=True).str.replace(",", "."))


def _to_floats(plain: pd.Series) -> pd.Series:
    return plain.astype("float64[pyarrow]").astype("float64")
