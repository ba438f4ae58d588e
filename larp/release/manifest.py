"""`manifest.json`: what a release holds, and all that is needed to make it again."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from larp.data.files import Source
from larp.errors import LarpError
from larp.store import replacing

NAME = "manifest.json"


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    files: dict[str, str]
    """The SHA-256 of every other file, by its path in the release."""
    sources: list[str]
    """The SHA-256 of every input file. Their paths are private."""
    content: str
    """A hash of the input's cells, since a DataFrame has no file."""
    config: dict[str, Any]
    seed: int
    versions: dict[str, str]

    @classmethod
    def read(cls, release: Path) -> Self:
        try:
            return cls.model_validate_json((release / NAME).read_bytes())
        except OSError as error:
            raise LarpError(f"{release} is not a release: {NAME}: {error.strerror}.") from error
        except ValidationError as error:
            raise LarpError(
                f"{release / NAME} is damaged, or from a later version of larp: "
                f"{error.errors()[0]['msg']}."
            ) from error

    def write(self, release: Path) -> None:
        with replacing(release / NAME) as draft:
            draft.write_text(self.model_dump_json(indent=2), encoding="utf-8")

    @property
    def release_id(self) -> str:
        """The same wherever the release is moved, and after its datasheet is filled in."""
        evidence = f"{self.files.get('decisions.csv')} {self.files.get('result.json')}"
        return hashlib.sha256(evidence.encode()).hexdigest()[:16]


def hash_files(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / NAME)
    return {path.relative_to(folder).as_posix(): _sha256(path) for path in files}


def hash_content(source: Source) -> str:
    content = hashlib.sha256()
    for name in source.column_names:
        content.update(json.dumps([name, *source.column(name).tolist()]).encode())
    return content.hexdigest()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
