from contextlib import ExitStack

import httpx
import pytest
from hypothesis import HealthCheck, settings

from catalogue.snapshot import cache
from tests.chain.anvil import Anvil
from tests.chain.rig import Rig
from tests.chain.subscription import Subscription
from tests.support.hosts import Hosts
from tests.support.postgres import Postgres
from tests.support.speed import is_slow
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test-fast`; most get it from tests/support/speed.py")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    for item in items:
        if is_slow(item):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path_factory, monkeypatch):
    """No test may touch the ledger, the keys or the index cache of whoever runs it."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path_factory.getbasetemp() / name)


@pytest.fixture
def hosts():
    made = Hosts()
    yield made
    made.close()


@pytest.fixture
def host(hosts):
    return hosts()


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("storage") and "location" in metafunc.fixturenames:
        metafunc.parametrize("location", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def location(request, tmp_path):
    """An empty database: SQLite, or each kind in turn for a test that is marked `storage`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return str(tmp_path / "test.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def world(tmp_path, location):
    made = World(tmp_path, location)
    yield made
    made.database.close()


@pytest.fixture
def serve(world, hosts):
    """Serves the world's catalogue on loopback, and gives a client for it."""
    with ExitStack() as clients:
        yield lambda **settings: clients.enter_context(httpx.Client(base_url=hosts.serve(world.app(**settings))))
        hosts.stop_serving()


@pytest.fixture
def anvil():
    with Anvil() as chain:
        yield chain


@pytest.fixture
def rig(anvil, hosts, world):
    return Rig(anvil, hosts, world)


@pytest.fixture
def news(rig, host):
    return Subscription(rig, host)
