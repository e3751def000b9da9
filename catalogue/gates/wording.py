"""Why a gate stopped a capability, as a sentence in a person's units."""

from collections.abc import Callable
from typing import Any

from catalogue.model.payment.money import network_name, stablecoin
from catalogue.model.plan import GateCode
from catalogue.model.units import counted, percent, time_span

_NAMED = 5
_NAME_CHARS = 80


def listed(names: Any, last: str = "or") -> str:
    """A name, or a list of them, cut short."""
    words = [str(name)[:_NAME_CHARS] for name in (names if isinstance(names, list) else [names])]
    if len(words) > _NAMED:
        words[_NAMED:] = [f"{len(words) - _NAMED:,} more"]
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), *words[-1:]))) or "none"


def networks(ids: Any) -> str:
    return listed([network_name(network) for network in (ids if isinstance(ids, list) else [ids])])


def _token(named: str) -> str:
    """A policy names a token with its network, and an intent by its address alone."""
    network, _, address = named.rpartition("/")
    coin = stablecoin(network, address)
    return f"{coin.symbol if coin else address} on {network_name(network)}" if network else address


def _tokens(named: Any) -> str:
    return listed([_token(token) for token in (named if isinstance(named, list) else [named])])


def _first(names: Any) -> str:
    return str(names[0] if isinstance(names, list) else names)[:_NAME_CHARS]


def _by_list(thing: str) -> Callable[[Any, Any], str]:
    def say(wanted: Any, observed: Any) -> str:
        if observed is None:
            return f"It has no {thing}, and your limits depend on one."
        if isinstance(wanted, dict):
            return f"Its {thing}, {_first(observed)}, is blocked."
        return f"Its {thing} is {_first(observed)}, and the limits allow {listed(wanted)}."

    return say


def _side_effects(wanted: str, observed: str) -> str:
    does = "may change something" if observed == "write" else "reads data"
    return f"It {does}, and the limits allow only APIs that {'read' if wanted == 'read' else 'have no side effects'}."


# From what was wanted and what was observed.
_SENTENCES: dict[GateCode, Callable[[Any, Any], str]] = {
    GateCode.EXTERNAL_NOT_INCLUDED: lambda *_: "It is not the operator's own, and includeExternal is not true.",
    GateCode.PROVIDER_BLOCKED: lambda _, seen: f"Its provider, {_first(seen)}, is blocked.",
    GateCode.PROVIDER_NOT_ALLOWED: _by_list("provider"),
    GateCode.TOOL_BLOCKED: lambda *_: "Its tool id is blocked, by the limits or by this agent's own report.",
    GateCode.TOOL_NOT_ALLOWED: lambda *_: "Its tool id is not among those that the limits allow.",
    GateCode.CATEGORY_NOT_ALLOWED: _by_list("category"),
    GateCode.MERCHANT_NOT_ALLOWED: _by_list("host"),
    GateCode.RESOURCE_NOT_ALLOWED: _by_list("URL"),
    GateCode.FACILITATOR_NOT_ALLOWED: _by_list("labelled facilitator"),
    GateCode.SIDE_EFFECTS_EXCEEDED: _side_effects,
    GateCode.RECEIPT_UNAVAILABLE: lambda *_: "It is not known to give a receipt.",
    GateCode.EVIDENCE_UNAVAILABLE: lambda *_: "It is not known to give the evidence that you require.",
    GateCode.STALE: lambda most, age: (
        f"It was last verified {time_span(age)} ago, and your limit is {time_span(most)}."
    ),
    GateCode.LATENCY_EXCEEDED: lambda most, p95: f"It takes up to {p95:,} ms (p95), and your limit is {most:,} ms.",
    GateCode.SUCCESS_RATE_TOO_LOW: lambda least, rate: (
        f"{percent(rate)} of its unpaid probes passed, or of its paid calls if that is less. You want {percent(least)}."
    ),
    GateCode.NO_RECENT_DELIVERY: lambda most, age: (
        f"It last delivered {time_span(age)} ago, and your limit is {time_span(most)}."
    ),
    GateCode.SCHEMA_UNSTABLE: lambda least, age: (
        f"Its schema is known to be unchanged for {time_span(age)}, and you want {time_span(least)}."
    ),
    GateCode.TOO_MANY_BREAKING_CHANGES: lambda most, count: (
        f"It had {counted(count, 'breaking change')} in 30 days, and your limit is {most:,}."
    ),
    GateCode.POLICY_UNVERIFIABLE: lambda _, age: f"Its facilitator last answered {time_span(age)} ago.",
    GateCode.TRANSPORT_INCOMPATIBLE: lambda wanted, seen: (
        f"It is called over {_first(seen)}, and you need {listed(wanted)}."
    ),
    GateCode.NETWORK_INCOMPATIBLE: lambda wanted, seen: (
        f"It is paid on {networks(seen)}, and the limits allow {networks(wanted)}."
    ),
    GateCode.NETWORK_NOT_ENABLED: lambda _, seen: f"It is paid on {networks(seen)}.",
    GateCode.SCHEME_INCOMPATIBLE: lambda wanted, seen: (
        f"Its scheme is {_first(seen)}, and the limits allow {listed(wanted)}."
    ),
    GateCode.ASSET_INCOMPATIBLE: lambda wanted, seen: (
        f"It is paid in {_tokens(seen)}, and the limits allow {_tokens(wanted)}."
    ),
    GateCode.COST_NOT_COMPARABLE: lambda *_: (
        "It is not paid in a known dollar stablecoin, and your limit is in dollars."
    ),
    GateCode.PAYEE_NOT_ALLOWED: lambda _, seen: f"It pays {_first(seen)}, which is not a payee that the limits allow.",
    GateCode.AUTHORIZATION_TOO_LONG: lambda most, seconds: (
        f"Its payment would stay valid for {int(seconds):,} s or more, and your limit is {int(most):,} s."
    ),
    GateCode.PERMIT2_NOT_ALLOWED: lambda *_: "It needs a Permit2 approval, which your policy does not allow.",
}


def sentence(code: GateCode, wanted: Any, observed: Any, note: str | None) -> str:
    """A gate's own note says it all where it compares nothing, and otherwise adds to the comparison."""
    is_compared = note is None or (
        wanted is not None and observed is not None and code is not GateCode.POLICY_UNVERIFIABLE
    )
    compared = _SENTENCES[code](wanted, observed) if is_compared else ""
    return " ".join(filter(None, (compared, note and as_sentence(note))))


def as_sentence(note: str) -> str:
    """One that starts with the name of a key keeps that name's spelling."""
    starts_with_a_key = not note.partition(" ")[0].replace("'", "").isalpha()
    said = note if starts_with_a_key else note[0].upper() + note[1:]
    return said if said.endswith((".", "?")) else f"{said}."
