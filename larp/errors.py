"""The one exception that users are meant to read, and the wording of common refusals."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError


class LarpError(Exception):
    """A problem that the user can fix. Its message names the cause and the remedy."""


def unknown_name(noun: str, name: str, choices: Iterable[str]) -> str:
    """Word the refusal of a mistyped name."""
    known = list(choices)
    nearest = get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {noun} {name!r}.{hint} Choose from: {', '.join(known) or '(none)'}."


def explain(error: ValidationError, model: type[BaseModel], noun: str) -> str:
    """Put the first thing that is wrong with a model's fields in one line."""
    problem = error.errors()[0]
    place = ".".join(part for part in problem["loc"] if isinstance(part, str))
    reason = problem["msg"].removeprefix("Value error, ")
    match problem["type"], problem["loc"]:
        case "extra_forbidden", (_,):
            return unknown_name(noun, place, model.model_fields)
        case "extra_forbidden", _:
            return f"Unknown {noun} {place!r}. A method's parameters go in its `params` table."
        case "missing", _:
            return f"The {noun} {place!r} is missing."
        case _, ():
            return f"Bad {noun}s: {reason}."
    return f"The {noun} {place!r} cannot be {problem['input']!r}: {reason[0].lower()}{reason[1:]}."
