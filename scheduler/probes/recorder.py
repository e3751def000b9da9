"""Writing probes to the store: a claim before a request that may act, then the results and what follows from them."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from catalogue.base.clock import DAY
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Nomination, OriginState, Outcome, Probe
from catalogue.store.crawl import queue
from catalogue.store.crawl.intake import Intake
from catalogue.store.crawl.outcomes import unrecorded
from catalogue.store.db.database import Connection, StoreError
from crawler.net.blocks import Blocks
from crawler.net.engine import NetworkAccess
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.network import follow_rules
from scheduler.probes.verdicts import alert_siblings, compare_terms, record, record_origin_health

# If the result is never recorded, as after a kill, the target is not asked again for this long.
_CLAIM_MS = DAY
_WRITE_TRIES = 30

log = logging.getLogger(__name__)

Record = TypeVar("Record")


class Claims:
    """Puts a target's due time off before its request leaves, so that nothing is sent that cannot be recorded.

    Claims that come while one write is under way share the next.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._waiting: set[int] = set()
        self._written: set[int] = set()
        self._turn = asyncio.Lock()

    async def claim(self, target_id: int) -> None:
        self._waiting.add(target_id)
        async with self._turn:
            if target_id not in self._written:
                batch = list(self._waiting - self._written)
                await self._context.write(queue.postpone, batch, self._context.clock() + _CLAIM_MS)
                self._written.update(batch)
            self._waiting.discard(target_id)


def store_what_can_be(batch: list[Record], store: Callable[[list[Record]], None]) -> list[Record]:
    """Halves a batch that fails until each bad record stands alone, and returns those.

    `store` writes in one transaction. A store that is away is no record's fault, so that error is raised.
    """
    try:
        store(batch)
    except StoreError:
        raise
    except Exception as error:
        if len(batch) <= 1:
            log.error("A record could not be stored (%s).", type(error).__name__, exc_info=not batch)
            return batch
        middle = len(batch) // 2
        return store_what_can_be(batch[:middle], store) + store_what_can_be(batch[middle:], store)
    return []


@dataclass
class Unwritten:
    """What was learnt and is not yet in the store: probes, and origins' pauses and sales."""

    probes: list[Probe] = field(default_factory=list)
    origins: dict[str, OriginState] = field(default_factory=dict)


@dataclass
class Recorder:
    """Records one pass's probes. What they turn up is due at `pass_started`, so that the same pass takes it.

    What the store could not take stays in `unwritten`, which a schedule hands on to its next pass.
    """

    context: Context
    network: NetworkAccess
    cadence: Cadence
    pass_started: int
    unwritten: Unwritten

    async def record(self, probes: list[Probe]) -> None:
        """A server that is restarting is waited for, so that what was learnt is not asked again."""
        self.unwritten.probes += probes
        self.keep_origins()
        if not self.unwritten.probes and not self.unwritten.origins:
            return
        for _ in range(0 if self.context.database.path else _WRITE_TRIES):
            with suppress(StoreError):
                await asyncio.to_thread(self._write_all)
                return
            await asyncio.sleep(0.1 if self.network.stop.is_set() else 1)
        await asyncio.to_thread(self._write_all)

    def keep_origins(self) -> None:
        self.unwritten.origins |= self.network.origins.take_changes()

    def _write_all(self) -> None:
        probes, origins = self.unwritten.probes, dict(self.unwritten.origins)
        write = partial(self._write, origins)
        if unstorable := store_what_can_be(probes, write):
            store_what_can_be(list(map(_bare, unstorable)), write)
        probes.clear()
        self.unwritten.origins.clear()

    def _write(self, origins: dict[str, OriginState], probes: list[Probe]) -> None:
        """All that merchants control is compared and looked up first, so that no other writer waits on it."""
        database, guard = self.context.database, self.context.guard
        with database.read() as connection:
            compared = compare_terms(connection, probes)
        successors = {
            job.target_id: replace(outcome.successor, address=guard.upgraded(outcome.successor.address))
            for job, _, outcome in probes
            if outcome.successor
        }
        with database.write() as connection:
            blocks = follow_rules(connection, self.network.blocks)
            fresh = unrecorded(connection, probes)
            recorded = [_under_blocks(probe, blocks) for probe in fresh]
            updates = record(connection, recorded, self.cadence, compared)
            record_origin_health(connection, fresh, self.cadence)
            alert_siblings(connection, updates, self.cadence, self.pass_started)
            new_sellers = queue.save_origins(connection, origins)
            withheld = [probe.target_id for probe in recorded if probe.outcome.example_withheld]
            queue.release_examples(connection, new_sellers, withheld, self.pass_started)
            self._nominate(connection, recorded, successors)

    def _nominate(self, connection: Connection, probes: list[Probe], successors: dict[int, Nomination]) -> None:
        intake = Intake(self.context.max_provider_targets)
        for job, _, outcome in probes:
            if outcome.successor and (nomination := successors.get(job.target_id)):
                source = outcome.steps[-1]["url"]
                intake.nominate(connection, [nomination], source, outcome.successor_trust, self.pass_started)


def _under_blocks(probe: Probe, blocks: Blocks) -> Probe:
    """A block may have come while the probe was out. A request that ran must still be known to have run."""
    blocked = blocks.of_target(probe.job.address)
    return probe._replace(outcome=blocked) if blocked and probe.outcome.reason is not ProbeReason.RAN else probe


def _bare(probe: Probe) -> Probe:
    """A verdict with nothing of the merchant's in it. A request that ran is still known to have run."""
    if probe.outcome.reason is ProbeReason.RAN:
        return probe._replace(outcome=Outcome(ProbeReason.RAN, "it ran unpaid", method=probe.outcome.method))
    return probe._replace(outcome=Outcome(ProbeReason.OUR_FAULT, "its answer could not be stored"))
