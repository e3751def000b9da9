"""Opening the database, and the transactions that everything else runs in."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection as Connection
from sqlalchemy import Table, bindparam, inspect, text, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from catalogue.base.errors import TollmapError
from catalogue.store import buying_tables as buying_tables  # so that migrations and copies see every table
from catalogue.store.engines import engine_for, name_of, url_of
from catalogue.store.tables import counters
from catalogue.store.turns import take_turn

SCHEMA_VERSION = "0004"
VERSION_TABLE = "tollmap_version"
_DISK_FULL = re.compile("disk is full|disk I/O error|No space left")
_CHUNK = 500
# A reader that is further behind than this many revisions starts afresh.
_TRAIL_LENGTH = 10_000

T = TypeVar("T")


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
        from catalogue.store.migrations import upgrade  # Alembic is slow to import, and seldom needed

        if self.path:
            with self.translated(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        with self.write() as connection:
            upgrade(connection)


def chunks(items: Sequence[T], size: int = _CHUNK) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def dialect_insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        statement = dialect_insert(connection, table)
        keys = table.primary_key.columns.keys()
        changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
        connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def insert_all(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)


def update_all(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row has the same keys: the columns to set, and `row_id`."""
    if rows:
        connection.execute(update(table).where(table.c.id == bindparam("row_id")), rows)


def next_revision(connection: Connection) -> int:
    """Readers follow the store by this number. Writers take turns, so revisions commit in order.

    A restored database uses the same numbers again, so each also leaves a random token that no other history has.
    """
    bump = update(counters).where(counters.c.name == "revision").values(value=counters.c.value + 1)
    revision = int(connection.execute(bump.returning(counters.c.value)).scalar_one())
    upsert(connection, counters, [{"name": token_counter(revision), "value": secrets.randbits(62)}])
    return revision


def token_counter(revision: int) -> str:
    return f"trail:{revision % _TRAIL_LENGTH}"
