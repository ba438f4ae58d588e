"""Links to both dashboards, served here unless a team's servers are named."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from larp.errors import LarpError
from larp.tasks import outbox
from larp.tasks.prefect_api import prefect_api
from larp.tasks.servers import Server, mlflow_server


@dataclass(frozen=True)
class Dashboards:
    mlflow: dict[str, str]
    """Links, by their titles."""
    own_prefect: Server | None
    servers: list[Server]

    def links(self, prefect_page: str) -> str:
        links = self.mlflow | {"Prefect": prefect_link(self.own_prefect, prefect_page)}
        return "\n".join(f"{title:<9}{link}" for title, link in links.items())

    def wait(self) -> None:
        while self.servers:
            for server in self.servers:
                if server.process.poll() is not None:
                    raise LarpError(f"The server at {server.url} stopped. See {server.log}.")
            time.sleep(1)


@contextmanager
def dashboards(prefect_port: int, mlflow_port: int) -> Iterator[Dashboards]:
    with (
        prefect_api("larp.tasks.tracker", port=prefect_port, dashboard=True) as own_prefect,
        ExitStack() as stack,
    ):
        outbox.catch_up()
        mlflow, own_mlflow = _mlflow_links(stack, mlflow_port)
        yield Dashboards(mlflow, own_prefect, list(filter(None, [own_prefect, own_mlflow])))


def prefect_link(own: Server | None, page: str) -> str:
    from prefect.settings import Settings

    return own.link(page) if own else f"{str(Settings().ui_url).rstrip('/')}/{page}"


def _mlflow_links(stack: ExitStack, port: int) -> tuple[dict[str, str], Server | None]:
    from mlflow.exceptions import MlflowException

    from larp.tasks.mlflow_view import save_views
    from larp.tasks.tracker import Tracker

    try:
        tracker = Tracker.open()
        pages = save_views(tracker)
    except (LarpError, MlflowException) as error:  # which must not keep a schedule from starting
        return {"MLflow": f"is not there, and runs will wait for it. {error}"}, None
    if tracker.uri.startswith("databricks"):
        return {"MLflow": f"is in your Databricks workspace: experiment {tracker.experiment}"}, None
    if tracker.uri.startswith("http"):
        return {title: f"{tracker.uri.rstrip('/')}/{page}" for title, page in pages.items()}, None
    server = stack.enter_context(mlflow_server(tracker.uri, port))
    server.wait_until_ready()
    return {title: server.link(page) for title, page in pages.items()}, server
