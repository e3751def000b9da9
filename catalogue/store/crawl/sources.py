"""The sources' reports and due times, submitted origins, and what each facilitator says that it supports."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from catalogue.base.clock import MINUTE, is_future, ms_of
from catalogue.base.jsontext import Json
from catalogue.model.address import Address, split_address
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.targets import Trust
from catalogue.store.db.statements import next_revision, update_all, upsert
from catalogue.store.db.tables import as_text, sources, targets

_READ_EVERY_MS = 15 * MINUTE


class StoredSource(NamedTuple):
    """What is kept of a source between readings. `memory` is whatever its reader wants back next time."""

    report: SourceReport | None = None
    memory: Json | None = None
    due_at: int = 0


def load_sources(connection: Connection, *, unseeded_too: bool = False) -> dict[str, StoredSource]:
    query = select(sources) if unseeded_too else select(sources).where(sources.c.is_unseeded.is_not(True))
    return {
        row.name: StoredSource(SourceReport.model_validate_json(row.report), row.memory, row.due_at)
        for row in connection.execute(query.order_by(sources.c.name))
    }


def load_source(connection: Connection, name: str) -> StoredSource:
    row = connection.execute(select(sources).filter_by(key=_key(name))).first()
    return StoredSource(SourceReport.model_validate_json(row.report), row.memory, row.due_at) if row else StoredSource()


def source_due_times(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(sources.c.name, sources.c.due_at)).all())


def save_source(connection: Connection, state: StoredSource, now: int, *, is_seeded: bool) -> None:
    """A submitted origin goes on being read until a pass finds nothing there."""
    assert state.report
    name = state.report.source
    row: Json = {"key": _key(name), "name": name, "report": state.report.model_dump_json(), "memory": state.memory}
    row |= {"read_at": now, "due_at": state.due_at, "is_unseeded": not is_seeded}
    upsert(connection, sources, [row | ({"is_submitted": None} if state.report.status == "failed" else {})])


def mark_seeded_sources(connection: Connection, names: Collection[str]) -> None:
    """Any other source is no longer shown. It keeps its place and due time, in case it is named again."""
    for row in connection.execute(select(*sources.c["key", "name", "is_unseeded"])).all():
        if bool(row.is_unseeded) == (row.name in names):
            connection.execute(update(sources).filter_by(key=row.key).values(is_unseeded=row.name not in names))


def submit_origin(connection: Connection, origin: Address, now: int, least_gap_ms: int) -> None:
    """Its manifests are read again, even those that were missing. Only its own Retry-After still holds."""
    known = load_source(connection, origin.url)
    if known.report is None:
        save_source(
            connection, StoredSource(SourceReport(source=origin.url, kind="origin"), {}, now), now, is_seeded=False
        )
    memory = {name: value for name, value in (known.memory or {}).items() if name != "missing"}
    read_at = ms_of(known.report.read_at) if known.report and known.report.read_at else 0
    changes = {"is_submitted": True, "memory": memory, "due_at": max(now, min(read_at, now) + least_gap_ms)}
    connection.execute(update(sources).filter_by(key=_key(origin.url)).values(changes))


def submitted_origins(connection: Connection, due_by: int, limit: int) -> list[Address]:
    query = select(sources.c.name).where(sources.c.is_submitted, sources.c.due_at <= due_by)
    return list(map(split_address, connection.scalars(query.order_by(sources.c.due_at).limit(limit))))


def listed_sellers(connection: Connection) -> list[Address]:
    """The origins on which a listing has named a route that is admitted, or that waits for an example."""
    needs_example = targets.c.reason.in_([ProbeReason.NEEDS_PATH, ProbeReason.NEEDS_INPUT])
    listed = ((targets.c.state == State.ADMITTED) | needs_example) & (targets.c.trust == Trust.LISTING)
    query = select(targets.c.origin, targets.c.host).where(listed).group_by(targets.c.origin, targets.c.host)
    return [
        Address(origin, host, "/", "") for origin, host in connection.execute(query.order_by(func.min(targets.c.id)))
    ]


def _key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def due_facilitators(connection: Connection, now: int) -> dict[str, list[int]]:
    """Each label that is due to be read, with the ids of its targets."""
    query = select(*targets.c["id", "labels", "facilitator_support"])
    labelled, due = defaultdict(list), set()
    for row in connection.execute(query.where(as_text(targets.c.labels).contains('"facilitator":'))):
        label, support = row.labels["facilitator"], row.facilitator_support
        labelled[label].append(row.id)
        is_unread = not support or support["label"] != label
        if is_unread or support["at"] <= now - _READ_EVERY_MS or is_future(support["at"], now):
            due.add(label)
    return {label: ids for label, ids in labelled.items() if label in due}


def save_support(
    connection: Connection, label: str, target_ids: Sequence[int], kinds: list[tuple[str, str]] | None, at: int
) -> None:
    """`kinds` is None for a facilitator that could not be read."""
    change = {"facilitator_support": {"label": label, "at": at, "kinds": kinds}, "revision": next_revision(connection)}
    update_all(connection, targets, [change | {"row_id": target_id} for target_id in target_ids])
