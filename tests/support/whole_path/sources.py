"""Whole sources and hosts that are close to a limit. Each has a host to itself, since it may cost that host."""

import asyncio

from catalogue.base import limits
from tests.support.hosts import reply
from tests.support.offers import fields
from tests.support.whole_path.awkward import damaged, written
from tests.support.whole_path.records import answer, offer, padded

# These are lowered, so that reaching one takes a moment. The code that enforces them is the same.
LOWERED = {
    "REQUEST_SECONDS": 2,
    "LISTING_PAGE_SECONDS": 2,
    "LISTING_SECONDS": 2,
    "LISTING_PAGE_BYTES": 2 * limits.MIB,
    "DOCUMENT_VALUES": 200_000,
    "LISTING_PAGES": 4,
    "LISTING_ITEMS": 120,
    "MANIFEST_BYTES": limits.MIB,
    "MANIFEST_ITEMS": 8,
    "PROVIDER_TARGETS": 130,
}
_LISTING = "/discovery/resources"


def listing(host, items):
    return host.on(_LISTING, reply(200, written({"items": items})))


def _after(seconds, served):
    """The limit and its neighbours are a tenth of a second apart."""

    async def late(_):
        await asyncio.sleep(2 + (seconds - 2) / 10)
        return served

    return late


def _slow_listing(host, size):
    return host.on(_LISTING, _after(size, reply(200, {"items": [host.url("/a")]})))


def _pages(host, size):
    def page(request):
        offset = int(request.query["offset"])
        pagination = {"limit": 1, "offset": offset, "total": size}
        return reply(200, {"items": [host.url(f"/{offset}")][: size - offset], "pagination": pagination})

    return host.on(_LISTING, page)


def _unprobed(host, size):
    """Nothing is sent to a listed DELETE, so many of them cost little."""
    return [{"resource": host.url(f"/{number}"), "method": "DELETE"} for number in range(size)]


def _provider_targets(host, size):
    items = _unprobed(host, size)
    second = host.on(f"/more{_LISTING}", reply(200, {"items": items[100:]}))
    return f"{listing(host, items[:100])}\n{second}"


def _page(host, make):
    return host.on(_LISTING, reply(200, written(make)))


def _manifest(host, document):
    host.on("/.well-known/x402", reply(200, written(document)))
    return host.url()


def _robots(host, size):
    host.on("/robots.txt", reply(200, b"User-agent: *\nDisallow: /".ljust(size, b"\xff")))
    return host.url("/a")


# For each limit, how to make a source of that size. Each gives its seed.
SOURCES = {
    "REQUEST_SECONDS": lambda host, size: host.on("/a", _after(size, answer(offer()))),
    "RETRY_AFTER_SECONDS": lambda host, size: host.on("/a", reply(429, retry_after=size)),
    "LISTING_PAGE_SECONDS": _slow_listing,
    "LISTING_SECONDS": _slow_listing,
    "LISTING_PAGE_BYTES": lambda host, size: _page(host, padded(lambda pad: {"items": [], "pad": pad}, size)),
    "DOCUMENT_VALUES": lambda host, size: _page(host, {"items": [], "pad": [0] * (size - 3)}),
    "LISTING_PAGES": _pages,
    "LISTING_ITEMS": lambda host, size: host.lists(_unprobed(host, size)),
    "MANIFEST_BYTES": lambda host, size: _manifest(host, padded(lambda pad: {"resources": ["/a"], "pad": pad}, size)),
    "MANIFEST_ITEMS": lambda host, size: _manifest(host, {"resources": [f"/{number}" for number in range(size)]}),
    "ROBOTS_BYTES": _robots,
    "PROVIDER_TARGETS": _provider_targets,
}


def near_limit(host, name, beyond):
    host.on("/*", answer(offer()))
    return SOURCES[name](host, LOWERED.get(name, getattr(limits, name)) + beyond)


def at_random(rng, host):
    """An origin with damaged manifests, which also serves a listing with a damaged envelope."""
    host.on("/*", answer(offer()))
    parameter = {"in": "path", "name": "id", "required": True, "schema": {"type": "integer"}, "example": 1}
    body = {"content": {"application/json": {"schema": fields("a", a="string")}}}
    operation = {"x-payment-info": {"price": "1"}, "summary": "Weather", "parameters": [parameter], "requestBody": body}
    described = {"openapi": "3.1.0", "servers": [{"url": "/v1"}], "paths": {"/{id}": {"post": operation}}}
    host.on("/openapi.json", reply(200, written(damaged(rng, described))))
    page = {"items": [host.url("/c")], "pagination": {"limit": 1, "offset": 0, "total": 2, "cursor": "a"}}
    manifest = {"version": 1, "resources": ["GET /a", {"url": host.url("/b"), "description": "Weather"}]}
    return f"{_manifest(host, damaged(rng, manifest))}\n{_page(host, damaged(rng, page))}"
