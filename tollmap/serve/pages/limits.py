"""The limits that a form can set, as constraints, and a profile's limits in words."""

from collections.abc import Callable, Mapping
from typing import Any

from catalogue.base.clock import DAY, HOUR
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.base.limits import NEED_CHARS
from catalogue.gates.wording import listed, networks
from catalogue.intent.compose import compose
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent, InvalidIntent, parse_intent
from catalogue.intent.profile import Profile
from catalogue.intent.typed import atomic_units, unit_decimals
from catalogue.model.payment.money import parse_dollars, paying_networks
from catalogue.model.units import counted, dollars, percent, time_span
from catalogue.query.storefront import Storefront

# Each filter that is a choice: its label, and for each choice its text and the constraints that it sets.
CHOICES: dict[str, tuple[str, dict[str, tuple[str, Json]]]] = {
    "network": ("Network", {network: (name, {"networks": [network]}) for network, name in paying_networks().items()}),
    "scheme": ("Scheme", {scheme: (scheme, {"schemes": [scheme]}) for scheme in ("exact", "upto", "batch-settlement")}),
    "effects": ("Side effects", {"read": ("Only reads", {"maxSideEffects": "read"})}),
    "latency": ("Latency (p95)", {str(ms): (f"Within {ms:,} ms", {"maxLatencyMs": ms}) for ms in (200, 500, 2_000)}),
    "success": (
        "Probes passed",
        {str(rate): (f"{rate}% or more", {"minSuccessRate": rate / 100}) for rate in (90, 99)},
    ),
    "fresh": (
        "Verified",
        {
            "1h": ("In the last hour", {"requiredFreshnessMs": HOUR}),
            "1d": ("In the last day", {"requiredFreshnessMs": DAY}),
        },
    ),
    "delivered": (
        "Delivered",
        {f"{n}d": (f"In the last {n} days", {"deliveredWithinMs": n * DAY}) for n in (7, 30)},
    ),
    "stable": ("Schema", {f"{n}d": (f"Stable for {n} days", {"requireStableSchemaForMs": n * DAY}) for n in (7, 30)}),
}

_LIMITS: dict[str, Callable[[Any], str]] = {
    "allowedProviders": lambda names: f"only from {listed(names)}",
    "blockedProviders": lambda names: f"not from {counted(len(names), 'blocked provider')}",
    "categories": lambda names: f"only in the category {listed(names)}",
    "networks": lambda ids: f"only on {networks(ids)}",
    "maxSideEffects": lambda worst: f"side effects no worse than {worst}",
    "requiredFreshnessMs": lambda ms: f"verified within {time_span(ms)}",
    "maxLatencyMs": lambda ms: f"answering within {ms:,} ms",
    "minSuccessRate": lambda rate: f"passing {percent(rate)} of probes and paid calls",
}


def limits_in(parameters: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name in ("price", *CHOICES) if (value := parameters.get(name, "").strip())}


def constraints_of(form: dict[str, str], profile: Profile | None) -> Json:
    stated: Json = {"includeExternal": True}
    if "price" in form:
        if (millionths := parse_dollars(form["price"])) is None:
            raise InputError("Write the price in dollars, with a point and at most six decimals, such as 0.01.")
        stated["maxCost"] = str(atomic_units(millionths, None, profile))
    for name, (label, options) in CHOICES.items():
        if name in form:
            if form[name] not in options:
                raise InputError(f"{label} has no such choice. Pick one from its list.")
            stated |= options[form[name]][1]
    return stated


def intent_of(need: str, constraints: Json, **more: object) -> Intent:
    """A need is all that a person types freely, so its fault is told in plain words."""
    try:
        return parse_intent({"need": need, "constraints": constraints} | more)
    except InvalidIntent:
        raise InputError(f"Say what you need in ordinary words, and in at most {NEED_CHARS:,} characters.") from None


def limits_in_words(form: dict[str, str]) -> dict[str, str]:
    """By the name of each field that is set."""
    said = {"price": f"At most ${form['price'].removeprefix('$')[:30]}"} if "price" in form else {}
    chosen = ((name, label, options.get(form.get(name, ""))) for name, (label, options) in CHOICES.items())
    return said | {name: f"{label}: {option[0]}" for name, label, option in chosen if option}


def choices_for(storefront: Storefront, form: dict[str, str]) -> dict[str, tuple[str, dict[str, str]]]:
    """Each choice's label and texts. The networks are those that something here is paid on, the commonest first."""
    shown = {
        name: (label, {value: text for value, (text, _) in options.items()})
        for name, (label, options) in CHOICES.items()
    }
    label, names = shown["network"]
    counts = storefront.networks()
    counts.setdefault(form.get("network", ""), 0)
    offered = {network: f"{names[network]} ({count:,})" for network, count in counts.items() if network in names}
    return shown | {"network": (label, offered)}


def profile_in_words(profile: Profile | None) -> list[str]:
    """The limits that people meet most. It never names what is blocked."""
    if profile is None:
        return []
    shown = compose(Constraints().reaching_external(), profile).shown
    said = [] if shown.pop("includeExternal") else ["only the operator's own APIs"]
    if cost := shown.pop("maxCost", None):
        decimals = unit_decimals(shown.get("asset"), profile)
        said.append(f"at most {f'{cost} units' if decimals is None else dollars(int(cost), decimals)} a call")
    said += [_LIMITS[name](value) for name, value in shown.items() if name in _LIMITS]
    return said + (["further rules of the operator's"] if shown.keys() - _LIMITS.keys() else [])
