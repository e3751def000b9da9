"""The one query service. The command line and the API both call it, and it never contacts a merchant."""

import threading
from collections.abc import Iterator

from sqlalchemy import ColumnElement, or_

from catalogue.capability import Capability
from catalogue.clock import Clock, system_clock
from catalogue.errors import InputError
from catalogue.identity import UrlError, parse_address, url_key
from catalogue.reasons import State
from catalogue.resolve.intent import Intent
from catalogue.resolve.plan import Plan
from catalogue.resolve.resolver import resolve
from catalogue.store import reading
from catalogue.store.database import Database
from catalogue.store.tables import targets
from catalogue.verdicts import Verdict


class Catalogue:
    def __init__(self, database: Database, clock: Clock = system_clock) -> None:
        self.database, self.clock = database, clock
        self._capabilities: dict[int, Capability] = {}
        self._revision = 0
        self._lock = threading.Lock()

    def refresh(self) -> int:
        """Catch up with the store, and return how many capabilities there are."""
        with self._lock, self.database.read() as connection:
            revision = reading.current_revision(connection)
            for target_id, capability in reading.capabilities_since(connection, self._revision):
                if capability:
                    self._capabilities[target_id] = capability
                else:
                    self._capabilities.pop(target_id, None)
            self._revision = revision
            return len(self._capabilities)

    def resolve(self, intent: Intent) -> Plan:
        self.refresh()
        with self._lock:
            return resolve(intent, self._capabilities.values(), self.clock())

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
