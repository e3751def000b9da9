"""What a copy that is safe to hand out holds: the catalogue and its history, with no money and no secret."""

from collections.abc import Iterator

from sqlalchemy import Connection, Table, select

from catalogue.base.jsontext import Json, dump
from catalogue.base.redaction import without_queries
from catalogue.model.address import url_key
from catalogue.model.target.targets import Trust
from catalogue.model.target.verdicts import Provenance, public_source
from catalogue.store.crawl.observations import ROLLED_UP_TO
from catalogue.store.db import counters, tables
from catalogue.store.read.lapses import LAPSE, WAS_AHEAD_UNTIL

# Any table or counter that is not named here is left out, so that a new one is private until it is thought about.
_OF_TARGETS = (tables.terms, tables.observations, tables.schema_versions, tables.events, tables.rollups)
_OF_ORIGINS = (tables.origins, tables.origin_health)
_COUNTERS = ("revision", "first_", counters.OUTCOMES, counters.SIMULATED, ROLLED_UP_TO, LAPSE, WAS_AHEAD_UNTIL)
_SAMPLES = ("sample", "built_sample")


class PublicCopy:
    """An internal API is left out whole."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        found = connection.execute(select(*tables.targets.c["id", "origin", "labels"]))
        internal = [row for row in found if row.labels.get("internal")]
        self._hidden, self._hidden_origins = {row.id for row in internal}, {row.origin for row in internal}
        self._places: set[tuple[str, str, str]] = set()

    def rows(self, table: Table, stored: Iterator[Json]) -> Iterator[Json]:
        """Targets must come before the tables that refer to them."""
        if table is tables.targets:
            return filter(None, map(self._target, stored))
        if table in _OF_TARGETS:
            return (row for row in stored if row["target_id"] not in self._hidden)
        if table in _OF_ORIGINS:
            return (row for row in stored if row["origin"] not in self._hidden_origins)
        if table is tables.counters:
            return (row for row in stored if row["name"].startswith(_COUNTERS))
        if table is tables.rules:
            return (row | {"seed_file": public_source(row["seed_file"])} for row in stored if row["kind"] == "block")
        if table is tables.vectors:
            texts = self._connection.execute(select(*tables.terms.c["target_id", "search_key"]))
            keys = {key for target_id, key in texts if target_id not in self._hidden}
            size = max(map(len, keys), default=0)
            return (row for row in stored if row["key"][:size] in keys)
        return iter(())

    def _target(self, row: Json) -> Json | None:
        """It keeps what any visitor is shown. Labels are each operator's own word, so they go too, but for its id."""
        provenance = Provenance(row["trust"], row["source"], row["hops"], dump(row["hints"]))
        url = provenance.url(row["url"])
        place = url_key(url), row["method"], row["mcp_tool"]
        if row["id"] in self._hidden or place in self._places:
            self._hidden.add(row["id"])
            return None
        self._places.add(place)
        is_private = row["trust"] == Trust.SEED or provenance.is_inherited
        hints = {name: hint for name, hint in row["hints"].items() if not (is_private and name in _SAMPLES)}
        has_private_sample = hints != row["hints"]
        own_id = {"id": row["labels"]["id"]} if "id" in row["labels"] else {}
        return row | {
            "url": url,
            "url_key": place[0],
            "source": public_source(row["source"]),
            "hints": hints,
            "worked": None if has_private_sample else provenance.quoted(row["worked"]),
            "detail": {} if has_private_sample else provenance.detail(row["url"], row["detail"]),
            "warnings": [note | {"message": without_queries(note["message"])} for note in row["warnings"]],
            "seed_labels": own_id,
            "labels": own_id,
            **dict.fromkeys(("provider_label", "category", "facilitator_support", "successors", "claims", "activity")),
            "digest": row["digest"] and "outdated",
            "wanted": 0,
        }
