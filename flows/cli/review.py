"""The command that serves the review page."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from larp.flows.cli.app import app, release_link, run_and_print

if TYPE_CHECKING:
    from larp.curation.config import CurateConfig


@app.command
def review(release: Path, /, *, port: int = 0, no_browser: bool = False) -> None:
    """Look at a release's rows in your browser, correct them, and publish its next version.

    Parameters
    ----------
    release
        The folder that `larp curate` wrote. Its latest version opens.
    port
        0 takes any free port.
    no_browser
        Only print the page's address.
    """
    from larp.owner_only import opened_in_browser
    from larp.review.server import review as serve

    def announce(address: str) -> AbstractContextManager[object]:
        print(f"Review at {address} until Ctrl-C.", flush=True)
        opens = sys.stdout.isatty() and not no_browser
        return opened_in_browser(address) if opens else nullcontext()

    def next_version(config: "CurateConfig") -> None:
        from larp.flows.launch import run_curation

        run_and_print(lambda: run_curation(update=True, **config.model_dump()), release_link)

    serve(release, next_version, announce, port)
