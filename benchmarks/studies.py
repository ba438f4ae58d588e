"""Run many flows on one Prefect server, leaving nothing in the user's dashboards or cache."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.commands import empty_home
from larp.tasks.servers import prefect_client_variables, prefect_home, prefect_server


@contextmanager
def scratch_home() -> Iterator[Path]:
    with empty_home() as folder, prefect_server() as server:
        server.wait_until_ready()
        os.environ.update(prefect_home() | prefect_client_variables(server))
        yield folder
