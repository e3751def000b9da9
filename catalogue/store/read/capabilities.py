"""Reading admitted targets back as capabilities."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from sys import intern

from sqlalchemy import ColumnElement, Connection, case, exists, select

from catalogue.base.jsontext import Json, as_object, dump, load
from catalogue.history.offers import load_earlier_offers
from catalogue.model.call.inputs import NOTHING_LEARNED, LearnedInputs
from catalogue.model.call.request import InputLayout
from catalogue.model.capability import Capability, Document
from catalogue.model.cautions import Deliveries
from catalogue.model.payment.terms import ANSWERS_TO_TELL, NetworkField, Option, facilitated, payment_fault
from catalogue.model.target.reasons import State
from catalogue.model.target.targets import Labels, side_effects_of
from catalogue.model.target.verdicts import Provenance
from catalogue.store.db.tables import as_text, targets, terms
from catalogue.store.read.lapses import Lapse, at_the_latest, load_lapses, load_overshoot

_TARGET = (
    *("id", "tool_id", "method", "url", "host", "provider", "mcp_tool", "labels", "worked"),
    *("state", "observed_at", "recent_probe", "recent_paid", "deliveries", "trust", "source", "hops", "hints"),
    *("first_seen", "valid_answers", "facilitator_support", "learned_inputs"),
)
_SEARCHED = (
    *("accepts", "name", "description", "input_schema", "schema_since", "breaking_at", "earlier_offers"),
    *("search_text", "search_words", "search_credit", "search_judged", "search_acts"),
    *("input_layout", "input_example", "schema_source", "extensions", "per_request", "first_accepts"),
)
# Only the few capabilities that a plan shows have these parsed.
_KEPT_AS_TEXT = (
    "accepts",
    "input_schema",
    "worked",
    "hints",
    "input_example",
    "input_layout",
    "extensions",
    "per_request",
)
_NO_EVIDENCE: frozenset[str] = frozenset()
_NO_KINDS: frozenset[tuple[str, str]] = frozenset()
_NO_FAILURES = Deliveries()


def capabilities_since(connection: Connection, revision: int) -> Iterator[tuple[int, Capability | None]]:
    """Each target that changed after a revision, with None for one that is not admitted now."""
    return capabilities_where(
        connection, targets.c.revision > revision if revision else targets.c.state == State.ADMITTED
    )


def capabilities_where(connection: Connection, which: ColumnElement[bool]) -> Iterator[tuple[int, Capability | None]]:
    columns = (*targets.c[_TARGET], *terms.c[_SEARCHED])
    query = select(*(as_text(column) if column.key in _KEPT_AS_TEXT else column for column in columns))
    query = query.add_columns(_copied_provider()).select_from(targets.join(terms)).where(which)
    lapses, overshoot = load_lapses(connection), load_overshoot(connection)
    for row in connection.execute(query.execution_options(yield_per=1_000)):
        fields = dict(zip((*_TARGET, *_SEARCHED, "copied_provider"), row, strict=True))
        is_payable = fields["state"] == State.ADMITTED and _options(fields["accepts"])[1]
        if lapses:
            fields |= _dates_at_the_latest(fields, lapses)
        if overshoot:
            fields |= _holds_dated_by(partial(_brought_back, overshoot), fields)
        yield fields["id"], _capability(fields) if is_payable else None


def _dates_at_the_latest(row: Json, lapses: list[Lapse]) -> Json:
    """A change that was dated by a clock that was behind must not pass for an old one."""
    late = partial(at_the_latest, lapses=lapses)
    return _holds_dated_by(late, row) | {
        "first_seen": late(row["first_seen"]),
        "schema_since": row["schema_since"] and late(row["schema_since"]),
        "breaking_at": list(map(late, row["breaking_at"])),
    }


def _holds_dated_by(date: Callable[[int], int], row: Json) -> Json:
    deliveries = Deliveries(*row["deliveries"] or ())
    if deliveries.set_aside_until:
        deliveries = deliveries._replace(set_aside_until=date(deliveries.set_aside_at) + deliveries.set_aside_for)
    offers = [(date(until), accepts) for until, accepts in row["earlier_offers"] or ()]
    return {"earlier_offers": offers, "deliveries": deliveries}


def _brought_back(overshoot: Lapse, at: int) -> int:
    return overshoot.ended_at if overshoot.first <= at <= overshoot.last else at


def _copied_provider() -> ColumnElement[str | None]:
    others = targets.alias("others")
    is_listed = exists().where(others.c.provider == terms.c.named_provider, others.c.state == State.ADMITTED)
    return case((terms.c.named_provider.is_(None), None), (is_listed, terms.c.named_provider))


@lru_cache(maxsize=4_096)
def _options(accepts: str) -> tuple[str, tuple[Option, ...]]:
    """Without any option that an earlier prober admitted and that cannot be paid."""
    stated = json.loads(accepts)
    payable = [option for option in stated if not payment_fault(option)]
    return accepts if len(payable) == len(stated) else dump(payable), tuple(map(Option.of, payable))


@lru_cache(maxsize=1_024)
def _layout(stored: str | None) -> InputLayout:
    return InputLayout.of(load(stored or "null"))


@lru_cache(maxsize=1_024)
def _names(stored: str | None) -> frozenset[str]:
    return frozenset(load(stored or "[]"))


@lru_cache(maxsize=1_024)
def _per_request(stored: str | None) -> tuple[frozenset[str], frozenset[NetworkField]]:
    by_network = frozenset((network, field) for network, field in load(stored or "[]"))
    return frozenset(field for _, field in by_network), by_network


def _valid_answers(row: Json) -> int:
    """Two answers that agree have already shown that nothing is per-request."""
    counted: int = row["valid_answers"] or ANSWERS_TO_TELL
    return counted if counted == 1 or row["first_accepts"] else ANSWERS_TO_TELL


def _input_example(row: Json, provenance: Provenance) -> str | None:
    stated: str | None = row["input_example"]
    if "/:" in row["url"] and (path := provenance.path_example()):
        return dump(path | as_object(load(stated or "null")))
    return stated and intern(stated)


def _facilitator_support(row: Json) -> tuple[frozenset[tuple[str, str]], int | None]:
    """The kinds that the labelled facilitator supports, and when it said so."""
    support = row["facilitator_support"]
    if not support or support["label"] != row["labels"].get("facilitator") or support["kinds"] is None:
        return _NO_KINDS, None
    return frozenset((scheme, network) for scheme, network in support["kinds"]), support["at"]


def _capability(row: Json) -> Capability:
    """Hosts, schemas and texts repeat across a provider's routes, so one copy of each is kept."""
    labels: Labels = row["labels"]
    accepts, options = _options(row["accepts"])
    provenance = Provenance(row["trust"], row["source"], row["hops"], row["hints"])
    quoted = provenance.quoted(load(row["worked"])) if row["worked"] else None
    per_request, per_request_by_network = _per_request(row["per_request"])
    kinds, kinds_read_at = _facilitator_support(row)
    document = Document(
        intern(row["search_text"]),
        row["search_words"],
        row["search_credit"],
        intern(row["search_judged"]),
        row["search_acts"],
    )
    return Capability(
        target_id=row["id"],
        tool_id=row["tool_id"],
        method=intern(row["method"]),
        url=provenance.url(row["url"]),
        host=intern(row["host"]),
        domain=intern(row["provider"]),
        provider=intern(labels.get("provider", row["provider"])),
        options=facilitated(options, kinds) if kinds else options,
        accepts_json=accepts,
        observed_at=row["observed_at"],
        mcp_tool=row["mcp_tool"],
        name=row["name"],
        description=row["description"],
        document=document,
        input_schema_json=row["input_schema"] and intern(row["input_schema"]),
        worked_json=row["worked"],
        quoted_json=dump(quoted) if quoted else None,
        first_party=labels.get("first_party", False),
        internal=labels.get("internal", False),
        category=labels.get("category"),
        side_effects=side_effects_of(labels, row["method"], document.acts),
        evidence=frozenset(labels["evidence"]) if "evidence" in labels else _NO_EVIDENCE,
        facilitator=labels.get("facilitator"),
        recent_probe=row["recent_probe"],
        recent_paid=row["recent_paid"],
        schema_since=row["schema_since"],
        breaking_at=tuple(row["breaking_at"]),
        earlier_offers=load_earlier_offers(row["earlier_offers"]),
        deliveries=Deliveries(*row["deliveries"]) if row["deliveries"] else _NO_FAILURES,
        first_seen=row["first_seen"],
        input_layout=_layout(row["input_layout"]),
        input_example_json=_input_example(row, provenance),
        schema_source=row["schema_source"],
        extensions=_names(row["extensions"]),
        copied_provider=row["copied_provider"],
        per_request=per_request,
        per_request_by_network=per_request_by_network,
        valid_answers=_valid_answers(row),
        facilitator_kinds=kinds,
        facilitator_read_at=kinds_read_at,
        learned=LearnedInputs.of(*row["learned_inputs"]) if row["learned_inputs"] else NOTHING_LEARNED,
    )
