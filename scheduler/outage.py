"""Telling our own loss of network from merchants' downtime."""

from catalogue.base.clock import SECOND
from catalogue.model.reasons import Reason
from catalogue.model.targets import Job
from catalogue.store.outcomes import Result

HOSTS_FOR_OUTAGE = 5
_UNREACHED = frozenset({Reason.DNS, Reason.CONNECT, Reason.TIMEOUT})
_VOUCHING_MS = 20 * SECOND


Probe = tuple[Job, Result]


class OutageWatch:
    """Holds each failure to reach a host until another host's answer shows that our network was up."""

    def __init__(self) -> None:
        self.excused: list[Result] = []
        self.witnesses: dict[str, Job] = {}
        self._held: list[Probe] = []

    def see(self, job: Job, result: Result) -> list[Probe]:
        """The results that may now be recorded."""
        steps = result.outcome.steps
        if not any("status" in step for step in steps):
            if result.outcome.reason not in _UNREACHED:
                return [(job, result)]
            self._held.append((job, result))
            return []
        self.witnesses.pop(job.address.host, None)
        self.witnesses[job.address.host] = job
        recent = [pair for pair in self._held if result.at - pair[1].at <= _VOUCHING_MS]
        self._held = [pair for pair in self._held if result.at - pair[1].at > _VOUCHING_MS]
        return [*self.settle(network_is_up=False), *recent, (job, result)]

    @property
    def suspects_outage(self) -> bool:
        return len({job.address.host for job, _ in self._held if job.recently_healthy}) >= HOSTS_FOR_OUTAGE

    def settle(self, *, network_is_up: bool) -> list[Probe]:
        ours = not network_is_up and self.suspects_outage
        held, self._held = self._held, []
        if ours:
            self.excused += [result for _, result in held]
        return [] if ours else held
