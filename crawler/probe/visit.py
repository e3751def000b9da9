"""Everything that decides one target's outcome. A crawl and `tollmap check` both come through here."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

from catalogue.model.address import stored_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Outcome, ProbeJob
from catalogue.store.db.database import StoreError
from crawler.net.engine import GuardedRequest, GuardedSpider
from crawler.net.messages import Abandoned, Answer, FetchRequest, NoAnswer
from crawler.net.middlewares import BlocksMiddleware, DeadOriginMiddleware, Refused, RobotsMiddleware
from crawler.net.pacer import HostPaused
from crawler.probe.http import held_back, probe

log = logging.getLogger(__name__)


class VisitingSpider(GuardedSpider):
    """A spider that probes. Each request of a probe depends on the last answer, so a visit is one coroutine."""

    custom_settings: dict[Any, Any] = {  # noqa: RUF012
        "DOWNLOADER_MIDDLEWARES": {BlocksMiddleware: 100, RobotsMiddleware: 200, DeadOriginMiddleware: 300}
    }

    async def claim(self, job: ProbeJob) -> None:
        """Runs just before a request that may have a side effect. If it raises, the request is not sent."""

    async def visit(self, job: ProbeJob) -> Outcome:
        """Raises Abandoned if the target could not be asked now."""
        network, place = self.network, job.address
        if outcome := network.blocks.of_target(place) or held_back(job):
            return outcome
        origin = await network.origins.get(place.origin)

        async def send(fetch: FetchRequest) -> Answer | NoAnswer:
            # Unless a paywall is known to stand before it, a request that is not a GET may really do something.
            may_run = fetch.method != "GET" and not (job.digest and fetch.method == job.method)
            meta = {"before_sending": partial(self.claim, job)} if may_run else {}
            address = stored_address(fetch.url, place.origin, place.host)
            return await self.download(GuardedRequest(replace(fetch, internal=job.internal), address, meta=meta))

        try:
            outcome = await probe(job, send, network.clock(), origin_sells=origin.state.sells)
        except Refused as refusal:
            return refusal.outcome
        except HostPaused as pause:
            origin.pause(pause.until)
            raise
        except (Abandoned, StoreError):
            raise
        except Exception:  # one target's oddity must not end the pass
            log.exception("The prober failed on %s", place.url)
            return Outcome(ProbeReason.OUR_FAULT)
        if outcome.retry_after_ms:
            origin.pause(network.clock() + outcome.retry_after_ms)
        if outcome.reason in (ProbeReason.VALID, ProbeReason.COLLAPSED):
            origin.note_sale()
        return outcome
