"""Politeness: how many requests a host gets, how fast, and when it gets none."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from catalogue.base.clock import SECOND, Clock, back_off
from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from crawler.net.messages import Abandoned, Answer, FetchRequest, NoAnswer, Send

IN_FLIGHT_PER_HOST = 2
IN_FLIGHT_PER_DOMAIN = 8
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2.0, 2_048.0


class HostPaused(Abandoned):
    def __init__(self, until: int) -> None:
        self.until = until


@dataclass(slots=True)
class _Host:
    places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(IN_FLIGHT_PER_HOST))
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    next_start: float = 0
    paused_until: float = 0
    refusals: int = 0


class Pacer:
    """Spaces out requests by host and by domain, and heeds Retry-After. It belongs to one event loop."""

    def __init__(self, host_rate: float, concurrency: int, clock: Clock) -> None:
        self._interval = 1 / host_rate
        self._clock, self.concurrency = clock, concurrency
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._domains: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(IN_FLIGHT_PER_DOMAIN))
        self._places = asyncio.Semaphore(concurrency)
        self._turnstile = asyncio.Lock()

    def paced(self, send: Send, address: Address, stop: asyncio.Event, patience_seconds: float) -> Send:
        """A sender for one host, which raises HostPaused sooner than wait out a long Retry-After."""
        host, domain = self._hosts[address.host], self._domains[address.domain]

        async def paced_send(request: FetchRequest) -> Answer | NoAnswer:
            async with host.places, domain:
                await self._take_place(host, stop, patience_seconds)
                try:
                    answer = await send(request)
                finally:
                    self._places.release()
                self._heed(host, answer)
                return answer

        return paced_send

    async def _take_place(self, host: _Host, stop: asyncio.Event, patience_seconds: float) -> None:
        now = asyncio.get_running_loop().time
        async with host.turn:
            while not stop.is_set():
                if (pause := host.paused_until - now()) > patience_seconds:
                    raise HostPaused(self._clock() + round(pause * SECOND))
                if (wait := max(pause, host.next_start - now())) > 0:
                    await asyncio.sleep(min(wait, 0.25))
                    continue
                # One start for each turn of the loop, so that a busy CPU means fewer requests out, not late timers.
                async with self._turnstile:
                    await asyncio.sleep(0)
                    await self._places.acquire()
                if not stop.is_set() and host.paused_until <= now():
                    host.next_start = now() + self._interval
                    return
                self._places.release()
        raise Abandoned

    def _heed(self, host: _Host, answer: Answer | NoAnswer) -> None:
        if isinstance(answer, NoAnswer):
            if answer.reason is ProbeReason.UNSAFE_ADDRESS:
                host.next_start = 0
            return
        stated_ms = answer.retry_after_ms(self._clock()) if answer.status in (429, 503) else None
        if stated_ms is None and answer.status != 429:
            host.refusals = 0
            return
        # A host that keeps refusing gets longer pauses than it asks for.
        host.refusals += 1
        pause = (stated_ms or 0) / SECOND
        if stated_ms is None or host.refusals > 3:
            pause = max(pause, back_off(host.refusals, _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS))
        host.paused_until = max(host.paused_until, asyncio.get_running_loop().time() + pause)


class Unpaced(Pacer):
    """For the few requests that a person asks for and waits on."""

    def __init__(self) -> None:
        pass

    def paced(self, send: Send, address: Address, stop: asyncio.Event, patience_seconds: float) -> Send:
        return send
