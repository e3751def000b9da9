"""The one query service. Every surface is a thin caller of it, and it contacts no merchant."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from catalogue.base import limits
from catalogue.base.clock import Clock, system_clock
from catalogue.gates.gates import NO_GATES, Gates
from catalogue.history.condition import condition_of
from catalogue.history.dossier import Dossier
from catalogue.history.events import ALL_EVENTS, EventFilter
from catalogue.history.prospects import Prospect, Wait, prospect, prospect_of_target
from catalogue.history.summary import ChangeSummary, summary_of
from catalogue.intent.intent import Intent
from catalogue.model.address import Address
from catalogue.model.capability import Capability
from catalogue.model.pasted import Pasted, read_pasted
from catalogue.model.plan import Code, Plan
from catalogue.model.reasons import State
from catalogue.model.reports import Backlog, Provider, SourceReport
from catalogue.model.verdicts import LabelledVerdict, Verdict, public_source
from catalogue.replies import Changes, Stats, Verdicts, cursor_of, place_of
from catalogue.store import audits, counters, dossiers, lookup, queue, sources, verdicts
from catalogue.store.database import Database, StoreError
from catalogue.store.lookup import EVERYTHING, Condition
from catalogue.store.matching import Match, match_for
from catalogue.store.own_health import own_health
from catalogue.store.providers import providers_where
from catalogue.store.waits import vitals, waits

if TYPE_CHECKING:
    from catalogue.resolve.browse import Found
    from catalogue.resolve.placing import Placing
    from catalogue.search.embedding import Embedder
    from catalogue.snapshot.follower import Follower

log = logging.getLogger(__name__)

_FOLLOW_SECONDS = 0.5
# Longer than the longest wait for a writer's turn.
_STUCK_SECONDS = 120
_TEXTS_BEFORE_ANSWERING = 1_000
_TEXTS_IN_BACKGROUND = 128


class Catalogue:
    """A stored catalogue, opened for questions: plans, listings, verdicts, history and counts.

    Plans and listings come from a snapshot in memory that follows the store, and the rest from the store itself.
    Ranking's libraries are slow to import, so only the methods that rank load them.
    """

    def __init__(self, database: Database, clock: Clock = system_clock, model_folder: Path | None = None) -> None:
        self.database = database
        self.clock = clock
        self.store_is_away = False
        self._model_folder = model_folder
        self._asked_about: set[str] = set()
        self._planned: Counter[str] = Counter()
        self._is_followed = False
        self._thread: threading.Thread | None = None
        self._followed_at = 0.0

    @cached_property
    def embedder(self) -> "Embedder":
        from catalogue.search.embedding import shared_embedder

        return shared_embedder(self._model_folder)

    @cached_property
    def follower(self) -> "Follower":
        from catalogue.snapshot.follower import Follower

        return Follower(self.database, self.embedder, self.clock)

    @property
    def size(self) -> int:
        return self.follower.snapshot.size

    @property
    def is_in_step(self) -> bool:
        """Whether the snapshot is being kept up with the store in the background."""
        is_running = self._thread is not None and self._thread.is_alive()
        is_stuck = time.monotonic() - self._followed_at > _STUCK_SECONDS
        return is_running and not is_stuck and not self.store_is_away

    @cached_property
    def is_simulated(self) -> bool:
        with self.database.read() as connection:
            return bool(counters.counter(connection, counters.SIMULATED))

    def refresh(self) -> None:
        """Catch up with the store, unless that is already being done in the background."""
        if not self._is_followed or self.follower.is_damaged:
            self.follower.catch_up()
            self.follower.embed_pending(_TEXTS_BEFORE_ANSWERING)
            self.follower.keep()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep up with the store in the background, so that no request waits for it."""
        self.refresh()
        if self.embedder.judge:  # asking loads the models, so that no request waits for them
            self.embedder.need_vector("")
        kind = "simulated capabilities" if self.is_simulated else "capabilities"
        log.info("%s %s in %s", f"{self.size:,}", kind, self.database.name)
        done = threading.Event()
        thread = threading.Thread(target=self._follow, args=[done], name="follower", daemon=True)
        self._thread, self._followed_at = thread, time.monotonic()
        thread.start()
        self._is_followed = True
        try:
            yield
        finally:
            self._is_followed = False
            done.set()
            thread.join(3)

    def resolve(
        self, intent: Intent, *, gates: Gates = NO_GATES, within: Gates = NO_GATES, every_copy: bool = False
    ) -> Plan:
        """The plan for exactly this intent. Surfaces come through a `Planner`, which adds the profile and budgets.

        `gates` are added to the intent's own. So are `within`, and what those stop is not even a near miss.
        """
        from catalogue.resolve.resolver import Resolver

        self.refresh()
        resolver = Resolver(intent, self.embedder, self.clock(), more=gates, within=within)
        if every_copy:
            resolver.copies_named = limits.LIST_ENTRIES
        plan = resolver.plan(self.follower.snapshot, self.follower.lock)
        self._planned.update(candidate.tool_id for candidate in plan.candidates)
        self._asked_about.update(candidate.tool_id for candidate in plan.candidates + plan.possible)
        self._asked_about.update(
            miss.tool_id for miss in plan.rejected if all(r.code is Code.STALE for r in miss.reasons)
        )
        return plan

    def placing(self, intent: Intent, tool_id: str) -> "Placing | None":
        """Where an admitted capability stands in the plan for this intent."""
        from catalogue.resolve.placing import placing
        from catalogue.resolve.resolver import Resolver

        if (capability := self.capability(tool_id)) is None:
            return None
        self.refresh()
        resolver = Resolver(intent, self.embedder, self.clock())
        return placing(resolver, self.follower.snapshot, self.follower.lock, capability.target_id)

    def note_interest(self) -> None:
        """Have the scheduler watch what recent plans returned, or rejected only as stale. Audits use the count."""
        tool_ids, self._asked_about = list(self._asked_about), set()
        planned, self._planned = self._planned, Counter()
        if tool_ids:
            with self.database.write() as connection:
                queue.watch(connection, tool_ids, self.clock())
                audits.count_plans(connection, planned)

    def find(self, need: str | None, gates: Gates, limit: int, cursor: str | None = None, offset: int = 0) -> "Found":
        from catalogue.resolve import browse

        self.refresh()
        if need and need.strip():
            return browse.search(self.follower, self.embedder, need, gates, self.clock(), limit, cursor)
        return browse.browse(self.follower, gates, self.clock(), limit, cursor, offset)

    def count_by_provider(self, gates: Gates) -> dict[str, int]:
        from catalogue.resolve import browse

        self.refresh()
        return browse.count_by_provider(self.follower, gates, self.clock())

    def capability(self, tool_id: str) -> Capability | None:
        """An admitted one, as the store has it now."""
        with self.database.read() as connection:
            admitted = lookup.admitted_named(tool_id)
            found = [capability for _, capability in verdicts.capabilities_where(connection, admitted)]
        return found[0] if len(found) == 1 else None

    def capabilities_where(self, which: Condition) -> list[Capability]:
        with self.database.read() as connection:
            return [capability for _, capability in verdicts.capabilities_where(connection, which) if capability]

    def dossiers(self, tool: str, limit: int = 20, *, within: Condition = EVERYTHING) -> list[Dossier]:
        """By tool id or URL."""
        with self.database.read() as connection:
            found = lookup.target_ids(connection, lookup.targets_named(tool) & within, limit)
            return [dossiers.dossier(connection, target_id, self.clock()) for target_id in found]

    def verdicts(
        self, subject: str, limit: int | None = None, cursor: str | None = None, *, for_operator: bool = False
    ) -> Verdicts:
        """For a URL, or for everything on a host or provider."""
        return self.verdicts_where(
            self.match_for(read_pasted(subject)).targets, limit, cursor, for_operator=for_operator
        )

    def verdicts_where(
        self, which: Condition, limit: int | None = None, cursor: str | None = None, *, for_operator: bool = False
    ) -> Verdicts:
        """Only the operator is shown a seed's sample."""
        where = lookup.later_than(which, place_of(cursor, 0))
        with self.database.read() as connection:
            ids = lookup.target_ids(connection, where, limit + 1 if limit else None)
            found = list(verdicts.verdicts(connection, where, limit=limit, for_operator=for_operator))
        return Verdicts(verdicts=found, next_cursor=cursor_of(ids[-2]) if len(ids) > len(found) else None)

    def match_for(self, pasted: Pasted) -> Match:
        with self.database.read() as connection:
            return match_for(connection, pasted)

    def count(self, which: Condition) -> int:
        with self.database.read() as connection:
            return lookup.count(connection, which)

    def page_of(self, which: Condition, limit: int, offset: int) -> Condition:
        """Those of the targets that are on one page, in order of first sighting."""
        with self.database.read() as connection:
            return lookup.targets_with_ids(lookup.target_ids(connection, which, limit, offset))

    def tool_ids(self, which: Condition) -> set[str]:
        with self.database.read() as connection:
            return lookup.tool_ids(connection, which)

    def verdicts_of(self, capabilities: Sequence[Capability]) -> list[Verdict]:
        ids = sorted(capability.target_id for capability in capabilities)
        with self.database.read() as connection:
            found = dict(zip(ids, verdicts.verdicts(connection, lookup.targets_with_ids(ids)), strict=True))
        return [found[capability.target_id] for capability in capabilities]

    def export(self, state: State | None = None) -> Iterator[Verdict]:
        """For the operator alone, since it holds seeds' samples."""
        with self.database.read() as connection:
            yield from verdicts.verdicts(connection, lookup.targets_in_state(state), for_operator=True)

    def export_with_labels(self, state: State | None = None) -> Iterator[LabelledVerdict]:
        with self.database.read() as connection:
            yield from verdicts.labelled_verdicts(connection, lookup.targets_in_state(state), self.clock())

    def changes(
        self,
        wanted: EventFilter = ALL_EVENTS,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        latest: bool = False,
        offset: int = 0,
        within: Condition = EVERYTHING,
    ) -> Changes:
        """Oldest first. With `latest`, the limit and the offset count from the newest."""
        after = place_of(cursor, 0)
        where = lookup.events_matching(wanted, after) & within
        with self.database.read() as connection:
            found = dossiers.events_where(connection, where, limit=limit, latest=latest, offset=offset)
        return Changes(changes=found, next_cursor=cursor_of(found[-1].id if found else after))

    def change_summary(self, wanted: EventFilter, *, within: Condition = EVERYTHING) -> ChangeSummary:
        with self.database.read() as connection:
            return summary_of(dossiers.count_events(connection, lookup.events_matching(wanted), within))

    def providers(self, within: Condition = EVERYTHING) -> list[Provider]:
        with self.database.read() as connection:
            return providers_where(connection, within)

    def stats(self, within: Condition = EVERYTHING) -> Stats:
        """`within` narrows the counts of targets and the backlog."""
        now = self.clock()
        with self.database.read() as connection:
            counts, backlog = counters.state_counts(connection, within), counters.backlog(connection, now, within)
            reports = [_public_report(one.report) for one in sources.load_sources(connection).values() if one.report]
            crawler = own_health(connection)
            return Stats(
                condition=condition_of(
                    vitals(connection, now), crawler, counters.backlog(connection, now), reports, now
                ),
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
            held = waits(connection, lookup.targets_with_tool_ids([verdict.tool_id for verdict in found]), now)
            crawler, backlog = own_health(connection), counters.backlog(connection, now)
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

    def _follow(self, done: threading.Event) -> None:
        texts_left = 0
        while not done.wait(0 if texts_left else _FOLLOW_SECONDS):
            try:
                self.follower.catch_up()
                texts_left = self.follower.embed_pending(_TEXTS_IN_BACKGROUND, threads=1)
                self.follower.keep()
            except Exception as error:  # whatever it was, the next try may succeed
                if not self.store_is_away:
                    log.warning("Answering from memory. %s", error, exc_info=not isinstance(error, StoreError))
                self.store_is_away, texts_left = True, 0
                continue
            self.store_is_away, self._followed_at = False, time.monotonic()
            with suppress(StoreError):  # a catalogue that may only be read still gives plans
                self.note_interest()


def _public_report(report: SourceReport) -> SourceReport:
    return report.without_keys().model_copy(update={"source": public_source(report.source)})
