"""Say what to do about a damaged SQLite file, which Prefect and MLflow do not."""

import sqlite3
from contextlib import closing
from pathlib import Path

from larp.errors import LarpError


def refuse_if_damaged(database: Path, loss: str, *, thoroughly: bool = False) -> None:
    """`loss` says what starting anew costs. A thorough look reads the whole file."""
    if database.exists() and _is_damaged(database, thoroughly):
        raise LarpError(
            f"The database {database} is damaged. Stop every larp command, and move "
            f"{database.name}* out of that folder: larp then starts a new one. {loss}"
        )


def _is_damaged(database: Path, thoroughly: bool) -> bool:
    try:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("SELECT count(*) FROM sqlite_master")
            return thoroughly and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
