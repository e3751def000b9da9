"""Writing a target's terms, and what changed in them: events, schema versions and the offers that were replaced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, func, select

from catalogue.base.clock import DAY, system_clock
from catalogue.base.jsontext import Json, dump
from catalogue.history.events import Difference, EventKind, Schemas, schema_changes, text_changes
from catalogue.history.offers import dump_earlier_offers, load_earlier_offers, offer_differences
from catalogue.model.cautions import EarlierOffer, with_earlier_offer
from catalogue.model.payment.terms import ANSWERS_TO_TELL, NetworkField, Option, Terms, renewed_fields, steady_part
from catalogue.model.target.targets import Outcome
from catalogue.store.db.statements import chunks, insert_all, upsert
from catalogue.store.db.tables import events, schema_versions, targets, terms
from catalogue.store.read.search import OFFERED, PLACE, search_columns

# For one target in 24 hours, of alerts and of other changes of terms, each. Changes of state are always kept.
EVENTS_A_DAY = 50
_MOST_DETAIL_CHARS = 16_384
_SUMMARY_CHARS = 1_000
_IDS_A_MILLISECOND = 1_000

_CHANGES_IN_A_SUMMARY = 5
_BREAKS_KEPT = 1_000


def event_row(target_id: int, at: int, difference: Difference) -> Json:
    """Large terms are left out of it, and its summary stays."""
    row = difference._asdict() | {"kind": difference.kind.value, "target_id": target_id, "at": at}
    if len(dump([difference.before, difference.after])) > _MOST_DETAIL_CHARS:
        row |= {"before": None, "after": None}
    return row | {"summary": difference.summary[:_SUMMARY_CHARS]}


def within_allowance(connection: Connection, target_id: int, at: int, found: list[Difference]) -> list[Difference]:
    lately = (
        (events.c.target_id == target_id) & events.c.at.between(at - DAY + 1, at) & (events.c.kind != EventKind.STATE)
    )
    counts = dict(connection.execute(select(events.c.alert, func.count()).where(lately).group_by(events.c.alert)).all())
    return [difference for difference in found if counts.get(difference.alert, 0) < EVENTS_A_DAY]


def add_events(connection: Connection, rows: Sequence[Json]) -> None:
    """Ids follow the real time, so that a database restored from a backup never gives out an id again."""
    if rows:
        first = latest_possible_id(connection) + 1
        insert_all(connection, events, [row | {"id": first + place} for place, row in enumerate(rows)])


def latest_possible_id(connection: Connection) -> int:
    """Every event from now on gets a higher id."""
    return max(connection.scalar(select(func.max(events.c.id))) or 0, system_clock() * _IDS_A_MILLISECOND)


@dataclass
class TermsChange:
    """The rows that one target's new terms call for."""

    terms: Json
    events: list[Json]
    versions: list[Json]


def terms_changes(connection: Connection, offers: Sequence[tuple[int, int, Outcome]]) -> dict[int, TermsChange]:
    """Compares each target's offer, made at a time, with its stored terms. It only reads, and so holds up no writer."""
    changes = {}
    for batch in chunks(offers):
        ids = [target_id for target_id, _, _ in batch]
        places = select(*targets.c[(*PLACE, "valid_answers")]).where(targets.c.id.in_(ids))
        found = {row.id: row for row in connection.execute(places)}
        before = {row.target_id: row for row in connection.execute(select(terms).where(terms.c.target_id.in_(ids)))}
        for target_id, at, outcome in batch:
            comparison, old = _Comparison(connection, found[target_id], at), before.get(target_id)
            if outcome.terms and (change := comparison.change(old, outcome.terms, outcome.next_accepts)):
                changes[target_id] = change
    return changes


def write_changes(connection: Connection, changes: Sequence[TermsChange]) -> None:
    upsert(connection, terms, [change.terms for change in changes])
    insert_all(connection, schema_versions, [version for change in changes for version in change.versions])
    add_events(connection, [event for change in changes for event in change.events])


class _Comparison:
    """Works out the change for one target."""

    def __init__(self, connection: Connection, target: Row[Any], at: int) -> None:
        self._connection, self._target, self._at = connection, target, at
        self._differences: list[Difference] = []
        self._versions: list[Json] = []

    def change(self, old: Row[Any] | None, offered: Terms, next_accepts: list[Json] | None) -> TermsChange | None:
        target_id, at = self._target.id, self._at
        row = {name: getattr(offered, name) for name in OFFERED}
        first_accepts, per_request = _first_answers(old, self._target.valid_answers, offered.accepts, next_accepts)
        if old:
            stored = {name: getattr(old, name) for name in OFFERED}
            if dump(stored) == dump(row):
                return None
            was = replace(Terms(**stored), accepts=steady_part(old.accepts, per_request))
            now = replace(offered, accepts=steady_part(offered.accepts, per_request))
            earlier = load_earlier_offers(old.earlier_offers)
            self._differences += [*offer_differences(was.accepts, now.accepts, earlier), *text_changes(was, now)]
        row |= {"first_accepts": first_accepts, "per_request": sorted(per_request) or None}
        row |= search_columns(self._target, offered)
        row |= self._schema_history(target_id, at, old, Schemas(offered.input_schema, offered.output_schema))
        row |= {"target_id": target_id, "earlier_offers": _earlier_offers(old, offered, at, per_request)}
        noted = self._differences and within_allowance(self._connection, target_id, at, self._differences)
        return TermsChange(row, [event_row(target_id, at, difference) for difference in noted], self._versions)

    def _schema_history(self, target_id: int, at: int, old: Row[Any] | None, now: Schemas) -> Json:
        """Adds a schema version if one is due, and gives the columns that sum up the schemas' history."""
        was = Schemas(old.input_schema, old.output_schema) if old else Schemas()
        version, breaks = (old.schema_version, old.breaking_at) if old else (0, [])
        unchanged = {"schema_version": version, "schema_since": old and old.schema_since, "breaking_at": breaks}
        if dump(was) == dump(now):
            return unchanged
        changes = schema_changes(was, now, self._last_declared(target_id)) if version else []
        if version and not changes:
            return unchanged
        is_breaking = any(change.breaking for change in changes)
        if changes:
            said = "; ".join(change.text for change in changes[:_CHANGES_IN_A_SUMMARY])
            summary = f"{'breaking' if is_breaking else 'compatible'}: {said}"
            self._differences.append(Difference(EventKind.SCHEMA, summary, was._asdict(), now._asdict(), is_breaking))
        self._versions.append(
            {
                "target_id": target_id,
                "version": version + 1,
                "since": at,
                "breaking": is_breaking,
                "input_schema": now.input,
                "output_schema": now.output,
                "changes": [change._asdict() for change in changes],
            }
        )
        return {
            "schema_version": version + 1,
            "schema_since": None if now == Schemas() else at,
            "breaking_at": [*breaks[-_BREAKS_KEPT:], at] if is_breaking else breaks,
        }

    def _last_declared(self, target_id: int) -> Schemas:
        latest = select().where(schema_versions.c.target_id == target_id).order_by(schema_versions.c.version.desc())
        sides = schema_versions.c["input_schema", "output_schema"]
        return Schemas(
            *(self._connection.scalar(latest.add_columns(side).where(side.is_not(None)).limit(1)) for side in sides)
        )


def _first_answers(
    old: Row[Any] | None, answers_so_far: int | None, accepts: list[Json], next_accepts: list[Json] | None
) -> tuple[list[Json] | None, set[NetworkField]]:
    """The first answer's options if they must still be kept, and the fields that are per-request."""
    if old is None:
        return None, set()
    if answers_so_far == 1 and next_accepts:
        return None, renewed_fields(old.accepts, accepts, next_accepts)
    if answers_so_far == 1:
        return old.accepts if renewed_fields(old.accepts, accepts) else None, set()
    if answers_so_far == ANSWERS_TO_TELL - 1 and old.first_accepts:
        return None, renewed_fields(old.first_accepts, old.accepts, accepts)
    return None, {(network, field) for network, field in old.per_request or ()}


def _earlier_offers(old: Row[Any] | None, offered: Terms, at: int, per_request: set[NetworkField]) -> list[Any] | None:
    if old is None:
        return None
    replaced = tuple(map(Option.of, old.accepts))
    was, now = (set(map(Option.of, steady_part(side.accepts, per_request))) for side in (old, offered))
    if was == now:
        kept: list[Any] | None = old.earlier_offers
        return kept
    return dump_earlier_offers(with_earlier_offer(load_earlier_offers(old.earlier_offers), EarlierOffer(at, replaced)))
