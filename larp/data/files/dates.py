"""Read dates as people write them. Those with a time zone become UTC."""

import pandas as pd

_MONTH, _DAY = r"(0?[1-9]|1[0-2])", r"(\d\d?)"
_NAME = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_TIME = r"((?:[T ]|, )\d\d?:\d\d.*|)"
_UNAMBIGUOUS = (
    rf"(\d{{4}}[-/.]{_MONTH}[-/.]{_DAY}"
    rf"|{_DAY}[- ]{_NAME}[- ](\d\d)?\d\d"
    rf"|{_NAME} {_DAY},? \d{{4}}){_TIME}"
)
# Nobody writes the month first with dots.
_YEAR_LAST = {
    "day-first": (rf"^{_DAY}[-/.]{_MONTH}[-/.](\d{{4}}){_TIME}$", r"\3-\2-\1\4"),
    "month-first": (rf"^{_MONTH}[-/]{_DAY}[-/](\d{{4}}){_TIME}$", r"\3-\1-\2\4"),
}
_SHORT_DATE = r"^(\d\d?/\d\d?/|\d\d\.\d\d\.)"


def date_readings(text: pd.Series) -> dict[str, pd.Series]:
    """Read tidy text in each order of day and month. What is no date in one is missing there."""
    plain = _read(text)
    rest = _with_century(text[plain.isna()])
    return {
        order: plain.fillna(_read(rest.str.replace(pattern, year_first, regex=True)))
        for order, (pattern, year_first) in _YEAR_LAST.items()
    }


def _with_century(text: pd.Series) -> pd.Series:
    for century, years in (("20", r"[0-6]\d"), ("19", r"[7-9]\d")):
        short = f"{_SHORT_DATE}({years}){_TIME}$"
        text = text.str.replace(short, rf"\g<1>{century}\g<2>\g<3>", regex=True)
    return text


def _read(text: pd.Series) -> pd.Series:
    dates = text.where(text.str.fullmatch(_UNAMBIGUOUS))
    moments = pd.to_datetime(dates, format="mixed", errors="coerce", utc=True)
    return moments.dt.tz_localize(None).dt.as_unit("us")
