"""The commands that show and prune what larp has stored."""

from datetime import timedelta
from typing import Annotated

from cyclopts import App, Parameter
from cyclopts.validators import Number

from larp.flows.cli.app import app

cache = App(name="cache", help="Show what takes room under LARP_HOME, or prune it.")
app.command(cache)


@cache.default
def show_cache() -> None:
    from rich.filesize import decimal

    from larp.home import PARTS, file_sizes, state_folder

    print(state_folder())
    for part, title in PARTS.items():
        sizes = file_sizes(part)
        files = "file" if len(sizes) == 1 else "files"
        print(f"  {part:<11}{len(sizes):>9,} {files:<5} {decimal(sum(sizes)):>10}  {title}")


@cache.command
def prune(*, days: Annotated[float, Parameter(validator=Number(gte=0, lte=36_500))] = 30) -> None:
    """Remove the scores and fits that no run has used lately. They can all be made again.

    Parameters
    ----------
    days
        Keep those that were used within this many days. 0 removes all.
    """
    from rich.filesize import decimal

    from larp.store import Cache

    sizes = Cache().prune(timedelta(days=days))
    print(f"Removed {len(sizes):,} scores and fits, which took {decimal(sum(sizes))}.")
