"""Treat the spellings of one value as one."""

import pandas as pd


def tidy(text: pd.Series) -> pd.Series:
    """Trim, and fold no-break spaces, full-width letters and separate accents."""
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC")
    return text.str.strip()


def commonest_spelling(text: pd.Series) -> pd.Series:
    """Give values that differ only by case the spelling that most of them have."""
    counts = text.value_counts()
    keys = counts.index.str.lower()
    if keys.is_unique:
        return text
    ranked = pd.DataFrame({"key": keys, "spelling": counts.index, "count": counts.to_numpy()})
    ranked = ranked.sort_values(["count", "spelling"], ascending=False)
    return text.str.lower().map(ranked.groupby("key")["spelling"].first())
