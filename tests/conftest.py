import gc
import shutil
from contextlib import ExitStack

import httpx
import pytest
from hypothesis import HealthCheck, settings

from catalogue.snapshot import cache
from catalogue.store.db.database import Database
from tests.chain.anvil import Anvil
from tests.chain.rig import Rig
from tests.chain.subscription import Subscription
from tests.support.hosts import Hosts
from tests.support.postgres import Postgres
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test-fast`")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    """A fixture that needs another program makes its test slow."""
    for item in items:
        if {"anvil", "postgres"}.intersection(item.fixturenames):
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # or each full garbage collection spends a quarter of a second on the imported modules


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
        kinds = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
        metafunc.parametrize("location", kinds, indirect=True)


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


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """An empty SQLite catalogue. Copying it is much quicker than running the migrations for each test."""
    database = Database(str(tmp_path_factory.mktemp("migrated") / "empty.db"), create=True)
    database.close()
    return database.path


@pytest.fixture
def world(tmp_path, location, migrated):
    if not location.startswith("postgresql"):
        shutil.copy(migrated, location)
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
