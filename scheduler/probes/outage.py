"""Telling our own loss of network from merchants' downtime."""

import asyncio
from contextlib import suppress

from catalogue.base.clock import SECOND
from catalogue.model.address import Address, parse_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Probe
from catalogue.store.crawl import sources as stored_sources
from catalogue.store.crawl.origins import last_answer_at, last_to_answer
from catalogue.store.crawl.seeds import internal_origins
from catalogue.store.crawl.status import down_since, set_down_since
from catalogue.store.db.database import Connection
from crawler.net import robots
from crawler.net.engine import NetworkAccess
from crawler.net.guard import Guard, is_on_the_internet
from crawler.net.messages import Abandoned, Answer
from scheduler.context import Context
from scheduler.status import proxy_notice

# So many hosts that were answering do not fall silent together, unless the fault is ours.
_SILENT_HOSTS = 3
# In a new catalogue, where no host has ever answered, it takes more.
_SILENT_STRANGERS = 5
# A captive portal or a broken proxy lets a connection begin, and then fails the handshake or hangs up.
_UNREACHED = frozenset({ProbeReason.DNS, ProbeReason.CONNECT, ProbeReason.TIMEOUT, ProbeReason.TLS, ProbeReason.BROKEN})
_VOUCHING_MS = 20 * SECOND
_MERCHANTS_ASKED, _SOURCES_ASKED = 5, 3
_MERCHANTS_CONSIDERED = 500


class OutageWatch:
    """Holds each failure to reach a host until another host's answer shows that our network was up.

    One watches the internet and another the operator's private hosts, since neither can vouch for the other.
    """

    def __init__(self, context: Context, network: NetworkAccess, *, internet: bool) -> None:
        self.excused: list[Probe] = []
        self._context, self._network, self._internet = context, network, internet
        self._held: list[Probe] = []
        self._is_up: bool | None = None

    def see(self, probe: Probe) -> list[Probe]:
        """The probes that may now be recorded."""
        if probe.outcome.reason is ProbeReason.OUR_NETWORK:
            self.excused.append(probe)
            self._is_up = False
            return []
        if not any("status" in step for step in probe.outcome.steps):
            if probe.outcome.reason not in _UNREACHED:
                return [probe]
            self._held.append(probe)
            return []
        self._is_up = True
        vouched_for = [held for held in self._held if probe.at - held.at <= _VOUCHING_MS]
        self._held = [held for held in self._held if probe.at - held.at > _VOUCHING_MS]
        return [*self._release(is_ours=len(self._healthy_hosts()) >= _SILENT_HOSTS), *vouched_for, probe]

    async def settle(self) -> list[Probe]:
        """At the end of a round, gives those of the held probes that may be recorded, and stores what it found."""
        was_down_since = await self._context.read(down_since, internet=self._internet)
        is_ours = bool(self._held) and await self._is_our_fault()
        if self._held:
            self._is_up = not is_ours
        if self._is_up is not None and self._is_up == bool(was_down_since):
            since = None if self._is_up else self._context.clock()
            await self._context.write(set_down_since, since, internet=self._internet)
        return self._release(is_ours=is_ours)

    def _healthy_hosts(self) -> set[str]:
        return {held.job.address.host for held in self._held if held.job.recently_healthy}

    def _release(self, *, is_ours: bool) -> list[Probe]:
        held, self._held = self._held, []
        if is_ours:
            self.excused += held
            return []
        return held

    async def _is_our_fault(self) -> bool:
        """Asks hosts that answered lately, in this pass or any other, whether they still do."""
        witnesses = await self._context.read(self._witnesses)
        silent = self._healthy_hosts() | {witness.host for witness in witnesses}
        if len(silent) < _SILENT_HOSTS:
            strangers = {held.job.address.host for held in self._held}
            has_had_answers = await self._context.read(last_answer_at) is not None
            if has_had_answers or len(strangers) < _SILENT_STRANGERS:
                return False
        internal = await self._context.read(internal_origins)
        for some in (witnesses[:1], witnesses[1:]):
            if any(await asyncio.gather(*(self._answers(one, one.origin in internal) for one in some))):
                return False
        return True

    def _witnesses(self, connection: Connection) -> list[Address]:
        failing = {held.job.address.host for held in self._held}
        reports = [state.report for state in stored_sources.load_sources(connection).values() if state.report]
        sources = [parse_address(r.source) for r in reports if "://" in r.source]

        def first(places: list[Address], count: int) -> list[Address]:
            usable = [place for place in places if place.host not in failing and self._may_ask(place)]
            return list({place.domain: place for place in usable}.values())[:count]

        lately = last_to_answer(connection, _MERCHANTS_CONSIDERED)
        merchants = [place for place in lately if not self._network.blocks.of_target(place)]
        return first(merchants, _MERCHANTS_ASKED) + first(sources, _SOURCES_ASKED)

    def _may_ask(self, place: Address) -> bool:
        return is_on_the_internet(place) == self._internet and not self._network.blocks.of_request(place)

    async def _answers(self, witness: Address, internal: bool) -> bool:
        network, address = self._network, robots.address_for(witness)
        # A pass that has run out of time still needs this answer, so the pacer is not told to stop.
        send = network.pacer.paced(network.fetcher.send, address, asyncio.Event(), patience_seconds=0)
        with suppress(Abandoned):
            return isinstance(await send(robots.request_for(address, internal=internal)), Answer)
        return False


def outage_notice(excused: list[Probe], guard: Guard) -> str | None:
    if not excused:
        return None
    causes = (probe.outcome.message for probe in excused if probe.outcome.reason is ProbeReason.OUR_NETWORK)
    cause = next(causes, "no host answers")
    said = f"Our own network seems to be down ({cause}): {len(excused):,} failed probes are held against nobody."
    return " ".join(filter(None, (said, proxy_notice(guard))))
