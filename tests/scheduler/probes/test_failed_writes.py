"""A write that fails in a crawl costs nothing but time."""

import asyncio
from contextlib import contextmanager

import pytest

from catalogue.base.clock import HOUR, MINUTE
from catalogue.model.address import parse_address
from catalogue.model.target.targets import Nomination, Trust
from catalogue.store.crawl import queue
from catalogue.store.crawl.intake import Intake
from catalogue.store.db.database import StoreError
from scheduler.schedule import Jobs
from tests.support.hosts import reply


def test_a_pause_is_written_once_the_store_is_back(world, host, monkeypatch):
    @contextmanager
    def full_disk():
        raise StoreError("the disk is full")
        yield

    def limited(_):
        monkeypatch.setattr(world.database, "write", full_disk)
        return reply(429, retry_after=3_600)

    async def run():
        jobs = Jobs(world.context, world.seeds, asyncio.Event())
        await jobs.apply_seeds()
        with pytest.raises(StoreError):
            await jobs.probe_due()
        monkeypatch.undo()
        world.now += MINUTE
        await jobs.probe_due()

    world.seed(host.on("/x", limited))
    began = world.now
    asyncio.run(run())
    with world.database.read() as connection:
        assert queue.load_origins(connection, [host.url()])[host.url()].paused_until == began + HOUR


@pytest.mark.storage
def test_targets_that_were_rolled_back_take_no_room(world):
    intake = Intake(max_provider_targets=3)
    nominations = [Nomination(parse_address(f"https://a.example/{number}"), "GET") for number in range(4)]
    with pytest.raises(StoreError), world.database.write() as connection:
        intake.nominate(connection, nominations, "test", Trust.LISTING, world.now)
        raise StoreError("the disk is full")
    with world.database.write() as connection:
        assert intake.nominate(connection, nominations, "test", Trust.LISTING, world.now) == {"new": 3, "over_cap": 1}
