"""Joining what an origin's documents say of one route: one may name it, and another price it or give its examples."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from catalogue.model.address import PARAMETER, Address
from catalogue.model.target.targets import Hints, Nomination, Sample, joined_hints
from crawler.sources.listing_items import Unusable

_MENTIONS_OF_A_ROUTE = 8
_SHAPES_OF_A_LENGTH = 64


class Claim(Enum):
    """What one document says about paying for a route."""

    PRICED = auto()
    NAMED = auto()
    UNPRICED = auto()
    OTHER_PROTOCOL = auto()
    SILENT = auto()
    FREE = auto()


_FOR_SALE = (Claim.PRICED, Claim.NAMED)


class Mention(NamedTuple):
    """A route in one document. `read` takes its method, and is costly, so it is called only when it is needed."""

    address: Address
    method: str | None
    claim: Claim
    read: Callable[[str | None], Nomination]
    in_openapi: bool = False


class Unprobed(Unusable):
    """The route looks paid, and is sent nothing."""

    def __init__(self, why: str, mention: Mention) -> None:
        super().__init__(why)
        self.route = Nomination(mention.address, mention.method)


class Mentions:
    """All that one origin's documents say of its routes."""

    def __init__(self) -> None:
        self._all: list[Mention] = []
        self._by_route: dict[str, list[Mention]] = defaultdict(list)
        # Where the free templates have their parameters, by their number of segments.
        self._free_shapes: dict[int, set[tuple[str, ...]]] = defaultdict(set)

    def add(self, mention: Mention) -> None:
        self._all.append(mention)
        alike = self._by_route[_route_key(mention.address)]
        if len(alike) < _MENTIONS_OF_A_ROUTE or (mention.claim is Claim.FREE and len(alike) < 2 * _MENTIONS_OF_A_ROUTE):
            alike.append(mention)
        if mention.claim is Claim.FREE and mention.address.parameters:
            shape = tuple(part if part.startswith(":") else "" for part in _route_key(mention.address).split("/"))
            if len(shapes := self._free_shapes[len(shape)]) < _SHAPES_OF_A_LENGTH:
                shapes.add(shape)

    def of_sales(self) -> list[Mention]:
        """Each that must be nominated or accounted for."""
        return [
            mention
            for mention in self._all
            if mention.claim in (*_FOR_SALE, Claim.FREE)
            or (mention.claim is not Claim.SILENT and self._is_alone(mention))
        ]

    def only_described(self) -> Iterator[Mention]:
        """No document here offers these, though a listing may."""
        return (one for one in self._all if one.claim in (Claim.UNPRICED, Claim.SILENT) and self._is_alone(one))

    def nomination(self, mention: Mention) -> Nomination:
        if mention.claim is Claim.FREE:
            raise Unusable("free")
        if mention.claim not in _FOR_SALE:
            raise Unprobed(mention.claim.name.lower(), mention)
        method = mention.method or self._method(mention)
        others = self._others(mention, method)
        if any(other.claim is Claim.FREE for other in others) or self._fits_a_free_template(mention, method):
            if mention.claim is Claim.NAMED:
                raise Unusable("free")
            if method != "GET":
                raise Unprobed("free_elsewhere", mention._replace(method=method))
        nomination = mention.read(method)
        hints = nomination.hints
        for other in others:
            if other.claim is not Claim.FREE:
                hints = joined_hints(hints, _renamed(other.read(method).hints, other.address, mention.address))
        return replace(nomination, hints=hints)

    def _fits_a_free_template(self, mention: Mention, method: str | None) -> bool:
        """The template's own document may make an exception, as `/items/report` is to `/items/{id}`."""
        excepted_by = {
            one.in_openapi
            for one in (mention, *self._others(mention, method))
            if one.in_openapi or one.claim is Claim.PRICED
        }
        parts = _route_key(mention.address).split("/")
        keys = (
            "/".join(
                slot if slot and part.endswith(slot[1:]) else part for slot, part in zip(shape, parts, strict=True)
            )
            for shape in self._free_shapes[len(parts)]
        )
        return any(
            other.claim is Claim.FREE and other.in_openapi not in excepted_by
            for key in keys
            for other in self._others(mention, method, key)
        )

    def _method(self, mention: Mention) -> str | None:
        """Of the methods that others give its URL, the one most surely for sale, and among equals the safest."""
        stated = [other for other in self._others(mention, None) if other.method in ("GET", "POST")]
        best = min(stated, key=lambda other: (other.claim.value, other.method), default=None)
        return best.method if best else None

    def _is_alone(self, mention: Mention) -> bool:
        return not any(other.claim in (*_FOR_SALE, Claim.FREE) for other in self._others(mention, mention.method))

    def _others(self, mention: Mention, method: str | None, key: str = "") -> list[Mention]:
        return [
            other
            for other in self._by_route.get(key or _route_key(mention.address), ())
            if other is not mention
            and (method is None or other.method in (None, method))
            and other.address.query in ("", mention.address.query)
        ]


def _route_key(address: Address) -> str:
    return address.origin + PARAMETER.sub(":", address.path).rstrip("/")


def _renamed(hints: Hints, stated_for: Address, address: Address) -> Hints:
    """Two documents may give one parameter of a path two names."""
    names = dict(zip(stated_for.parameters, address.parameters, strict=False))
    for sample in (hints.get("sample", Sample()), hints.get("built_sample", Sample())):
        if "path" in sample:
            sample["path"] = {names.get(name, name): value for name, value in sample["path"].items()}
    return hints
