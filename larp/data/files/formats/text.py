"""Stream the lines of a text file, and copy some of them exactly as they are."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from larp.data.files.limits import MOST_EMPTY_LINES, MOST_LINE_BYTES, check_packing
from larp.errors import LarpError

_BLANK = b' \t\r\n\0,;|"'


@contextmanager
def _open_zip(path: Path, mode: Literal["r", "w"]) -> Iterator[IO[bytes]]:
    with ZipFile(path, mode) as archive:
        members = [info for info in archive.infolist() if not info.filename.startswith("__MACOSX")]
        if mode == "w":
            members = [ZipInfo(path.stem)]
            members[0].compress_type = ZIP_DEFLATED
        if len(members) != 1:
            raise LarpError(f"{path} holds {len(members)} entries, not one table. Unpack it.")
        with archive.open(members[0], mode, force_zip64=True) as member:
            yield member


COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.GzipFile, mtime=0),  # no timestamp, so that equal rows hash equally
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def check_text(path: Path) -> None:
    """Refuse what would take minutes or gigabytes to split into lines, without splitting it."""
    size = lines = filled = unended = 0
    with _open_bytes(path, "r") as file:
        while chunk := file.read(2**16):
            size += len(chunk)
            check_packing(path, size)
            ends = max(chunk.count(b"\n"), chunk.count(b"\r"))
            lines += ends
            filled += len(chunk.translate(None, _BLANK))
            unended = 0 if ends else unended + len(chunk)
            if unended > MOST_LINE_BYTES:
                raise LarpError(
                    f"{path}, line {lines + 1}, is longer than {MOST_LINE_BYTES >> 20} MiB, which "
                    "is the most that larp reads. Each row needs a line of its own."
                )
            # Too few characters to fill more than a small part of so many lines.
            if lines > MOST_EMPTY_LINES + filled // 4:
                raise LarpError(
                    f"{path} has more than {MOST_EMPTY_LINES:,} lines that are empty or nearly "
                    "so, which is the most that larp reads. Remove them."
                )


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield lines with their own line ends, and without a byte-order mark."""
    done = 0
    try:
        with _open(path, "r", encoding) as lines:
            for line in lines:
                yield line if done else line.removeprefix("\ufeff")
                done += 1
    except LookupError as error:
        raise LarpError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from error
    except UnicodeDecodeError as error:
        number = done + error.object[: error.start].count(b"\n") + 1
        raise LarpError(
            f"{path}, line {number}: byte {error.object[error.start]:#x} is not {encoding} text. "
            "Name the file's encoding, such as --encoding cp1252 for a CSV from Excel on Windows, "
            "or --encoding utf-16 for its Unicode text."
        ) from error


def pick_lines(path: Path, encoding: str, numbers: set[int]) -> dict[int, str]:
    lines = enumerate(islice(read_lines(path, encoding), max(numbers, default=0)), 1)
    return {number: line for number, line in lines if number in numbers}


def copy_lines(path: Path, encoding: str, replaced: Mapping[int, str], folder: Path) -> None:
    """Lines are numbered from 1. One that is replaced by the empty text is dropped."""
    with _open(path, "r", encoding) as lines, _open(folder / path.name, "w", encoding) as copy:
        copy.writelines(replaced.get(number, line) for number, line in enumerate(lines, 1))


@contextmanager
def _open(path: Path, mode: Literal["r", "w"], encoding: str) -> Iterator[IO[str]]:
    with _open_bytes(path, mode) as binary, io.TextIOWrapper(binary, encoding, newline="") as text:
        yield text


def _open_bytes(path: Path, mode: Literal["r", "w"]) -> Any:
    opener = COMPRESSIONS.get(path.suffix.lower())
    return opener(path, mode) if opener else path.open(f"{mode}b")
