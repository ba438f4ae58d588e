"""Turn a method's name, or an import path, into the code behind it."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any

from larp.errors import LarpError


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
        try:
            return resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise LarpError(
                f"Cannot import the {self.noun} {name!r} ({error}). "
                f"Give an import path or choose from: {', '.join(self.paths)}."
            ) from error

    def summary(self, name: str) -> str:
        return (inspect.getdoc(self.resolve(name)) or "").partition("\n")[0]


def unknown_name(noun: str, name: str, choices: Iterable[str]) -> str:
    """Word the refusal of a mistyped name."""
    known = list(choices)
    nearest = get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {noun} {name!r}.{hint} Choose from: {', '.join(known) or '(none)'}."
