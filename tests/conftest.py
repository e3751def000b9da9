from contextlib import ExitStack

import httpx
import pytest
from hypothesis import HealthCheck, settings

from tests.support.hosts import Hosts
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def hosts():
    made = Hosts()
    yield made
    made.close()


@pytest.fixture
def host(hosts):
    return hosts()


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path)
    yield made
    made.database.close()


@pytest.fixture
def serve(world, hosts):
    """Serves the world's catalogue on loopback, and gives a client for it."""
    with ExitStack() as clients:
        yield lambda **settings: clients.enter_context(httpx.Client(base_url=hosts.serve(world.app(**settings))))
        hosts.stop_serving()
