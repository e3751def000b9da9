"""Our own machine: the real jobs of `tollmap run`, with a clock, a disk and a network that can go wrong."""

import asyncio
from contextlib import closing, contextmanager, suppress
from unittest.mock import patch

from sqlalchemy import delete, func, select
from sqlmodel import SQLModel

from catalogue.store.backup import back_up, copy
from catalogue.store.db.database import Database, StoreError
from catalogue.store.db.tables import counters, targets
from scheduler.context import Context
from scheduler.probes import recorder
from scheduler.schedule import Jobs
from tests.support.loopback import OwnHostsGuard


class _FillableDatabase(Database):
    is_full = False

    @contextmanager
    def write(self):
        """A full disk shows at the commit, so the transaction runs and is rolled back."""
        with super().write() as connection:
            yield connection
            if self.is_full:
                raise StoreError("the disk is full")


class Machine:
    """`world.now` is the true time, and the jobs see it `clock_error` later."""

    def __init__(self, world, hosts):
        self.world, self.clock_error, self.is_online = world, 0, True
        self.database = _FillableDatabase(world.location)
        self._context = Context(self.database, OwnHostsGuard(hosts), self.clock, host_rate=10_000)
        self._backup = world.folder / "backup.db"
        self.restart()

    @property
    def is_able(self):
        """Whether we can see and write."""
        return self.is_online and not self.database.is_full

    def clock(self):
        return self.world.now + self.clock_error

    def restart(self):
        self._jobs = Jobs(self._context, self.world.seeds, asyncio.Event())

    async def run_jobs(self):
        jobs = self._jobs
        # On PostgreSQL a failed write is tried again for 30 real seconds, in which this clock does not move.
        with patch.object(recorder, "_WRITE_TRIES", 0):
            for job in (jobs.apply_seeds, jobs.read_sources, jobs.probe_due, jobs.keep_house):
                with suppress(StoreError):  # the schedule logs it, and tries again later
                    await job()

    def back_up(self):
        self._backup.unlink(missing_ok=True)
        back_up(self.database, self._backup)

    def restore(self):
        with self.database.write() as connection:
            for table in reversed(SQLModel.metadata.sorted_tables):
                if table is not counters:
                    connection.execute(delete(table))
        with closing(Database(str(self._backup))) as backup:
            copy(backup, self.database)
        self.restart()

    def standings(self):
        with self.database.read() as connection:
            return {row.url: row for row in connection.execute(select(*targets.c["url", "state", "failures"]))}

    def rows(self):
        with self.database.read() as connection:
            tables = SQLModel.metadata.sorted_tables
            return {table.name: connection.scalar(select(func.count()).select_from(table)) for table in tables}
