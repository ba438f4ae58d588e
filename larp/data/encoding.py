"""Turn a table of mixed columns into numbers, learning only from its first `known` rows.

Columns are taken by position, so their names may repeat or be of any type.
"""

import warnings

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from larp.arrays import Floats
from larp.threads import one_thread

_MOST_CATEGORIES = 48
_SPANS_TO_KEEP = 5
_MOST_TEXTS_TO_LEARN_FROM = 20_000
_NAME_DIMENSIONS, _PROSE_DIMENSIONS = 24, 64
_PROSE_WORDS = 4
_PROSE_WEIGHT = 3
"""A column of sentences counts in distances as much as this number, squared, of other columns."""


def encode_table(table: pd.DataFrame, known: int) -> Floats:
    """Return finite float32 columns, at least one."""
    blocks = [_encode(_parsed(column, known), known) for _, column in table.items()]
    if not any(block.size for block in blocks):
        return np.zeros((len(table), 1), dtype=np.float32)
    return np.ascontiguousarray(np.hstack(blocks, dtype=np.float32))


def word_weights(table: pd.DataFrame) -> csr_array | None:
    """The TF-IDF of the words in a table's columns of sentences, if it has any."""
    texts = (as_text(column).fillna("") for _, column in table.items() if column.dtype.kind in "OU")
    blocks = [
        _term_counter(is_prose=True).fit_transform(text)
        for text in texts
        if _is_prose(_sample(values := text.unique().tolist())) and len(values) > _MOST_CATEGORIES
    ]
    return csr_array(hstack(blocks)) if blocks else None


def as_text(column: pd.Series) -> pd.Series:
    """Spell out any values, even bytes that are no text, and leave the missing ones missing."""
    if column.dtype == object:
        column = column.map(str, na_action="ignore")
    return column.astype("str")


def _encode(column: pd.Series, known: int) -> Floats:
    if types.is_datetime64_any_dtype(column):
        return _dates(column, known)
    if types.is_timedelta64_dtype(column):
        return _numbers(column.dt.total_seconds(), known)
    if types.is_numeric_dtype(column):
        return _numbers(column, known)
    # Codes follow the order of appearance, so the known rows' values come first.
    codes, values = pd.factorize(column.fillna(""))
    seen = codes[:known].max() + 1
    if seen <= _MOST_CATEGORIES:
        return np.asarray(np.eye(seen + 1, seen, dtype=np.float32)[np.minimum(codes, seen)])
    vectors = _texts(values.tolist(), seen)[codes]
    return np.asarray(vectors - vectors[:known].mean(axis=0))


def _parsed(column: pd.Series, known: int) -> pd.Series:
    """Read text as numbers or dates if every known value is one, and all else as text."""
    is_arrow_date = str(column.dtype).startswith(("date32", "date64"))  # which has no hour
    if column.dtype.kind in "biufmM" and not is_arrow_date:
        return column
    text = as_text(column)
    filled = text.iloc[:known].dropna()
    filled = filled[filled != ""]
    if filled.empty or isinstance(column.dtype, pd.CategoricalDtype):
        return text
    # The first value rules out most columns, before the whole of one is parsed.
    if all(pd.to_numeric(part, errors="coerce").notna().all() for part in (filled[:1], filled)):
        return pd.to_numeric(text, errors="coerce")
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on day-first dates
        layout = guess_datetime_format(filled.iloc[0])
    for candidate in (layout, layout.replace("%m/%d", "%d/%m"), "ISO8601") if layout else ():
        dates = pd.to_datetime(text, format=candidate, errors="coerce", utc=True)
        if dates.iloc[:known].count() == len(filled):
            return dates
    return text


def _numbers(column: pd.Series, known: int) -> Floats:
    """Standardise. A missing or infinite value becomes the mean, and is marked in a new column."""
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    present = np.isfinite(values)
    sample = values[:known][present[:known]]
    scaled = np.zeros(len(values), dtype=np.float32)
    if len(sample) and sample.min() < sample.max():
        # One wild value, such as 999999 for "unknown", must not squeeze the rest into a point.
        low, high = np.quantile(sample, [0.01, 0.99], method="nearest")
        reach = _SPANS_TO_KEEP * ((high - low) or np.ptp(sample))
        tamed = (values[present].clip(low - reach, high + reach) - low) / reach
        scaled[present] = (tamed - tamed[: len(sample)].mean()) / tamed[: len(sample)].std()
    return np.column_stack([scaled, ~present] if 0 < len(sample) < known else [scaled])


def _dates(column: pd.Series, known: int) -> Floats:
    dates = column.dt
    elapsed = (column - column.iloc[:known].min()).dt.total_seconds()
    calendar = (dates.month, dates.day, dates.day_of_week, dates.hour)
    # The elapsed time already marks the missing dates.
    parts = (_numbers(part, known)[:, :1] for part in calendar)
    return np.hstack([_numbers(elapsed, known), *parts])


def _texts(texts: list[str], known: int) -> Floats:
    """Latent semantic analysis: of words for sentences, and of letter triples for short names."""
    sample = _sample(texts[:known])
    is_prose = _is_prose(sample)
    counter = _term_counter(is_prose)
    counts = counter.fit_transform(sample)
    dimensions = min(_PROSE_DIMENSIONS if is_prose else _NAME_DIMENSIONS, *counts.shape)
    with one_thread():
        topics = randomized_svd(counts, dimensions, n_iter=4, random_state=0)[2]
    vectors: Floats = counter.transform(texts) @ topics.T
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
    spread = np.sqrt(vectors[:known].var(axis=0).sum()) or 1
    return vectors * np.float32((_PROSE_WEIGHT if is_prose else 1) / spread)


def _sample(texts: list[str]) -> list[str]:
    return texts[:: len(texts) // _MOST_TEXTS_TO_LEARN_FROM + 1]


def _is_prose(texts: list[str]) -> bool:
    return bool(np.mean([len(text.split()) for text in texts]) >= _PROSE_WORDS)


def _term_counter(is_prose: bool) -> TfidfVectorizer:
    terms = (
        {"token_pattern": r"\w+|\S"} if is_prose else {"analyzer": "char", "ngram_range": (1, 3)}
    )
    return TfidfVectorizer(sublinear_tf=True, max_features=50_000, dtype=np.float32, **terms)
