"""Turn labels as written into classes, and refuse a column that holds no classes."""

import numpy as np
import pandas as pd

from larp.arrays import Floats, Integers
from larp.data.files import limits
from larp.data.files.numbers import number_readings
from larp.data.files.spellings import commonest_spelling, tidy
from larp.data.files.wording import listed
from larp.errors import LarpError

_FEW_CLASSES = 20


def class_names(written: pd.Series) -> pd.Series:
    """Merge spellings. NA is a class like any other, and 01 is not 1; but 1.0 is."""
    names = tidy(written)
    if names.drop_duplicates().str.fullmatch(r"-?\d+(\.0+)?").all():
        return names.str.replace(r"\.0+$", "", regex=True)
    return commonest_spelling(names)


def spelling_notes(written: pd.Series, names: pd.Series) -> list[str]:
    pairs = pd.DataFrame({"written": written, "name": names}).drop_duplicates()
    merged = pairs[pairs["name"].duplicated(keep=False)].groupby("name")["written"]
    return [
        f"The labels {listed(sorted(spellings))} are one class, {name!r}."
        for name, spellings in merged
    ]


def check_classes(names: pd.Series, column: str, exact: bool) -> None:
    counts = names.value_counts()
    found = f"{column} has {len(counts):,} different values in {len(names):,} labelled rows"
    if len(counts) < 2:
        raise LarpError(f"{found}, and at least two classes are needed. Check --label.")
    if not exact and (cause := _why_not_classes(counts)):
        raise LarpError(
            f"{found}, such as {listed(counts.index[:3])}, and looks like {cause}. larp needs "
            "classes: name another --label, or bin this one. If each value is a class, give "
            "--exact-labels."
        )
    if len(counts) > limits.MOST_CLASSES:
        raise LarpError(
            f"{found}, and larp takes at most {limits.MOST_CLASSES:,} classes. Merge the rarest."
        )


def _why_not_classes(counts: pd.Series) -> str | None:
    mostly_different = 2 * len(counts) > counts.sum()
    many = len(counts) > _FEW_CLASSES
    point, comma = number_readings(counts.index.to_series(), False).values()
    numbers = point.fillna(comma).dropna().sort_values()
    if len(numbers) < 0.9 * len(counts):
        return "an id or free text: most rows have their own" if many and mostly_different else None
    if (many or mostly_different) and (numbers % 1 != 0).any():
        return "a measurement: the values are numbers with fractions"
    if many and mostly_different:
        return "a measurement or an id: most rows have their own number"
    if many and not _number_the_classes(numbers):
        return _why_measured(numbers.to_numpy(), counts[numbers.index].to_numpy())
    return None


def _number_the_classes(numbers: pd.Series) -> bool:
    return bool(numbers.min() in (0, 1) and numbers.max() - numbers.min() < len(numbers))


def _why_measured(numbers: Floats, counts: Integers) -> str | None:
    """Tell ages and hours from codes, such as those of products, by how often each occurs."""
    if np.median(counts) < 3:
        return "a measurement: most numbers occur only once or twice"
    sizes = np.log(counts)
    if np.mean(np.diff(sizes) ** 2) < 0.7 * sizes.var():
        return "a measurement: numbers that are close are about equally common"
    is_round = numbers % 5 == 0
    if 10 <= is_round.sum() < len(numbers) / 2 and (
        np.median(counts[is_round]) > 5 * np.median(counts[~is_round])
    ):
        return "a measurement: round numbers are by far the commonest"
    return None
