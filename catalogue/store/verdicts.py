"""Reading verdicts and capabilities back."""

import json
from collections.abc import Iterator
from functools import lru_cache
from sys import intern
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from catalogue.base.clock import moment_or_none
from catalogue.base.jsontext import Json, dump, load
from catalogue.base.redaction import without_queries
from catalogue.model.address import concrete, stored_address
from catalogue.model.capability import Capability, Document
from catalogue.model.cautions import Deliveries
from catalogue.model.privacy import Provenance
from catalogue.model.reasons import Reason, State
from catalogue.model.targets import Labels
from catalogue.model.terms import Option
from catalogue.model.verdicts import Verdict, public_source, quoted_input, shown_warnings
from catalogue.store.counters import counter
from catalogue.store.earlier_offers import load_earlier_offers
from catalogue.store.json_column import as_text
from catalogue.store.tables import targets, terms

_TARGET = (
    *("id", "tool_id", "method", "url", "host", "provider", "mcp_tool", "labels", "origin_category", "worked"),
    *("state", "observed_at", "recent_probe", "recent_paid", "deliveries", "trust", "source", "hops", "hints"),
)
_SEARCHED = (
    *("accepts", "name", "description", "input_schema", "schema_since", "breaking_at", "earlier_offers"),
    *("search_text", "search_words", "search_credit"),
)
_TERMS = (
    "accepts",
    "name",
    "description",
    "tags",
    "mime_type",
    "input_schema",
    "output_schema",
    "input_example",
    "output_example",
)
# Only the few capabilities that a plan shows have these parsed.
_KEPT_AS_TEXT = ("accepts", "input_schema", "worked", "hints")
_NO_EVIDENCE: frozenset[str] = frozenset()
_NO_FAILURES = Deliveries()


def current_revision(connection: Connection) -> int:
    return int(counter(connection, "revision") or 0)


def verdicts(
    connection: Connection, *where: ColumnElement[bool], limit: int | None = None, for_operator: bool = False
) -> Iterator[Verdict]:
    """Only the operator is shown what a seed's sample put in them."""
    query = select(targets, *terms.c[_TERMS]).select_from(targets.outerjoin(terms)).where(*where)
    for row in connection.execute(query.order_by(targets.c.id).limit(limit).execution_options(yield_per=500)):
        yield _verdict(row, row.url, row.worked or {}, row.detail) if for_operator else _public_verdict(row)


def _public_verdict(row: Row[Any]) -> Verdict:
    provenance = Provenance(row.trust, row.source, row.hops, dump(row.hints))
    url, quoted = provenance.url(row.url), provenance.quoted(row.worked)
    verdict = _verdict(row, url, quoted or {}, provenance.detail(row.url, row.detail))
    for warning in verdict.warnings:
        warning.message = without_queries(warning.message)  # it may quote the URL that was asked
    return verdict


def _verdict(row: Row[Any], url: str, worked: Json, detail: Json) -> Verdict:
    reason = Reason(row.reason)
    return Verdict(
        url=url,
        method=row.method,
        state=row.state,
        reason=reason,
        fix=reason.fix or None,
        warnings=shown_warnings(row.warnings),
        tool_id=row.tool_id,
        mcp_tool=row.mcp_tool or None,
        provider=row.labels.get("provider", row.provider),
        source=public_source(row.source),
        name=row.name or "",
        description=row.description or "",
        tags=row.tags or [],
        accepts=row.accepts or [],
        input_schema=row.input_schema,
        output_schema=row.output_schema,
        mime_type=row.mime_type or "",
        input_example=row.input_example,
        output_example=row.output_example,
        verified_url=row.accepts and concrete(stored_address(url, row.origin, row.host), worked).url,
        quoted_for=quoted_input(worked),
        first_seen=moment_or_none(row.first_seen),
        probed_at=moment_or_none(row.probed_at),
        observed_at=moment_or_none(row.observed_at),
        next_probe_at=moment_or_none(row.due_at),
        **detail,
    )


def capabilities_since(connection: Connection, revision: int) -> Iterator[tuple[int, Capability | None]]:
    """Each target that changed after a revision, with None for one that is not admitted now."""
    return capabilities_where(
        connection, targets.c.revision > revision if revision else targets.c.state == State.ADMITTED
    )


def capabilities_where(connection: Connection, which: ColumnElement[bool]) -> Iterator[tuple[int, Capability | None]]:
    columns = (*targets.c[_TARGET], *terms.c[_SEARCHED])
    query = select(*(as_text(column) if column.key in _KEPT_AS_TEXT else column for column in columns))
    query = query.select_from(targets.join(terms)).where(which)
    for row in connection.execute(query.execution_options(yield_per=1_000)):
        fields = dict(zip(_TARGET + _SEARCHED, row, strict=True))
        yield fields["id"], _capability(fields) if fields["state"] == State.ADMITTED else None


@lru_cache(maxsize=4_096)
def _options(accepts: str) -> tuple[str, tuple[Option, ...]]:
    return accepts, tuple(Option.of(option) for option in json.loads(accepts))


def _capability(row: Json) -> Capability:
    """Hosts, schemas and texts repeat across a provider's routes, so one copy of each is kept."""
    labels: Labels = row["labels"]
    accepts, options = _options(row["accepts"])
    provenance = Provenance(row["trust"], row["source"], row["hops"], row["hints"])
    quoted = provenance.quoted(load(row["worked"])) if row["worked"] else None
    return Capability(
        target_id=row["id"],
        tool_id=row["tool_id"],
        method=intern(row["method"]),
        url=provenance.url(row["url"]),
        host=intern(row["host"]),
        domain=intern(row["provider"]),
        provider=intern(labels.get("provider", row["provider"])),
        options=options,
        accepts_json=accepts,
        observed_at=row["observed_at"],
        mcp_tool=row["mcp_tool"],
        name=row["name"],
        description=row["description"],
        document=Document(intern(row["search_text"]), row["search_words"], row["search_credit"]),
        input_schema_json=row["input_schema"] and intern(row["input_schema"]),
        worked_json=row["worked"],
        quoted_json=dump(quoted) if quoted else None,
        first_party=labels.get("first_party", False),
        category=labels.get("category", row["origin_category"]),
        side_effects=labels.get("side_effects", "read" if row["method"] == "GET" else "write"),
        evidence=frozenset(labels["evidence"]) if "evidence" in labels else _NO_EVIDENCE,
        facilitator=labels.get("facilitator"),
        recent_probe=row["recent_probe"],
        recent_paid=row["recent_paid"],
        schema_since=row["schema_since"],
        breaking_at=tuple(row["breaking_at"]),
        earlier_offers=load_earlier_offers(row["earlier_offers"]),
        deliveries=Deliveries(*row["deliveries"]) if row["deliveries"] else _NO_FAILURES,
    )
