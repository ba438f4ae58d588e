"""From a curator's files to a `Source`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from larp.arrays import Mask
from larp.data.dataset import Dataset, Features
from larp.data.files import findings
from larp.data.files.cells import as_text
from larp.data.files.disclosure import is_stray, labels_to_disclose, names_an_image
from larp.data.files.features import Extracted, image_features, screen_columns, typed_columns
from larp.data.files.inputs import Inputs
from larp.data.files.labels import check_classes, class_names, spelling_notes
from larp.data.files.names import find_column, find_label
from larp.data.files.options import ReadOptions
from larp.data.files.pictures import find_image_column, has_images
from larp.data.files.source import Source
from larp.data.files.spellings import tidy
from larp.data.files.table import Table
from larp.data.files.wording import listed
from larp.errors import LarpError


@dataclass(frozen=True)
class _Roles:
    """What each column of the data is for, by the name that it has in the file."""

    label: str
    id: str | None
    group: str | None
    image: str | None
    features: list[str]
    vouched: list[str]


def read_source(data: Path | pd.DataFrame, options: ReadOptions) -> Source:
    """Read a table, a folder of images or a DataFrame, with any test and trusted rows."""
    inputs = Inputs()
    inputs.add("data", data, options)
    table = inputs.tables["data"]
    roles = _assign_roles(table, options)
    _add_other_splits(inputs, options.model_copy(update={"label": roles.label}))
    rows = _describe_rows(inputs, roles, options)
    _check_labels(rows, inputs, roles, options)
    extracted = (_from_images if roles.image else _from_columns)(rows, inputs, roles, options)
    usable = rows[_is_usable(rows)]
    dataset, trusted = _datasets(extracted.features, usable)
    own_rows = _own_rows(rows, inputs, roles)
    about_names = (
        *dict.fromkeys(note for each in inputs.tables.values() for note in each.public_notes),
        *spelling_notes(usable["label"], usable["class"]),
        *extracted.notes,
        *findings.class_notes(dataset),
    )
    counts = (*findings.set_aside_notes(rows["set_aside"]), *findings.copy_notes(dataset))
    notes = (
        *(note for table in inputs.tables.values() for note in table.notes),
        *findings.set_aside_notes(rows["set_aside"], inputs.place),
        *about_names,
        *extracted.private_notes,
        *(findings.id_notes(own_rows["id"], roles.id) if roles.id and not roles.group else ()),
        *findings.copy_notes(dataset, inputs.place),
    )
    stored = (name for name in table.columns if name not in table.implied)
    kinds = {name: extracted.kinds.get(name, "text") for name in stored}
    return Source(
        dataset, trusted, own_rows, roles.label, kinds, notes, about_names + counts, inputs
    )


def _own_rows(rows: pd.DataFrame, inputs: Inputs, roles: _Roles) -> pd.DataFrame:
    """The data's rows, as a release may list them."""
    table, named_by = inputs.tables["data"], roles.id or roles.image
    rows = rows.assign(label=labels_to_disclose(rows["label"], _is_usable(rows)))
    own = rows.loc[: len(table) - 1, ["row", "id", "label", "is_test", "set_aside"]]
    if named_by is None:
        return own
    others = (column for name, column in table.columns.items() if name != named_by)
    stray = is_stray(own["id"], _is_usable(own), others)
    stray &= (as_text(table.columns[named_by]) != "").to_numpy()  # Those go by their positions.
    if named_by == roles.image:
        stray &= ~names_an_image(own["id"])
        paths = inputs.pictures["data"].paths
        own.loc[list(paths), "id"] = list(paths.values())
    stray[list(table.set_aside)] = True  # In a line of the wrong shape, any cell may be anywhere.
    return own.assign(id=own["id"].mask(stray, ""))


def _from_images(
    rows: pd.DataFrame, inputs: Inputs, roles: _Roles, options: ReadOptions
) -> Extracted:
    """Also sets aside the rows whose images cannot be read."""
    assert roles.image
    extracted = image_features(inputs, roles.image, options)
    rows.loc[list(extracted.failures), "set_aside"] = list(extracted.failures.values())
    _check_labels(rows, inputs, roles, options)
    usable = _is_usable(rows)
    return extracted if usable.all() else replace(extracted, features=extracted.features[usable])


def _from_columns(
    rows: pd.DataFrame, inputs: Inputs, roles: _Roles, options: ReadOptions
) -> Extracted:
    usable = rows[_is_usable(rows)]
    table, typer = typed_columns(inputs, roles.features, _is_usable(rows), options)
    training = _is_training(usable)
    columns, notes = screen_columns(
        table[training], usable["class"][training], roles.label, roles.vouched
    )
    return Extracted(table[columns], typer.kinds, notes, typer.notes)


def _assign_roles(table: Table, options: ReadOptions) -> _Roles:
    def find(name: str) -> str:
        return find_column(name, table.columns, table.name)

    label = find_label(table.columns, options, table.name)
    id_, group = (None if name is None else find(name) for name in (options.id, options.group))
    ignored, vouched = list(map(find, options.ignore)), list(map(find, options.use))
    if label in (id_, group, *ignored):
        raise LarpError(f"The label {label!r} cannot also be given to --id, --group or --ignore.")
    unused = {label, id_, group, *ignored, *table.implied}
    features = [name for name in table.columns if name not in unused]
    image = find_image_column(table, [name for name in features if name not in vouched])
    # File names serve well as ids, so an id column holds the images when nothing else can.
    if not image and id_ and has_images(table, id_, options.image_folder):
        image = id_
    if not features and not image:
        raise LarpError(f"{table.name} has no column to learn from: only {listed(table.columns)}.")
    return _Roles(label, id_, group, image, features, vouched)


def _add_other_splits(inputs: Inputs, options: ReadOptions) -> None:
    own_test = inputs.tables["data"].is_test
    if options.test and own_test is not None and own_test.any():
        raise LarpError(f"{inputs.tables['data'].name} has its own test folder. Leave out --test.")
    if options.test:
        inputs.add("test", options.test, options)
    if options.trusted:
        inputs.add("trusted", options.trusted, options)


def _describe_rows(inputs: Inputs, roles: _Roles, options: ReadOptions) -> pd.DataFrame:
    """One line for each row of each input."""
    rows = pd.DataFrame({"label": as_text(inputs.column(roles.label))})
    rows["row"] = np.arange(len(rows))
    rows["id"] = rows["row"].astype("str")
    if named_by := roles.id or roles.image:
        ids = as_text(inputs.column(named_by, required=False))
        rows["id"] = ids.where(ids != "", rows["id"])
    if roles.group:
        groups = tidy(as_text(inputs.column(roles.group, required=False)))
        rows["group"] = groups.where(groups != "")
    rows["is_trusted"] = inputs.mask(lambda role, _: role == "trusted")
    rows["is_test"] = inputs.mask(
        lambda role, table: (
            role == "test" if role != "data" or table.is_test is None else table.is_test
        )
    )
    reasons = inputs.set_aside()
    rows["set_aside"] = reasons.mask((reasons == "") & (tidy(rows["label"]) == ""), "no label")
    written = rows["label"][_is_usable(rows)]
    rows["class"] = written if options.exact_labels else class_names(written)
    return rows


def _check_labels(rows: pd.DataFrame, inputs: Inputs, roles: _Roles, options: ReadOptions) -> None:
    usable = rows[_is_usable(rows)]
    classes = usable["class"][_is_training(usable)]
    column = f"The label column {roles.label!r} of {inputs.tables['data'].name}"
    check_classes(classes, column, options.exact_labels)
    for role, table in list(inputs.tables.items())[1:]:
        theirs = usable["class"][usable[f"is_{role}"]]
        if not theirs.isin(classes.unique()).any():
            raise LarpError(
                f"{table.name} has no usable row of a class that the data has. Its labels are "
                f"{listed(theirs.unique()) or 'blank'}, and the data's {listed(classes.unique())}."
            )


def _datasets(features: Features, rows: pd.DataFrame) -> tuple[Dataset, Dataset | None]:
    """Build them as one, so that they share their classes and the numbers of their groups."""
    is_test, is_trusted = rows["is_test"].to_numpy(), rows["is_trusted"].to_numpy()
    everything = Dataset.build(
        features,
        rows["class"],
        ids=rows["row"],
        groups=rows.get("group"),
        is_test=is_test if is_test.any() else None,
    )
    if not is_trusted.any():
        return everything, None
    return everything.take(~is_trusted), replace(everything.take(is_trusted), is_test=None)


def _is_usable(rows: pd.DataFrame) -> Mask:
    return (rows["set_aside"] == "").to_numpy()


def _is_training(rows: pd.DataFrame) -> Mask:
    return (~rows["is_test"] & ~rows["is_trusted"]).to_numpy()
