"""From what the operator typed to an engine, for SQLite or PostgreSQL, and waiting for the turn to write on it."""

import sqlite3
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DisconnectionError, OperationalError

from catalogue.base.errors import InputError
from catalogue.base.forks import on_fork

WAIT_SECONDS = 60
# A server that has vanished is noticed within seconds, and so is a client that has, with any lock that it held.
POSTGRES_OPTIONS = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}


LOCK_SPACE = 402
_TRY_MS = 500
_SECONDS_WHEN_STOPPING = 2
_LOCK_NOT_AVAILABLE = "55P03"
# A writer that freezes must not hold every other up for ever.
_TAKE_POSTGRES_TURN = (
    f"SELECT set_config('lock_timeout', '{_TRY_MS}ms', true), pg_advisory_xact_lock({LOCK_SPACE}, 0),"
    f" set_config('lock_timeout', '{WAIT_SECONDS}s', true),"
    " set_config('idle_in_transaction_session_timeout', '2min', true)"
)

# Set once this process has been told to stop.
stopping = threading.Event()


def url_of(location: str) -> URL:
    """No message here repeats the location, which may hold a password."""
    if "://" not in location and "password=" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = make_url(location.strip())
    except (ArgumentError, ValueError):
        raise InputError("The database is neither a file path nor a URL such as postgresql://user@host/name.") from None
    if url.get_backend_name() == "sqlite" and url.database:
        return url
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("The database must be a file path, or a sqlite:/// or postgresql:// URL.")
    if "@" in f"{url.host}{url.database}":
        raise InputError("In a database URL, write the password's @ and / as %40 and %2F.")
    return url.set(drivername="postgresql+psycopg")


def name_of(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return url.database or ""
    return str(URL.create("postgresql", url.username, None, url.host, url.port, url.database))


def engine_for(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        # With no isolation level the driver starts no transaction of its own, so we choose the kind.
        engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS, "isolation_level": None}, max_overflow=-1)
        _reconnect_when_rewritten(engine, Path(name_of(url)))
        settings = ["PRAGMA foreign_keys=ON", f"PRAGMA journal_size_limit={64 << 20}"]
    else:
        engine = create_engine(url, connect_args=POSTGRES_OPTIONS, pool_pre_ping=True, max_overflow=-1)
        settings = [
            f"SET lock_timeout = '{WAIT_SECONDS}s'",
            "SET tcp_keepalives_idle = 10",
            "SET tcp_keepalives_interval = 3",
        ]

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        for setting in settings:
            connection.execute(setting)
        connection.commit()

    # Two processes must never share a connection. Idle ones are closed first, since SQLite's locks are not inherited.
    on_fork(engine, before=Engine.dispose, in_child=partial(Engine.dispose, close=False))
    return engine


def _reconnect_when_rewritten(engine: Engine, file: Path) -> None:
    """A connection keeps pages in memory, and would not notice that a backup was copied over its file."""

    def written_at() -> int | None:
        try:
            return file.stat().st_mtime_ns
        except OSError:
            return None

    @event.listens_for(engine, "checkout")
    def check(_connection: Any, record: Any, _proxy: Any) -> None:
        now = written_at()
        if record.info.setdefault("written_at", now) != now:
            raise DisconnectionError


def take_turn(connection: Connection) -> bool:
    """Begins a write transaction. False if the process is stopping and its turn did not come soon."""
    started = time.monotonic()
    while True:
        try:
            _try_for_turn(connection)
        except OperationalError as error:
            waited = time.monotonic() - started
            if not _is_locked(error) or waited >= WAIT_SECONDS:
                raise
            if stopping.is_set() and waited >= _SECONDS_WHEN_STOPPING:
                return False
            connection.rollback()
        else:
            return True


def _try_for_turn(connection: Connection) -> None:
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql(_TAKE_POSTGRES_TURN)
        return
    connection.exec_driver_sql(f"PRAGMA busy_timeout={_TRY_MS}").close()
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000}").close()


def _is_locked(error: OperationalError) -> bool:
    if isinstance(error.orig, sqlite3.Error):
        return error.orig.sqlite_errorname.startswith("SQLITE_BUSY")
    return getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE
