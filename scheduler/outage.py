"""Telling our own loss of network from merchants' downtime."""

from contextlib import suppress

from catalogue.base.clock import SECOND
from catalogue.model.address import Address
from catalogue.model.reasons import Reason
from crawler.net import robots
from crawler.net.engine import Access
from crawler.net.messages import Abandoned, Answer
from crawler.probe.spider import Probe

HOSTS_FOR_OUTAGE = 5
_UNREACHED = frozenset({Reason.DNS, Reason.CONNECT, Reason.TIMEOUT})
_VOUCHING_MS = 20 * SECOND
_WITNESSES_ASKED = 3


class OutageWatch:
    """Holds each failure to reach a host until another host's answer shows that our network was up."""

    def __init__(self, access: Access) -> None:
        self.excused: list[Probe] = []
        self._access = access
        self._witnesses: dict[str, Address] = {}
        self._held: list[Probe] = []

    def see(self, probe: Probe) -> list[Probe]:
        """The probes that may now be recorded."""
        if not any("status" in step for step in probe.outcome.steps):
            if probe.outcome.reason not in _UNREACHED:
                return [probe]
            self._held.append(probe)
            return []
        address = probe.job.address
        self._witnesses.pop(address.host, None)
        self._witnesses[address.host] = address
        recent = [held for held in self._held if probe.at - held.at <= _VOUCHING_MS]
        self._held = [held for held in self._held if probe.at - held.at > _VOUCHING_MS]
        return [*self._release(network_is_up=False), *recent, probe]

    async def settle(self) -> list[Probe]:
        """At the end of a round: those of the held probes that may be recorded."""
        return self._release(network_is_up=self._suspects_outage and await self._network_is_up())

    @property
    def _suspects_outage(self) -> bool:
        return len({held.job.address.host for held in self._held if held.job.recently_healthy}) >= HOSTS_FOR_OUTAGE

    def _release(self, *, network_is_up: bool) -> list[Probe]:
        is_ours = not network_is_up and self._suspects_outage
        held, self._held = self._held, []
        if is_ours:
            self.excused += held
        return [] if is_ours else held

    async def _network_is_up(self) -> bool:
        """Asks again of the hosts that answered last, since a pass often ends with the slowest to fail."""
        access = self._access
        for witness in reversed(list(self._witnesses.values())[-_WITNESSES_ASKED:]):
            address, fetch = robots.request_for(witness)
            send = access.pacer.paced(access.fetcher.send, address, access.stop, patience_seconds=0)
            with suppress(Abandoned):
                if isinstance(await send(fetch), Answer):
                    return True
        return False
