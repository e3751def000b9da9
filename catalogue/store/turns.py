"""Waiting for the turn to write, in short tries, so that a process that is told to stop need not wait long."""

import sqlite3
import threading
import time

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from catalogue.store.engines import WAIT_SECONDS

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
