"""Writing a batch of outcomes: verdict, terms and observation together, or not at all."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select, update

from catalogue.base.clock import DAY
from catalogue.base.jsontext import Json
from catalogue.history.events import Difference, EventKind
from catalogue.history.offers import listing_of
from catalogue.model.address import stored_address, tool_id, url_key
from catalogue.model.cautions import Deliveries
from catalogue.model.health import HealthSample, health_sample, with_sample
from catalogue.model.payment.terms import ANSWERS_TO_TELL, NetworkField
from catalogue.model.target.lifecycle import Standing, advance, counts_for_health
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Outcome, ProbeJob
from catalogue.store.crawl.queue import WATCH_MS
from catalogue.store.crawl.rules import relabel
from catalogue.store.crawl.status import last_target_of_first_crawl
from catalogue.store.crawl.terms import TermsChange, add_events, event_row, terms_changes, write_changes
from catalogue.store.db.counters import count_outcomes
from catalogue.store.db.statements import chunks, dialect_insert, insert_all, next_revision, update_all
from catalogue.store.db.tables import budgets, observations, targets, terms

_KEPT = (
    "method",
    "method_known",
    "tool_id",
    "warnings",
    "worked",
    "digest",
    "watched_until",
    "recent_probe",
    "successors",
    "valid_answers",
)
_STANDING = ("state", "misses", "failures", "failing_since", "observed_at")
_PLACE = ("id", "url_key", "url", "origin", "host", "provider", "mcp_tool")
_READ = (*_PLACE, "labels", "probed_at", *_KEPT, *_STANDING)


class Result(NamedTuple):
    target_id: int
    at: int
    outcome: Outcome


class Probed(NamedTuple):
    """What the cadence may weigh in choosing the next due time."""

    provider: str
    watched: bool
    standing: Standing
    outcome: Outcome
    at: int


NextDue = Callable[[Probed], int | None]


def unrecorded(connection: Connection, probes: Sequence[tuple[ProbeJob, Result]]) -> list[Result]:
    """Without those whose target has had a verdict since its job was loaded, as when work is repeated."""
    latest: dict[int, int | None] = {}
    for batch in chunks([job.target_id for job, _ in probes]):
        latest.update(
            connection.execute(select(targets.c.id, targets.c.probed_at).where(targets.c.id.in_(batch))).all()
        )
    return [result for job, result in probes if latest[job.target_id] == job.probed_at]


def compare_terms(connection: Connection, results: Sequence[Result]) -> dict[int, TermsChange]:
    return terms_changes(connection, [result for result in results if result.outcome.terms])


def record(
    connection: Connection,
    results: Sequence[Result],
    cadence: NextDue,
    prober_version: int,
    changes: Mapping[int, TermsChange] | None = None,
) -> None:
    """`results` holds each target at most once. A crawl passes the `changes` that it found before it began to write."""
    changes = compare_terms(connection, results) if changes is None else changes
    last_of_first_crawl = last_target_of_first_crawl(connection)
    for batch in chunks(results):
        revision = next_revision(connection)
        query = select(*targets.c[_READ]).where(targets.c.id.in_([result.target_id for result in batch]))
        rows = {row.id: row for row in connection.execute(query)}
        verdicts, seen, state_events = [], [], []
        spent: Counter[tuple[str, int]] = Counter()
        moved, with_new_method = set(), []
        for target_id, at, outcome in batch:
            row = rows[target_id]
            before = Standing(State(row.state), row.misses, row.failures, row.failing_since, row.observed_at)
            after = advance(before, outcome.reason, at)
            verdict = _verdict(connection, row, outcome, after)
            changed = target_id in changes and bool(changes[target_id].events)
            if (before.state is State.ADMITTED) != (after.state is State.ADMITTED):
                moved.add(target_id)
            if before.state not in (after.state, State.PENDING):
                summary = f"{before.state} → {after.state} ({outcome.reason})"
                difference = Difference(EventKind.STATE, summary, before.state, after.state)
                state_events.append(event_row(target_id, at, difference))
                changed = True
            if outcome.terms and _is_news(row, last_of_first_crawl):
                state_events.append(event_row(target_id, at, listing_of(outcome.terms)))
            if verdict["method"] != row.method:
                with_new_method.append(target_id)
            if changed:
                verdict["watched_until"] = at + WATCH_MS
            if outcome.steps:
                spent[row.provider, at // DAY] += 1
                seen.append(_observation(target_id, at, outcome, before, prober_version))
                if (ok := seen[-1]["ok"]) is not None:
                    verdict["recent_probe"] = with_sample(row.recent_probe, health_sample(at, ok, outcome.latency_ms))
            watched = verdict["watched_until"] > at or bool(row.labels.get("first_party"))
            due_at = cadence(Probed(row.provider, watched, after, outcome, at))
            # A block is no probe, so one that was under way is still recorded, and with it any request that ran.
            probed_at = row.probed_at if outcome.reason is ProbeReason.OPERATOR_BLOCK else at
            verdicts.append(verdict | {"probed_at": probed_at, "due_at": due_at, "revision": revision})
        update_all(connection, targets, verdicts)
        if with_new_method:
            relabel(connection, targets.c.id.in_(with_new_method))
        _revise_copies(connection, [row.provider for row in rows.values() if row.id in moved], revision)
        write_changes(connection, [changes[target_id] for target_id, _, _ in batch if target_id in changes])
        add_events(connection, state_events)
        insert_all(connection, observations, seen)
        _spend(connection, spent)
        count_outcomes(connection, Counter(observation["reason"] for observation in seen))


def record_paid(
    connection: Connection, target_id: int, at: int, reason: str, status: int | None, latency_ms: int | None
) -> None:
    """`latency_ms` is None for a paid call that was not delivered."""
    revision = next_revision(connection)
    recent = with_sample(
        connection.scalar(select(targets.c.recent_paid).filter_by(id=target_id)), HealthSample(at, latency_ms)
    )
    update_all(connection, targets, [{"row_id": target_id, "recent_paid": recent, "revision": revision}])
    seen = {"target_id": target_id, "at": at, "kind": "paid", "ok": latency_ms is not None, "reason": reason}
    insert_all(connection, observations, [seen | {"status": status, "latency_ms": latency_ms, "prober_version": 0}])


def record_per_request(connection: Connection, target_id: int, fields: Collection[NetworkField]) -> None:
    """What a buyer's requests showed of a capability that had answered only once. It is not asked again."""
    untold = (targets.c.id == target_id) & (targets.c.valid_answers == 1)
    told = {"valid_answers": ANSWERS_TO_TELL, "revision": next_revision(connection)}
    if connection.execute(update(targets).where(untold).values(told)).rowcount:
        connection.execute(update(terms).filter_by(target_id=target_id).values(per_request=sorted(fields) or None))


def record_delivery(connection: Connection, target_id: int) -> None:
    """A delivery wipes out the failures before it."""
    update_all(connection, targets, [{"row_id": target_id, "deliveries": None, "revision": next_revision(connection)}])


def record_failed_delivery(connection: Connection, target_id: int, count: Callable[[Deliveries], Deliveries]) -> None:
    """`count` adds the failure to those that the target already has."""
    stored = connection.scalar(select(targets.c.deliveries).filter_by(id=target_id))
    deliveries = count(Deliveries(*stored or ()))
    changes = {"deliveries": list(deliveries), "revision": next_revision(connection)}
    update_all(connection, targets, [{"row_id": target_id} | changes])


def _is_news(row: Row[Any], last_of_first_crawl: int | None) -> bool:
    """Whether its admission would be its first, and no part of the catalogue's first crawl."""
    if row.observed_at is not None or last_of_first_crawl is None:
        return False
    return not (row.state == State.PENDING and row.id <= last_of_first_crawl)


def _revise_copies(connection: Connection, providers: Sequence[str], revision: int) -> None:
    """Whether a capability is a likely copy depends on whether the provider that it names is listed."""
    if providers:
        naming = select(terms.c.target_id).where(terms.c.named_provider.in_(set(providers)))
        connection.execute(update(targets).where(targets.c.id.in_(naming)).values(revision=revision))


def _verdict(connection: Connection, row: Row[Any], outcome: Outcome, after: Standing) -> Json:
    verdict = {name: getattr(row, name) for name in _KEPT} | after._asdict()
    verdict.update(row_id=row.id, state=after.state.value, reason=outcome.reason.value, detail=outcome.detail)
    if outcome.reason is ProbeReason.VALID:
        verdict.update(digest=outcome.digest, worked=outcome.worked)
        answers = (row.valid_answers or 0) + (2 if outcome.next_accepts else 1)
        verdict["valid_answers"] = min(answers, ANSWERS_TO_TELL)
    if outcome.successor:
        verdict["successors"] = sorted({*(row.successors or ()), url_key(outcome.successor.address.url)})
    if outcome.terms:
        verdict["warnings"] = outcome.warnings
    elif after.state is not State.ADMITTED:
        verdict.update(warnings=outcome.warnings, digest="")
    if outcome.method and not row.method_known:
        twin = select(targets.c.id).filter_by(url_key=row.url_key, method=outcome.method, mcp_tool=row.mcp_tool)
        if connection.scalar(twin) in (None, row.id):
            derived = tool_id(outcome.method, stored_address(row.url, row.origin, row.host), row.mcp_tool)
            verdict.update(method=outcome.method, method_known=True, tool_id=row.labels.get("id", derived))
    return verdict


def _observation(target_id: int, at: int, outcome: Outcome, before: Standing, prober_version: int) -> Json:
    return {
        "target_id": target_id,
        "at": at,
        "kind": "probe",
        "ok": counts_for_health(before, outcome.reason),
        "reason": outcome.reason.value,
        "status": outcome.steps[-1].get("status"),
        "latency_ms": outcome.latency_ms,
        "prober_version": prober_version,
    }


def _spend(connection: Connection, spent: Counter[tuple[str, int]]) -> None:
    if spent:
        statement = dialect_insert(connection, budgets)
        added = {"spent": budgets.c.spent + statement.excluded.spent}
        connection.execute(
            statement.on_conflict_do_update(index_elements=["provider", "day"], set_=added),
            [{"provider": provider, "day": day, "spent": count} for (provider, day), count in spent.items()],
        )
