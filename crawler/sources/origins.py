"""Reading an origin's own manifests, and backing off from those that it does not have."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Any

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR
from catalogue.base.jsontext import as_object, dig
from catalogue.model.address import Address
from catalogue.model.reasons import Reason
from catalogue.model.targets import OriginState
from crawler.net import robots
from crawler.net.messages import FetchRequest, Send
from crawler.sources import openapi, well_known
from crawler.sources.documents import Moved, fetch_json
from crawler.sources.listing_items import Unusable, first_text, own_address
from crawler.sources.tally import Reading, SourceFailed

_OPENAPI, _WELL_KNOWN = "/openapi.json", ("/.well-known/x402", "/.well-known/x402.json")
_ABSENT = frozenset({Reason.NOT_FOUND, Reason.ODD_STATUS, "not_json"})
_FIRST_WAIT_MS, _LONGEST_WAIT_MS = 2 * HOUR, 7 * DAY


async def read_origin(origin: Address, send: Send, reading: Reading, now: int) -> None:
    state = OriginState(**reading.memory.get("origin", {}))
    if state.robots_due_at <= now:
        await robots.refresh(origin.origin, state, send, now)
        reading.memory["origin"] = asdict(state)
    manifests = _Manifests(origin, send, reading, state.robots, now)
    document = await manifests.fetch(_WELL_KNOWN[0])
    if not next(well_known.entries(document), None):
        document = await manifests.fetch(_WELL_KNOWN[1]) or document
    described = await manifests.fetch(_OPENAPI)
    if described is None and (elsewhere := first_text(dig(document, "openapi"))):
        described = await manifests.fetch(elsewhere)
    described = as_object(described)
    # OpenAPI goes first, since it gives each route's method and examples.
    operations = list(islice(openapi.paid_operations(described), limits.MANIFEST_ITEMS + 1))
    entries = list(islice(well_known.entries(document), limits.MANIFEST_ITEMS + 1))
    if max(len(operations), len(entries)) > limits.MANIFEST_ITEMS:
        raise SourceFailed("manifest_too_long", f"a manifest has more than {limits.MANIFEST_ITEMS:,} entries")
    await reading.take(operations, partial(openapi.operation_nomination, document=described, origin=origin))
    await reading.take(entries, partial(well_known.entry_nomination, document=document, origin=origin))
    if manifests.failure:
        raise manifests.failure
    if not operations and not entries:
        raise SourceFailed("no_manifest", f"no paid route is named in {_OPENAPI} or {_WELL_KNOWN[0]}")


class _Manifests:
    def __init__(self, origin: Address, send: Send, reading: Reading, robots_rules: str, now: int) -> None:
        self._origin, self._send, self._rules, self._now = origin, send, robots_rules, now
        self._missing: dict[str, list[int]] = reading.memory.setdefault("missing", {})
        self.failure: SourceFailed | None = None

    async def fetch(self, place: str) -> Any:
        """None if it is missing, or if it failed, which is then kept in `failure`."""
        misses, not_before = self._missing.get(place, (0, 0))
        if not_before > self._now:
            return None
        try:
            try:
                document = await self._fetch(place)
            except Moved as moved:
                document = await self._fetch(moved.location)
        except SourceFailed as failure:
            if failure.reason in _ABSENT:
                self._missing[place] = [
                    misses + 1,
                    self._now + min(_FIRST_WAIT_MS << min(misses, 10), _LONGEST_WAIT_MS),
                ]
            else:
                self.failure = SourceFailed(failure.reason, f"{place[:100]!a}: {failure.message}")
            return None
        self._missing.pop(place, None)
        return document

    async def _fetch(self, place: str) -> Any:
        """Only on this origin, which is the one that the pacer and robots.txt were asked about."""
        with suppress(Unusable):
            if (address := own_address(place, self._origin)).origin == self._origin.origin:
                if not robots.allows(self._rules, address.url):
                    raise SourceFailed(Reason.ROBOTS, "robots.txt disallows it for tollmap")
                return await fetch_json(
                    self._send, FetchRequest("GET", address.url, max_body_bytes=limits.MANIFEST_BYTES), retry=False
                )
        raise SourceFailed(Reason.NOT_FOUND, "it is on another origin")
