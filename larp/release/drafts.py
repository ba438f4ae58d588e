"""A release is written in a hidden folder beside its place, and moved there once it is whole.

The draft holds a lock that dies with its process. So a later command can tell the draft of a killed
command from that of a running one, and clear it away.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from larp.errors import LarpError
from larp.release.private import Place, Private

_NAME = re.compile(r"\..+\.[0-9a-f]{8}\.partial")
_LOCK, _RELEASE = "in-use", "release"


@contextmanager
def whole_or_nothing(out: Path, private: Private) -> Iterator[Path]:
    """Yield a folder that becomes `out`. If it does not, the private files go as well."""
    out = out.resolve()
    draft = out.with_name(f".{out.name}.{private.release_id[:8]}.partial")
    release = draft / _RELEASE
    try:
        draft.mkdir(parents=True)
        with FileLock(draft / _LOCK):
            release.mkdir()
            private.write_place(Place(folders=[out], draft=draft))
            yield release
            if out.exists():
                out.rmdir()  # fails if anything has appeared there meanwhile
            release.rename(out)
    except OSError as error:
        raise LarpError(f"Cannot write the release to {out}: {error.strerror}.") from error
    finally:
        _finish(private, draft)


def clear_abandoned(beside: Path | None = None) -> int:
    """Remove what killed commands left, and count their drafts.

    Those that another LARP_HOME knows of, or none, are found only if they lie `beside` a folder.
    """
    cleared = 0
    for private in Private.all():
        if (draft := private.place().draft) and _is_abandoned(draft):
            _finish(private, draft)
            cleared += 1
    for draft in beside.resolve().parent.glob(".*.partial") if beside else ():
        # A draft that holds no folder may be about to take its lock.
        if _NAME.fullmatch(draft.name) and any(draft.glob("*/")) and _is_abandoned(draft):
            shutil.rmtree(draft, ignore_errors=True)
            cleared += 1
    return cleared


def _is_abandoned(draft: Path) -> bool:
    with suppress(OSError):  # The lock's timeout is one, and so is another user's folder.
        if draft.exists():
            with FileLock(draft / _LOCK, blocking=False):
                pass
        return True
    return False


def _finish(private: Private, draft: Path) -> None:
    place = private.place()
    was_moved = draft.exists() and not (draft / _RELEASE).exists()
    if place.folders and (was_moved or any(map(private.belongs_to, place.folders))):
        private.write_place(Place(folders=place.folders))
    else:
        private.discard()
    shutil.rmtree(draft, ignore_errors=True)
