"""The hard gates that constraints set, and how one capability fares against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from catalogue.gates import facets
from catalogue.gates.rules import Bound, Ceiling, Holds, Listed, Match, NotSetAside, OneOf
from catalogue.intent.constraints import Constraints
from catalogue.model.capability import Capability
from catalogue.model.health import SAMPLES_FOR_RATE
from catalogue.model.plan import Code, Objection
from catalogue.model.terms import Option

CapabilityGate = Match[Capability] | Bound
OptionGate = Match[Option] | Ceiling

SIDE_EFFECT_ORDER = ("none", "read", "write")
_NO_HISTORY = "no schema is declared, so there is no history"


class Judgement(NamedTuple):
    """`route` is the place in `accepts` of the best option that passes. The first objection is the one counted."""

    route: int | None
    objections: list[Objection]


@dataclass(frozen=True)
class Gates:
    """A capability must pass each of its gates, and one of its options must pass every option gate by itself."""

    capability: tuple[CapabilityGate, ...]
    option: tuple[OptionGate, ...]

    def __add__(self, other: "Gates") -> "Gates":
        return Gates(self.capability + other.capability, self.option + other.option)

    def judge(self, capability: Capability, now: int) -> Judgement:
        objections = [found for gate in self.capability if (found := gate.objection(capability, now))]
        furthest, closest = -1, None
        for index in by_preference(capability.options):
            passed, objection = self._first_objection(capability.options[index], now)
            if objection is None:
                return Judgement(None if objections else index, objections)
            if passed > furthest:
                furthest, closest = passed, objection
        return Judgement(None, [*objections, closest] if closest else objections)

    def _first_objection(self, option: Option, now: int) -> tuple[int, Objection | None]:
        for passed, gate in enumerate(self.option):
            if objection := gate.objection(option, now):
                return passed, objection
        return len(self.option), None


# Every plan is under these. Only a purchase that names its tool is not.
DELIVERS = Gates((NotSetAside(Code.FAILED_TO_DELIVER, facets.ms_since_set_aside, 0, at_least=True),), ())


def by_preference(options: Sequence[Option]) -> list[int]:
    """The options' places, best first. At one price, an option that needs no allowance comes first."""
    return sorted(range(len(options)), key=lambda place: (options[place].preference, options[place].uses_permit2))


def capability_gates(wanted: Constraints) -> Iterator[CapabilityGate]:
    if not wanted.include_external:
        yield Match(Code.EXTERNAL_NOT_INCLUDED, facets.origin, OneOf(frozenset({"FIRST_PARTY"})), "FIRST_PARTY")
    lists = (
        (Code.PROVIDER_BLOCKED, facets.provider_names, wanted.blocked_providers, False),
        (Code.PROVIDER_NOT_ALLOWED, facets.provider_names, wanted.allowed_providers, True),
        (Code.TOOL_BLOCKED, facets.tool_names, wanted.blocked_tools, False),
        (Code.TOOL_NOT_ALLOWED, facets.tool_names, wanted.allowed_tools, True),
        (Code.CATEGORY_NOT_ALLOWED, facets.category_names, wanted.categories, True),
    )
    for code, facet, entries, allow in lists:
        if entries is not None:
            yield Match(code, facet, Listed.of(entries, allow=allow), entries)
    if wanted.max_side_effects:
        classes = frozenset(SIDE_EFFECT_ORDER[: SIDE_EFFECT_ORDER.index(wanted.max_side_effects) + 1])
        yield Match(Code.SIDE_EFFECTS_EXCEEDED, facets.side_effects, OneOf(classes), wanted.max_side_effects)
    if wanted.receipt_required:
        yield Match(Code.RECEIPT_UNAVAILABLE, facets.gives_receipt, OneOf(frozenset({True})), True)
    if evidence := wanted.evidence_required:
        kinds = frozenset(() if evidence is True else evidence)
        yield Match(Code.EVIDENCE_UNAVAILABLE, facets.evidence, Holds(kinds), evidence)
    if wanted.required_freshness_ms is not None:
        yield Bound(Code.STALE, facets.age_ms, wanted.required_freshness_ms)
    if wanted.max_latency_ms is not None:
        yield Bound(Code.LATENCY_EXCEEDED, facets.latency_ms, wanted.max_latency_ms)
    if wanted.min_success_rate is not None:
        too_few = f"fewer than {SAMPLES_FOR_RATE} samples"
        yield Bound(Code.SUCCESS_RATE_TOO_LOW, facets.success_rate, wanted.min_success_rate, True, too_few)
    if wanted.require_stable_schema_for_ms is not None:
        yield Bound(Code.SCHEMA_UNSTABLE, facets.schema_age_ms, wanted.require_stable_schema_for_ms, True, _NO_HISTORY)
    if wanted.max_breaking_changes_30d is not None:
        limit = wanted.max_breaking_changes_30d
        yield Bound(Code.TOO_MANY_BREAKING_CHANGES, facets.breaking_changes, limit, if_unknown=_NO_HISTORY)


def option_gates(wanted: Constraints) -> Iterator[OptionGate]:
    if wanted.networks is not None:
        yield Match(Code.NETWORK_INCOMPATIBLE, facets.network, OneOf(frozenset(wanted.networks)), wanted.networks)
    if wanted.schemes is not None:
        yield Match(Code.SCHEME_INCOMPATIBLE, facets.scheme, OneOf(frozenset(wanted.schemes)), wanted.schemes)
    if wanted.asset is not None:
        yield Match(Code.ASSET_INCOMPATIBLE, facets.asset, OneOf(frozenset({wanted.asset})), wanted.asset)


def cost_gates(max_cost: int | None, *, in_dollars: bool) -> Iterator[OptionGate]:
    if max_cost is not None:
        if in_dollars:
            yield Match(Code.COST_NOT_COMPARABLE, facets.unit, OneOf(frozenset({"dollars"})), "dollars")
        yield Ceiling(Code.COST_EXCEEDED, max_cost, in_dollars)
