"""Phrases that notes and refusals share."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values and count the rest."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 80 else text[:80] + "...") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
