"""`manifest.json`: what a release holds, and all that is needed to make it again."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from larp.curation.plan import Plan
from larp.curation.spot_check import SpotCheck
from larp.data.files import Source
from larp.errors import LarpError
from larp.store import replacing

NAME = "manifest.json"


class Ingredients(BaseModel, frozen=True):
    """What a release is made from. With the same again, there is no new version to make."""

    sources: list[Annotated[str, Field(pattern="^[0-9a-f]{64}$")]]
    """The SHA-256 of each input table, and the sum of those of each split's images.

    A hash of each image would let anyone who has a picture prove that it was among the dropped.
    """
    content: str
    """A hash of the input's cells, since a DataFrame has no file."""
    labels: str
    """A hash of the labels of all splits, which in a folder of images no file holds."""
    overrides: str
    """A hash of those that were applied."""
    answers: str = ""
    """A hash of the spot check's, if it has any."""
    config: dict[str, Any]

    @classmethod
    def of(cls, plan: Plan) -> "Ingredients":
        source, applied = plan.source, plan.overrides.applied
        splits = [rows for rows in (source.dataset, source.trusted) if rows]
        overrides = [
            (plan.identities.content.iat[row], each.effect)
            for row, each in applied.items()
            if any(each.effect)
        ]
        return Ingredients(
            sources=sorted(
                hash_sum(source.files[file] for file in files) for files in source.file_groups
            ),
            content=hash_content(source),
            labels=_hash([(rows.classes, rows.labels.tolist()) for rows in splits]),
            overrides=_hash(sorted(overrides)),
            answers=answers_digest(plan.spot_check),
            config=plan.config.decisive(),
        )

    @property
    def input(self) -> tuple[object, ...]:
        """It is the same whether the images' hashes are listed or summed."""
        return hash_sum(self.sources), self.content, self.labels

    def are_those_of(self, manifest: "Manifest") -> bool:
        others = ((name, value) for name, value in self if name != "sources")
        return self.input == manifest.input and all(
            getattr(manifest, name) == value for name, value in others
        )


class Manifest(Ingredients, frozen=True):
    format: Literal[1] = 1
    release_id: str = Field(pattern="^[0-9a-f]{32}$")
    """Random. It finds the release's private files, wherever the release is moved."""
    first_id: str | None = None
    """That of an earlier version, which all the later ones share."""
    version: int
    files: dict[str, str]
    """The SHA-256 of every other file, by its path in the release."""
    seed: int
    versions: dict[str, str]

    @property
    def series(self) -> str:
        """The same for each version of a release, although earlier ones are deleted."""
        return self.first_id or self.release_id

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


def hash_files(folder: Path, known: Mapping[str, str] | None = None) -> dict[str, str]:
    """Files whose hashes are `known` are not read again."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / NAME)
    paths = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: (known or {}).get(name) or _sha256(path) for name, path in paths.items()}


def answers_digest(check: SpotCheck | None) -> str:
    if check is None or not check.answers:
        return ""
    contents = check.rows.content.iloc[check.drawn].tolist()
    return _hash([(contents[turn], answer) for turn, answer in sorted(check.answers.items())])


def hash_content(source: Source) -> str:
    content = hashlib.sha256()
    for name in source.column_names:
        content.update(json.dumps([name, *source.column(name).tolist()]).encode())
    return content.hexdigest()


def hash_sum(hashes: Iterable[str]) -> str:
    return f"{sum(int(each, 16) for each in hashes) % 2**256:064x}"


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
