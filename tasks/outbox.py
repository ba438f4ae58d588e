"""Runs wait here until MLflow has taken them whole, so that a server that is down loses nothing."""

import logging
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from pydantic import BaseModel

from larp.home import state_folder
from larp.store import digest, replacing
from larp.tasks.records import Record

if TYPE_CHECKING:
    from larp.tasks.tracker import Tracker

_LETTER = "letter.json"
_REST_SECONDS = 600
_down_until: dict[Path, float] = {}


class _Letter(BaseModel, ser_json_inf_nan="constants"):
    record: Record
    started: int
    tags: dict[str, str]


def post(record: Record, files: Sequence[Path], started: int, tags: Mapping[str, str]) -> None:
    """The record and the files make the run's identity. Its start and these `tags` do not."""
    numbers = [file.read_bytes() for file in files if file.suffix in (".json", ".csv")]
    with _lock():
        envelope = _experiments_folder() / digest(record.model_dump_json(), numbers)
        if (envelope / _LETTER).exists() and not record.key:  # else it must now come last
            return
        (envelope / "files").mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, envelope / "files" / file.name)
        letter = _Letter(record=record, started=started, tags=dict(tags))
        with replacing(envelope / _LETTER) as draft:  # last, as the sign that all is there
            draft.write_text(letter.model_dump_json(), encoding="utf-8")


def waiting() -> list[Path]:
    with _lock():
        return _waiting()


def _waiting() -> list[Path]:
    """Oldest first, so that a release's run ends up showing its latest state."""
    folders = {_folder(), _experiments_folder()}
    letters = [letter for folder in folders for letter in folder.glob(f"*/{_LETTER}")]
    return [letter.parent for letter in sorted(letters, key=os.path.getmtime)]


def deliver() -> str | None:
    """Log all that waits for the present server and experiment, and say why if some is left."""
    with _lock():
        if not (envelopes := _waiting()):
            return None
        from larp.tasks.tracker import Tracker

        # Each store of runs or of files has errors of its own, and none may fail a finished run.
        try:
            tracker = Tracker.open()
        except Exception as error:
            return _reason(error)
        problem = None
        for envelope in envelopes:
            try:
                _deliver(envelope, tracker)
            except Exception as error:
                problem = f"{envelope}: {_reason(error)}"
    return problem


def _deliver(envelope: Path, tracker: "Tracker") -> None:
    """The numbers go first, since the files may have a store of their own, which can fail alone."""
    letter = _Letter.model_validate_json((envelope / _LETTER).read_bytes())
    record = letter.record.model_copy(update={"tags": letter.record.tags | letter.tags})
    run = tracker.write(record, envelope.name, letter.started)
    if any((envelope / "files").iterdir()):
        tracker.client.log_artifacts(run, str(envelope / "files"))
    (envelope / _LETTER).unlink()
    shutil.rmtree(envelope)


def _reason(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"MLflow's store needs the Python module {error.name}. Install it beside larp."
    return str(error)


def catch_up() -> None:
    if problem := deliver():
        logging.getLogger("larp").warning(
            "The results are written, but MLflow has yet to take all of %d runs. The next run, or "
            "`larp ui`, will log them. %s",
            len(waiting()),
            problem,
        )


def deliver_unless_down() -> str | None:
    """A server that does not answer would otherwise hold up each study of a sweep."""
    if time.monotonic() < _down_until.get(_folder(), 0):
        return "It failed a moment ago."
    if problem := deliver():
        _down_until[_folder()] = time.monotonic() + _REST_SECONDS
    return problem


def _folder() -> Path:
    """One for each server, so that a run never goes to another than it was meant for."""
    return state_folder("outbox", digest(os.environ.get("MLFLOW_TRACKING_URI", ""))[:12])


def _experiments_folder() -> Path:
    """Runs that named no experiment go to the next one named: the server may have refused ours."""
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
    return _folder() / f"experiment-{digest(name)[:12]}" if name else _folder()


def _lock() -> FileLock:
    return FileLock(_folder() / "lock")
