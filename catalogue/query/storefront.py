"""The catalogue as a server or an MCP session shows it: under the operator's blocks and standing profile."""

from collections.abc import Iterable

from catalogue.base.wire import cursor_of, place_of
from catalogue.gates.gates import DELIVERS, Gates
from catalogue.history.dossier import Dossier
from catalogue.history.events import EventFilter
from catalogue.history.summary import ChangeSummary
from catalogue.intent.compose import compose
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent, StandingProfile, under_profile
from catalogue.intent.profile import Profile
from catalogue.model.browsing import AS_FOUND, Listing, ProviderHealth, Rivals, Topics
from catalogue.model.capability import Capability
from catalogue.model.plan import Objection, Offer, Plan
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.reports import Provider
from catalogue.model.target.verdicts import Verdict
from catalogue.query.catalogue import Catalogue
from catalogue.query.records import Capabilities, Changes, Providers, Stats, Verdicts
from catalogue.query.withholding import Withholding
from catalogue.resolve import totals
from catalogue.resolve.offers import offer_of
from catalogue.resolve.placing import Placing
from catalogue.resolve.rivals import rivals
from catalogue.resolve.rule_counts import RuleCounts, rule_counts
from catalogue.store.read.filters import (
    EVERYTHING,
    Filter,
    admitted_named,
    events_offered,
    on_names,
    targets_offered,
    targets_passing,
    targets_with_tool_ids,
)

_NOT_IN_THE_PROFILE = "this server's profile leaves it out"


def name_gates(profile: Profile | None) -> Gates:
    """What the profile rules out by provider, URL, tool or label, and so is not even named."""
    return on_names(compose(Constraints().reaching_external(), profile).gates)


class Storefront:
    """Lists and searches pass all of the profile's gates. What it rules out by name is not shown at all."""

    def __init__(self, catalogue: Catalogue, standing: StandingProfile) -> None:
        self.catalogue, self.profile = catalogue, standing.profile
        self._names = name_gates(self.profile)
        self._standing = standing
        self.targets = targets_offered(self._names)
        self._events = events_offered(self._names)

    def withholding(self) -> Withholding:
        return Withholding(self.catalogue, self._names)

    def gates(self, wanted: Constraints | None = None) -> Gates:
        return compose((wanted or Constraints()).reaching_external(), self.profile).gates

    def plan(
        self, intent: Intent, *, for_stranger: bool = False, for_reading: bool = False, may_ask: bool = True
    ) -> Plan:
        bound, notices = self._standing.bind(intent, for_stranger=for_stranger, is_away=self.catalogue.store_is_away)
        plan = self.catalogue.resolve(bound, within=self._names, for_reading=for_reading, may_ask=may_ask)
        plan.notices += notices
        return self.withholding().plan(plan, intent.constraints)

    def placing(self, intent: Intent, tool_id: str) -> Placing | None:
        placing = self.catalogue.placing(under_profile(intent, self.profile), tool_id)
        if placing:
            placing.ahead = list(map(self.withholding().offer, placing.ahead))
        return placing

    def planned(self, tool_ids: list[str], wanted: Constraints | None = None) -> dict[str, Offer | list[Objection]]:
        """For each that is admitted: how a plan with those limits would offer it, or why it would not."""
        gates, now = self.gates(wanted) + DELIVERS, self.catalogue.clock()
        planned: dict[str, Offer | list[Objection]] = {}
        shown = self.withholding().offer
        which = targets_with_tool_ids(tool_ids) & self.targets
        topics = self.catalogue.stored_topics(which)
        for capability in self.catalogue.capabilities_where(which):
            route, objections = gates.check(capability, now)
            offer = None if route is None else offer_of(capability, route, now, topics.get(capability.tool_id))
            planned[capability.tool_id] = shown(offer) if offer else objections
        return planned

    def stats(self) -> Stats:
        within = targets_passing(self._names) if self._names.capability else EVERYTHING
        return self.withholding().stats(self.catalogue.stats(within))

    def capabilities(
        self,
        need: str | None,
        wanted: Constraints,
        limit: int,
        cursor: str | None = None,
        offset: int = 0,
        listing: Listing = AS_FOUND,
    ) -> Capabilities:
        gates, now = self.gates(wanted), self.catalogue.clock()
        found = self.catalogue.find(need, gates, limit, cursor, offset, listing)
        topic_of = self.catalogue.follower.snapshot.topic_of
        routes = ((capability, gates.check(capability, now).route) for capability in found.capabilities)
        offers = [offer_of(one, route, now, topic_of(one)) for one, route in routes if route is not None]
        shown = list(map(self.withholding().offer, offers))
        return Capabilities(capabilities=shown, next_cursor=found.next_cursor, total=found.total, copies=found.copies)

    def capability(self, tool: str) -> Capability | None:
        """An admitted one, by tool id or URL. Of several at one URL, it is the first."""
        which = admitted_named(tool) & self.targets
        return min(self.catalogue.capabilities_where(which), key=lambda one: one.target_id, default=None)

    def rivals(self, tool: str, wanted: Constraints | None = None, limit: int = 10) -> Rivals | None:
        """None unless an admitted capability has that tool id or URL. What a plan would set aside is no rival."""
        if (own := self.capability(tool)) is None:
            return None
        catalogue, shown = self.catalogue, self.withholding().offer
        gates = self.gates(wanted) + DELIVERS
        found = rivals(catalogue.current(), catalogue.embedder, own, gates, catalogue.clock(), limit)
        found.capability = found.capability and shown(found.capability)
        found.rivals, found.possible = list(map(shown, found.rivals)), list(map(shown, found.possible))
        return found

    def topics(self, wanted: Constraints | None = None) -> Topics:
        return totals.by_topic(self.catalogue.current(), self.gates(wanted), self.catalogue.clock())

    def networks(self) -> dict[str, int]:
        return totals.by_network(self.catalogue.current(), self.gates(), self.catalogue.clock())

    def provider_health(self, names: Iterable[str]) -> dict[str, ProviderHealth]:
        return totals.health_by_provider(self.catalogue.current(), names, self.gates(), self.catalogue.clock())

    def rule_counts(self, wanted: Constraints | None = None) -> RuleCounts:
        """What the profile's rules stop. With `wanted`, what those limits stop of what the profile admits."""
        follower, now = self.catalogue.current(), self.catalogue.clock()
        snapshot = follower.snapshot
        with follower.lock:
            among = snapshot.passing(self.gates(), now)[0] if wanted else snapshot.live.values
            return rule_counts(snapshot, self.gates(wanted), among, now)

    def dossier(self, tool: str) -> Dossier | None:
        found = self.catalogue.dossiers(tool, limit=1, within=self.targets)
        return next(map(self.withholding().verdict, found), None)

    def verdicts(self, which: Filter, limit: int, cursor: str | None = None) -> Verdicts:
        """A merchant may ask about any target. One that is not offered is shown as blocked, without its terms."""
        page = self.catalogue.verdicts_where(which, limit, cursor)
        asked = targets_with_tool_ids([verdict.tool_id for verdict in page.verdicts])
        shown = self.catalogue.tool_ids(which & asked & self.targets)
        verdicts = (verdict if verdict.tool_id in shown else _withheld(verdict) for verdict in page.verdicts)
        page.verdicts = list(map(self.withholding().verdict, verdicts))
        return page

    def changes(
        self, wanted: EventFilter, limit: int, cursor: str | None = None, *, latest: bool = False, offset: int = 0
    ) -> Changes:
        found = self.catalogue.changes(
            wanted, cursor=cursor, limit=limit, latest=latest, offset=offset, within=self._events
        )
        found.changes = list(map(self.withholding().event, found.changes))
        return found

    def change_summary(self, wanted: EventFilter) -> ChangeSummary:
        return self.catalogue.change_summary(wanted, within=self._events)

    def all_providers(self) -> list[Provider]:
        """By name. Under a profile, only those with a capability that passes it, and `admitted` counts those."""
        providers = self.catalogue.providers(self.targets)
        if self.profile is None:
            return providers
        counts = totals.by_provider(self.catalogue.current(), self.gates(), self.catalogue.clock())
        return list(_with_counts(providers, counts))

    def providers(self, limit: int, cursor: str | None = None) -> Providers:
        after = place_of(cursor, "")
        found = [provider for provider in self.all_providers() if provider.provider > after]
        next_cursor = cursor_of(found[limit - 1].provider) if found[limit:] else None
        return Providers(providers=found[:limit], next_cursor=next_cursor)


def _with_counts(providers: list[Provider], counts: dict[str, int]) -> Iterable[Provider]:
    return (one.model_copy(update={"admitted": counts[one.provider]}) for one in providers if one.provider in counts)


def _withheld(verdict: Verdict) -> Verdict:
    blocked = ProbeReason.OPERATOR_BLOCK
    return Verdict(
        **verdict.model_dump(include={"url", "method", "tool_id", "mcp_tool", "provider", "source", "first_seen"}),
        state=blocked.state,
        reason=blocked,
        message=verdict.message if verdict.reason is blocked else _NOT_IN_THE_PROFILE,
        fix=blocked.fix,
    )
