"""What shows a release's dropped rows. It lies where publishing cannot take it along."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel

from larp.errors import LarpError
from larp.home import state_folder, state_path
from larp.release.dossier import Dossier
from larp.release.manifest import Manifest
from larp.store import replacing

_PLACE = "private", "v1"


class Place(BaseModel, frozen=True):
    """`place.json`: where the release has been seen, so that its absence can be noticed."""

    format: Literal[1] = 1
    folders: list[Path] = []
    draft: Path | None = None
    """Where it is being written, until it is whole."""


@dataclass(frozen=True)
class Private:
    folder: Path

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        return cls.with_id(manifest.release_id)

    @classmethod
    def with_id(cls, release_id: str) -> Self:
        return cls(_root() / release_id)

    @classmethod
    def all(cls) -> list[Self]:
        return [cls(folder) for folder in _root().glob("*") if folder.is_dir()]

    @property
    def release_id(self) -> str:
        return self.folder.name

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def verdict(self) -> pd.DataFrame | None:
        """The verdict's table, unless the release was made under another LARP_HOME."""
        return pd.read_parquet(self._verdict) if self._verdict.exists() else None

    def dossier(self) -> Dossier | None:
        try:
            return Dossier.load(self._dossier) if self._dossier.exists() else None
        except (OSError, ValueError) as error:
            raise LarpError(
                f"{self._dossier} is damaged, or from another version of larp. Curate again."
            ) from error

    def write(self, report: str, verdict: pd.DataFrame, dossier: Dossier) -> None:
        self.report.write_text(report, encoding="utf-8")
        with replacing(self._verdict) as draft:
            verdict.to_parquet(draft)
        self._dossier.mkdir(exist_ok=True)
        dossier.save(self._dossier)

    def place(self) -> Place:
        with suppress(OSError, ValueError):
            return Place.model_validate_json(self._place.read_bytes())
        return Place()

    def write_place(self, place: Place) -> None:
        state_folder(*_PLACE)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with replacing(self._place) as draft:
            draft.write_text(place.model_dump_json(), encoding="utf-8")

    def known_folders(self) -> list[Path]:
        """Where the release has been seen, or else where its settings said to write it."""
        if folders := self.place().folders:
            return folders
        with suppress(OSError, ValueError, KeyError):
            facts = json.loads((self._dossier / "facts.json").read_bytes())
            return [Path(facts["config"]["out"]).resolve()]
        return []

    def seen_in(self, release: Path) -> None:
        """Remember where the release is, since it may have been moved."""
        folders, release = self.place().folders, release.resolve()
        if self.folder.exists() and release not in folders:
            with suppress(OSError, LarpError):  # A read-only home can still be read.
                self.write_place(Place(folders=[*folders, release]))

    def belongs_to(self, release: Path) -> bool:
        with suppress(LarpError):
            return Manifest.read(release).release_id == self.release_id
        return False

    def discard(self) -> None:
        try:
            shutil.rmtree(self.folder)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise LarpError(f"Cannot remove {self.folder}: {error.strerror}.") from error

    def discard_dossier(self, release: Path) -> None:
        """It is about as large as the data, and only the latest version is ever reviewed."""
        self.seen_in(release)  # since the dossier may be all that says where that is
        shutil.rmtree(self._dossier, ignore_errors=True)

    @property
    def _place(self) -> Path:
        return self.folder / "place.json"

    @property
    def _verdict(self) -> Path:
        return self.folder / "verdict.parquet"

    @property
    def _dossier(self) -> Path:
        return self.folder / "dossier"


def _root() -> Path:
    return state_path(*_PLACE)
