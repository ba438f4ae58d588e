"""Keep the folders of this machine out of names and settings that are published."""

import re
from pathlib import PureWindowsPath
from typing import Any

from larp.seeds import derive_seed

_ROOTED = re.compile(r"(~|[A-Za-z]:)?[/\\][^/\\]+[/\\]")


def without_folders(value: Any) -> Any:
    """Cut each absolute path to its name, with a hash that keeps two of one name apart."""
    match value:
        case str() if _ROOTED.match(value):
            return f"{PureWindowsPath(value).name}-{derive_seed(value) % 2**16:04x}"
        case dict():
            return {key: without_folders(each) for key, each in value.items()}
        case list():
            return [without_folders(each) for each in value]
    return value
