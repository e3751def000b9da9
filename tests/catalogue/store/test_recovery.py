"""A database that is swapped, restored or locked, a follower that fails, and a hub that is away."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from filelock import FileLock

from catalogue.store.backup import back_up
from catalogue.store.db.database import StoreError
from tests.support.commands import wait_for
from tests.support.hosts import reply
from tests.support.offers import option
from tests.support.world import World
from tollmap.process import run_until_signalled

URL = "https://a.example/forecast"


def test_a_server_whose_file_is_swapped_is_not_ready(world, serve, tmp_path):
    world.stock(URL)
    back_up(world.database, tmp_path / "backup.db")
    client = serve()
    (tmp_path / "backup.db").replace(world.location)
    wait_for(lambda: client.get("/ready").status_code == 503, seconds=5)
    assert client.get("/ready").json()["ready"] is False
    with pytest.raises(StoreError, match="replaced"):
        world.stock(URL)


@pytest.mark.parametrize("how", ["restored", "overwritten"])
@pytest.mark.parametrize("writes", [1, 3])
def test_a_catalogue_follows_other_contents_in_the_same_file(world, tmp_path, writes, how):
    world.stock(URL)
    other = World(tmp_path / "other")
    urls = {other.stock(f"https://b{number}.example/forecast", option("7")) for number in range(writes)}
    other.database.close()
    world.catalogue.refresh()
    world.database.close()  # which empties the write-ahead log
    assert world.urls() == [URL]
    if how == "overwritten":
        shutil.copyfile(other.location, world.location)
    else:
        with closing(sqlite3.connect(other.location)) as source, closing(sqlite3.connect(world.location)) as target:
            source.backup(target)
    world.catalogue.refresh()
    assert {capability.url for capability in world.catalogue.follower.snapshot.capabilities()} == urls


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("failure", [ValueError, SystemExit])
def test_a_server_whose_follower_fails_is_not_ready(world, serve, monkeypatch, failure):
    def fail():
        raise failure

    client = serve()
    monkeypatch.setattr(world.catalogue.follower, "catch_up", fail)
    wait_for(lambda: client.get("/ready").status_code == 503, seconds=5)
    monkeypatch.undo()
    if failure is ValueError:
        wait_for(lambda: client.get("/ready").status_code == 200, seconds=5)


def test_a_backup_tidies_what_a_killed_one_left_and_spares_one_that_runs(world, tmp_path):
    killed, running = tmp_path / ".tollmap-backup-killed", tmp_path / ".tollmap-backup-running"
    for folder in (killed, running):
        folder.mkdir()
        (folder / "backup.db").touch()
    with FileLock(running / "lock"):
        back_up(world.database, tmp_path / "backup.db")
    assert list(tmp_path.glob(".tollmap-*")) == [running]


@pytest.mark.slow
@pytest.mark.storage
def test_a_signal_ends_the_wait_for_a_locked_database(world):
    async def job(stop):
        signal.raise_signal(signal.SIGTERM)
        await stop.wait()
        with pytest.raises(StoreError, match="stopping"):
            await world.context.write(lambda _: None)

    with world.database.write():
        run_until_signalled(job)
    world.stock(URL)


@pytest.mark.slow
def test_a_hub_that_is_away_is_asked_twice_and_gives_one_line(host, tmp_path):
    host.on("/*", reply(503, b""))
    hub = {"HF_ENDPOINT": host.url(), "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "0"}
    hub["HF_HUB_DISABLE_TELEMETRY"] = "1"
    script = "from catalogue.search.embedding import Embedder; assert Embedder().sentences is None"
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | hub, capture_output=True, timeout=60)
    assert (done.returncode, len(done.stderr.splitlines()), len(host.log)) == (0, 1, 2), done.stderr
