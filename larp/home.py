"""Where larp keeps its state."""

import os
from pathlib import Path

from platformdirs import user_data_path


def state_folder(*parts: str) -> Path:
    """Return a folder under `LARP_HOME`, creating it if need be."""
    home = Path(os.environ.get("LARP_HOME") or user_data_path("larp", appauthor=False))
    folder = home.expanduser().resolve().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
