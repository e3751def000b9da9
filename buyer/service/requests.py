"""The request that a buyer's input makes. Input fills the verified route, and cannot change it."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from buyer.errors import BuyError, Stop
from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.model.address import concrete, split_address
from catalogue.model.call.request import encode_body
from catalogue.model.capability import Capability
from catalogue.model.target.targets import Sample
from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard
from crawler.net.messages import Answer, FetchRequest, NoAnswer


def request_with(capability: Capability, given: Json, operation_id: str) -> FetchRequest:
    """The plan's request, with what a seed keeps private added: its headers, and a body route's query."""
    request, endpoint = capability.request(given), capability.endpoint
    if unfilled := [name for name in endpoint.address.parameters if name in request.missing]:
        field = f"input.{unfilled[0]}"
        raise BuyError(Stop.INPUT_INVALID, f"{field} must be given, as one path segment.", [field])
    if len(request.url) > 4 * limits.URL_CHARS:
        raise BuyError(Stop.INPUT_INVALID, "The input is too long for a URL.", ["input"])
    worked: Sample = json.loads(capability.worked_json or "{}")
    headers = {
        name: operation_id if name == "idempotency-key" else value for name, value in worked.get("headers", {}).items()
    }
    if request.body_type is None:
        return FetchRequest(request.method, request.url, headers, at_most_once=True)
    private_query = {} if "query" in (endpoint.quoted or {}) else worked.get("query", {})
    url = concrete(split_address(request.url), {"query": private_query}).url
    body = encode_body(request.body_type, request.body)
    headers = {"content-type": body.content_type} | headers
    return FetchRequest(request.method, url, headers, body.content, at_most_once=True)


def send(guard: Guard, request: FetchRequest, timeout_seconds: float = limits.REQUEST_SECONDS) -> Answer | NoAnswer:
    """On a connection of its own, and in a thread of its own in case the caller's is running an event loop."""

    async def fetch() -> Answer | NoAnswer:
        async with Fetcher(guard, timeout_seconds) as fetcher:
            return await fetcher.send(request)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, fetch()).result()
