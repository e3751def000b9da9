"""Reading verdicts back, and their totals: for each provider, by state, and of those that are due."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, func, select

from catalogue.base.clock import moment, moment_or_none
from catalogue.base.jsontext import Json, dump
from catalogue.base.redaction import without_queries
from catalogue.model.address import concrete, stored_address
from catalogue.model.health import health_of
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.reports import Backlog, Provider
from catalogue.model.target.targets import side_effects_of
from catalogue.model.target.verdicts import (
    LabelledVerdict,
    Provenance,
    Verdict,
    public_source,
    quoted_input,
    shown_warnings,
)
from catalogue.store.db.tables import targets, terms
from catalogue.store.read.filters import EVERYTHING, PROVIDER_NAME, Filter, targets_due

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
    "input_layout",
    "schema_source",
    "extensions",
    "named_provider",
    "per_request",
    "search_acts",
)


def verdicts(
    connection: Connection, *where: ColumnElement[bool], limit: int | None = None, for_operator: bool = False
) -> Iterator[Verdict]:
    """Only the operator is shown what a seed's sample put in them."""
    for row in _verdict_rows(connection, where, limit):
        yield _verdict(row, row.url, row.worked or {}, row.detail) if for_operator else _public_verdict(row)


def labelled_verdicts(connection: Connection, which: ColumnElement[bool], now: int) -> Iterator[LabelledVerdict]:
    for row in _verdict_rows(connection, [which], None):
        health = health_of(row.recent_probe, row.recent_paid, now)
        effects = side_effects_of(row.labels, row.method, bool(row.search_acts))
        yield LabelledVerdict(_public_verdict(row), row.labels, health, effects)


def _verdict_rows(
    connection: Connection, where: Iterable[ColumnElement[bool]], limit: int | None
) -> Iterable[Row[Any]]:
    query = select(targets, *terms.c[_TERMS]).select_from(targets.outerjoin(terms)).where(*where)
    return connection.execute(query.order_by(targets.c.id).limit(limit).execution_options(yield_per=500))


def _public_verdict(row: Row[Any]) -> Verdict:
    provenance = Provenance(row.trust, row.source, row.hops, dump(row.hints))
    url, quoted = provenance.url(row.url), provenance.quoted(row.worked)
    verdict = _verdict(row, url, quoted or {}, provenance.detail(row.url, row.detail))
    verdict.needs_private_input = (quoted or None) != (row.worked or None)
    for warning in verdict.warnings:
        warning.message = without_queries(warning.message)  # it may quote the URL that was asked
    return verdict


def _verdict(row: Row[Any], url: str, worked: Json, detail: Json) -> Verdict:
    reason = ProbeReason(row.reason)
    observed, asked = row.learned_inputs if row.learned_inputs and row.input_schema is None else ((), ())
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
        observed_inputs=observed or None,
        asked_inputs=asked or None,
        input_schema=row.input_schema,
        output_schema=row.output_schema,
        mime_type=row.mime_type or "",
        input_example=row.input_example,
        output_example=row.output_example,
        input_layout=row.input_layout,
        schema_source=row.schema_source,
        extensions=row.extensions or [],
        named_provider=row.named_provider,
        per_request=sorted({field for _, field in row.per_request or ()}),
        verified_url=row.accepts and concrete(stored_address(url, row.origin, row.host), worked).url,
        quoted_for=quoted_input(worked),
        first_seen=moment_or_none(row.first_seen),
        probed_at=moment_or_none(row.probed_at),
        observed_at=moment_or_none(row.observed_at),
        next_probe_at=moment_or_none(row.due_at),
        **detail,
    )


def providers_where(connection: Connection, which: Filter) -> list[Provider]:
    """By name."""
    admitted = func.count(case((targets.c.state == State.ADMITTED, 1)))
    totals = func.count(), admitted, func.min(targets.c.first_seen), func.max(targets.c.observed_at)
    rows = connection.execute(select(PROVIDER_NAME, *totals).where(which).group_by(PROVIDER_NAME))
    return [
        Provider(
            provider=name, targets=count, admitted=live, first_seen=moment(first), observed_at=moment_or_none(last)
        )
        for name, count, live, first, last in sorted(map(tuple, rows))
    ]


def backlog(connection: Connection, now: int, which: Filter = EVERYTHING) -> Backlog:
    count, oldest = connection.execute(
        select(func.count(), func.min(targets.c.due_at)).where(targets_due(now), which)
    ).one()
    return Backlog(due=count, age_seconds=0 if oldest is None else (now - oldest) // 1000)


def state_counts(connection: Connection, which: Filter = EVERYTHING) -> dict[str, dict[str, int]]:
    """Targets by state, then by reason, the commonest first."""
    counts: dict[str, dict[str, int]] = {}
    query = select(targets.c.state, targets.c.reason, func.count()).where(which)
    query = query.group_by(targets.c.state, targets.c.reason)
    for state, reason, count in connection.execute(query.order_by(func.count().desc(), targets.c.reason)):
        counts.setdefault(state, {})[reason] = count
    return {state.value: counts[state] for state in State if state in counts}
