"""Backups, and moving a catalogue to another database. Neither ever overwrites anything."""

import shutil
import time
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from sqlalchemy import Connection, Table, delete, func, select
from sqlalchemy.exc import IntegrityError
from sqlmodel import SQLModel

from catalogue.base.errors import InputError
from catalogue.store.buying.ledger import make_whole
from catalogue.store.db.database import Database, StoreError
from catalogue.store.db.tables import counters
from catalogue.store.public_copy import PublicCopy

_ROWS_AT_ONCE = 2_000
_DRAFT_PREFIX = ".tollmap-backup-"
_SECONDS_TO_LOCK = 60


def copy(source: Database, target: Database, *, catalogue_only: bool = False) -> dict[str, int]:
    """Everything as of one moment, in one transaction that commits only if every table's count agrees."""
    tables = SQLModel.metadata.sorted_tables
    with source.read() as reading, target.write() as writing:
        if any(_count(writing, table) for table in tables if table is not counters):
            raise InputError(f"{target.name} already holds data. Copy into an empty database.")
        writing.execute(delete(counters))
        public, counts = PublicCopy(reading) if catalogue_only else None, Counter[str]()
        for table in tables:
            stored = map(dict, reading.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).mappings())
            rows = public.rows(table, stored) if public else stored
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                counts[table.name] += len(batch)
                try:
                    writing.execute(table.insert(), batch)
                except IntegrityError:
                    raise StoreError(f"{source.name} is damaged ({table.name}), so nothing was written.") from None
            if writing.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
                writing.execute(
                    select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column)))
                )
        if not catalogue_only:
            counts = Counter({table.name: _count(reading, table) for table in tables})
        if differing := [table.name for table in tables if _count(writing, table) != counts[table.name]]:
            raise StoreError(f"The copy of {', '.join(differing)} is incomplete, so nothing was written.")
        make_whole(writing)
        return {table.name: _count(writing, table) for table in tables}


def back_up(source: Database, file: Path, *, catalogue_only: bool = False) -> dict[str, int]:
    """A backup is a SQLite catalogue, whichever database it came from. The file appears only once it is whole."""
    if file.exists():
        raise InputError(f"{file} already exists. Name a new file.")
    try:
        _remove_abandoned_drafts(file.parent)
        with TemporaryDirectory(dir=file.parent, prefix=_DRAFT_PREFIX) as folder, FileLock(Path(folder, "lock")):
            draft = Database(str(Path(folder, "backup.db")), create=True)
            counts = copy(source, draft, catalogue_only=catalogue_only)
            with draft.translated(), draft.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            draft.close()
            Path(draft.name).rename(file)
    except OSError as error:
        raise StoreError(f"Cannot write {file}: {error.strerror}") from None
    return counts


def _remove_abandoned_drafts(parent: Path) -> None:
    """A backup locks its folder before it writes there, and the lock ends with its process."""
    for folder in parent.glob(f"{_DRAFT_PREFIX}*"):
        with suppress(OSError):  # it is locked, or it is somebody else's
            has_begun = (folder / "backup.db").exists() or time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK
            if has_begun and not folder.is_symlink():
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder)


def _count(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.count()).select_from(table)) or 0
