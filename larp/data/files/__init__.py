"""Read a curator's own files, and write the kept rows back in the format they came in."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from larp.data.files.options import ReadOptions

if TYPE_CHECKING:
    from larp.data.files.read import read_source
    from larp.data.files.source import Source

__all__ = ["ReadOptions", "Source", "read_source"]

# Loaded on first use, so that the command line can list the options without importing pandas.
_MODULES = {"Source": "source", "read_source": "read"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_MODULES[name]}:{name}")
