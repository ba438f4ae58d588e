"""A folder for one run's arrays, which workers map into memory."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from larp.home import state_folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Also clears away the folders of killed runs, whose locks died with them."""
    root = state_folder("scratch")
    with FileLock(root / "tidying.lock"):
        for other in filter(Path.is_dir, root.iterdir()):
            with suppress(Timeout, FileNotFoundError), FileLock(other / "in-use", timeout=0):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=root))
        in_use = FileLock(folder / "in-use").acquire()
    try:
        with in_use:
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
