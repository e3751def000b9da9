"""Keeping the store in line with the operator's seed files: seeded targets and sources' reports."""

import hashlib
from collections.abc import Callable, Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from catalogue.base.jsontext import Json
from catalogue.model.address import Address, stored_address, tool_id
from catalogue.model.reasons import State
from catalogue.model.reports import SourceReport
from catalogue.model.targets import Nomination, Trust
from catalogue.store.database import next_revision, upsert
from catalogue.store.labels import relabel
from catalogue.store.tables import sources, targets


class SourceState(NamedTuple):
    """`memory` is whatever the source's reader wants back on its next pass."""

    report: SourceReport | None = None
    memory: Json | None = None
    due_at: int = 0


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
    plain = {"trust": Trust.UNCLAIMED, "seed_labels": {}, "hints": {}, "worked": None, "detail": {}}
    revision = next_revision(connection)
    connection.execute(update(targets).where(targets.c.id == target_id).values(**plain, **more, revision=revision))
    relabel(connection, targets.c.id == target_id)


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
