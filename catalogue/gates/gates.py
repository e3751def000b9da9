"""A set of hard gates, how one capability fares against them, and the kinds of gate that a constraint can set."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from catalogue.gates import facets
from catalogue.gates.facets import Names
from catalogue.gates.rules import Bound, Ceiling, Holds, Listed, Match, NotSetAside, OneOf
from catalogue.model.capability import Capability
from catalogue.model.payment.money import is_test_network
from catalogue.model.payment.proof import OWN_KINDS
from catalogue.model.payment.terms import Option
from catalogue.model.plan import GateCode, Objection

CapabilityGate = Match[Capability] | Bound
OptionGate = Match[Option] | Ceiling

Measure = Callable[[Capability, int], float | None]

SIDE_EFFECT_ORDER = ("none", "read", "write")
_NEVER_OBSERVED = "it has never been measured"


class GateResult(NamedTuple):
    """How a capability fared.

    `route` is the place in `accepts` of the best option that passes. The first objection is the one counted.
    """

    route: int | None
    objections: list[Objection]


@dataclass(frozen=True)
class Gates:
    """The gates in force.

    A capability must pass each of its gates, and one of its options must pass every option gate by itself.
    """

    capability: tuple[CapabilityGate, ...] = ()
    option: tuple[OptionGate, ...] = ()

    def __add__(self, other: "Gates") -> "Gates":
        return Gates(self.capability + other.capability, self.option + other.option)

    def without(self, code: GateCode) -> "Gates":
        return Gates(tuple(gate for gate in self.capability if gate.code is not code), self.option)

    def check(self, capability: Capability, now: int) -> GateResult:
        objections = [found for gate in self.capability if (found := gate.objection(capability, now))]
        furthest, closest = -1, None
        for index in by_preference(capability.options):
            passed, objection = self._first_objection(capability.options[index], now)
            if objection is None:
                return GateResult(None if objections else index, objections)
            if passed > furthest:
                furthest, closest = passed, objection
        return GateResult(None, [*objections, closest] if closest else objections)

    def _first_objection(self, option: Option, now: int) -> tuple[int, Objection | None]:
        for passed, gate in enumerate(self.option):
            if objection := gate.objection(option, now):
                return passed, objection
        return len(self.option), None


NO_GATES = Gates()
# Every plan is under these. Only a purchase that names its tool is not.
DELIVERS = Gates((NotSetAside(GateCode.FAILED_TO_DELIVER, facets.ms_since_set_aside, 0, at_least=True),), ())


def by_preference(options: Sequence[Option]) -> list[int]:
    """The options' places, best first.

    One that needs a Gateway deposit comes after every plain one. As in the official client, one that is settled before
    the work comes after those that are settled afterwards. At one price, one that needs no allowance is better.
    """
    ranks = [
        (one.needs_gateway, is_test_network(one.network), one.is_paid_upfront, one.preference, one.uses_permit2)
        for one in options
    ]
    return sorted(range(len(options)), key=ranks.__getitem__)


def allow_list(code: GateCode, names: Names) -> Callable[[list[str]], Gates]:
    return lambda entries: Gates(capability=(Match(code, names, Listed.of(entries, allow=True), entries),))


def block_list(code: GateCode, names: Names) -> Callable[[list[str]], Gates]:
    return lambda entries: Gates(capability=(Match(code, names, Listed.of(entries, allow=False), entries),))


def at_most(code: GateCode, measure: Measure, if_unknown: str = _NEVER_OBSERVED) -> Callable[[float], Gates]:
    return lambda limit: Gates(capability=(Bound(code, measure, limit, if_unknown=if_unknown),))


def at_least(code: GateCode, measure: Measure, if_unknown: str = _NEVER_OBSERVED) -> Callable[[float], Gates]:
    return lambda limit: Gates(capability=(Bound(code, measure, limit, at_least=True, if_unknown=if_unknown),))


def option_among(code: GateCode, facet: Callable[[Option], Hashable]) -> Callable[[str | list[str]], Gates]:
    """The option's facet must be the one value given, or one of a list."""

    def gates(wanted: str | list[str]) -> Gates:
        values = [wanted] if isinstance(wanted, str) else wanted
        return Gates(option=(Match(code, facet, OneOf(frozenset(values)), wanted),))

    return gates


def first_party_unless(include_external: bool) -> Gates:
    if include_external:
        return Gates()
    gate = Match(GateCode.EXTERNAL_NOT_INCLUDED, facets.origin, OneOf(frozenset({"FIRST_PARTY"})), "FIRST_PARTY")
    return Gates(capability=(gate,))


def side_effects_up_to(worst: str) -> Gates:
    allowed = frozenset(SIDE_EFFECT_ORDER[: SIDE_EFFECT_ORDER.index(worst) + 1])
    return Gates(capability=(Match(GateCode.SIDE_EFFECTS_EXCEEDED, facets.side_effects, OneOf(allowed), worst),))


def on_evm(code: GateCode, what: str) -> OptionGate:
    return Match(code, facets.is_evm, OneOf(frozenset({True})), None, f"{what} can be had only on an EVM network")


def receipt(is_required: bool) -> Gates:
    if not is_required:
        return Gates()
    gate = Match(GateCode.RECEIPT_UNAVAILABLE, facets.gives_receipt, OneOf(frozenset({True})), True)
    return Gates((gate,), (on_evm(GateCode.RECEIPT_UNAVAILABLE, "a checked receipt"),))


def evidence(required: bool | list[str]) -> Gates:
    if not required:
        return Gates()
    kinds = frozenset(() if required is True else required)
    gate = Match(GateCode.EVIDENCE_UNAVAILABLE, facets.evidence, Holds(kinds), required)
    return Gates((gate,), (on_evm(GateCode.EVIDENCE_UNAVAILABLE, "that evidence"),) if kinds & OWN_KINDS else ())


def cost_up_to(amount: int) -> Gates:
    """Composition says what unit the amount is in."""
    return Gates(option=(Ceiling(GateCode.COST_EXCEEDED, amount),))
