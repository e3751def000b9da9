"""Writing how probes and paid calls ended. A probe's verdict, terms and observation go in together, or not at all."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection, select, update

from catalogue.base.clock import DAY
from catalogue.base.jsontext import Json
from catalogue.history.probes import TargetUpdate
from catalogue.model.address import stored_address, url_key
from catalogue.model.call.inputs import LearnedInputs
from catalogue.model.cautions import Deliveries
from catalogue.model.health import HealthSample, with_sample
from catalogue.model.payment.terms import ANSWERS_TO_TELL, NetworkField
from catalogue.model.target.lifecycle import Standing, StoredTarget
from catalogue.model.target.pace import Activity, Wanted
from catalogue.model.target.reasons import State
from catalogue.model.target.targets import Probe
from catalogue.store.crawl.rules import relabel
from catalogue.store.crawl.terms import TermsRows, add_events, event_row, write_terms
from catalogue.store.db.counters import count_outcomes
from catalogue.store.db.statements import chunks, dialect_insert, insert_all, next_revision, update_all
from catalogue.store.db.tables import budgets, observations, targets, terms

# The fields of a StoredTarget that a probe may change, besides its standing. Each has a column of its name.
_VERDICT = (
    *("method", "method_known", "tool_id", "warnings", "worked", "digest", "successors", "valid_answers"),
    *("recent_probe", "probed_at", "due_at"),
)
_IDENTITY = ("id", "url", "origin", "host", "provider", "mcp_tool", "labels")


def unrecorded(connection: Connection, probes: Sequence[Probe]) -> list[Probe]:
    """Without those whose target has had a verdict since its job was loaded, as when work is repeated."""
    latest: dict[int, int | None] = {}
    for ids in chunks([probe.target_id for probe in probes]):
        latest.update(connection.execute(select(targets.c.id, targets.c.probed_at).where(targets.c.id.in_(ids))).all())
    return [probe for probe in probes if latest[probe.target_id] == probe.job.probed_at]


def load_targets(connection: Connection, target_ids: Sequence[int]) -> dict[int, StoredTarget]:
    query = select(*targets.c[(*_IDENTITY, *Standing._fields, *_VERDICT, "activity")]).where(
        targets.c.id.in_(target_ids)
    )
    return {
        row.id: StoredTarget(
            row.id,
            stored_address(row.url, row.origin, row.host),
            Standing(State(row.state), row.misses, row.failures, row.failing_since, row.observed_at),
            row.provider,
            row.mcp_tool,
            row.labels,
            activity=Activity(*row.activity or ()),
            **{name: getattr(row, name) for name in _VERDICT},
        )
        for row in connection.execute(query)
    }


def is_method_taken(connection: Connection, target: StoredTarget, method: str | None) -> bool:
    """Whether a target whose method was not known would, with this one, be the same as another."""
    if target.method_known or not method:
        return False
    twin = select(targets.c.id).filter_by(url_key=url_key(target.address.url), method=method, mcp_tool=target.mcp_tool)
    return connection.scalar(twin) not in (None, target.id)


def write_updates(
    connection: Connection, updates: Sequence[TargetUpdate], new_terms: Sequence[TermsRows], prober_version: int
) -> None:
    revision = next_revision(connection)
    update_all(connection, targets, [_verdict(one) | {"revision": revision} for one in updates])
    if with_new_method := [one.after.id for one in updates if one.after.method != one.before.method]:
        relabel(connection, targets.c.id.in_(with_new_method))
    _revise_copies(connection, [one.after.domain for one in updates if one.changes_listing], revision)
    write_terms(connection, new_terms)
    add_events(connection, [event_row(one.after.id, one.probe.at, event) for one in updates for event in one.events])
    asked = [one for one in updates if one.probe.outcome.steps]
    insert_all(connection, observations, [_observation(one, prober_version) for one in asked])
    _spend(connection, asked)
    count_outcomes(connection, Counter(one.probe.outcome.reason.value for one in asked))


def _verdict(change: TargetUpdate) -> Json:
    target, outcome = change.after, change.probe.outcome
    row = {name: getattr(target, name) for name in _VERDICT} | target.standing._asdict()
    row.update(row_id=target.id, state=target.standing.state.value, reason=outcome.reason.value, detail=outcome.detail)
    return row | {"activity": target.activity.stored, "wanted": int(Wanted.NOTHING)}


def _observation(change: TargetUpdate, prober_version: int) -> Json:
    job, at, outcome = change.probe
    return {
        "target_id": job.target_id,
        "at": at,
        "kind": "probe",
        "ok": change.ok,
        "reason": outcome.reason.value,
        "status": outcome.steps[-1].get("status"),
        "latency_ms": outcome.latency_ms,
        "prober_version": prober_version,
    }


def _revise_copies(connection: Connection, domains: Sequence[str], revision: int) -> None:
    """Whether a capability is a likely copy depends on whether the domain that it names is listed."""
    if domains:
        naming = select(terms.c.target_id).where(terms.c.named_provider.in_(set(domains)))
        connection.execute(update(targets).where(targets.c.id.in_(naming)).values(revision=revision))


def _spend(connection: Connection, asked: Sequence[TargetUpdate]) -> None:
    spent: Counter[tuple[str, int]] = Counter()
    for one in asked:
        spent[one.after.domain, one.probe.at // DAY] += one.probe.outcome.requests
    if spent:
        statement = dialect_insert(connection, budgets)
        added = {"spent": budgets.c.spent + statement.excluded.spent}
        connection.execute(
            statement.on_conflict_do_update(index_elements=["provider", "day"], set_=added),
            [{"provider": domain, "day": day, "spent": count} for (domain, day), count in spent.items()],
        )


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


def record_inputs(connection: Connection, target_id: int, learned: LearnedInputs) -> None:
    earlier = LearnedInputs.of(*connection.scalar(select(targets.c.learned_inputs).filter_by(id=target_id)) or ())
    if (known := learned.joined(earlier)) != earlier:
        changes = {"learned_inputs": list(known), "revision": next_revision(connection)}
        update_all(connection, targets, [{"row_id": target_id} | changes])


def record_delivery(connection: Connection, target_id: int) -> None:
    """A delivery wipes out the failures before it."""
    update_all(connection, targets, [{"row_id": target_id, "deliveries": None, "revision": next_revision(connection)}])


def record_failed_delivery(connection: Connection, target_id: int, count: Callable[[Deliveries], Deliveries]) -> None:
    """`count` adds the failure to those that the target already has."""
    stored = connection.scalar(select(targets.c.deliveries).filter_by(id=target_id))
    deliveries = count(Deliveries(*stored or ()))
    changes = {"deliveries": list(deliveries), "revision": next_revision(connection)}
    update_all(connection, targets, [{"row_id": target_id} | changes])
