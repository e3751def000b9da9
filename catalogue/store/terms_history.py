"""Writing history: new terms against the old, as events and schema versions."""

import json
from collections.abc import Sequence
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

_OPTIONAL = ("input_schema", "output_schema", "input_example", "output_example")


class TermsHistory:
    """Gathers one batch's history, to be written together."""

    def __init__(self, connection: Connection, offering: Sequence[int]) -> None:
        self._connection = connection
        found = connection.execute(select(terms).where(terms.c.target_id.in_(offering))) if offering else ()
        self._before = {row.target_id: row for row in found}
        self._terms: list[Json] = []
        self._events: list[Json] = []
        self._versions: list[Json] = []

    def note(self, target_id: int, at: int, difference: Difference) -> None:
        kind, summary, before, after, alert = difference
        row = {"kind": kind.value, "summary": summary, "before": dump(before), "after": dump(after), "alert": alert}
        self._events.append(row | {"target_id": target_id, "at": at})

    def offer(self, target: Row[Any], at: int, offered: Terms) -> bool:
        """Returns whether anything changed that is worth an event."""
        target_id = target.id
        row, old, noted = _terms_row(offered), self._before.get(target_id), len(self._events)
        if old and all(getattr(old, name) == value for name, value in row.items()):
            return False
        if old:
            stored = Terms(json.loads(old.accepts), old.description, old.name, json.loads(old.tags))
            for difference in term_differences(stored, offered):
                self.note(target_id, at, difference)
        text, words, credit = document_of(
            offered, stored_address(target.url, target.origin, target.host).path, target.mcp_tool
        )
        search = {"search_text": text, "search_key": text_key(text), "search_words": words, "search_credit": credit}
        history = self._schema_history(target_id, at, old, row) | {"earlier_offers": _earlier_offers(old, offered, at)}
        self._terms.append(row | search | history | {"target_id": target_id})
        return len(self._events) > noted

    def write(self) -> None:
        upsert(self._connection, terms, self._terms)
        insert_all(self._connection, schema_versions, self._versions)
        insert_all(self._connection, events, self._events)

    def _schema_history(self, target_id: int, at: int, old: Row[Any] | None, row: Json) -> Json:
        texts = row["input_schema"], row["output_schema"]
        version = old.schema_version if old else 0
        history: Json = {
            "schema_version": version,
            "schema_since": old and old.schema_since,
            "breaking_at": old.breaking_at if old else "[]",
        }
        if texts == ((old.input_schema, old.output_schema) if old else (None, None)):
            return history
        changes, breaking = [], False
        if old and version:
            was, now = _schemas(old.input_schema, old.output_schema), _schemas(*texts)
            if not (changes := schema_changes(was, now, self._last_declared(target_id))):
                return history
            breaking = changes[0].breaking
            summary = f"{'breaking' if breaking else 'compatible'}: {'; '.join(change.text for change in changes[:5])}"
            self.note(target_id, at, Difference(EventKind.SCHEMA, summary, was._asdict(), now._asdict(), breaking))
        self._versions.append(
            {"target_id": target_id, "version": version + 1, "since": at, "breaking": breaking}
            | {"input_schema": texts[0], "output_schema": texts[1], "changes": dump([c._asdict() for c in changes])}
        )
        recent = [time for time in json.loads(history["breaking_at"]) if time >= at - WINDOW_MS]
        return {
            "schema_version": version + 1,
            "schema_since": at if any(texts) else None,
            "breaking_at": dump(recent + [at] * breaking),
        }

    def _last_declared(self, target_id: int) -> Schemas:
        latest = select().where(schema_versions.c.target_id == target_id).order_by(schema_versions.c.version.desc())
        sides = schema_versions.c["input_schema", "output_schema"]
        return _schemas(
            *(self._connection.scalar(latest.add_columns(side).where(side.is_not(None)).limit(1)) for side in sides)
        )


def _earlier_offers(old: Row[Any] | None, offered: Terms, at: int) -> str | None:
    if old is None:
        return None
    replaced = tuple(map(Option.of, json.loads(old.accepts)))
    if set(replaced) == set(map(Option.of, offered.accepts)):
        kept: str | None = old.earlier_offers
        return kept
    return dump_earlier_offers(with_earlier_offer(load_earlier_offers(old.earlier_offers), EarlierOffer(at, replaced)))


def _schemas(*texts: str | None) -> Schemas:
    return Schemas(*(json.loads(text or "null") for text in texts))


def _terms_row(offer: Terms) -> Json:
    return {name: None if (value := getattr(offer, name)) is None else dump(value) for name in _OPTIONAL} | {
        "accepts": dump(offer.accepts),
        "description": offer.description,
        "name": offer.name,
        "tags": dump(offer.tags),
        "mime_type": offer.mime_type,
    }
