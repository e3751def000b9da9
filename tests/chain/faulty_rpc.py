"""An RPC in front of the local chain, which misbehaves as a test tells it to."""

import asyncio
import math
from types import SimpleNamespace

import httpx

from buyer.evm.chain import Networks
from tests.chain.anvil import NETWORK
from tests.support.hosts import reply

HTML = reply(200, b"<html>Bad gateway</html>", content_type="text/html")
NULL = reply(200, {"jsonrpc": "2.0", "id": 1, "result": None})


def refusal(code, message):
    return reply(200, {"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": message}})


def answer(result):
    return reply(200, {"jsonrpc": "2.0", "id": 1, "result": result})


def behind(anvil, height):
    """The fault of a node that has stopped at that block. Like many real ones, it gives empty logs and no error."""
    unseen = {"eth_blockNumber": hex(height), "eth_getLogs": [], "eth_getTransactionReceipt": None}

    def fault(call):
        method, params = call["method"], call["params"]
        if method in unseen:
            return answer(unseen[method])
        if method not in ("eth_call", "eth_estimateGas", "eth_getTransactionCount"):
            return None
        if params[1:] and params[1].startswith("0x") and int(params[1], 16) > height:
            return refusal(-32000, "header not found")
        return reply(200, anvil.web3.provider.make_request(method, [params[0], hex(height)]))

    return fault


class FaultyRpc:
    """`fault` sees each call, and returns the answer to send in the chain's place, or None."""

    def __init__(self, anvil, host, fault=lambda call: None):
        self.anvil, self.host, self.fault = anvil, host, fault
        self._failures = []
        self.url = host.on("/", self._serve)
        self._client = httpx.Client(headers={"connection": "close"})

    @property
    def networks(self):
        return Networks.of({NETWORK: self.url})

    def fail(self, times=math.inf, *, method=None, code=-32603, message="internal error"):
        """The next `times` calls, of any method or of that one, get a JSON-RPC error under HTTP 200."""
        self._failures.append(SimpleNamespace(times=times, method=method, answer=refusal(code, message)))

    def recover(self):
        """Drops what is left of every `fail`."""
        self._failures = []

    def calls(self, method):
        return [request for request in self.host.log if request.json["method"] == method]

    async def _serve(self, request):
        for failure in self._failures:
            if failure.times > 0 and failure.method in (None, request.json["method"]):
                failure.times -= 1
                return failure.answer
        if instead := self.fault(request.json):
            return instead
        real = await asyncio.to_thread(self._client.post, self.anvil.url, json=request.json)
        return reply(200, real.content, content_type="application/json")
