"""Where larp keeps its state, which holds copies of users' rows."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from larp.errors import LarpError

PARTS = {
    "cache": "Scores and fits",
    "embeddings": "Image features",
    "scratch": "Arrays of running commands; the next run clears a killed one's",
    "datasets": "Downloads",
    "private": "Private reports and reviews",
    "outbox": "Runs that wait for MLflow",
    "mlflow": "MLflow",
    "prefect": "Prefect",
}
_OURS = {*PARTS, "commands", "locks"}
_GIVEN_TO_A_GROUP = stat.S_ISGID | stat.S_IWGRP


def state_path(*parts: str) -> Path:
    """Name a place under `LARP_HOME` to read from. It need not exist."""
    home = Path(os.environ.get("LARP_HOME") or user_data_path("larp", appauthor=False))
    return home.expanduser().resolve().joinpath(*parts)


def state_folder(*parts: str) -> Path:
    """Return a folder under `LARP_HOME` to write to, creating it if need be."""
    home, folder = state_path(), state_path(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(folder, error.strerror) from error
    if not os.access(folder, os.W_OK):
        raise _cannot_write(folder, "It is read-only")
    with suppress(OSError):  # some file systems have no permissions
        _keep_others_out(home)
    return folder


def file_sizes(part: str) -> list[int]:
    sizes = []
    for path in state_path(part).rglob("*"):
        with suppress(FileNotFoundError):  # a run may be at work there
            if path.is_file():
                sizes.append(path.stat().st_size)
    return sizes


def _keep_others_out(home: Path) -> None:
    """A home that holds other things too, or is not the user's, stays open: our parts do not."""
    mode = home.stat().st_mode
    is_a_teams = mode & _GIVEN_TO_A_GROUP == _GIVEN_TO_A_GROUP
    others = stat.S_IRWXO if is_a_teams else stat.S_IRWXO | stat.S_IRWXG
    if not mode & others:
        return
    names = {path.name for path in home.iterdir()}
    is_ours_alone = names <= _OURS and not mode & stat.S_ISVTX
    for folder in [home / name for name in names & _OURS] + [home] * is_ours_alone:
        if not folder.is_symlink():
            with suppress(PermissionError):
                folder.chmod(folder.stat().st_mode & ~others)


def _cannot_write(folder: Path, reason: str | None) -> LarpError:
    return LarpError(
        f"Cannot write to {folder}, where larp keeps its state: {reason}. Make it writable, or "
        "set LARP_HOME to another folder."
    )
