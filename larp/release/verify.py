"""Check a release against its manifest, and against the data that it was made from."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from larp.data.files import ReadOptions, read_source
from larp.errors import LarpError
from larp.release import croissant
from larp.release.manifest import Manifest, hash_content, hash_files, hash_sum
from larp.release.publish import DATASHEET

_FOR_THE_CURATOR = (DATASHEET, croissant.NAME)
_MOST_PROBLEMS = 10


def verify(
    release: Path | str,
    source: pd.DataFrame | Path | str | None = None,
    *,
    image_folder: Path | None = None,
    accept_edits: bool = False,
) -> Manifest:
    """Raise a LarpError that names whatever differs.

    With `accept_edits`, record the datasheet and the Croissant file as they are now.
    """
    release = Path(release)
    manifest, found = Manifest.read(release), hash_files(release)
    if accept_edits:
        edited = {name: found[name] for name in _FOR_THE_CURATOR if name in found}
        manifest = manifest.model_copy(update={"files": manifest.files | edited})
    problems = list(_file_problems(manifest.files, found))
    if source is not None and not problems:
        problems = list(_source_problems(manifest, source, image_folder))
    if problems:
        more = f" And {len(problems) - _MOST_PROBLEMS:,} more." * (len(problems) > _MOST_PROBLEMS)
        raise LarpError(f"{release} does not verify. {' '.join(problems[:_MOST_PROBLEMS])}{more}")
    if accept_edits:
        manifest.write(release)
    return manifest


def _file_problems(expected: dict[str, str], found: dict[str, str]) -> Iterator[str]:
    for name in sorted(expected.keys() | found.keys()):
        if name not in found:
            yield f"{name} is missing."
        elif name not in expected:
            yield f"{name} is not in the manifest."
        elif found[name] != expected[name]:
            hint = " (if you edited it, use --accept-edits)" * (name in _FOR_THE_CURATOR)
            yield f"{name} has changed{hint}."


def _source_problems(
    manifest: Manifest, data: pd.DataFrame | Path | str, image_folder: Path | None
) -> Iterator[str]:
    how = {
        name: manifest.config[name] for name in manifest.config.keys() & ReadOptions.model_fields
    }
    options = ReadOptions(**how | {"test": None, "trusted": None, "image_folder": image_folder})
    source = read_source(data if isinstance(data, pd.DataFrame) else Path(data), options)
    known = set(manifest.sources)
    for files in source.file_groups:
        hashes = [source.files[file] for file in files]
        if hash_sum(hashes) in known or known.issuperset(hashes):
            continue
        if len(files) == 1:
            yield f"{files[0]} is not a file that the release was made from."
        else:
            yield "The source's images are not those that the release was made from."
    if hash_content(source) != manifest.content:
        yield "The source's rows are not those that the release was made from."
