"""The request that a buyer's input makes. Input fills the verified route, and cannot change it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote_plus, urlencode

from buyer.errors import BuyError, Stop
from catalogue.base import limits
from catalogue.base.jsontext import Json, dump
from catalogue.model.address import Address, concrete
from catalogue.model.targets import Sample
from crawler.inputs.samples import BODY_METHODS, parameter_text
from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard
from crawler.net.messages import Answer, FetchRequest, NoAnswer


def request_with(method: str, address: Address, worked: Sample, given: Json, operation_id: str) -> FetchRequest:
    """Of the probe's own sample, only what input cannot say is kept: its headers, and a body route's query."""
    rest, path = dict(given), {}
    for name in address.parameters:
        value = rest.pop(name, given.get(name))
        path[name] = parameter_text(value) if isinstance(value, str | int | float) else ""
        if not path[name].strip(".") or not path[name].isprintable() or {"/", "\\"} & set(path[name]):
            raise BuyError(Stop.INPUT_INVALID, f"input.{name} must be given, as one path segment.", [f"input.{name}"])
    headers = {
        name: operation_id if name == "idempotency-key" else value for name, value in worked.get("headers", {}).items()
    }
    if method in BODY_METHODS:
        url = concrete(address, {"path": path, "query": worked.get("query", {})}).url
        return FetchRequest(
            method, url, {"content-type": "application/json"} | headers, dump(rest).encode(), at_most_once=True
        )
    values = {name: value if isinstance(value, list) else [value] for name, value in rest.items() if value is not None}
    added = urlencode({name: list(map(parameter_text, several)) for name, several in values.items()}, doseq=True)
    kept = [pair for pair in address.query.split("&") if unquote_plus(pair.partition("=")[0]) not in values]
    url = concrete(address._replace(query="&".join(filter(None, [*kept, added]))), {"path": path}).url
    if len(url) > 4 * limits.URL_CHARS:
        raise BuyError(Stop.INPUT_INVALID, "The input is too long for a URL.", ["input"])
    return FetchRequest(method, url, headers, at_most_once=True)


def send(guard: Guard, request: FetchRequest, timeout_seconds: float = limits.REQUEST_SECONDS) -> Answer | NoAnswer:
    """On a connection of its own, and in a thread of its own in case the caller's is running an event loop."""

    async def fetch() -> Answer | NoAnswer:
        async with Fetcher(guard, timeout_seconds) as fetcher:
            return await fetcher.send(request)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, fetch()).result()
