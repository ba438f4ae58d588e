"""The formats. Each is a function from a path and the options to a `Table`."""

import lzma
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa

from larp.data.files.formats.folder import read as read_folder
from larp.data.files.formats.text import COMPRESSIONS
from larp.data.files.options import ReadOptions
from larp.data.files.table import Table
from larp.errors import LarpError
from larp.registry import Registry

FORMATS = Registry(
    "file type",
    {
        ".csv": "larp.data.files.formats.delimited:read",
        ".tsv": "larp.data.files.formats.delimited:read",
        ".txt": "larp.data.files.formats.delimited:read",
        ".jsonl": "larp.data.files.formats.jsonl:read",
        ".ndjson": "larp.data.files.formats.jsonl:read",
        ".xlsx": "larp.data.files.formats.excel:read",
        ".parquet": "larp.data.files.formats.parquet:read",
    },
)

_DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_table(path: Path, options: ReadOptions) -> Table:
    if not path.exists():
        raise LarpError(f"There is no file or folder at {path}.")
    try:
        if path.is_dir():
            return read_folder(path, options)
        table: Table = FORMATS.resolve(_suffix(path))(path, options)
    except (*_DAMAGE, pa.ArrowException) as error:
        raise LarpError(
            f"Cannot read {path} ({error}). Check that it is whole, and is what its name says."
        ) from error
    return table


def _suffix(path: Path) -> str:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    if plain.suffix.lower() not in FORMATS.paths:
        raise LarpError(
            f"Cannot tell the format of {path} from its name. Unpack it, or save it as one of "
            f"{', '.join(FORMATS.paths)}. Text files may add one of {', '.join(COMPRESSIONS)}."
        )
    return plain.suffix.lower()
