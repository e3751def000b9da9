"""Everything that decides one target's outcome. A crawl and `tollmap check` both come through here."""

import asyncio
import logging
from dataclasses import dataclass, field

from catalogue.base.clock import Clock
from catalogue.model.reasons import Reason
from catalogue.model.targets import Job, OriginState, Outcome
from crawler.net import robots
from crawler.net.blocks import Blocks
from crawler.net.messages import Abandoned, Answer, FetchRequest, NoAnswer, Send
from crawler.probe.http import held_back, probe

log = logging.getLogger(__name__)

_FAILED_DIALS_TO_REST = 3
_REST_MS = 60_000


@dataclass
class OriginVisit:
    """What one pass learns about an origin. `changed` is set when `state` needs saving."""

    state: OriginState = field(default_factory=OriginState)
    changed: bool = False
    robots_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    failed_dials: int = 0
    last_failure: tuple[int, NoAnswer] | None = None

    def pause(self, until: int) -> None:
        self.state.paused_until = max(self.state.paused_until, until)
        self.changed = True


async def visit(job: Job, origin: OriginVisit, blocks: Blocks, send: Send, clock: Clock) -> Outcome:
    if outcome := blocks.outcome(job.address) or held_back(job):
        return outcome
    send = _resting(send, origin, clock)
    try:
        async with origin.robots_turn:
            if origin.state.robots_due_at <= clock():
                await robots.refresh(job.address.origin, origin.state, send, clock())
                origin.changed = True
        if not robots.allows(origin.state.robots, job.address.url):
            return Outcome(Reason.ROBOTS, "robots.txt disallows it for tollmap")
        outcome = await probe(job, send, clock(), origin_sells=origin.state.sells)
    except Abandoned:
        raise
    except Exception:  # one target's oddity must not end the pass
        log.exception("The prober failed on %s", job.address.url)
        return Outcome(Reason.OUR_FAULT)
    if outcome.reason in (Reason.VALID, Reason.COLLAPSED) and not origin.state.sells:
        origin.state.sells = origin.changed = True
    return outcome


def _resting(send: Send, origin: OriginVisit, clock: Clock) -> Send:
    """An origin that takes no connection is not dialled again for each of its routes."""

    async def send_unless_down(request: FetchRequest) -> Answer | NoAnswer:
        if origin.failed_dials >= _FAILED_DIALS_TO_REST and origin.last_failure:
            failed_at, failure = origin.last_failure
            if clock() - failed_at < _REST_MS:
                return failure
        answer = await send(request)
        if isinstance(answer, NoAnswer) and not answer.connected:
            origin.failed_dials += 1
            origin.last_failure = clock(), answer
        else:
            origin.failed_dials = 0
        return answer

    return send_unless_down
