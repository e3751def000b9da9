"""Several machines: shards of domains are queued on Procrastinate, and a worker probes one under its lock."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

import procrastinate
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager

from catalogue.base.errors import InputError
from catalogue.model.target.pace import Wanted
from catalogue.store.crawl import demand, queue
from catalogue.store.crawl.intake import shard_lock_name
from catalogue.store.db.database import Connection, Database, StoreError
from catalogue.store.db.engines import POSTGRES_OPTIONS
from catalogue.store.db.locks import Lock, held_lock_numbers, lock_number
from crawler.net.pacer import Pacer
from scheduler.context import Context
from scheduler.network import network_access
from scheduler.probes.due import bring_planned_forward
from scheduler.probes.recorder import Unwritten
from scheduler.probes.run import SLICE_SECONDS, ProbePass
from scheduler.status import log_probes

log = logging.getLogger(__name__)

_TASK = "probe_shard"
_SHARDS_AT_ONCE = 8
_LOCK_CHECK_SECONDS = 0.25


def queue_app(database: Database) -> procrastinate.App:
    if database.path:
        raise InputError(
            "Workers need PostgreSQL: pass --db postgresql://..., after `tollmap copy-to` if you have data."
        )
    database.install("procrastinate_jobs", SchemaManager.get_schema())
    for chatty in ("procrastinate", "psycopg.pool"):  # we say once that the database is away
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
    dsn = database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    connector = procrastinate.PsycopgConnector(conninfo=dsn, kwargs=POSTGRES_OPTIONS, min_size=1, max_size=3, timeout=5)
    return procrastinate.App(connector=connector)


class Dispatcher:
    """A shard is queued while it has due targets and nobody holds its lock, as after its worker dies."""

    def __init__(self, context: Context) -> None:
        self._context, self._app = context, queue_app(context.database)

    async def dispatch(self) -> None:
        await bring_planned_forward(self._context)
        if asked_for := await self._context.read(demand.wanted_targets, Wanted.NOW):
            await self._context.write(self._make_due, asked_for)
        if not (idle := await self._context.read(self._idle_shards)):
            return
        try:
            async with self._app.open_async():
                for shard in idle:
                    with suppress(AlreadyEnqueued):
                        await self._app.configure_task(_TASK, queueing_lock=f"shard-{shard}").defer_async(shard=shard)
                for job in await self._app.job_manager.get_stalled_jobs():
                    await self._app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
        except (ConnectorException, TimeoutError):
            raise StoreError(f"Cannot reach the queue in {self._context.database.name}.") from None

    def _make_due(self, connection: Connection, target_ids: list[int]) -> None:
        """Only the worker that holds a host may probe it, so what a plan waits for goes through the queue too."""
        queue.make_targets_due(connection, target_ids, self._context.clock())
        demand.forget_wanted(connection, target_ids, Wanted.NOW)

    def _idle_shards(self, connection: Connection) -> list[int]:
        held = held_lock_numbers(connection)
        due = queue.due_shards(connection, self._context.clock(), self._context.daily_budget)
        return [shard for shard in due if lock_number(shard_lock_name(shard)) not in held]


class Worker:
    """Takes shards from the queue and probes them."""

    def __init__(self, context: Context, stop: asyncio.Event) -> None:
        self._context, self._stop = replace(context, is_scheduled=True), stop
        self._pacer = Pacer(context.host_rate, context.concurrency, context.clock)
        self._unwritten: dict[int, Unwritten] = {}
        self._app = queue_app(context.database)
        self._app.task(name=_TASK)(self._probe_shard)

    async def run(self) -> None:
        """Procrastinate's worker ends when it loses the database, so it is started again until we are told to stop."""
        stopping = asyncio.create_task(self._stop.wait())
        while not self._stop.is_set():
            working = asyncio.create_task(self._work())
            await asyncio.wait([stopping, working], return_when=asyncio.FIRST_COMPLETED)
            working.cancel()  # Procrastinate takes this as a request to let its jobs finish
            with suppress(asyncio.CancelledError, ConnectorException, TimeoutError, ExceptionGroup):
                await working
            if not self._stop.is_set():
                log.warning("Lost %s; trying again.", self._context.database.name)
                await asyncio.wait([stopping], timeout=1)

    async def _work(self) -> None:
        async with self._app.open_async():
            await self._app.run_worker_async(
                concurrency=_SHARDS_AT_ONCE,
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=1,
            )

    async def _probe_shard(self, shard: int) -> None:
        """The lock is what keeps a host to one worker. The moment that it is lost, nothing more is sent."""
        context = self._context
        try:
            with Lock(context.database, shard_lock_name(shard)) as lock:
                if self._stop.is_set() or not await asyncio.to_thread(lock.take):
                    return
                await asyncio.sleep(min(1 / context.host_rate, 5))  # its last holder may have just sent a request
                async with network_access(context, self._pacer, self._stop, SLICE_SECONDS) as network:
                    unwritten = self._unwritten.setdefault(shard, Unwritten())
                    running = asyncio.create_task(ProbePass(context, network, context.clock(), shard, unwritten).run())
                    while not (await asyncio.wait([running], timeout=_LOCK_CHECK_SECONDS))[0]:
                        if not await asyncio.to_thread(lock.is_held):
                            network.stop.set()
                            network.fetcher.cut_off(0)
                    log_probes(await running, f"Shard {shard}: ")
        except StoreError as error:
            log.warning("%s", error)
        except Exception:
            log.exception("Shard %d failed", shard)
