"""Match column names as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from larp.data.files.options import ReadOptions
from larp.data.files.wording import listed
from larp.errors import LarpError, unknown_name

_LABEL_NAMES = {"label", "class", "target"}


def name_key(name: str) -> str:
    """The same for `Home town`, `home_town` and `HomeTown`."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def column_names(header: Iterable[object], source: object) -> list[str]:
    """Trim the names, and call an unnamed column by its position."""
    names = [str(cell).strip() or f"column {number}" for number, cell in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise LarpError(
            f"{source} has more than one column named {listed(repeated)}. "
            "It needs a header that gives each column its own name."
        )
    return names


def match_column(name: str, columns: Collection[str]) -> str | None:
    if name in columns:
        return name
    alike = [column for column in columns if name_key(column) == name_key(name)]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, columns: Collection[str], source: object) -> str:
    if (column := match_column(name, columns)) is None:
        raise LarpError(f"{source}: {unknown_name('column', name, columns)}")
    return column


def label_candidates(names: Iterable[object], options: ReadOptions) -> list[str]:
    keys = _LABEL_NAMES if options.label is None else {name_key(options.label)}
    return [str(name) for name in names if name_key(str(name)) in keys]


def find_label(columns: Collection[str], options: ReadOptions, source: object) -> str:
    if options.label is not None:
        return find_column(options.label, columns, source)
    candidates = label_candidates(columns, options)
    if len(candidates) != 1:
        raise LarpError(
            f"Cannot tell which column of {source} holds the labels. "
            f"Name one with --label: {listed(candidates or columns, most=50)}."
        )
    return candidates[0]
