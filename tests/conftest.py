import os

import pytest
from hypothesis import settings

from larp.data import DATASETS
from larp.data.fetch import find, find_all
from larp.data.named import adult, cifar10
from larp.tasks.servers import (  # also switches telemetry off
    prefect_client_variables,
    prefect_home,
    prefect_server,
)

settings.register_profile("larp", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("larp")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test touches the user's state, or a team's servers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LARP_HOME", str(tmp_path_factory.mktemp("home")))
        theirs = ("PREFECT_API", "PREFECT_CLIENT", "MLFLOW_TRACKING", "MLFLOW_EXPERIMENT")
        for name in [name for name in os.environ if name.startswith(theirs)]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def digits():
    return DATASETS.resolve("digits")()


@pytest.fixture(scope="session")
def real_adult():
    if not all(find(file.name, file.checksum) for file in (adult.TRAIN, adult.TEST)):
        pytest.skip("LARP_DATA does not hold Adult")
    return adult.load()


@pytest.fixture(scope="session")
def real_cifar10():
    if not find_all(cifar10.BATCHES):
        pytest.skip("LARP_DATA does not hold CIFAR-10")
    return cifar10.load()


@pytest.fixture(scope="session")
def team_prefect(own_home):
    with prefect_server(dashboard=True) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in prefect_home().items():
            patch.setenv(name, value)
        server.wait_until_ready()
        yield server


@pytest.fixture(scope="module")
def prefect_url(team_prefect):
    """One real server stands in for a team's, since starting one takes seconds."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in prefect_client_variables(team_prefect).items():
            patch.setenv(name, value)
        yield f"{team_prefect.url}/api"
