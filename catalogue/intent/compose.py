"""Composing a request with a profile, into the gates that a plan is under. Composition only narrows."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from catalogue.base.jsontext import Json
from catalogue.gates import facets
from catalogue.gates.gates import Gates, OptionGate
from catalogue.gates.rules import Ceiling, Match, OneOf
from catalogue.intent import from_policy
from catalogue.intent.constraints import DECLARED, Constraints
from catalogue.intent.policy import Policy
from catalogue.intent.profile import Profile
from catalogue.model.plan import GateCode

_IS_IN_DOLLARS = Match(GateCode.COST_NOT_COMPARABLE, facets.unit, OneOf(frozenset({"dollars"})), "dollars")


class Composed(NamedTuple):
    """The gates in force, and the effective constraints as a plan shows them."""

    gates: Gates
    shown: Json


def compose(request: Constraints, profile: Profile | None = None) -> Composed:
    if profile is None:
        return Composed(_priced_gates(request), _shown(request))
    if profile.policy is None:
        return _under_defaults(request, profile.intent_defaults)
    return _under_policy(request, profile.policy, profile.intent_defaults)


def narrowed(first: Constraints, second: Constraints) -> Constraints:
    """Constraints that allow no more than either side. One that only one side sets holds as set."""
    values = {}
    for name, declared in DECLARED.items():
        stated = [value for value in (getattr(first, name), getattr(second, name)) if value is not None]
        values[name] = reduce(declared.narrow, stated) if stated else None
    return Constraints.model_construct(**values)


def _under_defaults(request: Constraints, defaults: Constraints) -> Composed:
    """The two ceilings may be in different units, so each side keeps its own gates on price."""
    effective = narrowed(defaults, request)
    gates = _gates_of(effective.model_copy(update={"allowed_providers": None, "asset": None, "max_cost": None}))
    gates += _provider_gates(defaults, request)
    for side in (defaults, request):
        gates += Gates(
            option=_priced_gates(Constraints.model_construct(asset=side.asset, max_cost=side.max_cost)).option
        )
    if defaults.asset != request.asset and request.max_cost is not None:
        effective = effective.model_copy(update={"asset": request.asset, "max_cost": request.max_cost})
    return Composed(gates, _shown(effective))


def _under_policy(request: Constraints, policy: Policy, defaults: Constraints) -> Composed:
    implied = from_policy.as_constraints(policy)
    standing = narrowed(implied, defaults)
    named_assets = {request.asset, standing.asset} - {None}
    assets = [asset for asset in policy.assets if named_assets <= {asset.address}]
    if not assets:
        request = request.model_copy(update={"max_cost": None})  # it is in another unit, and nothing is eligible
    effective = narrowed(standing, request)

    gates = _gates_of(effective.model_copy(update={"allowed_providers": None}))
    gates += _provider_gates(implied, defaults, request)
    gates = _in_unit(gates, from_policy.asset_rule(assets), in_dollars=False)
    gates += Gates(tuple(from_policy.capability_rules(policy)), tuple(from_policy.option_rules(policy)))

    shown = {"policy": policy.id, "assets": [asset.model_dump(exclude_none=True) for asset in assets]}
    return Composed(gates, _shown(effective) | shown)


def _provider_gates(*sides: Constraints) -> Gates:
    """One capability goes by several provider names, so each list is its own gate and none is lost in intersecting."""
    lists = (side.allowed_providers for side in sides if side.allowed_providers is not None)
    return sum(map(DECLARED["allowed_providers"].gate, lists), Gates())


def _priced_gates(constraints: Constraints) -> Gates:
    """With no asset and no policy, a ceiling is in dollars."""
    gates = _gates_of(constraints)
    if constraints.max_cost is not None and constraints.asset is None:
        return _in_unit(gates, _IS_IN_DOLLARS, in_dollars=True)
    return gates


def _gates_of(constraints: Constraints) -> Gates:
    gates = Gates()
    for name, declared in DECLARED.items():
        value = getattr(constraints, name)
        if value is None:
            value = declared.if_absent
        if value is not None:
            gates += declared.gate(value)
    return gates


def _in_unit(gates: Gates, unit: OptionGate, *, in_dollars: bool) -> Gates:
    """Puts the gate that fixes the unit before every ceiling, so that no amount is compared in another unit."""
    matches = [gate for gate in gates.option if not isinstance(gate, Ceiling)]
    ceilings = [replace(gate, in_dollars=in_dollars) for gate in gates.option if isinstance(gate, Ceiling)]
    return Gates(gates.capability, (*matches, unit, *ceilings))


def _shown(constraints: Constraints) -> Json:
    return {"includeExternal": False} | constraints.model_dump(mode="json", exclude_none=True)
