"""Reading and writing a target's terms, with their schema versions and events."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select

from catalogue.base.clock import DAY, system_clock
from catalogue.base.jsontext import Json, dump
from catalogue.history.events import Difference, EventKind, Schemas
from catalogue.history.terms import TERM_NAMES, StoredTerms, TermsChange, terms_by_name
from catalogue.model.payment.terms import Terms
from catalogue.model.target.targets import Probe
from catalogue.store.db.search import TARGET_COLUMNS, search_columns
from catalogue.store.db.statements import insert_all, upsert
from catalogue.store.db.tables import events, schema_versions, targets, terms

_MOST_DETAIL_CHARS = 16_384
_SUMMARY_CHARS = 1_000
_IDS_A_MILLISECOND = 1_000
_HISTORY = ("first_accepts", "earlier_offers", "schema_version", "schema_since", "breaking_at")


class TermsRows(NamedTuple):
    """The rows that one target's new terms call for."""

    terms: Json
    events: list[Json]
    versions: list[Json]


def load_terms(connection: Connection, probes: Sequence[Probe]) -> dict[int, StoredTerms]:
    """What each probe's terms are to be compared with. A target that has never had any is left out."""
    found = {probe.target_id: probe.outcome.terms for probe in probes if probe.outcome.terms}
    query = select(terms, targets.c.valid_answers).join_from(terms, targets).where(terms.c.target_id.in_(found))
    loaded = {}
    for row in connection.execute(query).all():
        stored = StoredTerms(
            Terms(**{name: getattr(row, name) for name in TERM_NAMES}),
            row.valid_answers,
            per_request={(network, field) for network, field in row.per_request or ()},
            **{name: getattr(row, name) for name in _HISTORY},
        )
        if stored.regains_a_schema(found[row.target_id]):
            stored = replace(stored, last_declared=_last_declared(connection, row.target_id))
        loaded[row.target_id] = stored
    return loaded


def _last_declared(connection: Connection, target_id: int) -> Schemas:
    latest = select().where(schema_versions.c.target_id == target_id).order_by(schema_versions.c.version.desc())
    sides = schema_versions.c["input_schema", "output_schema"]
    return Schemas(*(connection.scalar(latest.add_columns(side).where(side.is_not(None)).limit(1)) for side in sides))


def events_lately(connection: Connection, target_id: int, at: int) -> dict[bool, int]:
    """How many events its terms have had in the last day, by whether they are alerts."""
    lately = events.c.target_id == target_id, events.c.at.between(at - DAY + 1, at), events.c.kind != EventKind.STATE
    return dict(connection.execute(select(events.c.alert, func.count()).where(*lately).group_by(events.c.alert)).all())


def rows_for(connection: Connection, changes: Mapping[int, TermsChange]) -> dict[int, TermsRows]:
    """Made apart from their writing, since a merchant's text is read for search here."""
    found = connection.execute(select(*targets.c[TARGET_COLUMNS]).where(targets.c.id.in_(changes)))
    return {target.id: _rows(target, changes[target.id]) for target in found}


def _rows(target: Row[Any], change: TermsChange) -> TermsRows:
    after = change.after
    row = terms_by_name(after.terms) | search_columns(target, after.terms)
    row |= {name: getattr(after, name) for name in _HISTORY}
    row |= {"target_id": target.id, "per_request": sorted(after.per_request) or None}
    rows = TermsRows(row, [event_row(target.id, change.at, difference) for difference in change.differences], [])
    if change.schema_changes is not None:
        version = {
            "target_id": target.id,
            "version": after.schema_version,
            "since": change.at,
            "breaking": any(one.breaking for one in change.schema_changes),
            "input_schema": after.terms.input_schema,
            "output_schema": after.terms.output_schema,
            "changes": [one._asdict() for one in change.schema_changes],
        }
        rows.versions.append(version)
    return rows


def write_terms(connection: Connection, changed: Sequence[TermsRows]) -> None:
    upsert(connection, terms, [rows.terms for rows in changed])
    insert_all(connection, schema_versions, [version for rows in changed for version in rows.versions])
    add_events(connection, [event for rows in changed for event in rows.events])


def event_row(target_id: int, at: int, difference: Difference) -> Json:
    """Large terms are left out of it, and its summary stays."""
    row = difference._asdict() | {"kind": difference.kind.value, "target_id": target_id, "at": at}
    if len(dump([difference.before, difference.after])) > _MOST_DETAIL_CHARS:
        row |= {"before": None, "after": None}
    return row | {"summary": difference.summary[:_SUMMARY_CHARS]}


def add_events(connection: Connection, rows: Sequence[Json]) -> None:
    """Ids follow the real time, so that a database restored from a backup never gives out an id again."""
    if rows:
        first = _latest_possible_id(connection) + 1
        insert_all(connection, events, [row | {"id": first + place} for place, row in enumerate(rows)])


def _latest_possible_id(connection: Connection) -> int:
    """Every event from now on gets a higher id."""
    return max(connection.scalar(select(func.max(events.c.id))) or 0, system_clock() * _IDS_A_MILLISECOND)
