"""Named locks that the system or the server takes back from a process that dies."""

import threading
import time
import zlib
from contextlib import suppress
from typing import Self

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError

from catalogue.store.db.database import Database, StoreError
from catalogue.store.db.engines import LOCK_SPACE

_HELD_LOCKS = text(
    "SELECT objid FROM pg_locks JOIN pg_database ON pg_database.oid = database"
    " WHERE locktype = 'advisory' AND classid = :space AND datname = current_database()"
)


def lock_number(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1


def held_lock_numbers(connection: Connection) -> set[int]:
    """The locks that any session holds on this PostgreSQL database."""
    return set(connection.scalars(_HELD_LOCKS, {"space": LOCK_SPACE}))


class Lock:
    """One named lock: a file lock beside a SQLite database, or an advisory lock on PostgreSQL."""

    def __init__(self, database: Database, name: str) -> None:
        self._database, self._name = database, name
        self._file = FileLock(f"{database.path.resolve()}-locks/{name}", thread_local=False) if database.path else None
        self._session: Connection | None = None
        self._one_thread = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def take(self, *, wait: bool = False) -> bool:
        """True if we hold it now, whether or not we did before."""
        while not (taken := self._try()) and wait:
            time.sleep(0.05)
        return taken

    def _try(self) -> bool:
        with self._one_thread:
            if self.is_held():
                return True
            if self._file is None:
                return self._take_from_server()
            try:
                self._file.acquire(blocking=False)
            except Timeout:
                return False
            except OSError as error:
                raise StoreError(f"Cannot lock {self._database.name}: {error.strerror}") from None
            return True

    def is_held(self) -> bool:
        """A PostgreSQL lock ends with its session, as when the server restarts."""
        with self._one_thread:
            if self._session:
                try:
                    self._session.execute(select(1))
                except DBAPIError:
                    self.release()
            return self._file.is_locked if self._file else self._session is not None

    def release(self) -> None:
        with self._one_thread:
            if self._file:
                self._file.release()
            elif self._session:
                session, self._session = self._session, None
                with suppress(DBAPIError):
                    if not session.invalidated:
                        session.execute(select(func.pg_advisory_unlock_all()))
                session.close()

    def _take_from_server(self) -> bool:
        with self._database.translated():
            session = self._database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            try:
                if session.scalar(select(func.pg_try_advisory_lock(LOCK_SPACE, lock_number(self._name)))):
                    self._session = session
            finally:
                if self._session is None:
                    session.close()
        return self._session is not None
