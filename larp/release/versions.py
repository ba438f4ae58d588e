"""A release never changes. Its later versions lie beside it: release, release-v2, release-v3.

A version that is held back lies in the review folder, as release-review/held-3f2a9c1e.
"""

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from larp.curation.config import absolute, review_folder
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.release.manifest import NAME, Manifest

_HELD = re.compile("held-[0-9a-f]{8}")


@dataclass(frozen=True)
class Release:
    folder: Path
    manifest: Manifest

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(folder, Manifest.read(folder))

    @property
    def out(self) -> Path:
        """The folder of the first version, which names them all."""
        folder = absolute(self.folder)
        if is_held(folder):
            return folder.parent.with_name(folder.parent.name.removesuffix("-review"))
        suffix = f"-v{self.manifest.version}" if self.manifest.version > 1 else ""
        return folder.with_name(folder.name.removesuffix(suffix))

    def newest(self) -> "Release":
        """The latest version. From one that was held, it is whichever is held now, if any."""
        held = held_release(self.out) if is_held(self.folder) else None
        return held or latest_release(self.out) or self

    def result(self) -> CurationResult:
        try:
            result = CurationResult.model_validate_json((self.folder / "result.json").read_bytes())
        except (OSError, ValueError) as error:
            raise LarpError(f"The result.json of {self.folder} is missing or damaged.") from error
        return result.model_copy(update={"folder": self.folder})


def latest_release(out: Path) -> Release | None:
    return next(_newest_first(out), None)


def all_releases(out: Path) -> list[Release]:
    """Oldest first. One whose manifest is damaged hides those before it."""
    found: list[Release] = []
    with suppress(LarpError):
        found.extend(_newest_first(out))
    return found[::-1]


def _newest_first(out: Path) -> Iterator[Release]:
    """Earlier versions may have been deleted, the first one too."""
    named = absolute(out)
    pattern = re.compile(rf"{re.escape(named.name)}-v(\d+)")
    siblings = named.parent.iterdir() if named.parent.is_dir() else ()
    numbered = {int(found[1]): each for each in siblings if (found := pattern.fullmatch(each.name))}
    for number, folder in sorted(numbered.items(), reverse=True):
        if (folder / NAME).exists() and (
            release := Release.read(folder)
        ).manifest.version == number:
            yield release
    if (out / NAME).exists():
        yield Release.read(out)


def next_folder(out: Path, latest: Release | None) -> Path:
    if latest is None:
        return out
    return absolute(out).with_name(f"{absolute(out).name}-v{latest.manifest.version + 1}")


def new_held_folder(out: Path) -> Path:
    """Each has a new name, so that nobody accepts another version than the one they looked at."""
    return review_folder(out) / f"held-{uuid.uuid4().hex[:8]}"


def is_held(folder: Path) -> bool:
    folder = absolute(folder)
    return bool(_HELD.fullmatch(folder.name)) and folder.parent.name.endswith("-review")


def held_release(out: Path) -> Release | None:
    """The one that would be the next version."""
    latest = latest_release(out)
    version = latest.manifest.version + 1 if latest else 1
    return next((each for each in all_held(out) if each.manifest.version == version), None)


def all_held(out: Path) -> list[Release]:
    found = []
    for folder in filter(is_held, sorted(review_folder(out).glob("*"))):
        with suppress(LarpError):
            found.append(Release.read(folder))
    return found
