import uuid

import pytest

from app.engines.settings import EngineSettings
from examples.engines.hosts import HOSTS, missing_tools, running_host
from tests.real_engines.scenes import Scene
from tests.support.live import free_port


@pytest.fixture(scope="package", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in HOSTS])
def host(request, tmp_path_factory):
    if reason := missing_tools():
        pytest.skip(reason)
    with running_host(request.param, free_port(), tmp_path_factory.mktemp(request.param) / "engine.log") as host:
        yield host


@pytest.fixture
def process():
    """The tests share an engine, so each names its processes differently."""
    return f"loan-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def engines(host, process):
    """Beside "main", the same engine is known under a tenant, and under a user whom a test may create."""
    return {
        "main": host.settings(timeout_seconds=60),
        "branch": host.settings(timeout_seconds=60, tenant="leeds"),
        "limited": host.settings(timeout_seconds=60, username=process.replace("-", "")),
    }


@pytest.fixture
def settings(settings, engines):
    return settings.model_copy(update={"engines": {name: EngineSettings(**engines[name]) for name in engines}})


@pytest.fixture
def scene(api, host, process):
    return Scene(api, host, process)
