"""The local Prefect and MLflow servers: on loopback, behind a secret, and gone when larp is."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from larp.errors import LarpError
from larp.home import state_folder
from larp.owner_only import authorization, new_secret, with_secret
from larp.tasks import NO_TELEMETRY
from larp.tasks.lifeline import tethered

HOST = "127.0.0.1"
SECRET_VARIABLE = "LARP_SERVER_SECRET"
"""How a server learns its secret. Unlike a command line, other users cannot read it."""
DATABASE_VARIABLE = "LARP_SERVER_DATABASE"
_START_SECONDS = 300


@dataclass(frozen=True)
class Server:
    url: str
    secret: str = field(repr=False)
    health_path: str
    process: subprocess.Popen[bytes]
    log: Path
    starting: FileLock
    """Held until the server answers, since two cannot both create or migrate a database."""

    def wait_until_ready(self) -> None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        health = urllib.request.Request(self.url + self.health_path, None, self.headers)
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), direct.open(health, timeout=5):
                self.starting.release()
                return
            time.sleep(0.1)
        raise ServerDown(f"The server for {self.url} did not start. Its log is {self.log}.")

    @property
    def headers(self) -> dict[str, str]:
        return authorization(self.secret)

    def link(self, page: str) -> str:
        """It lets in whoever has it."""
        return with_secret(f"{self.url}/{page}", self.secret)


class ServerDown(LarpError):
    pass


@contextmanager
def prefect_server(port: int = 0, *, dashboard: bool = False) -> Iterator[Server]:
    """Start without waiting, so that the caller can import Prefect's client meanwhile."""
    port, folder = _claim(port), state_folder("prefect")
    settings = {
        **prefect_home(),
        "PREFECT_SERVER_UI_ENABLED": str(dashboard),
        # Without a dashboard, nobody can make a block, and listing their kinds takes a second.
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(dashboard),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
        # Recording task runs one by one costs four times the CPU.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    }
    with _serve("larp.tasks.prefect_app", port, "/api/health", folder, settings) as server:
        yield server


@contextmanager
def mlflow_server(database: str, port: int = 0) -> Iterator[Server]:
    port, folder = _claim(port), state_folder("mlflow")
    settings = {DATABASE_VARIABLE: database, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with _serve("larp.tasks.mlflow_app", port, "/health", folder, settings) as server:
        yield server


def prefect_home() -> dict[str, str]:
    """Keep a user's own Prefect profile from deciding where runs go."""
    folder = state_folder("prefect")
    return {"PREFECT_HOME": str(folder), "PREFECT_PROFILES_PATH": str(folder / "profiles.toml")}


def prefect_client_variables(server: Server) -> dict[str, str]:
    """Point another process at our Prefect server."""
    login = json.dumps(server.headers)
    return {"PREFECT_API_URL": f"{server.url}/api", "PREFECT_CLIENT_CUSTOM_HEADERS": login}


def mlflow_database() -> str:
    return f"sqlite:///{(state_folder('mlflow') / 'mlflow.db').as_posix()}"


def mlflow_artifacts() -> str:
    return (state_folder("mlflow") / "artifacts").as_uri()


def database_lock(folder: Path) -> FileLock:
    return FileLock(folder / "database.lock")


@contextmanager
def _serve(
    module: str, port: int, health_path: str, folder: Path, settings: Mapping[str, str]
) -> Iterator[Server]:
    command = ["uvicorn", "--factory", f"{module}:create", "--no-access-log"]
    address, log = ["--host", HOST, "--port", str(port)], folder / "server.log"
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PREFECT_", "MLFLOW_"))
    }
    secret = new_secret()
    variables = {**inherited, **NO_TELEMETRY, **settings, SECRET_VARIABLE: secret}
    with (
        database_lock(folder) as starting,
        tethered([*command, *address], variables, log) as process,
    ):
        yield Server(f"http://{HOST}:{port}", secret, health_path, process, log, starting)


def _claim(port: int) -> int:
    """Check that a port is free, or find one that is if it is 0."""
    try:
        with socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise LarpError(f"Cannot listen on port {port} ({error}). Choose another.") from error
