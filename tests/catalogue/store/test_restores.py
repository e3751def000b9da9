"""A database that is restored or replaced under a running process, which must then forget all that it knew."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from catalogue.intent.intent import parse_intent
from catalogue.query.catalogue import Catalogue
from catalogue.snapshot import follower
from catalogue.store.backup import back_up
from catalogue.store.db.database import StoreError
from scheduler.schedule import Jobs
from scheduler.sources.seeding import block

X, OTHER = "https://x.example/forecast", "https://other.example/forecast"


@pytest.fixture(autouse=True)
def every_change_is_worth_keeping(monkeypatch):
    monkeypatch.setattr(follower, "_CHANGES_WORTH_KEEPING", 1)


def restore(world, backup):
    with closing(sqlite3.connect(backup)) as source, closing(sqlite3.connect(world.location)) as target:
        source.backup(target)


def planned_by_a_new_process(world):
    intent = parse_intent({"need": "weather forecast", "constraints": {"includeExternal": True}})
    return [one.url for one in Catalogue(world.database, world.clock).resolve(intent).candidates]


@pytest.mark.parametrize("writes", [1, 4, 5, 9])
def test_an_idle_client_neither_plans_nor_publishes_what_was_blocked_after_a_restore(world, tmp_path, writes):
    world.stock(X)
    world.stock(OTHER)
    back_up(world.database, tmp_path / "backup.db")
    for _ in range(5):
        world.stock(OTHER)
    assert X in world.urls()
    restore(world, tmp_path / "backup.db")
    with world.database.write() as connection:
        block(connection, "x.example", "", world.now)
    for _ in range(writes):
        world.stock(OTHER)
    assert (world.urls(), planned_by_a_new_process(world)) == ([OTHER], [OTHER])


def test_an_index_is_not_published_if_the_restore_comes_just_before_it_is_saved(world, tmp_path):
    world.stock(OTHER)
    back_up(world.database, tmp_path / "backup.db")
    world.stock(X)
    world.stock(OTHER)
    world.catalogue.follower.catch_up()
    restore(world, tmp_path / "backup.db")
    for _ in range(9):
        world.stock(OTHER)
    world.catalogue.follower.keep()
    assert planned_by_a_new_process(world) == [OTHER]


def test_a_server_whose_file_is_replaced_plans_nothing_from_memory(world, tmp_path):
    back_up(world.database, tmp_path / "backup.db")
    world.stock(X)
    with world.catalogue.following():
        (tmp_path / "backup.db").replace(world.location)
        with pytest.raises(StoreError, match="replaced"):
            world.resolve()


def test_a_running_crawler_gives_a_restored_database_the_blocks_of_its_seeds(world, tmp_path):
    world.stock(X)
    back_up(world.database, tmp_path / "backup.db")
    world.seed(toml='[[block]]\nhost = "x.example"\n')
    jobs = Jobs(world.context, world.seeds, asyncio.Event())
    asyncio.run(jobs.apply_seeds())
    assert world.urls() == []
    restore(world, tmp_path / "backup.db")
    asyncio.run(jobs.apply_seeds())
    assert world.urls() == []
