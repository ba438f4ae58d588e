"""Point Prefect at the team's server, or at one of our own for the length of a run."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from larp.errors import LarpError
from larp.home import state_path
from larp.tasks.damaged_database import refuse_if_damaged
from larp.tasks.servers import HOST, Server, ServerDown, prefect_home, prefect_server


@contextmanager
def prefect_api(
    *import_meanwhile: str, port: int = 0, dashboard: bool = False
) -> Iterator[Server | None]:
    """Yield our server, if we start one. That takes seconds, and so does importing a flow."""
    if url := os.environ.get("PREFECT_API_URL"):
        with _client_of(url):
            yield None
        return
    no_proxy = ",".join([HOST, *filter(None, map(os.environ.get, ("no_proxy", "NO_PROXY")))])
    with (
        _naming_a_damaged_database(),
        prefect_server(port, dashboard=dashboard) as server,
        _environment(**prefect_home(), no_proxy=no_proxy),
    ):
        for module in import_meanwhile:
            import_module(module)
        server.wait_until_ready()
        with _client_of(f"{server.url}/api", server.headers):
            yield server


@contextmanager
def _naming_a_damaged_database() -> Iterator[None]:
    """It shows as a server that does not start, or as an error in any request."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ServerDown) or not isinstance(error, LarpError):
            refuse_if_damaged(
                state_path("prefect", "prefect.db"),
                "That loses the list of past runs in Prefect's dashboard, and any automations "
                "made there, but no result or release.",
                thoroughly=True,
            )
        raise


@contextmanager
def _client_of(url: str, headers: dict[str, str] | None = None) -> Iterator[None]:
    from httpx import HTTPError
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_CUSTOM_HEADERS, temporary_settings

    from larp.tasks.stale_runs import closing_abandoned_runs

    settings: dict[Any, object] = {PREFECT_API_URL: url}
    if headers:
        settings[PREFECT_CLIENT_CUSTOM_HEADERS] = headers
    with temporary_settings(settings), _quiet_console():
        with get_client(sync_client=True) as client:
            try:
                client.request("GET", "/hello")  # the health check would pass without a login
            except HTTPError as error:
                reason = str(error).partition("\n")[0]
                raise ServerDown(
                    f"Cannot use Prefect at {url} ({reason}). Start that "
                    "server and give any login in PREFECT_API_AUTH_STRING, or unset "
                    "PREFECT_API_URL to let larp run its own."
                ) from error
        with closing_abandoned_runs():
            yield


@contextmanager
def _quiet_console() -> Iterator[None]:
    """Prefect's log goes to its dashboard. In the terminal it would bury ours."""
    from prefect.logging.handlers import PrefectConsoleHandler

    def drop_prefect(record: logging.LogRecord) -> bool:
        return not record.name.startswith(("prefect", "EventsWorker", "APILogWorker"))

    loggers = (logging.getLogger(), logging.getLogger("prefect"))
    handlers = [h for log in loggers for h in log.handlers if isinstance(h, PrefectConsoleHandler)]
    for handler in handlers:
        handler.addFilter(drop_prefect)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(drop_prefect)


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
