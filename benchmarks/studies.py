"""Run many flows on one Prefect server, leaving nothing in the user's dashboards or cache."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from larp.home import state_folder
from larp.tasks.servers import prefect_home, prefect_server


@contextmanager
def scratch_home() -> Iterator[Path]:
    downloads = os.pathsep.join([os.environ.get("LARP_DATA", ""), str(state_folder("datasets"))])
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ):
        os.environ.update(LARP_HOME=folder, LARP_DATA=downloads, MLFLOW_TRACKING_URI="")
        with prefect_server() as server:
            server.wait_until_ready()
            os.environ.update(prefect_home(), PREFECT_API_URL=f"{server.url}/api")
            yield Path(folder)
