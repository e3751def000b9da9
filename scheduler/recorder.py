"""Writing a batch of probes to the store, with the due times and new targets that follow from them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace

from catalogue.model.targets import OriginState
from catalogue.store import queue
from catalogue.store.database import Connection, StoreError
from catalogue.store.intake import Intake
from catalogue.store.outcomes import Result, record, unrecorded
from crawler.net.engine import Access
from crawler.probe.http import PROBER_VERSION
from crawler.probe.spider import Probe
from scheduler.cadence import Cadence
from scheduler.context import Context

_WRITE_TRIES = 30


@dataclass
class Recorder:
    """Records one pass's probes. What they turn up is due at `pass_started`, so that the same pass takes it."""

    context: Context
    access: Access
    cadence: Cadence
    pass_started: int
    _intake: Intake = field(init=False)

    def __post_init__(self) -> None:
        self._intake = Intake(self.context.max_provider_targets)

    async def record(self, probes: list[Probe]) -> None:
        """A server that is restarting is waited for, so that what was learnt is not asked again."""
        origins = self.access.origins.take_changes()
        if not probes and not origins:
            return
        for _ in range(0 if self.context.database.path else _WRITE_TRIES):
            with suppress(StoreError):
                await self.context.write(self._write, probes, origins)
                return
            await asyncio.sleep(0.1 if self.access.stop.is_set() else 1)
        await self.context.write(self._write, probes, origins)

    def _write(self, connection: Connection, probes: list[Probe], origins: dict[str, OriginState]) -> None:
        results = unrecorded(connection, [(job, Result(job.target_id, at, outcome)) for job, at, outcome in probes])
        record(connection, results, self.cadence, PROBER_VERSION)
        new_sellers = queue.save_origins(connection, origins)
        withheld = [result.target_id for result in results if result.outcome.example_withheld]
        queue.release_examples(connection, new_sellers, withheld, self.pass_started)
        for _, _, outcome in results:
            if successor := outcome.successor:
                nomination = replace(successor, address=self.context.guard.upgraded(successor.address))
                source = outcome.steps[-1]["url"]
                self._intake.nominate(connection, [nomination], source, outcome.successor_trust, self.pass_started)
