"""Where the MCP tools get their answers: a catalogue in this process, or a server."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from starlette.requests import Request

from catalogue.history.dossier import Dossier
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent, StandingProfile
from catalogue.model.browsing import Listing, Rivals, Topics
from catalogue.model.plan import Plan
from catalogue.model.target.pasted import read_pasted
from catalogue.query.records import Capabilities, Verdicts
from catalogue.query.storefront import Storefront
from tollmap.mcp.server import http_request
from tollmap.remote import RemoteCatalogue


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
        plan = super().resolve(bound)
        plan.notices += notices
        return plan
