"""The networks that a role may use, each through an RPC that the operator chose."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from eth_utils.address import to_checksum_address
from eth_utils.crypto import keccak
from web3 import Web3
from web3.exceptions import Web3Exception
from web3.middleware import ExtraDataToPOAMiddleware
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.chain import calldata
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import chain_id
from buyer.evm.rpc import NotServed, Reverted, RpcEndpoints, RpcFault, RpcRefusal
from catalogue.base.errors import InputError
from catalogue.gates import facets
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Match, OneOf
from catalogue.model.payment.money import confirmation_depth, is_test_network
from catalogue.model.payment.proof import Assurance
from catalogue.model.plan import GateCode

LOG_RANGE = 2_000
# After this many narrowed spans in a row are accepted, wider ones are tried again.
_SPANS_BEFORE_WIDENING = 8
_TOO_WIDE = re.compile(r"too (large|wide|big)|at most|more than|limited to|max\w* (block|range|results)|size exc", re.I)
# An RPC may lack logs and never say so. This long after a payment's deadline, they are searched a last time.
OVERDUE_SECONDS = 6 * 3_600
_LAST_PAUSES = (0, 0.5, 1, 2, 4)
TRANSFER = keccak(text="Transfer(address,address,uint256)")
_TAGS: dict[Assurance | None, str] = {"parent_safe": "safe", "parent_finalized": "finalized"}
_NETWORK_ID = re.compile(r"eip155:[0-9]+|(?!eip155)[-a-z0-9]{3,8}:[-_a-zA-Z0-9]{1,64}")

T = TypeVar("T")


class Transfer(NamedTuple):
    token: str
    source: str
    to: str
    amount: int


class FinalBlock(NamedTuple):
    number: int
    seconds: int


def permit2_approval(amount: int) -> bytes:
    return calldata("approve(address,uint256)", PERMIT2_ADDRESS, amount)


def topic(address: str) -> bytes:
    return bytes.fromhex(address[2:]).rjust(32, b"\0")


def transfer_in(log: Mapping[str, Any]) -> Transfer | None:
    topics = log["topics"]
    if len(topics) < 3 or topics[0] != TRANSFER:
        return None
    source, to = (f"0x{bytes(word)[-20:].hex()}" for word in topics[1:3])
    return Transfer(log["address"].lower(), source, to, int.from_bytes(log["data"][:32]))


class NeverServed(BuyError):
    """Every RPC of the network says that it lacks the method, or history that old."""


class Chain:
    def __init__(self, network: str, urls: Sequence[str], confirmations: int) -> None:
        self.network, self.confirmations = network, confirmations
        self._web3 = Web3(RpcEndpoints(urls, chain_id(network)), middleware=[ExtraDataToPOAMiddleware])
        self._log_span, self._spans_accepted = LOG_RANGE, 0

    @contextmanager
    def rpc(self, task: str = "a request") -> Iterator[Any]:
        """web3's `eth` module. Any fault, and any answer of the wrong shape, leaves the block as a BuyError."""
        try:
            yield self._web3.eth
        except RpcFault as fault:
            kind = NeverServed if isinstance(fault, NotServed) else BuyError
            raise kind(BuyErrorCode.CHAIN_UNAVAILABLE, f"The RPC for {self.network} {fault}.") from None
        except (Web3Exception, ValueError, TypeError, LookupError, AttributeError) as error:
            raise BuyError(
                BuyErrorCode.CHAIN_UNAVAILABLE, f"The RPC for {self.network} failed {task} ({type(error).__name__})."
            ) from None

    def head(self) -> int:
        with self.rpc() as eth:
            return int(eth.block_number)

    def confirmed(self) -> int:
        """The newest block that is deep enough to be believed."""
        return max(0, self.head() - self.confirmations + 1)

    def final_block(self, assurance: Assurance | None) -> FinalBlock | None:
        """The newest block at that level. None for a level that only depth decides."""
        if (tag := _TAGS.get(assurance)) is None:
            return None
        with self.rpc(f"to name its {tag} block") as eth:
            block = eth.get_block(tag)
            return FinalBlock(int(block["number"]), int(block["timestamp"]))

    def time_of(self, block: int) -> int:
        with self.rpc() as eth:
            return int(eth.get_block(block)["timestamp"])

    def balance(self, token: str, wallet: str) -> int:
        return self.read(token, "balanceOf(address)", wallet)

    def permit2_allowance(self, token: str, wallet: str) -> int:
        return self.read(token, "allowance(address,address)", wallet, PERMIT2_ADDRESS)

    def read(self, contract: str, signature: str, *arguments: Any, block: int | str = "latest") -> int:
        with self.rpc() as eth:
            answer = eth.call({"to": to_checksum_address(contract), "data": calldata(signature, *arguments)}, block)
        if len(answer) != 32:
            raise BuyError(BuyErrorCode.CHAIN_UNAVAILABLE, f"{contract} on {self.network} does not answer {signature}.")
        return int.from_bytes(answer)

    def takes_signature(self, wallet: str, digest: bytes, signature: bytes) -> bool:
        """By EIP-1271, under which a wallet that agrees answers with the function's own selector."""
        data = calldata("isValidSignature(bytes32,bytes)", digest, signature)
        with self.rpc() as eth, suppress(Reverted):
            return bool(eth.call({"to": to_checksum_address(wallet), "data": data}) == data[:4].ljust(32, b"\0"))
        return False

    def logs(
        self, contract: str, topics: Sequence[bytes], first: int, last: int, until: int | None = None
    ) -> Iterator[Any]:
        """Read lazily, in spans that the RPC accepts. The search ends at the first block past the time `until`."""
        wanted = {"address": to_checksum_address(contract), "topics": ["0x" + topic.hex() for topic in topics]}
        while first <= last:
            end, found = self._some_logs(wanted, first, last)
            yield from found
            if end < last and until is not None and self.time_of(end) > until:
                return
            first = end + 1

    def search_a_last_time(self, search: Callable[[], T | None]) -> T | None:
        """None only if the search fails again and again while the RPC is otherwise up."""
        for pause in _LAST_PAUSES:
            time.sleep(pause)
            with suppress(BuyError):
                if (found := search()) is not None:
                    return found
            self.head()
        return None

    def _some_logs(self, wanted: dict[str, Any], first: int, last: int) -> tuple[int, list[Any]]:
        """The last block that was read, and the logs up to it."""
        span = widest = min(self._log_span, last - first + 1)
        serves_one_block = False
        with self.rpc() as eth:
            while True:
                try:
                    found = list(eth.get_logs(wanted | {"fromBlock": first, "toBlock": first + span - 1}))
                    break
                except RpcRefusal as refusal:
                    if span == 1:
                        raise
                    if serves_one_block or _TOO_WIDE.search(str(refusal)):
                        span //= 2
                    else:
                        # The span is to blame only if one block is served, and the span is then refused again.
                        eth.get_logs(wanted | {"fromBlock": first + span - 1, "toBlock": first + span - 1})
                        serves_one_block = True
        self._remember_span(span, was_narrowed=span < widest)
        return first + span - 1, found

    def _remember_span(self, span: int, *, was_narrowed: bool) -> None:
        if was_narrowed:
            self._log_span, self._spans_accepted = span, 0
        elif span == self._log_span:
            self._spans_accepted += 1
            if self._spans_accepted >= _SPANS_BEFORE_WIDENING:
                self._log_span = min(2 * span, LOG_RANGE)


@dataclass(frozen=True)
class Networks:
    """A network that is not known to be a test network must also be in `enabled`."""

    chains: Mapping[str, Chain] = field(default_factory=dict)
    enabled: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        rpc: Mapping[str, str | Sequence[str]],
        enabled: Sequence[str] = (),
        confirmations: int | Mapping[str, int] | None = None,
    ) -> "Networks":
        """A network's later URLs are fallbacks. `confirmations` is one depth for all, or depths by network."""
        depths = dict.fromkeys(rpc, confirmations) if isinstance(confirmations, int) else confirmations or {}
        for network in (*rpc, *depths):
            if not (network.startswith("eip155:") and network[7:].isascii() and network[7:].isdigit()):
                raise InputError("Buying needs EVM networks, named as in --rpc eip155:84532=https://...")
        if not all(_NETWORK_ID.fullmatch(network) for network in enabled):
            raise InputError("Name a network to enable by its CAIP-2 id, as in --enable-network eip155:8453.")
        chains = {}
        for network, urls in rpc.items():
            depth = depths.get(network) or confirmation_depth(network)
            chains[network] = Chain(network, [urls] if isinstance(urls, str) else urls, depth)
        return cls(chains, frozenset(enabled))

    @property
    def usable(self) -> list[str]:
        return [network for network in self.chains if is_test_network(network) or network in self.enabled]

    def reading(self, network: str) -> Chain:
        if network not in self.chains:
            raise BuyError(BuyErrorCode.NETWORK_INCOMPATIBLE, f"No RPC is configured for {network}.")
        return self.chains[network]

    def require_enabled(self, network: str) -> None:
        if not is_test_network(network) and network not in self.enabled:
            raise BuyError(BuyErrorCode.POLICY_REJECTED, f"{network} is not a known test network, and is not enabled.")

    def paying(self, network: str) -> Chain:
        self.require_enabled(network)
        return self.reading(network)

    @property
    def gates(self) -> Gates:
        """What a plan must also pass to be bought."""
        real = "real money is off until --enable-network names the network"
        return Gates(
            (Match(GateCode.TRANSPORT_INCOMPATIBLE, facets.transport, OneOf(frozenset({"http"})), "http"),),
            (
                Match(
                    GateCode.NETWORK_INCOMPATIBLE,
                    facets.network,
                    OneOf(frozenset(self.chains)),
                    list(self.chains),
                    "each network needs an --rpc",
                ),
                Match(GateCode.NETWORK_NOT_ENABLED, facets.network, OneOf(frozenset(self.usable)), self.usable, real),
            ),
        )
