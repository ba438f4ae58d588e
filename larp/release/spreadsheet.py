"""`decisions.csv`, in which no label or id can run as a spreadsheet formula."""

from pathlib import Path

import pandas as pd

NAME = "decisions.csv"
_FORMULA = r"^(\s*[=+\-@]|[\t\r'])"
_NUMBER = r"[+-]?\d+(?:\.\d+)?"


def write_decisions(decisions: pd.DataFrame, release: Path) -> None:
    text = {name: as_inert_text(decisions[name]) for name in ("id", "label", "suggested_label")}
    keep = decisions.keep.map({True: "true", False: "false"})
    # With RFC 4180's line end, a carriage return inside a value gets its quotes.
    decisions.assign(**text, keep=keep).to_csv(
        release / NAME, index=False, float_format="%.6g", lineterminator="\r\n"
    )


def as_inert_text(values: pd.Series) -> pd.Series:
    """Put an apostrophe first where needed. Removing one leading apostrophe always undoes it."""
    values = values.astype("str")
    return values.mask(values.str.match(_FORMULA) & ~values.str.fullmatch(_NUMBER), "'" + values)
