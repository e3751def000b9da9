"""Opening the database, and the transactions that everything else runs in."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, Table, bindparam, create_engine, event, inspect, make_url, text, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from catalogue.errors import InputError, TollmapError
from catalogue.store.tables import counters

SCHEMA_VERSION = "0001"
VERSION_TABLE = "tollmap_version"
_BUSY_SECONDS = 60
_CHUNK = 500

T = TypeVar("T")


class StoreError(TollmapError):
    """The database cannot be used."""


class Database:
    def __init__(self, location: str, *, create: bool = False) -> None:
        """`location` is a file path or a database URL. Migrations are applied before this returns."""
        url = _url_of(location)
        self._location = location
        self.path = Path(url.database or "")
        self.name = str(self.path)
        if not create and not self.path.is_file():
            raise StoreError(f"There is no catalogue at {self.name}. Run `tollmap crawl` first, or pass --db.")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot create {self.name}: {error.strerror}") from None
        self.engine = _sqlite_engine(url)
        self._migrate()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens connections of its own."""
        return Database, (self._location,)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view, which blocks no writer."""
        with self._translated(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commits on leaving. Writers take turns, so what one reads stays true until it commits."""
        with self._translated(), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def sole_crawler(self) -> Iterator[bool]:
        """Whether we got the right to crawl. The system takes it back from a process that is killed."""
        lock = FileLock(f"{self.path.resolve()}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise StoreError(f"Cannot use the database {self.name}: {error.orig}") from error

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

        with self._translated(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        with self.write() as connection:
            upgrade(connection)


def _url_of(location: str) -> URL:
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise InputError("--db is not a file path or a database URL.") from None
    if url.get_backend_name() != "sqlite" or not url.database:
        raise InputError("--db must be a file path or a sqlite:/// URL.")
    return url


def _sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver starts no transaction of its own, so read() and write() choose the kind.
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute(f"PRAGMA journal_size_limit={64 << 20}")

    return engine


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
    """Readers follow the store by this number. Its row stays locked until commit, so revisions commit in order."""
    bump = update(counters).where(counters.c.name == "revision").values(value=counters.c.value + 1)
    return int(connection.execute(bump.returning(counters.c.value)).scalar_one())
