"""Make the features of all the input rows: typed columns, or pixels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

import pandas as pd

from larp.arrays import Mask
from larp.data.dataset import Features
from larp.data.files.columns import ColumnTyper, Kind
from larp.data.files.ids import looks_like_id
from larp.data.files.images import decode_images
from larp.data.files.inputs import Inputs
from larp.data.files.leaks import find_leaks
from larp.data.files.names import match_column, name_key
from larp.data.files.options import ReadOptions
from larp.data.files.pictures import find_image_column
from larp.data.files.wording import counted
from larp.errors import LarpError


@dataclass(frozen=True, eq=False)
class Extracted:
    features: Features
    kinds: dict[str, Kind]
    notes: list[str]
    private_notes: list[str]
    """Those that quote values or paths."""
    failures: dict[int, str] = field(default_factory=dict)
    """Why the row at a position has no features."""


def image_features(inputs: Inputs, column: str, options: ReadOptions) -> Extracted:
    """One image for every input row, usable or not."""
    for role, table in inputs.tables.items():
        own = match_column(column, table.columns) or find_image_column(table, table.columns)
        if own is None:
            raise LarpError(f"The data are images, but {table.name} has no column of images.")
        is_folder = role in inputs.paths and inputs.paths[role].is_dir()
        inputs.add_pictures(role, own, None if is_folder else options.image_folder)
    sources = inputs.pictures.values()
    pixels, failures = decode_images(
        lambda: chain.from_iterable(pictures.stream() for pictures in sources),
        options.image_size,
        inputs.place,
    )
    _, height, width, channels = pixels.shape
    seen = f"Learners see only the images, at {width} × {height} pixels"
    notes = [f"{seen}, in {'grey' if channels == 1 else 'colour'}."]
    if local := sum(len(each.paths) for role, each in inputs.pictures.items() if role != "trusted"):
        notes.append(
            f"The path of {counted(local, 'image')} was absolute or led out of the table's folder, "
            "so a release has the path within the dataset in its place."
        )
    return Extracted(pixels, {column: "image"}, notes, [], failures)


def typed_columns(
    inputs: Inputs, names: Sequence[str], usable: Mask, options: ReadOptions
) -> tuple[pd.DataFrame, ColumnTyper]:
    """The usable rows' columns, typed over all splits at once so that the types agree."""
    points = any(table.may_group_with_points for table in inputs.tables.values())
    typer = ColumnTyper(options, inputs.place, points)
    # In order of name, so that rearranging a file's columns changes no result.
    cells = {name: inputs.column(name)[usable] for name in sorted(names, key=name_key)}
    return typer.type_columns(cells), typer


def screen_columns(
    training: pd.DataFrame, labels: pd.Series, label_name: str, vouched: Collection[str]
) -> tuple[list[str], list[str]]:
    """Return the columns to learn from, and a note on each that is left out or in doubt."""
    unvouched = [name for name in training.columns if name not in vouched]
    ids = [name for name in unvouched if looks_like_id(name, training[name])]
    verdicts = find_leaks(training.drop(columns=ids), labels, label_name)
    doubts = {name: verdicts[name] for name in unvouched if name in verdicts}
    left_out = dict.fromkeys(ids, "looks like an id") | {
        name: "gives the label away" for name, verdict in doubts.items() if verdict == "leak"
    }
    notes = [
        f"The column {name!r} {cause}, so it is not a feature. To learn from it, give it to --use."
        for name, cause in left_out.items()
    ] + [
        f"The column {name!r} alone nearly settles the label. It is kept as a feature; if it is "
        "known only once the label is, give it to --ignore."
        for name in doubts
        if name not in left_out
    ]
    if len(left_out) == training.shape[1]:
        raise LarpError(" ".join(["No column is left to learn from.", *notes]))
    return [name for name in training.columns if name not in left_out], notes
