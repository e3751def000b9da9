"""The jobs of `tollmap run`, called in turn on a world's hand-moved clock."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from catalogue.base.clock import MINUTE
from catalogue.store.db.database import StoreError
from scheduler.schedule import Jobs


def run_for(world, ms, step=5 * MINUTE, until=lambda: False, before_each=lambda: None, **settings):
    """Runs the scheduled jobs at every step, for this long or until the condition holds. Returns the time taken."""
    began = world.now

    async def run():
        jobs = Jobs(replace(world.context, **settings), world.seeds, asyncio.Event())
        while world.now - began < ms and not until():
            before_each()
            for job in (jobs.apply_seeds, jobs.read_sources, jobs.probe_due, jobs.keep_house):
                with suppress(StoreError):  # the schedule logs it, and tries again later
                    await job()
            world.now += step

    asyncio.run(run())
    return world.now - began
