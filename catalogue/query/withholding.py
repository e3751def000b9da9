"""Taking out of a reply the names that a server's profile rules out, where something that it shows refers to them."""

import re
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Listed, Match
from catalogue.history.events import Event
from catalogue.intent.constraints import Constraints
from catalogue.model.address import provider_of
from catalogue.model.cautions import CautionCode
from catalogue.model.plan import GateCode, Offer, Plan
from catalogue.model.target.verdicts import Verdict
from catalogue.query.catalogue import Catalogue
from catalogue.query.records import Stats
from catalogue.store.db.database import StoreError
from catalogue.store.read.filters import is_wholly_stopped

T = TypeVar("T")
AnyOffer = TypeVar("AnyOffer", bound=Offer)
AnyVerdict = TypeVar("AnyVerdict", bound=Verdict)

_LEFT_OUT = "[left out]"
_ADDRESS = re.compile(
    r"(?:https?://)?(?<![\w-])(?<![\w-]\.)"
    r"(?:(?P<name>(?:[\w-]+\.)+[a-z][\w-]+|\d+(?:\.\d+){3})|\[(?P<ipv6>[\da-f]*:[\da-f:]+)\])"
    r"(?::\d+)?(?:/[^\s\"'<>]*)?",
    re.IGNORECASE,
)
_FACETS_OF_A_HOST = (facets.provider_names, facets.merchant_names)


class Withholding:
    """For one reply. `names` are the profile's gates on names. A merchant's own terms are left as they are."""

    def __init__(self, catalogue: Catalogue, names: Gates) -> None:
        self._catalogue, self._names = catalogue, names
        self._is_hidden = cache(self._look_up)

    def plan(self, plan: Plan, asked: Constraints) -> Plan:
        """Of the block lists, only the caller's own are shown."""
        if not self._names.capability:
            return plan
        own = {"blockedProviders": asked.blocked_providers, "blockedTools": asked.blocked_tools}
        plan.constraints = {name: value for name, value in (plan.constraints | own).items() if value is not None}
        for reason in (reason for miss in plan.rejected for reason in miss.reasons):
            if reason.code is GateCode.PROVIDER_BLOCKED:
                reason.wanted = asked.blocked_providers
            elif reason.code is GateCode.TOOL_BLOCKED:
                reason.wanted = asked.blocked_tools
        for miss in plan.rejected:
            miss.offer = miss.offer and self.offer(miss.offer)
        plan.candidates = [self.offer(candidate) for candidate in plan.candidates]
        plan.possible = [self.offer(candidate) for candidate in plan.possible]
        plan.selected = next(iter(plan.candidates), None)
        return plan

    def offer(self, offer: AnyOffer) -> AnyOffer:
        cautions = [self.scrubbed(one) if one.code is CautionCode.LIKELY_COPY else one for one in offer.cautions]
        return offer.model_copy(update={"cautions": cautions})

    def verdict(self, verdict: AnyVerdict) -> AnyVerdict:
        names = {"named_provider", "moved_to", "source"}
        texts = {"message", "warnings", "steps", "events"} & type(verdict).model_fields.keys()
        changes: dict[str, Any] = {field: None for field in names if self._names_one(getattr(verdict, field))}
        changes |= {field: self.scrubbed(getattr(verdict, field)) for field in texts}
        return verdict.model_copy(update=changes)

    def event(self, event: Event) -> Event:
        return event.model_copy(update=self.scrubbed(event.model_dump(include={"summary", "before", "after"})))

    def stats(self, stats: Stats) -> Stats:
        """The store has already left out the hidden origins."""
        sources = [
            source.model_copy(update={"message": self.scrubbed(source.message)})
            for source in stats.sources
            if source.kind == "origin" or not self._names_one(source.source)
        ]
        return stats.model_copy(update={"sources": sources, "condition": self.scrubbed(stats.condition)})

    def scrubbed(self, value: T) -> T:
        """A copy in which every text, however deep, lacks the hidden hosts and their URLs."""
        scrubbed: T = self._scrubbed(value) if self._names.capability else value
        return scrubbed

    def _scrubbed(self, value: Any) -> Any:
        match value:
            case BaseModel():
                return value.model_copy(update=self._scrubbed(dict(value)))
            case dict():
                return {key: self._scrubbed(member) for key, member in value.items()}
            case list():
                return [self._scrubbed(member) for member in value]
            case str() if "." in value or "[" in value:
                return _ADDRESS.sub(self._shown, value)
        return value

    def _shown(self, address: re.Match[str]) -> str:
        return _LEFT_OUT if self._is_hidden((address["name"] or address["ipv6"]).lower()) else address[0]

    def _names_one(self, text: str | None) -> bool:
        return self.scrubbed(text) != text

    def _look_up(self, host: str) -> bool:
        """Hidden if it is blocked by name, or if we know it and the profile leaves nothing of it."""
        names = (host, provider_of(host))
        if any(not test(names) for test in self._block_lists()):
            return True
        if self._catalogue.store_is_away:
            return True
        try:
            with self._catalogue.database.read() as connection:
                return is_wholly_stopped(connection, host, self._names)
        except StoreError:
            return True

    def _block_lists(self) -> list[Listed]:
        tests = (
            gate.test for gate in self._names.capability if isinstance(gate, Match) and gate.facet in _FACETS_OF_A_HOST
        )
        return [test for test in tests if isinstance(test, Listed) and not test.allow]
