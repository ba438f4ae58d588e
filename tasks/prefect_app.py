"""The application that our own Prefect server serves."""

import os

from larp.garbage import collect_less_often
from larp.owner_only import OwnerOnly
from larp.tasks.busy_database import RetryWhenBusy
from larp.tasks.servers import SECRET_VARIABLE


def create() -> OwnerOnly:
    """Prefect alone would let any other user, or any web page, make a worker run a command."""
    collect_less_often()
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    # With no dashboard it serves one command, and needs no scheduler or other periodic service.
    app = create_app(ephemeral=not get_current_settings().server.ui.enabled)
    return OwnerOnly(RetryWhenBusy(app), os.environ[SECRET_VARIABLE])
