"""One network's RPC endpoints as a single web3 provider, which backs off when asked to and falls back on a fault."""

import re
import time
from collections.abc import Sequence
from typing import Any, cast

from requests import HTTPError
from web3 import HTTPProvider
from web3.providers import JSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from catalogue.base.jsontext import dig

_REQUEST_SECONDS = 15
# How long one request waits for an endpoint that has told us to slow down.
_PATIENCE_SECONDS = 8.0
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.5, 60.0
_SLOW_DOWN = re.compile(r"rate.?limit|too many requests|requests? per second", re.IGNORECASE)
_NO_SUCH_METHOD = -32601
# For these, null means "not found". For any other method it is a broken answer.
_MAY_BE_NULL = frozenset({"eth_getTransactionReceipt", "eth_getTransactionByHash"})


class RpcFault(Exception):
    """No usable answer came. The message never names a URL, which often holds a key."""


class Endpoint:
    """One URL. After a fault it rests, for twice as long each time."""

    def __init__(self, url: str, chain_id: int) -> None:
        self.rests_until = 0.0
        self.is_throttled = False
        self._http = HTTPProvider(url, {"timeout": _REQUEST_SECONDS}, exception_retry_configuration=None)
        self._chain_id = chain_id
        self._is_checked = False
        self._rest_seconds = _FIRST_REST_SECONDS

    def request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        if not self._is_checked:
            if self._send(RPCEndpoint("eth_chainId"), []).get("result") != hex(self._chain_id):
                raise self._rest("is another chain's")
            self._is_checked = True
        response = self._send(method, params)
        self._rest_seconds, self.rests_until, self.is_throttled = _FIRST_REST_SECONDS, 0, False
        return response

    def _send(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        try:
            response: Any = self._http.make_request(method, params)
        except HTTPError as error:
            response = self._refusal(error)
        except (OSError, ValueError) as error:
            raise self._rest(f"gave no usable answer ({type(error).__name__})") from None
        if not isinstance(response, dict):
            raise self._rest("gave no usable answer")
        if isinstance(refusal := response.get("error"), dict):
            if refusal.get("code") == 429 or _SLOW_DOWN.search(str(refusal.get("message"))):
                raise self._rest("is limiting our requests", is_throttled=True)
        elif response.get("result") is None and method not in _MAY_BE_NULL:
            raise self._rest("gave an empty answer")
        return cast(RPCResponse, response)

    def _refusal(self, error: HTTPError) -> RPCResponse:
        """Providers refuse a request that is too large with 400 or 413, as often as with a JSON-RPC error."""
        assert error.response is not None
        status, asked = error.response.status_code, error.response.headers.get("retry-after", "")
        if status == 429:
            seconds = int(asked[:6]) if asked.isascii() and asked.isdigit() else 0
            raise self._rest("is limiting our requests", is_throttled=True, at_least=seconds) from None
        if status not in (400, 413):
            raise self._rest(f"answered {status}") from None
        return {"jsonrpc": "2.0", "id": 0, "error": {"code": -32600, "message": f"refused with {status}"}}

    def _rest(self, why: str, *, is_throttled: bool = False, at_least: float = 0) -> RpcFault:
        self.rests_until = time.monotonic() + min(max(self._rest_seconds, at_least), _LONGEST_REST_SECONDS)
        self._rest_seconds = min(2 * self._rest_seconds, _LONGEST_REST_SECONDS)
        self.is_throttled = is_throttled
        return RpcFault(why)


class Endpoints(JSONBaseProvider):
    """Asks the first endpoint that is not resting. One that is throttled is never asked before its rest is over."""

    def __init__(self, urls: Sequence[str], chain_id: int) -> None:
        super().__init__()
        self._endpoints = [Endpoint(url, chain_id) for url in urls]

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        gives_up_at = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return self._ask_each(method, params)
            except RpcFault:
                wakings = [endpoint.rests_until for endpoint in self._endpoints if endpoint.is_throttled]
                if not wakings or min(wakings) > gives_up_at:
                    raise
                time.sleep(max(0, min(wakings) - time.monotonic()))

    def _ask_each(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        now = time.monotonic()
        fault, unsupported = RpcFault("is limiting our requests"), None
        for endpoint in sorted(self._endpoints, key=lambda endpoint: endpoint.rests_until > now):
            if endpoint.is_throttled and endpoint.rests_until > now:
                continue
            try:
                response = endpoint.request(method, params)
            except RpcFault as error:
                fault = error
                continue
            if dig(response, "error", "code") != _NO_SUCH_METHOD:
                return response
            unsupported = response
        if unsupported:
            return unsupported
        raise fault
