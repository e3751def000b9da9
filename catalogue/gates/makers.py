"""The kinds of gate that a constraint can set. Each gives a function from the constraint's value to its gates."""

from collections.abc import Callable, Hashable

from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Bound, Ceiling, Holds, Listed, Match, OneOf
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import Option
from catalogue.model.plan import Code

Names = Callable[[Capability], tuple[str, ...]]
Measure = Callable[[Capability, int], float | None]

SIDE_EFFECT_ORDER = ("none", "read", "write")
_NEVER_OBSERVED = "it has never been measured"


def allow_list(code: Code, names: Names) -> Callable[[list[str]], Gates]:
    return lambda entries: Gates(capability=(Match(code, names, Listed.of(entries, allow=True), entries),))


def block_list(code: Code, names: Names) -> Callable[[list[str]], Gates]:
    return lambda entries: Gates(capability=(Match(code, names, Listed.of(entries, allow=False), entries),))


def at_most(code: Code, measure: Measure, if_unknown: str = _NEVER_OBSERVED) -> Callable[[float], Gates]:
    return lambda limit: Gates(capability=(Bound(code, measure, limit, if_unknown=if_unknown),))


def at_least(code: Code, measure: Measure, if_unknown: str = _NEVER_OBSERVED) -> Callable[[float], Gates]:
    return lambda limit: Gates(capability=(Bound(code, measure, limit, at_least=True, if_unknown=if_unknown),))


def option_among(code: Code, facet: Callable[[Option], Hashable]) -> Callable[[str | list[str]], Gates]:
    """The option's facet must be the one value given, or one of a list."""

    def gates(wanted: str | list[str]) -> Gates:
        values = [wanted] if isinstance(wanted, str) else wanted
        return Gates(option=(Match(code, facet, OneOf(frozenset(values)), wanted),))

    return gates


def first_party_unless(include_external: bool) -> Gates:
    if include_external:
        return Gates()
    gate = Match(Code.EXTERNAL_NOT_INCLUDED, facets.origin, OneOf(frozenset({"FIRST_PARTY"})), "FIRST_PARTY")
    return Gates(capability=(gate,))


def side_effects_up_to(worst: str) -> Gates:
    allowed = frozenset(SIDE_EFFECT_ORDER[: SIDE_EFFECT_ORDER.index(worst) + 1])
    return Gates(capability=(Match(Code.SIDE_EFFECTS_EXCEEDED, facets.side_effects, OneOf(allowed), worst),))


def receipt(is_required: bool) -> Gates:
    if not is_required:
        return Gates()
    return Gates(capability=(Match(Code.RECEIPT_UNAVAILABLE, facets.gives_receipt, OneOf(frozenset({True})), True),))


def evidence(required: bool | list[str]) -> Gates:
    if not required:
        return Gates()
    kinds = frozenset(() if required is True else required)
    return Gates(capability=(Match(Code.EVIDENCE_UNAVAILABLE, facets.evidence, Holds(kinds), required),))


def cost_up_to(amount: int) -> Gates:
    """Composition says what unit the amount is in."""
    return Gates(option=(Ceiling(Code.COST_EXCEEDED, amount),))
