"""One network's RPC endpoints as a single web3 provider, which backs off when asked to and falls back on a fault."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from requests import HTTPError
from web3 import HTTPProvider
from web3.exceptions import Web3RPCError
from web3.providers import JSONBaseProvider
from web3.types import RPCEndpoint, RPCResponse

from catalogue.base.clock import back_off
from catalogue.base.jsontext import dig

_REQUEST_SECONDS = 15
# How long one request waits for an endpoint that has told us to slow down.
_PATIENCE_SECONDS = 8.0
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.5, 60.0
# One URL may stand for many nodes, so it is asked again before we believe that it lacks something.
_ASKINGS_AGAIN, _ASK_AGAIN_SECONDS = 2, 0.25
_LONGEST_CAUSE = 200

_SLOW_DOWN = re.compile(r"rate.?limit|too many requests|requests? per second", re.I)
_CANNOT_RUN = re.compile(r"revert|out ?of ?gas|gas required|opcode|invalid jump|evm error", re.I)
_NOT_SERVED = re.compile(
    r"method.*(not found|not exist)|not (supported|allowed|whitelisted|enabled|implemented)|unsupported|disabled"
    r"|missing trie node|historical state|pruned|archive",
    re.I,
)
_FOR_NOW = re.compile(r"temporar|try again|retry", re.I)
_REVERTED_CODE, _NOT_SERVED_CODES = 3, (-32601, -32004)
_HEX = re.compile(r"0x[0-9a-f]+", re.I)

_RUN_CODE = frozenset({"eth_call", "eth_estimateGas", "eth_simulateV1"})
_FIND_TRANSACTION = frozenset({"eth_getTransactionReceipt", "eth_getTransactionByHash"})
# Any other method gives a hex string.
_RESULT_TYPES: dict[str, type] = {"eth_getLogs": list, "eth_simulateV1": list} | dict.fromkeys(
    ["eth_getBlockByNumber", "eth_feeHistory", *_FIND_TRANSACTION], dict
)


class RpcFault(Exception):
    """No usable answer came. The message never names a URL, which often holds a key."""


class Reverted(RpcFault):
    """The call cannot run. That is the chain's answer, so no other endpoint is asked."""


class NotFound(RpcFault):
    """The transaction is not known, perhaps only not yet."""


class RpcRefusal(RpcFault, Web3RPCError):
    """A JSON-RPC error. web3 knows it as one, since it has a second way to estimate a tip."""


class NotServed(RpcRefusal):
    """The RPC says that it lacks the method, or history that old. Waiting will not help."""


class RpcEndpoint:
    """One URL. After a broken answer or none it rests, for twice as long each time."""

    def __init__(self, url: str, chain_id: int) -> None:
        self.rests_until = 0.0
        self.is_throttled = False
        self._http = HTTPProvider(url, {"timeout": _REQUEST_SECONDS}, exception_retry_configuration=None)
        self._private = _private_parts(url)
        self._chain_id = chain_id
        self._is_checked = False
        self._height = 0
        self._rests = 0

    def request(self, method: str, params: Any, height: int) -> Any:
        """It must have reached the block `height`, since a node that is behind answers from the past with no error."""
        self.is_throttled = False
        if not self._is_checked:
            if int(self._send("eth_chainId", []), 16) != self._chain_id:
                raise self._rest("is another chain's")
            self._is_checked = True
        if self._height < height and int(self._send("eth_blockNumber", []), 16) < height:
            raise RpcFault(f"is behind, at block {self._height} of {height}")
        result = self._send(method, params)
        self._rests, self.rests_until = 0, 0
        return result

    def _send(self, method: str, params: Any) -> Any:
        try:
            response: Any = self._http.make_request(RPCEndpoint(method), params)
        except HTTPError as error:
            response = {"error": self._error_under(error)}
        except (OSError, ValueError) as error:
            raise self._rest(f"gave no usable answer ({type(error).__name__})") from None
        if refusal := dig(response, "error"):
            raise self._fault_for(method, refusal)
        result = dig(response, "result")
        if result is None and method in _FIND_TRANSACTION and isinstance(response, dict) and "result" in response:
            raise NotFound("does not have the transaction")
        if not _is_well_formed(method, result):
            raise self._rest(f"gave no usable answer to {method}")
        if method == "eth_blockNumber":
            self._height = int(result, 16)
        return result

    def _error_under(self, error: HTTPError) -> Any:
        """Providers refuse a request with a 4xx status as often as with a JSON-RPC error under 200."""
        assert error.response is not None
        status, asked = error.response.status_code, error.response.headers.get("retry-after", "")
        if status == 429:
            seconds = int(asked[:6]) if asked.isascii() and asked.isdigit() else 0
            raise self._rest("is limiting our requests", is_throttled=True, at_least=seconds) from None
        with suppress(ValueError):
            if status < 500 and (stated := dig(error.response.json(), "error")):
                return stated
        if status not in (400, 413):
            raise self._rest(f"answered {status}") from None
        return f"status {status} {error.response.text}"

    def _fault_for(self, method: str, error: Any) -> RpcFault:
        code, message = dig(error, "code"), str(dig(error, "message") or error)
        cause = self._shown(f"{message} ({code})" if isinstance(code, int) else message)
        if method in _RUN_CODE and (code == _REVERTED_CODE or _CANNOT_RUN.search(f"{cause} {dig(error, 'data')}")):
            return Reverted(f"says that the call cannot run: {cause}")
        if code == 429 or _SLOW_DOWN.search(message):
            return self._rest(f"is limiting our requests: {cause}", is_throttled=True)
        if method in _FIND_TRANSACTION and message.lower() == "transaction not found":
            return NotFound("does not have the transaction")
        is_lasting = code in _NOT_SERVED_CODES or (_NOT_SERVED.search(cause) and not _FOR_NOW.search(message))
        return (NotServed if is_lasting else RpcRefusal)(f"refused {method}: {cause}")

    def _shown(self, said: str) -> str:
        """One short line of what the RPC said, which may repeat its own URL or the key in it."""
        public = self._private.sub("...", said)[:_LONGEST_CAUSE]
        return "".join(letter if letter.isprintable() else " " for letter in public).strip()

    def _rest(self, why: str, *, is_throttled: bool = False, at_least: float = 0) -> RpcFault:
        self._rests += 1
        seconds = back_off(self._rests, _FIRST_REST_SECONDS, _LONGEST_REST_SECONDS)
        self.rests_until = time.monotonic() + min(max(seconds, at_least), _LONGEST_REST_SECONDS)
        self.is_throttled = is_throttled
        return RpcFault(why)


def _private_parts(url: str) -> re.Pattern[str]:
    """Matches any URL, and each part of this one that is long enough to be a key."""
    parts = {part for form in (url, unquote(url)) for part in re.findall(r"[^/:@?&=.#]{6,}", form)}
    return re.compile("|".join([r"(?:http|ws)s?://\S+", *map(re.escape, sorted(parts, key=len, reverse=True))]), re.I)


def _is_well_formed(method: str, result: Any) -> bool:
    if method in _RESULT_TYPES:
        return isinstance(result, _RESULT_TYPES[method])
    return isinstance(result, str) and bool(_HEX.fullmatch(result) or (method == "eth_call" and result == "0x"))


def _together(faults: list[RpcFault]) -> RpcFault:
    """Something is not served only if no endpoint serves it. One that is down may."""
    said = "; the next one ".join(map(str, faults))
    if faults and all(isinstance(fault, NotServed) for fault in faults):
        return NotServed(said)
    for kind in (NotFound, RpcRefusal):
        if any(isinstance(fault, kind) for fault in faults):
            return kind(said)
    return RpcFault(said)


class RpcEndpoints(JSONBaseProvider):
    """Asks each endpoint in turn, the resting ones last. One that is throttled is not asked before its rest is over."""

    # web3 would otherwise fetch any URL that a contract names when it reverts.
    global_ccip_read_enabled = False

    def __init__(self, urls: Sequence[str], chain_id: int) -> None:
        super().__init__()
        self._endpoints = [RpcEndpoint(url, chain_id) for url in urls]
        # The newest block in which we have seen a transaction of ours. No answer may come from before it.
        self._height = 0

    def make_request(self, method: RPCEndpoint, params: Any) -> RPCResponse:
        result = self._ask_patiently(method, params)
        if method == "eth_getTransactionReceipt":
            self._height = max(self._height, int(result["blockNumber"], 16))
        return {"jsonrpc": "2.0", "id": 0, "result": result}

    def _ask_patiently(self, method: str, params: Any) -> Any:
        gives_up_at, askings_left = time.monotonic() + _PATIENCE_SECONDS, _ASKINGS_AGAIN
        while True:
            try:
                return self._ask_each(method, params)
            except Reverted:
                raise
            except NotServed:
                if not askings_left:
                    raise
                askings_left -= 1
                time.sleep(_ASK_AGAIN_SECONDS)
            except RpcFault:
                now = time.monotonic()
                wakings = [endpoint.rests_until for endpoint in self._endpoints if endpoint.is_throttled]
                if not wakings or max(now, min(wakings)) > gives_up_at:
                    raise
                time.sleep(max(0, min(wakings) - now))

    def _ask_each(self, method: str, params: Any) -> Any:
        now, faults = time.monotonic(), []
        height = max(self._height, int(params[0]["toBlock"], 16) if method == "eth_getLogs" else 0)
        for endpoint in sorted(self._endpoints, key=lambda endpoint: endpoint.rests_until > now):
            if endpoint.is_throttled and endpoint.rests_until > now:
                faults.append(RpcFault("is limiting our requests"))
                continue
            try:
                return endpoint.request(method, params, height)
            except Reverted:
                raise
            except RpcFault as fault:
                faults.append(fault)
        raise _together(faults)
