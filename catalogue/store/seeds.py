"""Keeping the store in line with the operator's seed files: rules, labels and sources' reports."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, or_, select, update

from catalogue.base.jsontext import Json
from catalogue.model.address import Address, stored_address, tool_id
from catalogue.model.reasons import Reason, State
from catalogue.model.reports import SourceReport
from catalogue.model.targets import Nomination, Rule, Trust
from catalogue.store.database import insert_all, next_revision, update_all, upsert
from catalogue.store.tables import rules, sources, targets


class SourceState(NamedTuple):
    """`memory` is whatever the source's reader wants back on its next pass."""

    report: SourceReport | None = None
    memory: Json | None = None
    due_at: int = 0


def load_rules(connection: Connection) -> list[Rule]:
    return [Rule(*row) for row in connection.execute(select(*rules.c[Rule._fields]).order_by(rules.c.id))]


def replace_rules(connection: Connection, stated: Sequence[Rule], superseded: Callable[[str], bool]) -> list[Rule]:
    """Rules from seed files that this crawl was not given stay in force."""
    current = [rule for rule in load_rules(connection) if not superseded(rule.seed_file)] + list(stated)
    connection.execute(delete(rules))
    insert_all(connection, rules, [rule._asdict() for rule in current])
    return current


def label_origins(connection: Connection) -> None:
    categories = {rule.subject: rule.value for rule in load_rules(connection) if rule.kind == "category"}
    query = select(targets.c.id, targets.c.origin, targets.c.origin_category)
    concerned = or_(targets.c.origin.in_(categories), targets.c.origin_category.is_not(None))
    stale = [
        row for row in connection.execute(query.where(concerned)) if row.origin_category != categories.get(row.origin)
    ]
    if stale:
        revision = next_revision(connection)
        changes = [{"row_id": row.id, "origin_category": categories.get(row.origin)} for row in stale]
        update_all(connection, targets, [change | {"revision": revision} for change in changes])


def unseed(connection: Connection, seeded: Collection[Nomination], superseded: Callable[[str], bool]) -> None:
    """A target that its seed file no longer names keeps its history, and loses its labels, samples and permissions."""
    named = {(seed.address.url, seed.mcp_tool, seed.method) for seed in seeded}
    columns = targets.c["id", "url", "origin", "host", "method", "mcp_tool", "source"]
    for row in connection.execute(select(*columns).where(targets.c.trust == Trust.SEED)).all():
        if superseded(row.source) and not named & {(row.url, row.mcp_tool, method) for method in (row.method, None)}:
            derived = tool_id(row.method, stored_address(row.url, row.origin, row.host), row.mcp_tool)
            disown(connection, row.id, tool_id=derived)


def disown(connection: Connection, target_id: int, **more: str) -> None:
    """Takes away all that a seed gave a target. Its last exchange goes too, since that may show the seed's sample."""
    plain = {"trust": Trust.UNCLAIMED, "labels": {}, "hints": {}, "worked": None, "detail": {}}
    revision = next_revision(connection)
    connection.execute(update(targets).where(targets.c.id == target_id).values(**plain, **more, revision=revision))


def out_of_step(connection: Connection, blocked: Callable[[Address], bool]) -> tuple[list[int], list[int]]:
    """The targets that a block now covers, and those that none covers any longer."""
    covered: list[int] = []
    freed: list[int] = []
    for row in connection.execute(select(*targets.c["id", "url", "origin", "host", "reason", "due_at"])):
        was_blocked = row.reason == Reason.OPERATOR_BLOCK
        if row.due_at is not None and blocked(stored_address(row.url, row.origin, row.host)) != was_blocked:
            (freed if was_blocked else covered).append(row.id)
    return covered, freed


def load_sources(connection: Connection, *, unseeded_too: bool = False) -> dict[str, SourceState]:
    query = select(sources) if unseeded_too else select(sources).where(sources.c.is_unseeded.is_not(True))
    return {
        row.name: SourceState(SourceReport.model_validate_json(row.report), row.memory, row.due_at)
        for row in connection.execute(query.order_by(sources.c.name))
    }


def source_due_times(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(sources.c.name, sources.c.due_at)).all())


def save_source(connection: Connection, state: SourceState, now: int, *, is_seeded: bool) -> None:
    assert state.report
    name = state.report.source
    row = {"key": hashlib.sha256(name.encode()).hexdigest(), "name": name, "report": state.report.model_dump_json()}
    times = {"read_at": now, "due_at": state.due_at}
    upsert(connection, sources, [row | times | {"memory": state.memory, "is_unseeded": not is_seeded}])


def mark_seeded_sources(connection: Connection, names: Collection[str]) -> None:
    """Any other source is no longer shown. It keeps its place and due time, in case it is named again."""
    for row in connection.execute(select(*sources.c["key", "name", "is_unseeded"])).all():
        if bool(row.is_unseeded) == (row.name in names):
            connection.execute(update(sources).filter_by(key=row.key).values(is_unseeded=row.name not in names))


def listed_sellers(connection: Connection) -> list[Address]:
    """The origins on which a listing has named a route that is admitted."""
    listed = (targets.c.state == State.ADMITTED) & (targets.c.trust == Trust.LISTING)
    query = select(targets.c.origin, targets.c.host).where(listed).group_by(targets.c.origin, targets.c.host)
    return [
        Address(origin, host, "/", "") for origin, host in connection.execute(query.order_by(func.min(targets.c.id)))
    ]
