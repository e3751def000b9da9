"""What the parts of a crawl share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from catalogue.base import limits
from catalogue.base.clock import Clock, system_clock
from catalogue.model.target.pace import LONGEST_GAP_MS
from catalogue.store.db.database import Connection, Database
from crawler.net.guard import Guard
from scheduler.cadence import Cadence

P = ParamSpec("P")
T = TypeVar("T")


class Progress:
    """Hears how a pass is going. This one says nothing."""

    def listed(self, count: int) -> None:
        pass

    def planned(self, count: int) -> None:
        pass

    def bounded(self, notice: str) -> None:
        pass

    def probed(self) -> None:
        pass

    def embedded(self, done: int, total: int) -> None:
        pass


@dataclass(frozen=True)
class Context:
    """A crawl's settings and its database."""

    database: Database
    guard: Guard = field(default_factory=Guard)
    clock: Clock = system_clock
    host_rate: float = 2
    concurrency: int = 128
    daily_budget: int = limits.DAILY_REQUESTS
    longest_gap_ms: int = LONGEST_GAP_MS
    max_provider_targets: int = limits.PROVIDER_TARGETS
    timeout_seconds: float = limits.REQUEST_SECONDS
    model_folder: Path | None = None
    # Whether this crawler keeps running, and not only for one crawl.
    is_scheduled: bool = False
    progress: Progress = field(default_factory=Progress)

    def cadence(self, pass_started: int | None = None) -> Cadence:
        return Cadence(self.daily_budget, self.longest_gap_ms, pass_started=pass_started)

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self.database.read() as connection:
                return query(connection, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction, off the event loop."""

        def run() -> T:
            with self.database.write() as connection:
                return change(connection, *args, **kwargs)

        return await asyncio.to_thread(run)
