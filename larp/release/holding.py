"""A version that is above its limits waits in `OUT-review`, until a person accepts it."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock
from pydantic import BaseModel

from larp.curation.config import CurateConfig, absolute, review_folder
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.home import state_folder
from larp.release.manifest import NAME
from larp.release.private import Private
from larp.release.verify import verify
from larp.release.versions import (
    Release,
    all_held,
    held_release,
    is_held,
    latest_release,
    new_held_folder,
    next_folder,
)
from larp.store import digest, replacing
from larp.study.config import Limits


class _Notes(BaseModel, frozen=True):
    """`holding.json`, in the review folder."""

    format: Literal[1] = 1
    limits: Limits = Limits()
    """Those that hold a version back. They also bind a run that gives none."""
    accepted: str | None = None
    """The id of the last version that a person accepted."""

    @classmethod
    def read(cls, out: Path) -> Self:
        path = cls._path(out)
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValueError as error:
            raise LarpError(
                f"{path} is damaged, or from a later version of larp. Delete it."
            ) from error

    def write(self, out: Path) -> None:
        review_folder(out).mkdir(exist_ok=True)
        with replacing(self._path(out)) as draft:
            draft.write_text(self.model_dump_json(indent=2), encoding="utf-8")

    @staticmethod
    def _path(out: Path) -> Path:
        return review_folder(out) / "holding.json"


@dataclass(frozen=True)
class ReleaseStatus:
    """Where a release's newest version stands."""

    out: Path
    newest: Release
    breaches: str = ""
    is_accepted: bool = False

    @property
    def failure(self) -> str:
        """It names no path, so that it can go to MLflow."""
        if not self.breaches:
            return ""
        fate = "held back until a person accepts it" if self.is_held else "published already"
        return f"{self.breaches} Version {self.newest.manifest.version} is {fate}."

    @property
    def alert(self) -> str:
        report = Private.of(self.newest.manifest).report
        effect = "publishes it" if self.is_held else "ends this alert"
        return f"{self.failure} Look at {report}. Then this {effect}: {self.accept_command}"

    @property
    def accept_command(self) -> str:
        return f"larp accept {shlex.quote(str(absolute(self.newest.folder)))}"

    @property
    def is_held(self) -> bool:
        return is_held(self.newest.folder)


def hold_if_above_limits(config: CurateConfig, result: CurationResult) -> Path | None:
    """Give the folder in which this result is to wait, if it must."""
    limits = _limits(config)
    if not any(result.breaches(limits)):
        return None
    _Notes.read(config.out).model_copy(update={"limits": limits}).write(config.out)
    return new_held_folder(config.out)


def status_if_held(release: Release) -> ReleaseStatus | None:
    if not is_held(release.folder):
        return None
    breaches = release.result().breaches(_Notes.read(release.out).limits)
    return ReleaseStatus(release.out, release, " ".join(breaches))


def settle(config: CurateConfig, result: CurationResult) -> ReleaseStatus:
    """Take a run's result as the newest version, in place of any other that was held."""
    out = config.out
    with _lock(out):
        newest, notes = Release.read(result.folder), _Notes.read(out)
        limits = _limits(config) if is_held(newest.folder) else config.fail_above
        is_accepted = notes.accepted == newest.manifest.release_id
        reasons = "" if is_accepted else " ".join(result.breaches(limits))
        for other in all_held(out):
            if other.manifest != newest.manifest:
                _discard(other)
        if is_held(newest.folder) and not reasons:  # the limits have been raised
            newest = _publish(newest, out)
    return ReleaseStatus(out, newest, reasons, is_accepted)


def accept(folder: Path) -> ReleaseStatus:
    """`folder` is a held version, or a release, whose newest version is then meant."""
    if is_held(folder) and not folder.exists():
        raise LarpError(
            f"{folder} is no longer held: it was accepted, or a later run has taken its place."
        )
    named = Release.read(folder) if (folder / NAME).exists() else None
    out = named.out if named else absolute(folder)
    with _lock(out):
        newest = held_release(out) or latest_release(out) or Release.read(folder)
        if named and absolute(folder) != out and named.manifest != newest.manifest:
            raise LarpError(f"{folder} is out of date. The newest version is {newest.folder}.")
        if is_held(newest.folder):
            newest = _publish(newest, out)
        _Notes(accepted=newest.manifest.release_id).write(out)
    return ReleaseStatus(out, newest, is_accepted=True)


def _limits(config: CurateConfig) -> Limits:
    if config.fail_above == Limits() and held_release(config.out):
        return _Notes.read(config.out).limits
    return config.fail_above


def _publish(held: Release, out: Path) -> Release:
    verify(held.folder)
    last = latest_release(out)
    folder = next_folder(out, last)
    try:
        place = folder.resolve()
        if place.exists():
            place.rmdir()  # fails unless it is empty
        held.folder.rename(place)
    except OSError as error:
        raise LarpError(f"Cannot move {held.folder} to {folder}: {error.strerror}.") from error
    Private.of(held.manifest).seen_in(folder)
    if last:
        Private.of(last.manifest).discard_dossier(last.folder)
    return Release.read(folder)


def _discard(held: Release) -> None:
    Private.of(held.manifest).discard()
    shutil.rmtree(held.folder, ignore_errors=True)


def _lock(out: Path) -> FileLock:
    return FileLock(state_folder("locks") / digest(str(absolute(out))))
