"""The commands that show and remove what larp has stored."""

import sys
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter
from cyclopts.validators import Number

from larp.errors import LarpError
from larp.flows.cli.app import app

if TYPE_CHECKING:
    from larp.release.inventory import PrivateCopy

cache = App(name="cache", help="Show what takes room under LARP_HOME, or remove some of it.")
app.command(cache)


@cache.default
def show_cache() -> None:
    from rich.filesize import decimal

    from larp.home import PARTS, file_sizes, state_path
    from larp.release.inventory import private_copies

    print(state_path())
    for part, title in PARTS.items():
        sizes = file_sizes(part)
        files = "file" if len(sizes) == 1 else "files"
        print(f"  {part:<11}{len(sizes):>9,} {files:<5} {decimal(sum(sizes)):>10}  {title}")
    if copies := private_copies():
        print("\nPrivate copies of your rows, which `larp cache forget` removes:")
        _print_copies(copies)


@cache.command
def prune(*, days: Annotated[float, Parameter(validator=Number(gte=0, lte=36_500))] = 30) -> None:
    """Remove the scores and fits that no run has used lately. They can all be made again.

    It also removes any unfinished release that a killed command left.

    Parameters
    ----------
    days
        Keep those that were used within this many days. 0 removes all.
    """
    from rich.filesize import decimal

    from larp.data.files.wording import counted
    from larp.release.drafts import clear_abandoned
    from larp.store import Cache

    sizes = Cache().prune(timedelta(days=days))
    print(f"Removed {len(sizes):,} scores and fits, which took {decimal(sum(sizes))}.")
    if drafts := clear_abandoned():
        print(f"Removed {counted(drafts, 'unfinished release')}.")


@cache.command
def forget(*releases: str, missing: bool = False, yes: bool = False) -> None:
    """Remove the private copy of a release's rows. That release can then no longer be reviewed.

    The release itself and your overrides are left as they are.

    Parameters
    ----------
    releases
        A release's folder, also one that you have deleted, or an id that `larp cache` shows.
    missing
        Remove the copies of all the releases that cannot be found, after asking.
    yes
        Do not ask.
    """
    from larp.data.files.wording import counted
    from larp.release.drafts import clear_abandoned
    from larp.release.inventory import copies_named, private_copies

    if not releases and not missing:
        raise LarpError("Name a release, or give --missing. `larp cache` lists them.")
    clear_abandoned()
    copies = private_copies()
    named = [copy for name in releases for copy in copies_named(name, copies)]
    lost = [copy for copy in copies if missing and not copy.release and copy not in named]
    chosen = [copy for copy in copies if copy in named or copy in lost]
    _print_copies(chosen)
    if lost and not yes:
        _confirm()
    for copy in chosen:
        copy.private.discard()
    print(f"Removed {counted(len(chosen), 'private copy', 'private copies')}.")


def _print_copies(copies: Sequence["PrivateCopy"]) -> None:
    from rich.filesize import decimal

    for copy in copies:
        lost = f"not found at {copy.last_seen}" if copy.last_seen else "not found"
        print(f"  {copy.id}  {copy.made}  {decimal(copy.size):>10}  {copy.release or lost}")


def _confirm() -> None:
    from rich.prompt import Confirm

    print(
        "A release that was moved, or is on a disk that is not connected, is not found either.\n"
        "To keep its copy, first run `larp verify` on it where it is now."
    )
    if not (sys.stdin.isatty() and Confirm.ask("Remove these copies?", default=False)):
        raise LarpError("Nothing was removed. To remove them without being asked, give --yes.")
