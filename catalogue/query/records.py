"""The questions that the store answers by itself, and the pages in which answers come."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pydantic import Field

from catalogue.base.clock import Clock, system_clock
from catalogue.base.wire import Reply, cursor_of, place_of
from catalogue.history.dossier import Dossier
from catalogue.history.events import ALL_EVENTS, Event, EventFilter
from catalogue.history.status import Condition, Prospect, Wait, condition_of, prospect, prospect_of_target
from catalogue.history.summary import ChangeSummary, summary_of
from catalogue.model.address import Address, split_address
from catalogue.model.capability import Capability
from catalogue.model.plan import Offer
from catalogue.model.target.pasted import Pasted, read_pasted
from catalogue.model.target.reasons import State
from catalogue.model.target.reports import Backlog, OwnHealth, Provider, SourceReport
from catalogue.model.target.rules import Subjects
from catalogue.model.target.verdicts import LabelledVerdict, Verdict, public_source
from catalogue.store.buying.journal import key_statuses
from catalogue.store.crawl import sources
from catalogue.store.crawl.rules import load_rules
from catalogue.store.crawl.status import own_health, probe_delays, vitals
from catalogue.store.db import counters
from catalogue.store.db.database import Connection, Database
from catalogue.store.read import capabilities, dossiers, verdicts
from catalogue.store.read.filters import (
    EVERYTHING,
    Filter,
    admitted_named,
    count,
    events_matching,
    later_than,
    target_ids,
    targets_in_state,
    targets_named,
    targets_on,
    targets_with_ids,
    targets_with_method,
    targets_with_tool_ids,
    tool_ids,
)
from catalogue.store.read.url_match import UrlMatch, match_for
from catalogue.store.read.verdicts import providers_where


class Page(Reply):
    next_cursor: str | None = Field(None, description="Pass as `cursor` for the next page. Null on the last.")


class Capabilities(Page):
    capabilities: list[Offer]
    total: int = Field(description="How many there are on all pages. A search counts those from this page on.")
    copies: dict[str, int] = Field({}, description="With `fold`, by tool id: how many others it stands for.")


class Providers(Page):
    providers: list[Provider]


class Verdicts(Page):
    verdicts: list[Verdict]


class Changes(Reply):
    changes: list[Event]
    next_cursor: str = Field(description="Keep this, and pass it as `cursor` to get exactly what came after.")


class Stats(Reply):
    condition: Condition
    capabilities: int
    targets: dict[str, dict[str, int]] = Field(description="By state, then by reason.")
    outcomes: dict[str, int] = Field(description="Every probe so far, by reason.")
    backlog: Backlog
    crawler: OwnHealth
    sources: list[SourceReport]
    simulated: bool = Field(description="Whether this is the demo, whose history is invented.")


class Key(Reply):
    address: str
    status: str


class Keys(Reply):
    """The keys that sign route evidence and execution receipts."""

    keys: list[Key]

    @property
    def trusted(self) -> list[str]:
        return [key.address for key in self.keys if key.status == "active"]


class Records:
    """Each answer is as the store has it now."""

    def __init__(self, database: Database, clock: Clock = system_clock) -> None:
        self.database = database
        self.clock = clock

    @cached_property
    def is_simulated(self) -> bool:
        with self.database.read() as connection:
            return bool(counters.counter(connection, counters.SIMULATED))

    def receipt_keys(self) -> Keys:
        with self.database.read() as connection:
            statuses = key_statuses(connection)
        return Keys(keys=[Key(address=address, status=status) for address, status in statuses.items()])

    def capability(self, tool_id: str) -> Capability | None:
        """An admitted one, as the store has it now."""
        with self.database.read() as connection:
            admitted = admitted_named(tool_id)
            found = [capability for _, capability in capabilities.capabilities_where(connection, admitted)]
        return found[0] if len(found) == 1 else None

    def capabilities_where(self, which: Filter) -> list[Capability]:
        with self.database.read() as connection:
            return [capability for _, capability in capabilities.capabilities_where(connection, which) if capability]

    def dossiers(self, tool: str, limit: int = 20, *, within: Filter = EVERYTHING) -> list[Dossier]:
        """By tool id or URL."""
        with self.database.read() as connection:
            found = target_ids(connection, targets_named(tool) & within, limit)
            return [dossiers.dossier(connection, target_id, self.clock()) for target_id in found]

    def verdicts(
        self, subject: str, limit: int | None = None, cursor: str | None = None, *, for_operator: bool = False
    ) -> Verdicts:
        """For a URL, or for everything on a host or provider."""
        return self.verdicts_where(
            self.match_for(read_pasted(subject)).targets, limit, cursor, for_operator=for_operator
        )

    def verdicts_where(
        self, which: Filter, limit: int | None = None, cursor: str | None = None, *, for_operator: bool = False
    ) -> Verdicts:
        """Only the operator is shown a seed's sample."""
        where = later_than(which, place_of(cursor, 0))
        with self.database.read() as connection:
            ids = target_ids(connection, where, limit + 1 if limit else None)
            found = list(verdicts.verdicts(connection, where, limit=limit, for_operator=for_operator))
        return Verdicts(verdicts=found, next_cursor=cursor_of(ids[-2]) if len(ids) > len(found) else None)

    def match_for(self, pasted: Pasted) -> UrlMatch:
        with self.database.read() as connection:
            return match_for(connection, pasted)

    def routes_called_by(self, method: str, address: Address) -> list[Capability]:
        """The admitted HTTP routes that a request is a call of. There are none if the operator has blocked its URL."""
        if self.is_blocked(address):
            return []
        with self.database.read() as connection:
            among = targets_with_method(method) & targets_on(address) & ~targets_in_state(State.RETIRED)
            which = match_for(connection, Pasted(address, method), among).targets
        return sorted(
            (one for one in self.capabilities_where(which) if not one.mcp_tool), key=lambda one: one.target_id
        )

    def is_blocked(self, address: Address) -> bool:
        """A block may name one call of a route that has parameters, and so be on no target."""
        with self.database.read() as connection:
            return any(Subjects(load_rules(connection, ["block"])).covering(address))

    def count(self, which: Filter) -> int:
        with self.database.read() as connection:
            return count(connection, which)

    def page_of(self, which: Filter, limit: int, offset: int) -> Filter:
        """Those of the targets that are on one page, in order of first sighting."""
        with self.database.read() as connection:
            return targets_with_ids(target_ids(connection, which, limit, offset))

    def tool_ids(self, which: Filter) -> set[str]:
        with self.database.read() as connection:
            return tool_ids(connection, which)

    def verdicts_of(self, listed: Sequence[Capability]) -> list[Verdict]:
        ids = sorted(capability.target_id for capability in listed)
        with self.database.read() as connection:
            found = dict(zip(ids, verdicts.verdicts(connection, targets_with_ids(ids)), strict=True))
        return [found[capability.target_id] for capability in listed]

    def export(self, state: State | None = None) -> Iterator[Verdict]:
        """For the operator alone, since it holds seeds' samples."""
        with self.database.read() as connection:
            yield from verdicts.verdicts(connection, targets_in_state(state), for_operator=True)

    def export_with_labels(self, state: State | None = None) -> Iterator[LabelledVerdict]:
        with self.database.read() as connection:
            yield from verdicts.labelled_verdicts(connection, targets_in_state(state), self.clock())

    def changes(
        self,
        wanted: EventFilter = ALL_EVENTS,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        latest: bool = False,
        offset: int = 0,
        within: Filter = EVERYTHING,
    ) -> Changes:
        """Oldest first. With `latest`, the limit and the offset count from the newest."""
        after = place_of(cursor, 0)
        where = events_matching(wanted, after) & within
        with self.database.read() as connection:
            found = dossiers.events_where(connection, where, limit=limit, latest=latest, offset=offset)
        return Changes(changes=found, next_cursor=cursor_of(found[-1].id if found else after))

    def change_summary(self, wanted: EventFilter, *, within: Filter = EVERYTHING) -> ChangeSummary:
        with self.database.read() as connection:
            return summary_of(dossiers.count_events(connection, events_matching(wanted), within))

    def providers(self, within: Filter = EVERYTHING) -> list[Provider]:
        with self.database.read() as connection:
            return providers_where(connection, within)

    def stats(self, within: Filter = EVERYTHING) -> Stats:
        """`within` narrows the counts of targets and the backlog, and leaves out the origins that it wholly stops."""
        now = self.clock()
        with self.database.read() as connection:
            counts, backlog = verdicts.state_counts(connection, within), verdicts.backlog(connection, now, within)
            reports = [_public_report(one.report) for one in sources.load_sources(connection).values() if one.report]
            if within is not EVERYTHING:
                reports = [report for report in reports if not _is_left_out(connection, report, within)]
            crawler = own_health(connection)
            condition = condition_of(vitals(connection, now), crawler, verdicts.backlog(connection, now), reports, now)
            return Stats(
                condition=condition,
                capabilities=sum(counts.get(State.ADMITTED, {}).values()),
                targets=counts,
                outcomes=counters.outcome_counts(connection),
                backlog=backlog,
                crawler=crawler,
                sources=reports,
                simulated=self.is_simulated,
            )

    def prospects(self, found: Sequence[Verdict]) -> dict[str, Prospect]:
        """What comes next for each, by tool id."""
        now = self.clock()
        with self.database.read() as connection:
            held = probe_delays(connection, targets_with_tool_ids([verdict.tool_id for verdict in found]), now)
            crawler, backlog = own_health(connection), verdicts.backlog(connection, now)
        return {
            one.tool_id: prospect_of_target(one.reason, held.get(one.tool_id, Wait(now)), crawler, backlog, now)
            for one in found
        }

    def manifests(self, origin: Address) -> tuple[SourceReport, Prospect] | None:
        """The latest reading of an origin's manifests, and what comes next. None if nobody has asked for one."""
        with self.database.read() as connection:
            report, memory, due_at = sources.load_source(connection, origin.url)
            crawler = own_health(connection)
        if report is None:
            return None
        wait = Wait(due_at, paused_until=(memory or {}).get("not_before", 0))
        return _public_report(report), prospect(wait, crawler, Backlog(), self.clock())


def _is_left_out(connection: Connection, report: SourceReport, within: Filter) -> bool:
    if report.kind != "origin":
        return False
    return not target_ids(connection, targets_on(split_address(report.source)) & within, limit=1)


def _public_report(report: SourceReport) -> SourceReport:
    return report.without_keys().model_copy(update={"source": public_source(report.source)})
