"""The reports that a crawl gives of its sources, probes and backlog."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from catalogue.base.clock import MINUTE, ms_of
from catalogue.base.redaction import without_queries
from catalogue.base.wire import Reply

_SILENCE_OF_A_SCHEDULE_MS = 3 * MINUTE
_SILENCE_BETWEEN_CRAWLS_MS = 90 * MINUTE


class SourceReport(Reply):
    """One pass over one source. Every fetched item is counted as new, known, over the cap or skipped."""

    source: str
    kind: Literal["listing", "origin", "seeds"]
    status: Literal["complete", "partial", "failed"] = "complete"
    read_at: datetime | None = None
    fetched: int = 0
    total: int | None = None
    duplicates: int = 0
    new: int = 0
    known: int = 0
    over_cap: int = 0
    skipped: dict[str, int] = Field(default_factory=dict)
    reason: str | None = None
    message: str | None = None
    alarm: str | None = None
    waits_until: datetime | None = Field(None, description="Set if it was not due, and this is its last pass.")

    @property
    def usable(self) -> int:
        return self.new + self.known

    def without_keys(self) -> "SourceReport":
        """A source's query may hold the operator's key."""
        source = self.source.partition("?")[0] if "://" in self.source else self.source
        return self.model_copy(update={"source": source, "message": self.message and without_queries(self.message)})

    @property
    def summary(self) -> str:
        if self.waits_until:
            last = f"; its last pass failed ({self.reason})" if self.status == "failed" else ""
            return f"{self.source}: not due until {self.waits_until:%H:%M:%S} UTC, or with --all{last}"
        if self.status == "failed":
            return f"{self.source}: failed ({self.reason}): {self.message}"
        fetched = f"fetched {self.fetched:,}"
        if self.total is not None:
            fetched += f" of {self.total:,}"
        parts = [fetched, f"{self.new:,} new"]
        if self.duplicates:
            parts.append(f"{self.duplicates:,} listed twice")
        parts += [f"{count:,} skipped ({why})" for why, count in self.skipped.items()]
        if self.over_cap:
            parts.append(f"{self.over_cap:,} over their provider's cap")
        line = f"{self.source}: {', '.join(parts)}"
        if self.status == "partial":
            line += f"; partial ({self.reason}): {self.message}"
        return line


class Provider(Reply):
    """One provider, with how many targets it has and how many of them are admitted."""

    provider: str = Field(description="The operator's label, or else the registrable domain.")
    targets: int
    admitted: int
    first_seen: datetime
    observed_at: datetime | None = Field(description="When any of its targets last gave a valid answer.")


class OwnHealth(Reply):
    """How the crawler itself is doing. Nothing here counts against a merchant."""

    seen_at: datetime | None = Field(None, description="When a crawler last began a pass and could write.")
    last_probe_at: datetime | None = None
    is_scheduled: bool = Field(False, description="Whether that crawler keeps running, as under `tollmap run`.")
    last_answer_at: datetime | None = Field(None, description="When a merchant last answered a probe.")
    network_down_since: datetime | None = None
    clock_went_back_at: datetime | None = Field(None, description="When times in the future were last found.")

    @property
    def active_at(self) -> datetime | None:
        return max(filter(None, (self.seen_at, self.last_probe_at)), default=None)

    def is_alive(self, now: int) -> bool:
        """One that keeps running shows itself every minute. From cron, a crawl is expected about hourly."""
        patience = _SILENCE_OF_A_SCHEDULE_MS if self.is_scheduled else _SILENCE_BETWEEN_CRAWLS_MS
        return self.active_at is not None and now - ms_of(self.active_at) <= patience


class Backlog(Reply):
    """Targets that are due, and how long the oldest has waited."""

    due: int = 0
    age_seconds: int = 0


class CrawlReport(Reply):
    """The report of one crawl.

    `outcomes` counts this pass's probes by reason, and `catalogue` all targets by state and reason.
    """

    sources: list[SourceReport] = Field(default_factory=list)
    probed: int = 0
    outcomes: dict[str, int] = Field(default_factory=dict)
    left_for_later: int = 0
    over_budget: int = 0
    backlog: Backlog = Backlog()
    catalogue: dict[str, dict[str, int]] = Field(default_factory=dict)
    notices: list[str] = Field(default_factory=list)
    seconds: float = 0

    @property
    def every_source_failed(self) -> bool:
        return bool(self.sources) and all(source.status == "failed" for source in self.sources)
