"""The command line. Each command imports what it needs, so that `--help` is instant."""

import gc
import sys
from pathlib import Path

from larp.errors import LarpError
from larp.flows.cli import cache, dashboards, releases, review, studies
from larp.flows.cli.app import app
from larp.garbage import collect_less_often

__all__ = ["app", "cache", "dashboards", "main", "releases", "review", "studies"]


def main() -> None:
    collect_less_often()
    sys.path.append(str(Path.cwd()))  # for plug-ins; last, so that no file there shadows a library
    try:
        app()
    except LarpError as error:
        sys.exit(f"larp: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or leaving would take most of a second, to scan what is about to vanish
