"""Links to both dashboards, served here unless a team's servers are named."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from larp.errors import LarpError
from larp.tasks.servers import Server, mlflow_server, prefect_server


@dataclass
class Dashboards:
    links: dict[str, str] = field(default_factory=dict)
    servers: list[Server] = field(default_factory=list)

    def wait(self) -> None:
        while self.servers:
            for server in self.servers:
                if server.process.poll() is not None:
                    raise LarpError(f"The server at {server.url} stopped. See {server.log}.")
            time.sleep(1)


@contextmanager
def dashboards(prefect_port: int, mlflow_port: int) -> Iterator[Dashboards]:
    running = Dashboards()
    with ExitStack() as stack:
        prefect = os.environ.get("PREFECT_API_URL", "").rstrip("/").removesuffix("/api")
        if not prefect:
            running.servers.append(
                stack.enter_context(prefect_server(prefect_port, dashboard=True))
            )
            prefect = running.servers[-1].url

        from larp.tasks.tracker import Tracker

        tracker = Tracker.open()
        mlflow = tracker.uri
        if not mlflow.startswith("http"):
            running.servers.append(stack.enter_context(mlflow_server(tracker.uri, mlflow_port)))
            mlflow = running.servers[-1].url

        for server in running.servers:
            server.wait_until_ready()
        running.links = {"MLflow": tracker.link(mlflow), "Prefect": f"{prefect}/runs"}
        yield running
