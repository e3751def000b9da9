"""Composing a request with a profile. Composition only narrows."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from catalogue.base.jsontext import Json
from catalogue.gates import facets, from_policy
from catalogue.gates.gates import SIDE_EFFECT_ORDER, Gates, capability_gates, cost_gates, option_gates
from catalogue.gates.rules import Listed, Match
from catalogue.intent.constraints import Constraints
from catalogue.intent.profile import Profile
from catalogue.model.address import provider_of
from catalogue.model.plan import Code


class Composed(NamedTuple):
    """`shown` is the effective constraints, for the plan."""

    gates: Gates
    shown: Json


def compose(request: Constraints, profile: Profile | None = None) -> Composed:
    if profile is None:
        options = (*option_gates(request), *cost_gates(request.max_cost, in_dollars=request.asset is None))
        return Composed(Gates(tuple(capability_gates(request)), options), _shown(request))
    policy = profile.policy
    standing = narrowed(from_policy.as_constraints(policy), profile.intent_defaults)
    assets = [asset for asset in policy.assets if {request.asset, standing.asset} <= {None, asset.address}]
    if not assets:
        request = request.model_copy(update={"max_cost": None})  # it is in another unit, and nothing is eligible
    effective = narrowed(standing, request)
    # One capability goes by several provider names, so each list is its own gate and none is lost in intersecting.
    lists = [part.allowed_providers for part in (from_policy.as_constraints(policy), profile.intent_defaults, request)]
    capabilities = (
        *capability_gates(effective.model_copy(update={"allowed_providers": None})),
        *(
            Match(Code.PROVIDER_NOT_ALLOWED, facets.provider_names, Listed.of(entries, allow=True), entries)
            for entries in lists
            if entries is not None
        ),
        *from_policy.capability_rules(policy),
    )
    options = (
        *option_gates(effective),
        from_policy.asset_rule(assets),
        *cost_gates(effective.max_cost, in_dollars=False),
        *from_policy.option_rules(policy),
    )
    shown = {"policy": policy.id, "assets": [asset.model_dump(exclude_none=True) for asset in assets]}
    return Composed(Gates(capabilities, options), _shown(effective) | shown)


def narrowed(first: Constraints, second: Constraints) -> Constraints:
    """A constraint that only one side sets holds as set."""
    values = {}
    for name, combine in _COMBINE.items():
        stated = [value for value in (getattr(first, name), getattr(second, name)) if value is not None]
        values[name] = reduce(combine, stated) if stated else None
    return Constraints.model_construct(**values)


def _shown(constraints: Constraints) -> Json:
    return {"includeExternal": False} | constraints.model_dump(mode="json", exclude_none=True)


def _intersection(first: list[str], second: list[str], covers: Callable[[Listed, str], bool]) -> list[str]:
    """Two prefixes overlap only where one extends the other, so the narrower of each such pair is kept."""
    ours, theirs = Listed.of(first, allow=True), Listed.of(second, allow=True)
    return list(dict.fromkeys([e for e in first if covers(theirs, e)] + [e for e in second if covers(ours, e)]))


def _both(first: list[str], second: list[str]) -> list[str]:
    return _intersection(first, second, lambda listed, entry: listed((entry,)))


def _both_providers(first: list[str], second: list[str]) -> list[str]:
    return _intersection(first, second, lambda listed, entry: listed((entry, provider_of(entry))))


def _either(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys(first + second))


def _all_evidence(first: bool | list[str], second: bool | list[str]) -> bool | list[str]:
    kinds = _either(*(side if isinstance(side, list) else [] for side in (first, second)))
    return kinds or bool(first or second)


_COMBINE: dict[str, Callable[[Any, Any], Any]] = {
    "max_cost": min,
    "asset": lambda standing, _: standing,
    "networks": _both,
    "schemes": _both,
    "allowed_providers": _both_providers,
    "blocked_providers": _either,
    "allowed_tools": _both,
    "blocked_tools": _either,
    "categories": _both,
    "max_side_effects": lambda *classes: min(classes, key=SIDE_EFFECT_ORDER.index),
    "receipt_required": max,
    "evidence_required": _all_evidence,
    "required_freshness_ms": min,
    "max_latency_ms": min,
    "min_success_rate": max,
    "require_stable_schema_for_ms": max,
    "max_breaking_changes_30d": min,
    "include_external": min,
}
