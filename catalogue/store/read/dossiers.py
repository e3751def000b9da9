"""Reading history back: events, and a target's whole dossier."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, RowMapping, case, func, literal_column, select

from catalogue.base.clock import is_future, moment, moment_or_none
from catalogue.history.dossier import EVENTS_KEPT, Dossier, SchemaVersion, days_of, time_watched, uptimes
from catalogue.history.events import Event, EventKind
from catalogue.history.summary import Counted
from catalogue.model.health import WINDOW_MS, HealthSample, health_sample, unpack
from catalogue.model.target.targets import SampleKind
from catalogue.model.target.verdicts import Provenance
from catalogue.store.db.tables import as_text, events, observations, rollups, schema_versions, targets, terms
from catalogue.store.read.filters import PROVIDER_NAME
from catalogue.store.read.lapses import at_the_latest, load_lapses
from catalogue.store.read.verdicts import labelled_verdicts


def events_where(
    connection: Connection, *where: ColumnElement[bool], limit: int | None, latest: bool = False, offset: int = 0
) -> list[Event]:
    """Oldest first. With `latest`, the limit keeps the newest ones."""
    about = targets.c["tool_id", "method", "url", "trust", "source", "hops"]
    query = select(events, *about, as_text(targets.c.hints)).join_from(events, targets).where(*where)
    query = query.order_by(events.c.id.desc() if latest else events.c.id).limit(limit).offset(offset)
    rows = connection.execute(query).mappings()
    found = [_event(row) for row in rows]
    return found[::-1] if latest else found


def _event(row: RowMapping) -> Event:
    provenance = Provenance(row["trust"], row["source"], row["hops"], row["hints"])
    return Event.model_validate({**row, "at": moment(row["at"]), "url": provenance.url(row["url"])})


def count_events(connection: Connection, *where: ColumnElement[bool]) -> Iterator[Counted]:
    is_state = events.c.kind == literal_column(f"'{EventKind.STATE}'")
    states = [case((is_state, side)) for side in events.c["before", "after"]]
    groups = events.c.target_id, PROVIDER_NAME, events.c.kind, events.c.alert, *states
    query = select(*groups, func.count()).join_from(events, targets).where(*where).group_by(*groups)
    return map(Counted._make, connection.execute(query))


def last_event_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(events.c.id))) or 0


def dossier(connection: Connection, target_id: int, now: int) -> Dossier:
    ((verdict, labels, health, side_effects),) = labelled_verdicts(connection, targets.c.id == target_id, now)
    columns = terms.c["schema_since", "breaking_at"]
    row = connection.execute(
        select(*columns).select_from(targets.outerjoin(terms)).where(targets.c.id == target_id)
    ).one()
    probes, paid = _samples(connection, target_id, "probe"), _samples(connection, target_id, "paid")
    lapses = load_lapses(connection)
    breaks = sum(at_the_latest(at, lapses) >= now - WINDOW_MS for at in row.breaking_at or [])
    stable_since = row.schema_since and at_the_latest(row.schema_since, lapses)
    return Dossier(
        **dict(verdict),
        category=labels.get("category"),
        side_effects=side_effects,
        health=health,
        uptime=uptimes(probes, paid, now),
        watched_ms=time_watched(probes, now),
        days=days_of(probes, now),
        schema_stable_since=None if is_future(stable_since or 0, now) else moment_or_none(stable_since),
        breaking_changes_30d=None if row.schema_since is None else breaks,
        schema_versions=_versions(connection, target_id),
        events=events_where(connection, events.c.target_id == target_id, limit=EVENTS_KEPT, latest=True),
    )


def _versions(connection: Connection, target_id: int) -> list[SchemaVersion]:
    query = select(schema_versions).filter_by(target_id=target_id).order_by(schema_versions.c.version.desc())
    return [
        SchemaVersion(
            version=row.version,
            since=moment(row.since),
            input_schema=row.input_schema,
            output_schema=row.output_schema,
            breaking=row.breaking,
            changes=row.changes,
        )
        for row in reversed(connection.execute(query.limit(EVENTS_KEPT)).all())
    ]


def _samples(connection: Connection, target_id: int, kind: SampleKind) -> list[HealthSample]:
    rolled = connection.scalars(select(rollups.c.samples).filter_by(target_id=target_id, kind=kind))
    query = select(*observations.c["at", "ok", "latency_ms"]).filter_by(target_id=target_id, kind=kind)
    raw = connection.execute(query.where(observations.c.ok.is_not(None)).order_by(observations.c.id))
    samples = unpack(b"".join(rolled)) + [health_sample(*row) for row in raw]
    return sorted(samples, key=lambda sample: sample.at)
