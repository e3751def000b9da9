"""Opening the database, and the transactions that everything else runs in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection as Connection
from sqlalchemy import inspect, text
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from catalogue.base.errors import TollmapError
from catalogue.store.db.engines import engine_for, name_of, take_turn, url_of
from catalogue.store.db.tables import VERSION_TABLE

SCHEMA_VERSION = "0004"
_DISK_FULL = re.compile("disk is full|disk I/O error|No space left")


class StoreError(TollmapError):
    """The database cannot be used."""


class Database:
    def __init__(self, location: str, *, create: bool = False) -> None:
        """`location` is a file path or a database URL. Migrations are applied before this returns."""
        url = url_of(location)
        self._location, self.name = location, name_of(url)
        self.path = Path(self.name) if url.get_backend_name() == "sqlite" else None
        if self.path and not self.path.is_file():
            if not create:
                raise StoreError(f"There is no catalogue at {self.name}. Run `tollmap crawl` first, or pass --db.")
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)  # it may come to hold seeds' headers, buyers' inputs and paid answers
            except OSError as error:
                raise StoreError(f"Cannot create {self.name}: {error.strerror}") from None
        self._file = self._file_identity()
        self.engine = engine_for(url)
        self._migrate()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens connections of its own."""
        return Database, (self._location,)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view, which blocks no writer."""
        self._require_same_file()
        with self.translated(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commits on leaving. Writers take turns, so what one reads stays true, and row numbers commit in order."""
        self._require_same_file()
        with self.translated(), self.engine.connect() as connection:
            if not take_turn(connection):
                raise StoreError(f"The database {self.name} is locked, and this process is stopping.")
            yield connection
            connection.commit()

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, DataError):
            raise
        except DBAPIError as error:
            said = str(error.orig).strip().partition("\n")[0]
            advice = " Free some disk space; nothing that was stored is lost." if _DISK_FULL.search(said) else ""
            raise StoreError(f"Cannot use the database {self.name}: {said.rstrip('.')}.{advice}") from None

    def install(self, table: str, script: str) -> None:
        """Runs a library's own schema script, unless the table shows that this was done before."""
        with self.write() as connection:
            if not inspect(connection).has_table(table):
                connection.exec_driver_sql(script.replace("%", "%%"))

    def close(self) -> None:
        self.engine.dispose()

    @property
    def was_replaced(self) -> bool:
        return self._file_identity() != self._file

    def _file_identity(self) -> int | None:
        try:
            return self.path.stat().st_ino if self.path else None
        except OSError:
            return None

    def _require_same_file(self) -> None:
        """Open connections still read the old file, and a new one would mix the old file's log into the new file."""
        if self.was_replaced:
            raise StoreError(
                f"{self.name} was replaced or removed while in use. Stop tollmap, delete the -wal and -shm files"
                " beside it, and start again."
            )

    def _migrate(self) -> None:
        with self.read() as connection:
            tables = inspect(connection).get_table_names()
            if tables and VERSION_TABLE not in tables:
                raise StoreError(f"{self.name} is some other program's database. Pass another --db.")
            version = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) if tables else None
        if version == SCHEMA_VERSION:
            return
        if version is not None and version > SCHEMA_VERSION:
            raise StoreError(f"{self.name} was written by a newer tollmap (format {version}). Upgrade tollmap.")
        from catalogue.store.db.migrations import upgrade  # Alembic is slow to import, and seldom needed

        if self.path:
            with self.translated(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        with self.write() as connection:
            upgrade(connection)
