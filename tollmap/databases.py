"""Finding the catalogue and the ledger from what the user did or did not name."""

from pathlib import Path

from catalogue.store.buying.ledger import ledger_of
from catalogue.store.db.database import Database
from tollmap.settings import DEFAULT_DB


def open_catalogue(named: str | None, *, create: bool = False) -> Database:
    return Database(named or DEFAULT_DB, create=create)


def open_ledger(named: str | None, *, create: bool = False) -> Database:
    """`create` is about a named database. The user's own ledger is made whenever it is needed."""
    if named:
        return ledger_of(Database(named, create=create), is_named=True)
    return ledger_of(Database(DEFAULT_DB) if Path(DEFAULT_DB).is_file() else None, is_named=False)
