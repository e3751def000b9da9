"""What gates are made of. A rule reads one facet and is a hashable value, so its answers can be kept by column."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from catalogue.gates.wording import sentence
from catalogue.model.capability import Capability
from catalogue.model.cautions import delivery_caution
from catalogue.model.payment.money import DOLLAR_DECIMALS, stablecoin
from catalogue.model.payment.terms import Option
from catalogue.model.plan import GateCode, Objection
from catalogue.model.units import money

Subject = TypeVar("Subject", Capability, Option)


class Test(Hashable, Protocol):
    def __call__(self, facet: Any, /) -> bool: ...


@dataclass(frozen=True)
class OneOf:
    values: frozenset[Any]

    def __call__(self, facet: Hashable) -> bool:
        return facet in self.values


@dataclass(frozen=True)
class UpTo:
    ceiling: int

    def __call__(self, facet: int) -> bool:
        return facet <= self.ceiling


@dataclass(frozen=True)
class Holds:
    """The facet is a set with every one of these kinds, and at least one."""

    kinds: frozenset[str]

    def __call__(self, facet: frozenset[str]) -> bool:
        return bool(facet) and self.kinds <= facet


@dataclass(frozen=True)
class Listed:
    """The facet is the names that one thing goes by. An allow list needs one to match, and a block list none."""

    names: frozenset[str]
    prefixes: tuple[str, ...]
    allow: bool

    @classmethod
    def of(cls, patterns: Iterable[str], *, allow: bool) -> "Listed":
        entries = frozenset(patterns)
        return cls(entries, tuple(sorted(entry[:-1] for entry in entries if entry.endswith("*"))), allow)

    def __call__(self, facet: tuple[str, ...]) -> bool:
        for name in facet:
            if name in self.names or name.startswith(self.prefixes):
                return self.allow
        return not self.allow and bool(facet)


@dataclass(frozen=True)
class Match(Generic[Subject]):
    code: GateCode
    facet: Callable[[Subject], Hashable]
    test: Test
    wanted: Any
    note: str | None = None

    def objection(self, subject: Subject, now: int) -> Objection | None:
        facet = self.facet(subject)
        if self.test(facet):
            return None
        return _objection(self.code, self.wanted, _shown(facet), self.note)


@dataclass(frozen=True)
class Ceiling:
    """`in_dollars` means millionths of a dollar. Otherwise other gates have already fixed the unit."""

    code: GateCode
    amount: int
    in_dollars: bool = False
    applies: Callable[[Option], bool] | None = None
    # The budget that this is the remainder of.
    budget: str | None = None

    def limit_for(self, option: Option) -> int | None:
        """The most atomic units allowed, or None where this does not apply. It never depends on the amount."""
        if self.applies and not self.applies(option):
            return None
        if not self.in_dollars:
            return self.amount
        coin = stablecoin(option.network, option.asset)
        return int(self.amount * 10**coin.decimals // 10**DOLLAR_DECIMALS) if coin else None

    def objection(self, option: Option, now: int) -> Objection | None:
        limit = self.limit_for(option)
        if limit is None or option.amount <= limit:
            return None
        cost, most = (money(option.network, option.asset, amount) for amount in (option.amount, limit))
        cost = f"up to {cost}" if option.scheme == "upto" else cost
        note, message = f"costs {option.price}", f"It costs {cost} and your limit is {most}."
        if self.budget:
            note += f", and {self.budget} has {limit} left"
            message = f"It costs {cost} and {self.budget} has {most} left."
        return Objection(code=self.code, wanted=str(limit), observed=str(option.amount), note=note, message=message)


@dataclass(frozen=True)
class Bound:
    """A measure that changes with time. One that is unknown fails."""

    code: GateCode
    measure: Callable[[Capability, int], float | None]
    limit: float
    at_least: bool = False
    if_unknown: str = "it has never been measured"

    def objection(self, capability: Capability, now: int) -> Objection | None:
        value = self.measure(capability, now)
        if self._allows(value):
            return None
        note = self.if_unknown if value is None else None
        return _objection(self.code, self.limit, value, note)

    def _allows(self, value: float | None) -> bool:
        return value is not None and (value >= self.limit if self.at_least else value <= self.limit)


@dataclass(frozen=True)
class NotSetAside(Bound):
    """Stops a capability for a while after it took a payment and did not deliver."""

    def objection(self, capability: Capability, now: int) -> Objection | None:
        if self._allows(self.measure(capability, now)):
            return None
        caution = delivery_caution(capability.deliveries, now)
        return _objection(self.code, None, None, caution.message if caution else "it is set aside")


def _objection(code: GateCode, wanted: Any, observed: Any, note: str | None) -> Objection:
    return Objection(
        code=code, wanted=wanted, observed=observed, note=note, message=sentence(code, wanted, observed, note)
    )


def _shown(facet: Any) -> Any:
    if isinstance(facet, frozenset):
        return sorted(facet)
    if isinstance(facet, tuple):
        names = list(dict.fromkeys(facet))
        return names[0] if len(names) == 1 else names or None
    return str(facet) if type(facet) is int else facet
