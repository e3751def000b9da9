"""A set of hard gates, and how one capability fares against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from catalogue.gates import facets
from catalogue.gates.rules import Bound, Ceiling, Match, NotSetAside
from catalogue.model.capability import Capability
from catalogue.model.payment.money import is_test_network
from catalogue.model.payment.terms import Option
from catalogue.model.plan import Code, Objection

CapabilityGate = Match[Capability] | Bound
OptionGate = Match[Option] | Ceiling


class Judgement(NamedTuple):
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


NO_GATES = Gates()
# Every plan is under these. Only a purchase that names its tool is not.
DELIVERS = Gates((NotSetAside(Code.FAILED_TO_DELIVER, facets.ms_since_set_aside, 0, at_least=True),), ())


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
