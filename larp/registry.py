"""Turn a method's name, or an import path, into the code behind it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from larp.errors import LarpError, unknown_name


@dataclass(frozen=True)
class Registry:
    """A table of names. Its entries are import paths, so only what is used gets imported."""

    noun: str
    paths: Mapping[str, str]

    def resolve(self, name: str) -> Any:
        if name in self.paths:
            return resolve_name(self.paths[name])
        if "." not in name and ":" not in name:
            raise LarpError(unknown_name(self.noun, name, self.paths))
        if name.startswith("__main__"):
            raise LarpError(
                f"Move the {self.noun} {name!r} into a module of its own: "
                "worker processes cannot import your script or notebook."
            )
        try:
            return resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise LarpError(
                f"Cannot import the {self.noun} {name!r} ({error}). "
                f"Give an import path or choose from: {', '.join(self.paths)}."
            ) from error

    def summary(self, name: str) -> str:
        return (inspect.getdoc(self.resolve(name)) or "").partition("\n")[0]
