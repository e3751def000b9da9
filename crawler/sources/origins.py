"""An origin's own manifests: which to ask for next, and backing off from those that it does not have."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR, back_off
from catalogue.base.jsontext import Json, as_object, dig
from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from crawler.sources import openapi, well_known
from crawler.sources.documents import Malformed, Moved, Paywalled
from crawler.sources.listing_items import Unusable, first_text, own_address, without_origin
from crawler.sources.mentions import Claim, Mention, Mentions
from crawler.sources.reading import ITEMS_AT_ONCE, Nominations, SourceFailed, SourceReading

_OPENAPI, _WELL_KNOWN, _WELL_KNOWN_JSON = "/openapi.json", "/.well-known/x402", "/.well-known/x402.json"
_LINKS_TO_OPENAPI = (("openapi",), ("openapi_url",), ("openapiUrl",), ("links", "openapi"), ("discovery", "openapi"))
_ABSENT = frozenset({ProbeReason.NOT_FOUND, ProbeReason.ODD_STATUS, "not_json"})
_FIRST_WAIT_MS, _LONGEST_WAIT_MS = 2 * HOUR, 7 * DAY


class Manifests:
    """Where one pass over an origin has got to. Ask `next_address`, then say what came of it, until there is none.

    A development server `is_stand_in` for the public one, so a URL on any other origin is taken as a path on it.
    """

    def __init__(self, reading: SourceReading, now: int, *, is_stand_in: bool = False) -> None:
        self._is_stand_in = is_stand_in
        self.origin, self.reading, self._now = reading.source.address, reading, now
        self._missing: dict[str, list[int]] = reading.memory.setdefault("missing", {})
        self._documents: dict[str, Any] = {}
        self._failure: SourceFailed | None = None
        self._places = self._places_in_order()
        self._place = self._elsewhere = ""
        self._redirect: str | None = None
        self._was_redirected = self._is_paywalled = False

    def next_address(self) -> Address | None:
        if self._redirect is not None:
            location, self._redirect = self._redirect, None
            if address := self._on_this_origin(location):
                return address
        for place in self._places:
            self._place, self._was_redirected = place, False
            _, not_before = self._missing.get(self._place, (0, 0))
            is_waiting = self._now < not_before <= self._now + _LONGEST_WAIT_MS
            if not is_waiting and (address := self._on_this_origin(self._place)):
                return address
        return None

    def take_document(self, document: Any) -> None:
        self._documents[self._place] = document
        self._missing.pop(self._place, None)

    def take_failure(self, failure: SourceFailed) -> None:
        """One redirect is followed. A manifest that is absent is asked for less and less often."""
        if isinstance(failure, Moved) and not self._was_redirected:
            self._redirect, self._was_redirected = failure.location, True
        elif failure.reason in _ABSENT and not isinstance(failure, Malformed):
            self._is_paywalled |= isinstance(failure, Paywalled)
            misses, _ = self._missing.get(self._place, (0, 0))
            wait = back_off(misses + 1, _FIRST_WAIT_MS, _LONGEST_WAIT_MS)
            self._missing[self._place] = [misses + 1, self._now + wait]
        else:
            self._failure = SourceFailed(failure.reason, f"{self._place[:100]!a}: {failure.message}")

    def nominations(self) -> Iterator[Nominations]:
        """What the manifests name. Any failure is raised after that, so that one manifest costs no other."""
        listed = self._listed
        described = as_object(self._documents.get(_OPENAPI) or self._documents.get(self._elsewhere) or listed)
        operations = list(islice(openapi.operations(described), limits.MANIFEST_ITEMS + 1))
        named = chain(well_known.entries(listed), well_known.free_entries(listed))
        entries = list(islice(named, limits.MANIFEST_ITEMS + 1))
        if max(len(operations), len(entries)) > limits.MANIFEST_ITEMS:
            raise SourceFailed("manifest_too_long", f"a manifest has more than {limits.MANIFEST_ITEMS:,} entries")
        if self._is_stand_in:
            entries = [entry | {"url": without_origin(entry["url"])} for entry in entries]
        mentions = Mentions()
        # OpenAPI goes first, since its schemas are the fullest.
        yield from self._note(operations, partial(self._operation_mention, described), mentions)
        yield from self._note(entries, partial(well_known.entry_mention, document=listed, origin=self.origin), mentions)
        yield from self.reading.take(mentions.of_sales(), mentions.nomination)
        names_none = not self.reading.report.fetched
        yield from self._lend(mentions)
        if self._failure:
            raise self._failure
        if names_none and self._is_paywalled:
            raise SourceFailed("manifest_paywalled", f"it answers 402 even for {_WELL_KNOWN} or {_OPENAPI}")
        if names_none:
            raise SourceFailed("no_manifest", f"no paid route is named in {_OPENAPI} or {_WELL_KNOWN}")

    def _operation_mention(self, document: Json, operation: openapi.OpenApiOperation) -> Mention | None:
        """An operation that is not for sale may be anywhere."""
        try:
            return openapi.operation_mention(operation, document, self.origin, self._is_stand_in)
        except Unusable as why:
            if openapi.claim_of(operation) in (Claim.SILENT, Claim.FREE):
                return None
            raise Unusable(str(why), operation.path) from None

    def _note(self, items: list[Any], read: Callable[[Any], Mention | None], into: Mentions) -> Iterator[Nominations]:
        for number, item in enumerate(items, 1):
            if mention := self.reading.attempt(item, read):
                into.add(mention)
            if number % ITEMS_AT_ONCE == 0:
                yield Nominations(self.reading, [])  # other work gets its turn while a long document is read

    def _lend(self, mentions: Mentions) -> Iterator[Nominations]:
        described = list(islice(mentions.only_described(), ITEMS_AT_ONCE))
        found = (self.reading.attempt(one, lambda one: one.read(one.method)) for one in described)
        if lent := [replace(nomination, only_lends=True) for nomination in found if nomination and nomination.hints]:
            yield Nominations(self.reading, lent)

    @property
    def _listed(self) -> Any:
        return self._documents.get(_WELL_KNOWN_JSON) or self._documents.get(_WELL_KNOWN)

    def _places_in_order(self) -> Iterator[str]:
        yield _WELL_KNOWN
        if not any(well_known.names_a_place(entry) for entry in well_known.entries(self._listed)):
            yield _WELL_KNOWN_JSON
        yield _OPENAPI
        self._elsewhere = first_text(*(dig(self._listed, *keys) for keys in _LINKS_TO_OPENAPI))
        if self._documents.get(_OPENAPI) is None and "/" in self._elsewhere:
            yield self._elsewhere

    def _on_this_origin(self, place: str) -> Address | None:
        """A manifest that is anywhere else counts as absent."""
        try:
            address = own_address(place, self.origin)
        except Unusable:
            address = None
        if address and address.origin == self.origin.origin:
            return address
        self.take_failure(SourceFailed(ProbeReason.NOT_FOUND, "it is on another origin"))
        return None
