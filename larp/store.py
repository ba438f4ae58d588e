"""Values on disk, named by a hash: the inputs that workers map, and the results that they leave."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import joblib

T = TypeVar("T")


def digest(*parts: object) -> str:
    return str(joblib.hash(parts, hash_name="sha1", coerce_mmap=True))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` only once it is whole."""
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Ref(Generic[T]):
    """Stands for a large value in a task's arguments."""

    digest: str
    path: Path

    @classmethod
    def store(cls, value: T, folder: Path) -> "Ref[T]":
        name = digest(value)
        draft = folder / uuid.uuid4().hex
        if not (folder / name).exists():
            joblib.dump(value, draft)
            draft.replace(folder / name)
        return cls(name, folder / name)

    def load(self) -> T:
        """Arrays come back read-only, on memory that all processes share."""
        return cast("T", _map_into_memory(self.path))


@lru_cache(maxsize=8)
def _map_into_memory(path: Path) -> object:
    return joblib.load(path, mmap_mode="r")


def unmap_all() -> None:
    """A deleted file keeps its disk space for as long as it is mapped."""
    _map_into_memory.cache_clear()


@dataclass(frozen=True)
class Cache:
    """Finished scores and fits, under a digest of everything that decides them."""

    folder: Path

    def get(self, key: str) -> Any | None:
        path = self.folder / key
        return joblib.load(path) if path.exists() else None

    def put(self, key: str, value: object) -> None:
        with replacing(self.folder / key) as draft:
            joblib.dump(value, draft, compress=1)
