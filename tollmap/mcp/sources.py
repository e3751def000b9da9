"""Where the MCP tools get their answers: a catalogue in this process, or a server."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from starlette.requests import Request

from catalogue.history.dossier import Dossier
from catalogue.intent.compose import narrowed
from catalogue.intent.constraints import Constraints
from catalogue.intent.from_policy import as_constraints
from catalogue.intent.intent import Intent, InvalidIntent, StandingProfile
from catalogue.intent.profile import Profile
from catalogue.model.browsing import Listing, Rivals, Topics
from catalogue.model.plan import Plan
from catalogue.model.target.pasted import read_pasted
from catalogue.query.records import Capabilities, Verdicts
from catalogue.query.storefront import Storefront
from tollmap.mcp.server import http_request
from tollmap.remote import RemoteCatalogue

_UNDER_TWO_PROFILES = "The server has its own profile, so your budgets and some of your rules apply only when you buy."


class Source(Protocol):
    def resolve(self, intent: Intent) -> Plan: ...

    def dossiers(self, tool: str) -> list[Dossier]: ...

    def verdicts(self, subject: str, limit: int) -> Verdicts: ...

    def topics(self) -> Topics: ...

    def browse(self, listing: Listing, limit: int, cursor: str | None) -> Capabilities: ...

    def rivals(self, tool: str, *, limit: int) -> Rivals | None: ...


@dataclass(frozen=True)
class LocalSource:
    """Over HTTP, `may_ask` says whose plans may ask the language model."""

    storefront: Storefront
    may_ask: Callable[[Request], bool] | None = None

    def resolve(self, intent: Intent) -> Plan:
        return self.storefront.plan(intent, may_ask=self.may_ask is None or self.may_ask(http_request.get()))

    def dossiers(self, tool: str) -> list[Dossier]:
        return [found] if (found := self.storefront.dossier(tool)) else []

    def verdicts(self, subject: str, limit: int) -> Verdicts:
        return self.storefront.verdicts(self.storefront.catalogue.match_for(read_pasted(subject)).targets, limit)

    def topics(self) -> Topics:
        return self.storefront.topics()

    def browse(self, listing: Listing, limit: int, cursor: str | None) -> Capabilities:
        return self.storefront.capabilities(None, Constraints(), limit, cursor, listing=listing)

    def rivals(self, tool: str, *, limit: int) -> Rivals | None:
        return self.storefront.rivals(tool, limit=limit)


class ServerSource(RemoteCatalogue):
    """Its plans are under the agent's own profile and budgets. Its lists are as the server shows them."""

    def __init__(self, url: str, standing: StandingProfile) -> None:
        super().__init__(url)
        self._standing = standing

    def resolve(self, intent: Intent) -> Plan:
        bound, notices = self._standing.bind(intent)
        try:
            plan = super().resolve(bound)
        except InvalidIntent as refusal:
            if bound.profile is None or [fault.field for fault in refusal.faults] != ["profile"]:
                raise
            plan = super().resolve(_as_constraints(bound, bound.profile))
            notices.append(_UNDER_TWO_PROFILES)
        plan.notices += notices
        return plan


def _as_constraints(intent: Intent, profile: Profile) -> Intent:
    """A server that has a profile takes no second one, so it is sent all of ours that constraints can say."""
    wanted = narrowed(profile.intent_defaults, intent.constraints)
    if profile.policy:
        wanted = narrowed(as_constraints(profile.policy), wanted)
        if len(addresses := {asset.address for asset in profile.policy.assets}) == 1:
            wanted = wanted.model_copy(update={"asset": wanted.asset or addresses.pop()})
    return intent.model_copy(update={"constraints": wanted, "profile": None, "budgets_left": None})
