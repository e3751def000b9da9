"""The one query service. Every surface is a thin caller of it, and it contacts no merchant itself."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from catalogue.base import limits
from catalogue.base.clock import Clock, system_clock
from catalogue.base.forks import on_fork
from catalogue.gates.gates import NO_GATES, Gates
from catalogue.history.dossier import Dossier
from catalogue.intent.intent import Intent
from catalogue.model.browsing import AS_FOUND, Listing
from catalogue.model.plan import Plan
from catalogue.model.topics import Topic
from catalogue.query.freshening import (
    NOT_PROBED_IN_TIME,
    has_crawler,
    notices_without_a_crawler,
    probe_now,
    stale_matches,
)
from catalogue.query.records import Records
from catalogue.store.buying.journal import count_plans
from catalogue.store.crawl import demand
from catalogue.store.db.database import Database, StoreError
from catalogue.store.read.filters import EVERYTHING, Filter, targets_with_tool_ids

if TYPE_CHECKING:
    from catalogue.query.last_reader import LastReader
    from catalogue.resolve.browse import CapabilityPage
    from catalogue.resolve.placing import Placing
    from catalogue.search.embedding import Embedder
    from catalogue.search.judge import Judge
    from catalogue.search.language_model import LanguageModel
    from catalogue.snapshot.follower import Follower

log = logging.getLogger(__name__)

_FOLLOW_SECONDS = 0.5
# Long enough for a fork that is waiting to get its turn.
_BREATH_SECONDS = 0.001
# Longer than the longest wait for a writer's turn.
_STUCK_SECONDS = 120
_TEXTS_BEFORE_ANSWERING = 1_000
_TEXTS_IN_BACKGROUND = 128
_PROBED_ON_DEMAND = 3


class Catalogue(Records):
    """A stored catalogue, opened for questions. To its records it adds plans and listings, from a snapshot.

    Ranking's libraries are slow to import, so only the methods that rank load them.
    """

    def __init__(
        self,
        database: Database,
        clock: Clock = system_clock,
        model_folder: Path | None = None,
        judge: "Judge | None" = None,
        language_model: "LanguageModel | None" = None,
    ) -> None:
        """`judge` takes the place of the one in the package. A `language_model` decides what it is unsure of."""
        super().__init__(database, clock)
        self.store_is_away = False
        self._model_folder = model_folder
        self._judge = judge
        self._language_model = language_model
        self._asked_about: Counter[str] = Counter()
        self._planned: Counter[str] = Counter()
        self._is_followed = False
        self._thread: threading.Thread | None = None
        self._followed_at = 0.0
        # A fork waits for the background thread to be between rounds, since SQLite cannot inherit a transaction.
        self._round = threading.Lock()
        on_fork(
            self,
            before=lambda own: own._round.acquire(),
            in_parent=lambda own: own._round.release(),
            in_child=Catalogue._start_alone,
        )

    @cached_property
    def embedder(self) -> "Embedder":
        from catalogue.search.embedding import shared_embedder

        return shared_embedder(self._model_folder)

    @property
    def judge(self) -> "Judge | None":
        """None while the sentence model is missing, since a judge reads the first stage's cosine."""
        from catalogue.search.judge import shipped_judge

        if self.embedder.sentences is None:
            return None
        return self._judge or shipped_judge(self.embedder)

    @cached_property
    def _last_reader(self) -> "LastReader | None":
        if self._language_model is None:
            return None
        from catalogue.query.last_reader import LastReader

        return LastReader(self._language_model, self.database, self.clock)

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

    def refresh(self) -> None:
        """Catch up with the store, unless that is already being done in the background."""
        if not self._is_followed or self.follower.is_damaged:
            self.follower.catch_up()
            self.follower.embed_pending(_TEXTS_BEFORE_ANSWERING)
            self.follower.keep()

    def catch_up(self) -> None:
        """At once, for a change of our own that the very next plan must know of."""
        with self._round:
            self.follower.catch_up()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep up with the store in the background, so that no request waits for it."""
        self.refresh()
        self._load_models()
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
        self,
        intent: Intent,
        *,
        gates: Gates = NO_GATES,
        within: Gates = NO_GATES,
        for_reading: bool = False,
        may_ask: bool = True,
    ) -> Plan:
        """The plan for exactly this intent. A surface first binds it to its `StandingProfile`.

        `gates` are added to the intent's own. So are `within`, and what those stop is not even a near miss.
        A plan `for_reading` names every copy, and does not count as an agent's interest in what it holds.
        Without `may_ask`, the language model's earlier answers are used, and it is asked nothing new.
        """
        from catalogue.resolve.resolver import Resolver

        self.refresh()
        reader = None if for_reading else self._last_reader
        pick = partial(reader.pick, may_ask=may_ask, is_away=self.store_is_away) if reader else None

        asked_at = self.clock()  # a probe that is made for this plan is then fresh enough for any limit

        def planned(*, at_any_age: bool = False) -> Plan:
            resolver = Resolver(intent, self.embedder, self.judge, asked_at, gates, within, pick, at_any_age)
            if for_reading:
                resolver.copies_named = limits.LIST_ENTRIES
            return resolver.plan(self.follower.snapshot, self.follower.lock)

        plan = planned()
        if not for_reading:
            if stale_matches(plan) and not self.store_is_away:
                with suppress(StoreError):  # a catalogue that may only be read still gives plans
                    plan = self._freshened(plan, planned)
            self._remember(plan)
        return plan

    def _freshened(self, plan: Plan, planned: Callable[..., Plan]) -> Plan:
        """The plan again, after a probe of what it would have selected at any age."""
        if not has_crawler(self.database, self.clock()):
            plan.notices += notices_without_a_crawler(plan)
            return plan
        best = [candidate.tool_id for candidate in planned(at_any_age=True).candidates[:_PROBED_ON_DEMAND]]
        if not best or (plan.selected and plan.selected.tool_id == best[0]):
            return plan
        fresh = {match.tool_id for match in plan.candidates + plan.possible}
        if stale := [tool_id for tool_id in best if tool_id not in fresh]:
            probe_now(self.database, self.clock, stale)
        self.catch_up()
        plan = planned()
        if best[0] in stale_matches(plan):
            plan.notices.append(NOT_PROBED_IN_TIME)
        return plan

    def placing(self, intent: Intent, tool_id: str) -> "Placing | None":
        """Where an admitted capability stands in the plan for this intent."""
        from catalogue.resolve.placing import placing
        from catalogue.resolve.resolver import Resolver

        if (capability := self.capability(tool_id)) is None:
            return None
        self.refresh()
        resolver = Resolver(intent, self.embedder, self.judge, self.clock())
        return placing(resolver, self.follower.snapshot, self.follower.lock, capability.target_id)

    def note_interest(self) -> None:
        """Tells the scheduler what recent plans returned, or rejected only as stale. Audits use the count."""
        asked_about, self._asked_about = self._asked_about, Counter()
        planned, self._planned = self._planned, Counter()
        if asked_about:
            with self.database.write() as connection:
                demand.note_plans(connection, asked_about, self.clock())
                count_plans(connection, planned)

    def find(
        self,
        need: str | None,
        gates: Gates,
        limit: int,
        cursor: str | None = None,
        offset: int = 0,
        listing: Listing = AS_FOUND,
    ) -> "CapabilityPage":
        from catalogue.resolve import browse

        follower, now = self.current(), self.clock()
        if need and need.strip():
            return browse.search(follower, self.embedder, self.judge, need, gates, now, listing, limit, cursor)
        return browse.browse(follower, gates, now, listing, limit, cursor, offset)

    def current(self) -> "Follower":
        self.refresh()
        return self.follower

    def dossiers(self, tool: str, limit: int = 20, *, within: Filter = EVERYTHING) -> list[Dossier]:
        found = super().dossiers(tool, limit, within=within)
        topics = self.stored_topics(targets_with_tool_ids([dossier.tool_id for dossier in found])) if found else {}
        for dossier in found:
            dossier.topic = topics.get(dossier.tool_id)
        return found

    def finish_embedding(self) -> None:
        """For a one-off command that counts or lists every topic. It takes long only once, after an upgrade."""
        from catalogue.snapshot.follower import embed_new_texts

        embed_new_texts(self.database, self.embedder, lambda: False, lambda done, count: None)

    def stored_topics(self, which: Filter = EVERYTHING) -> dict[str, Topic | None]:
        """By tool id. It loads neither the snapshot nor a model."""
        from catalogue.store.read.topics import topics_where

        with self.database.read() as connection:
            return topics_where(connection, which, self.embedder.fingerprint)

    def _remember(self, plan: Plan) -> None:
        self._planned.update(candidate.tool_id for candidate in plan.candidates)
        self._asked_about.update(match.tool_id for match in plan.candidates or plan.possible)
        self._asked_about.update(stale_matches(plan))

    def _load_models(self) -> None:
        """Asking loads them, so that no request waits for them."""
        if self.judge:
            self.embedder.need_vector("")

    def _start_alone(self) -> None:
        """A forked child has no background thread, and another thread may have left the snapshot locked."""
        vars(self).pop("follower", None)
        vars(self).pop("_last_reader", None)
        self._round = threading.Lock()
        self._is_followed = self.store_is_away = False
        self._asked_about, self._planned = Counter(), Counter()

    def _follow(self, done: threading.Event) -> None:
        texts_left = 0
        while not done.wait(_BREATH_SECONDS if texts_left else _FOLLOW_SECONDS):
            with self._round:
                texts_left = self._follow_once()

    def _follow_once(self) -> int:
        """Gives how many texts are still to be embedded."""
        try:
            self._load_models()
            self.follower.catch_up()
            texts_left = self.follower.embed_pending(_TEXTS_IN_BACKGROUND, threads=1)
            self.follower.keep()
        except Exception as error:  # whatever it was, the next try may succeed
            if not self.store_is_away:
                log.warning("Answering from memory. %s", error, exc_info=not isinstance(error, StoreError))
            self.store_is_away = True
            return 0
        self.store_is_away, self._followed_at = False, time.monotonic()
        with suppress(StoreError):  # a catalogue that may only be read still gives plans
            self.note_interest()
        return texts_left
