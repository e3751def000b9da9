"""An RPC in front of the local chain, which misbehaves as a test tells it to."""

import asyncio

import httpx

from buyer.chain import Networks
from tests.chain.anvil import NETWORK
from tests.support.hosts import reply

HTML = reply(200, b"<html>Bad gateway</html>", content_type="text/html")
NULL = reply(200, {"jsonrpc": "2.0", "id": 1, "result": None})


def refusal(code, message):
    return reply(200, {"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": message}})


class FaultyRpc:
    """`fault` sees each call, and returns the answer to send in the chain's place, or None."""

    def __init__(self, anvil, host, fault=lambda call: None):
        self.anvil, self.host, self.fault = anvil, host, fault
        self.url = host.on("/", self._serve)
        self._client = httpx.Client(headers={"connection": "close"})

    @property
    def networks(self):
        return Networks.of({NETWORK: self.url})

    def calls(self, method):
        return [request for request in self.host.log if request.json["method"] == method]

    async def _serve(self, request):
        if answer := self.fault(request.json):
            return answer
        real = await asyncio.to_thread(self._client.post, self.anvil.url, json=request.json)
        return reply(200, real.content, content_type="application/json")
