"""The rows that budgets are summed from, and which database holds them.

It is one file in the user's data folder, so that no change of folder starts a fresh budget, unless the user names a
database. A catalogue that is used without being named hands its records over to that file and points to it from then
on, so naming it later finds the same ledger.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import Connection, Row, RowMapping, delete, or_, select, update
from sqlalchemy.exc import IntegrityError

from catalogue.base.jsontext import dump, parse_records
from catalogue.store.db.counters import counter, set_counter
from catalogue.store.db.database import Database, StoreError
from catalogue.store.db.statements import dialect_insert, insert_all
from catalogue.store.db.tables import mandates, operations, spends

Spend = Row[Any]

_HANDED_OVER = "ledger_handed_over"
# A forward is the service's record, and stays with the catalogue that it names a target of.
_BUYERS_OWN = operations.c.kind != "forward"


def add_spend(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(spends.insert(), row)


def settle_spend(connection: Connection, operation_id: str, charged: int, now: int) -> None:
    connection.execute(update(spends).filter_by(operation_id=operation_id).values(charged=str(charged), counted_at=now))


def held_amount(connection: Connection, network: str, asset: str) -> int:
    """What every agent has reserved of one token, and not yet settled."""
    amounts = connection.scalars(select(spends.c.reserved).filter_by(network=network, asset=asset, charged=None))
    return sum(map(int, amounts))


def spends_of(connection: Connection, agent: str, since: int, session: str | None) -> list[Spend]:
    """An agent's spends that are unsettled, or later than `since`, or in `session`."""
    counts = [spends.c.charged.is_(None), spends.c.counted_at > since]
    if session is not None:
        counts.append(spends.c.session == session)
    return list(connection.execute(select(spends).where(spends.c.agent == agent, or_(*counts))))


def users_ledger() -> Database:
    return Database(str(Path(user_data_path("tollmap"), "ledger.db")), create=True)


def ledger_of(database: Database | None, *, is_named: bool) -> Database:
    """`database` is the one that the user named, or else the one in the current folder, if there is one."""
    if database is None:
        return users_ledger()
    with database.read() as connection:
        if has_handed_over(connection):
            return users_ledger()
    if is_named:
        return database
    ledger = users_ledger()
    _hand_over(database, ledger)
    return ledger


def has_handed_over(connection: Connection) -> bool:
    return bool(counter(connection, _HANDED_OVER))


def make_whole(copy: Connection) -> None:
    """Gives a catalogue's copy the records that the original handed over, so that the copy stands alone."""
    if has_handed_over(copy):
        ledger = users_ledger()
        with ledger.read() as reading:
            _merge(reading, copy)
        ledger.close()
        set_counter(copy, _HANDED_OVER, 0)


def _hand_over(database: Database, ledger: Database) -> None:
    """The ledger commits first, and merging twice adds nothing, so a crash between the two loses nothing."""
    with database.write() as giving:
        try:
            with ledger.write() as taking:
                _merge(giving, taking)
        except IntegrityError:
            raise StoreError(
                f"{database.name} and {ledger.name} each hold a mandate or run of the same name, so they cannot become "
                f"one ledger. Pass --db {database.name} to go on using this folder's."
            ) from None
        giving.execute(delete(spends))
        giving.execute(delete(operations).where(_BUYERS_OWN))
        giving.execute(delete(mandates))
        set_counter(giving, _HANDED_OVER, 1)


def _merge(source: Connection, target: Connection) -> None:
    """A record that the target already has is left as the target has it."""
    known = set(target.scalars(select(operations.c.id)))
    for row in source.execute(select(operations).where(_BUYERS_OWN)).mappings():
        if row["id"] not in known:
            insert_all(target, operations, [_with_free_key(target, row)])
    for table in (spends, mandates):
        rows: Sequence[Any] = [dict(row) for row in source.execute(select(table)).mappings()]
        if rows:
            keys = table.primary_key.columns.keys()
            target.execute(dialect_insert(target, table).on_conflict_do_nothing(index_elements=keys), rows)


def _with_free_key(target: Connection, row: RowMapping) -> dict[str, Any]:
    """Two folders may each have a purchase under one key. Both count, and the later one goes by its id."""
    taken = select(operations.c.id).filter_by(kind="purchase", owner=row["owner"], key=row["key"])
    if row["kind"] != "purchase" or target.scalar(taken) is None:
        return dict(row)
    return dict(row) | {"key": row["id"], "record": dump(parse_records(row["record"]) | {"key": row["id"]})}
