"""The one query service. The command line and the API both call it, and it never contacts a merchant."""

import logging
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, or_, select

from catalogue.clock import Clock, system_clock
from catalogue.errors import InputError
from catalogue.history.dossier import Dossier
from catalogue.history.events import Event, EventKind
from catalogue.identity import UrlError, parse_address, url_key
from catalogue.reasons import State
from catalogue.resolve.intent import Intent
from catalogue.resolve.plan import Code, Plan
from catalogue.store import queue, reading, recalling
from catalogue.store.database import Database, StoreError
from catalogue.store.tables import events, targets
from catalogue.verdicts import Verdict

if TYPE_CHECKING:
    from catalogue.following import Follower
    from catalogue.search.embedding import Embedder

log = logging.getLogger(__name__)

_FOLLOW_SECONDS = 0.5
_TEXTS_BEFORE_ANSWERING = 1_000
_TEXTS_IN_BACKGROUND = 128


class Catalogue:
    def __init__(self, database: Database, clock: Clock = system_clock, model_folder: Path | None = None) -> None:
        self.database, self.clock = database, clock
        self._model_folder = model_folder
        self._asked_about: set[str] = set()
        self._is_followed = False

    @cached_property
    def embedder(self) -> "Embedder":
        from catalogue.search.embedding import shared_embedder  # slow to import, and only resolving needs it

        return shared_embedder(self._model_folder)

    @cached_property
    def follower(self) -> "Follower":
        from catalogue.following import Follower

        return Follower(self.database, self.embedder, self.clock)

    @property
    def size(self) -> int:
        return len(self.follower.snapshot.row_of)

    def refresh(self) -> None:
        """Catch up with the store."""
        self.follower.catch_up()
        self.follower.embed_pending(_TEXTS_BEFORE_ANSWERING)

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep up with the store in the background, so that no request waits for it."""
        done = threading.Event()

        def follow() -> None:
            texts_left = 0
            while not done.wait(0 if texts_left else _FOLLOW_SECONDS):
                try:
                    texts_left = 0
                    self.follower.catch_up()
                    self.note_interest()
                    texts_left = self.follower.embed_pending(_TEXTS_IN_BACKGROUND, threads=1)
                except StoreError as error:
                    log.warning("%s", error)

        self.refresh()
        self.embedder.vector("")  # loads the models
        thread = threading.Thread(target=follow, name="follower", daemon=True)
        thread.start()
        self._is_followed = True
        try:
            yield
        finally:
            self._is_followed = False
            done.set()
            thread.join(3)

    def resolve(self, intent: Intent, *, floor: float | None = None) -> Plan:
        """`floor` replaces the relevance floor, for measuring the ranking alone."""
        from catalogue.resolve.resolver import Resolver

        if not self._is_followed:
            self.refresh()
        plan = Resolver(intent, self.embedder, self.clock(), floor).plan(self.follower.snapshot, self.follower.lock)
        self._asked_about.update(candidate.tool_id for candidate in plan.candidates)
        self._asked_about.update(
            miss.tool_id for miss in plan.rejected if all(reason.code is Code.STALE for reason in miss.reasons)
        )
        return plan

    def note_interest(self) -> None:
        """Have the scheduler watch what recent plans returned, or rejected only as stale."""
        tool_ids, self._asked_about = list(self._asked_about), set()
        if tool_ids:
            with self.database.write() as connection:
                queue.watch(connection, tool_ids, self.clock())

    def dossiers(self, tool: str, limit: int = 20) -> list[Dossier]:
        """By tool id or URL."""
        which = targets_at(tool) if "://" in tool else targets.c.tool_id == storable(tool)
        with self.database.read() as connection:
            found = connection.scalars(select(targets.c.id).where(which).order_by(targets.c.id).limit(limit)).all()
            return [recalling.dossier(connection, target_id, self.clock()) for target_id in found]

    def changes(
        self,
        *,
        since: int = 0,
        after: int = 0,
        kinds: Collection[EventKind] = (),
        limit: int | None = None,
        latest: bool = False,
    ) -> list[Event]:
        where = [events.c.at >= since, events.c.id > after, *([events.c.kind.in_(kinds)] if kinds else [])]
        with self.database.read() as connection:
            return recalling.events_where(connection, *where, limit=limit, latest=latest)

    def verdicts(self, subject: str, limit: int | None = None) -> list[Verdict]:
        """For a URL, or for everything on a host or provider."""
        with self.database.read() as connection:
            return list(reading.verdicts(connection, targets_at(subject), limit=limit))

    def export(self, state: State | None = None) -> Iterator[Verdict]:
        with self.database.read() as connection:
            yield from reading.verdicts(connection, *([targets.c.state == state] if state else []))


def targets_at(subject: str) -> ColumnElement[bool]:
    """A URL finds its target under either scheme, since a listed http:// URL is tried as https://."""
    subject = subject.strip()
    try:
        address = parse_address(subject if "://" in subject else f"https://{subject}")
    except UrlError as error:
        raise InputError(f"The URL {error}, so it cannot be a target.") from None
    if address.path == "/" and not address.query:
        return or_(targets.c.host == address.host, targets.c.provider == address.host)
    rest = address.url.partition(":")[2]
    return targets.c.url_key.in_([url_key(f"{scheme}:{rest}") for scheme in ("http", "https")])


def storable(text: str) -> str:
    """Text to look up. No stored name holds NUL or a lone surrogate, and databases refuse to compare with them."""
    return text.strip() if text.isprintable() else ""
