"""JSON Lines: one object a line. Kept rows are written by copying their lines."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from larp.data.files.cells import from_values, stack
from larp.data.files.formats.text import check_text, copy_lines, pick_lines, read_lines
from larp.data.files.limits import MOST_DEPTH, MOST_ROWS, check_size
from larp.data.files.options import ReadOptions
from larp.data.files.table import Selection, Table
from larp.errors import LarpError

_BATCH_ROWS = 5_000
_BETWEEN_VALUES = re.compile(r"\s*[{:,]\s*")


def read(path: Path, options: ReadOptions) -> Table:
    check_text(path)
    numbers = [number for number, _ in islice(_filled_lines(path, options), MOST_ROWS + 1)]
    check_size(path, len(numbers))
    records = (_parse(path, *line) for line in _filled_lines(path, options))
    pieces: dict[str, list[pd.Series]] = {}
    for done in range(0, len(numbers), _BATCH_ROWS):
        batch = list(islice(records, _BATCH_ROWS))
        for key in dict.fromkeys(key for record in batch for key in record):
            if key not in pieces:
                check_size(path, len(numbers), len(pieces) + 1)
                pieces[key] = [from_values([None] * done)] if done else []
        for key, column in pieces.items():
            column.append(from_values([record.get(key) for record in batch]))

    def write(selection: Selection, folder: Path) -> None:
        donors = {numbers[row]: numbers[donor] for row, donor in selection.donors.items()}
        paths = {numbers[row]: new for row, new in selection.paths.items()}
        lines = pick_lines(path, options.encoding, {*donors, *donors.values(), *paths})
        label = selection.label_column
        labels = {at: lines[at][_value_of(label, lines[at])] for at in donors.values()}
        for number, donor in donors.items():
            lines[number] = _with_value(lines[number], label, labels[donor])
        for number, new in paths.items():
            lines[number] = _with_value(lines[number], selection.path_column, json.dumps(new))
        dropped = dict.fromkeys(np.asarray(numbers)[~selection.keep].tolist(), "")
        copy_lines(path, options.encoding, lines | dropped, folder)

    columns = {key: stack(column) for key, column in pieces.items()}
    return Table(str(path), columns, numbers, write, "line", path.parent)


def _with_value(line: str, key: str, new: str) -> str:
    old = _value_of(key, line)
    return line[: old.start] + new + line[old.stop :]


def _value_of(key: str, line: str) -> slice:
    """Find a value in an object's text, since writing the object anew would respell its numbers."""
    decoder, tokens, end = json.JSONDecoder(), [], 0
    while gap := _BETWEEN_VALUES.match(line, end):
        token, end = decoder.raw_decode(line, gap.end())
        tokens.append((token, slice(gap.end(), end)))
    pairs = zip(tokens[::2], tokens[1::2], strict=True)
    return {name: place for (name, _), (_, place) in pairs}[key]


def _filled_lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, str]]:
    lines = enumerate(read_lines(path, options.encoding), 1)
    return ((number, line) for number, line in lines if line.strip())


def _parse(path: Path, number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
        if line.count("[") + line.count("{") > MOST_DEPTH and _is_too_deep(record):
            raise RecursionError
    except RecursionError as error:
        raise LarpError(
            f"{path}, line {number}: lists and objects lie more than {MOST_DEPTH} deep in one "
            "another, which is the most that larp reads. Flatten them."
        ) from error
    except ValueError as error:
        problem = getattr(error, "msg", error)
    else:
        if isinstance(record, dict):
            return record
        problem = "not an object"
    raise LarpError(
        f"{path}, line {number}: cannot read {line.strip()[:60]!r} ({problem}). "
        "Each line must be one whole JSON object."
    )


def _is_too_deep(record: object) -> bool:
    level: list[Any] = [record]
    for _ in range(MOST_DEPTH + 1):
        level = [each for each in level if isinstance(each, dict | list)]
        if not level:
            return False
        level = [part for each in level for part in (each.values() if type(each) is dict else each)]
    return True
