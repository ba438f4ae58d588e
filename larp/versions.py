"""Which code produced a result, so that a cached one is never taken for another's."""

import sys
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from larp.store import digest

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "skrub", "torch")
_BY_PLATFORM_OR_EXTRA = ("xgboost", "xgboost-cpu", "transformers")


@cache
def installed_versions() -> dict[str, str]:
    optional = {
        name: found.version for name in _BY_PLATFORM_OR_EXTRA for found in distributions(name=name)
    }
    return {name: version(name) for name in ("larp-prefilter", *_LIBRARIES)} | optional


def code_digest(target: Any, *packages: str) -> str:
    """Digest the libraries' versions, these packages of ours, and the module of a plug-in."""
    module = sys.modules[target.__module__]
    file = getattr(module, "__file__", None)
    release = getattr(sys.modules[module.__name__.partition(".")[0]], "__version__", None)
    folders = [Path(folder) for name in packages for folder in sys.modules[name].__path__]
    sources = [_source_digest(path) for path in (*folders, *([Path(file)] if file else []))]
    return digest(installed_versions(), str(release), sources)


@cache
def _source_digest(path: Path) -> str:
    """Cached, since a process keeps running the code that it imported."""
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return digest(b"".join(file.read_bytes() for file in files))
