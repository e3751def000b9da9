"""An agent's stored mandates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from buyer.client.context import BuyerContext
from buyer.errors import BuyError, BuyErrorCode
from buyer.journal import Journal
from buyer.mandates.mandate import Ending, Mandate
from buyer.mandates.runs import Run
from catalogue.base.clock import SECOND, Clock, system_clock
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.store.buying.journal import add_mandate, find_mandates, load_mandate, save_mandate
from catalogue.store.db.database import Connection, Database


@dataclass(frozen=True)
class Book:
    """One agent's mandates and their runs, as stored."""

    database: Database
    owner: str
    clock: Clock = system_clock

    @classmethod
    def of(cls, context: BuyerContext) -> "Book":
        return cls(context.database, context.agent, context.clock)

    @property
    def now(self) -> int:
        return self.clock() // SECOND

    @property
    def journal(self) -> Journal[Run]:
        return Journal(self.database, Run, self.clock)

    def all(self, **matching: str) -> list[Mandate]:
        """Newest first."""
        with self.database.read() as connection:
            return self._find(connection, **matching)

    def named(self, name: str) -> Mandate:
        """By id or, for a key, the live one or else the newest."""
        if not (found := name.isprintable() and (self.all(id=name) or self.all(key=name))):
            raise BuyError(BuyErrorCode.UNKNOWN_OPERATION, "This agent has no mandate with that id or key.")
        if len(live := self.live(found)) > 1:
            raise InputError(f"Several wallets have a live mandate with that key. Give an id, such as {live[0].id}.")
        return (live or found)[0]

    def live(self, among: list[Mandate]) -> list[Mandate]:
        return [mandate for mandate in among if mandate.state(self.now) == "active"]

    def runs(self, mandate: Mandate) -> list[Run]:
        return self.journal.find(owner=mandate.id)

    def has_unfinished_run(self, mandate: Mandate) -> bool:
        """While it has one, its contracts may have an allowance."""
        return bool(self.journal.find(owner=mandate.id, is_open=True, limit=1))

    def shown(self, mandate: Mandate) -> Json:
        return mandate.shown(self.now) | {"has_unfinished_run": self.has_unfinished_run(mandate)}

    def add(self, mandate: Mandate) -> Mandate:
        """If another process got the same key approved meanwhile, that one is kept and returned."""
        with self.database.write() as connection:
            same_key = self._find(connection, key=mandate.terms.key, wallet=mandate.wallet)
            if live := self.live(same_key):
                return live[0]
            row = {"id": mandate.id, "owner": self.owner, "key": mandate.terms.key, "wallet": mandate.wallet}
            order = {"created_at": self.clock(), "generation": len(same_key)}
            add_mandate(connection, row | order | {"record": mandate.model_dump_json()})
        return mandate

    def end(self, name: str, how: Ending) -> Mandate:
        """Only the record. `end_mandate` also zeroes the allowances."""
        mandate_id = self.named(name).id
        with self.database.write() as connection, changing(connection, mandate_id) as mandate:
            mandate.ended = mandate.ended or how
        return mandate

    def mark_reported(self, mandate: Mandate, url_hash: str) -> None:
        """From now on, that URL is fetched afresh."""
        with self.database.write() as connection, changing(connection, mandate.id) as current:
            current.unreported.pop(url_hash, None)

    def _find(self, connection: Connection, **matching: str) -> list[Mandate]:
        return [Mandate.model_validate_json(record) for record in find_mandates(connection, self.owner, **matching)]


def stored(connection: Connection, mandate_id: str) -> Mandate:
    return Mandate.model_validate_json(load_mandate(connection, mandate_id))


@contextmanager
def changing(connection: Connection, mandate_id: str) -> Iterator[Mandate]:
    """Within a write, where writers take turns, so limits hold across processes."""
    yield (mandate := stored(connection, mandate_id))
    save_mandate(connection, mandate_id, mandate.model_dump_json())
