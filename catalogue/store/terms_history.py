"""Writing a target's terms, and what changed in them, as events and schema versions."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, select

from catalogue.base.jsontext import Json, dump
from catalogue.history.events import Difference, EventKind, Schemas, schema_changes, term_differences
from catalogue.model.address import stored_address
from catalogue.model.cautions import EarlierOffer, with_earlier_offer
from catalogue.model.health import WINDOW_MS
from catalogue.model.terms import Option, Terms
from catalogue.search.documents import document_of
from catalogue.store.database import insert_all, upsert
from catalogue.store.earlier_offers import dump_earlier_offers, load_earlier_offers
from catalogue.store.tables import events, schema_versions, terms
from catalogue.store.vectors import text_key

_OFFERED = [field.name for field in fields(Terms)]
_CHANGES_IN_A_SUMMARY = 5


class TermsHistory:
    """Gathers the terms, events and schema versions of one batch of probes, to be written together."""

    def __init__(self, connection: Connection, offering: Sequence[int]) -> None:
        self._connection = connection
        found = connection.execute(select(terms).where(terms.c.target_id.in_(offering))) if offering else ()
        self._before = {row.target_id: row for row in found}
        self._terms: list[Json] = []
        self._events: list[Json] = []
        self._versions: list[Json] = []

    def note(self, target_id: int, at: int, difference: Difference) -> None:
        self._events.append(difference._asdict() | {"kind": difference.kind.value, "target_id": target_id, "at": at})

    def offer(self, target: Row[Any], at: int, offered: Terms) -> bool:
        """Takes a target's latest terms. Returns whether anything changed that is worth an event."""
        old, noted = self._before.get(target.id), len(self._events)
        row = {name: getattr(offered, name) for name in _OFFERED}
        if old:
            stored = {name: getattr(old, name) for name in _OFFERED}
            if dump(stored) == dump(row):
                return False
            for difference in term_differences(Terms(**stored), offered):
                self.note(target.id, at, difference)
        row |= search_columns(target, offered)
        row |= self._schema_history(target.id, at, old, Schemas(offered.input_schema, offered.output_schema))
        self._terms.append(row | {"target_id": target.id, "earlier_offers": _earlier_offers(old, offered, at)})
        return len(self._events) > noted

    def write(self) -> None:
        upsert(self._connection, terms, self._terms)
        insert_all(self._connection, schema_versions, self._versions)
        insert_all(self._connection, events, self._events)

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
            self.note(target_id, at, Difference(EventKind.SCHEMA, summary, was._asdict(), now._asdict(), is_breaking))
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
        recent_breaks = [time for time in breaks if time >= at - WINDOW_MS]
        return {
            "schema_version": version + 1,
            "schema_since": None if now == Schemas() else at,
            "breaking_at": [*recent_breaks, at] if is_breaking else recent_breaks,
        }

    def _last_declared(self, target_id: int) -> Schemas:
        latest = select().where(schema_versions.c.target_id == target_id).order_by(schema_versions.c.version.desc())
        sides = schema_versions.c["input_schema", "output_schema"]
        return Schemas(
            *(self._connection.scalar(latest.add_columns(side).where(side.is_not(None)).limit(1)) for side in sides)
        )


def search_columns(target: Row[Any], offered: Terms) -> Json:
    path = stored_address(target.url, target.origin, target.host).path
    document = document_of(offered, path, target.mcp_tool)
    return {
        "search_text": document.text,
        "search_key": text_key(document.text),
        "search_words": document.words,
        "search_credit": document.credit,
    }


def _earlier_offers(old: Row[Any] | None, offered: Terms, at: int) -> list[Any] | None:
    if old is None:
        return None
    replaced = tuple(map(Option.of, old.accepts))
    if set(replaced) == set(map(Option.of, offered.accepts)):
        kept: list[Any] | None = old.earlier_offers
        return kept
    return dump_earlier_offers(with_earlier_offer(load_earlier_offers(old.earlier_offers), EarlierOffer(at, replaced)))
