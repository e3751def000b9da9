"""The operation journal. A step is written before it is taken, so that after a crash nothing is taken twice."""

import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import ClassVar, Generic, TypeVar, Unpack

from pydantic import Field

from catalogue.base.clock import Clock, moment
from catalogue.base.jsontext import dump, parse_records
from catalogue.base.wire import Reply
from catalogue.store.buying.journal import Matching, awaited_operations, find_operations, save_operation
from catalogue.store.db.database import Connection, Database
from catalogue.store.db.locks import Lock

_LOCKS = 251


def new_operation_id() -> str:
    return f"op_{secrets.token_hex(12)}"


class JournalEntry(Reply):
    step: str
    at: datetime


class Operation(Reply):
    """Something that moves money in steps: a purchase, a forward or a mandate's run."""

    KIND: ClassVar[str]

    id: str = Field(default_factory=new_operation_id)
    owner: str
    key: str
    is_open: bool = Field(True, description="Whether the chain may still change its outcome.")
    steps: list[JournalEntry] = Field(default_factory=list)

    @property
    def step(self) -> str:
        return self.steps[-1].step

    @property
    def awaited(self) -> str | None:
        """What a repeat of its request finds it by, for as long as nobody has received its outcome."""
        return None


AnyOperation = TypeVar("AnyOperation", bound=Operation)


class Journal(Generic[AnyOperation]):
    """The stored operations of one kind, and the locks under which they move on."""

    def __init__(self, database: Database, model: type[AnyOperation], clock: Clock) -> None:
        self.database, self._model, self._clock = database, model, clock

    @contextmanager
    def step(self, record: AnyOperation, step: str) -> Iterator[Connection]:
        """Writes the record, and whatever else the caller does with the connection, or none of it."""
        record.steps.append(JournalEntry(step=step, at=moment(self._clock())))
        row = {
            "id": record.id,
            "kind": record.KIND,
            "owner": record.owner,
            "key": record.key,
            "is_open": record.is_open,
            "awaited": record.awaited,
        }
        stored = {
            "created_at": int(record.steps[0].at.timestamp() * 1000),
            "record": dump(record.model_dump(mode="json")),
        }
        try:
            with self.database.write() as connection:
                save_operation(connection, row | stored)
                yield connection
        except BaseException:
            record.steps.pop()
            raise

    def write(self, record: AnyOperation, step: str) -> None:
        with self.step(record, step):
            pass

    def find(
        self, *, limit: int | None = None, within: Connection | None = None, **matching: Unpack[Matching]
    ) -> list[AnyOperation]:
        """Newest first."""
        if within is None:
            with self.database.read() as connection:
                return self.find(limit=limit, within=connection, **matching)
        found = find_operations(within, self._model.KIND, limit, **matching)
        return [self._model.model_validate(parse_records(text)) for text in found]

    def awaited(self, owner: str, within: Connection) -> list[AnyOperation]:
        """Those whose outcome nobody has received."""
        found = awaited_operations(within, self._model.KIND, owner)
        return [self._model.model_validate(parse_records(text)) for text in found]

    def by_key(self, owner: str, key: str) -> AnyOperation | None:
        return next(iter(self.find(owner=owner, key=key)), None)

    def by_id(self, owner: str, operation_id: str) -> AnyOperation | None:
        """Only its owner can read an operation."""
        if not operation_id.isprintable():
            return None
        return next(iter(self.find(owner=owner, id=operation_id)), None)

    @contextmanager
    def asking(self, request_hash: str) -> Iterator[None]:
        """Identical requests take turns. It is always taken before `driving`, never inside it."""
        with Lock(self.database, f"{self._model.KIND}-request-{zlib.crc32(request_hash.encode()) % _LOCKS}") as lock:
            lock.take(wait=True)
            yield

    @contextmanager
    def driving(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """One process at a time moves an operation on. Yields False if another is and we would not wait."""
        with Lock(self.database, f"{self._model.KIND}-{zlib.crc32(name.encode()) % _LOCKS}") as lock:
            yield lock.take(wait=wait)
