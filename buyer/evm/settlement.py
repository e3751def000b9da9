"""What became of an authorization, read from the chain.

The charge is the transfer made by the transaction that used our nonce. Where the chain does not show clearly which
transfer that was, the whole authorized amount counts as spent. While an RPC is only failing, the payment is pending.
"""

import logging
import time
from collections.abc import Iterator
from typing import Any, Literal

from eth_abi.abi import decode
from eth_abi.exceptions import DecodingError
from eth_utils.abi import function_abi_to_4byte_selector, get_abi_input_names, get_abi_input_types
from eth_utils.crypto import keccak
from pydantic import Field
from x402.mechanisms.evm import constants
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.errors import BuyError
from buyer.evm.authorization import Authorization
from buyer.evm.chain import OVERDUE_SECONDS, TRANSFER, Chain, NeverServed, topic, transfer_in
from catalogue.base.wire import Reply
from catalogue.model.payment.proof import Assurance

logger = logging.getLogger(__name__)

_USED = keccak(text="AuthorizationUsed(address,bytes32)")
_CANCELLED = keccak(text="AuthorizationCanceled(address,bytes32)")
_INVALIDATED = keccak(text="UnorderedNonceInvalidation(address,uint256,uint256)")
# The search also covers this many blocks before the one that was newest at signing, in case of a reorganisation.
_MARGIN_BLOCKS = 64
_POLL_SECONDS = 0.5

_FUNCTIONS: dict[str, list[Any]] = {
    constants.X402_EXACT_PERMIT2_PROXY_ADDRESS.lower(): [
        *constants.X402_EXACT_PERMIT2_PROXY_ABI,
        *constants.X402_EXACT_PERMIT2_PROXY_SETTLE_WITH_PERMIT_ABI,
    ],
    constants.X402_UPTO_PERMIT2_PROXY_ADDRESS.lower(): [
        *constants.X402_UPTO_PERMIT2_PROXY_ABI,
        *constants.X402_UPTO_PERMIT2_PROXY_SETTLE_WITH_PERMIT_ABI,
    ],
}


class Settlement(Reply):
    state: Literal["pending", "paid", "void", "expired", "unproven"] = Field(
        "pending", description="`unproven` is a used nonce whose transfer is not clear, and is counted as fully spent."
    )
    charged: str = "0"
    transaction: str | None = None
    block: int | None = None
    block_hash: str | None = None
    settled_by: str | None = None


def await_settlement(
    chain: Chain,
    authorization: Authorization,
    since_block: int,
    seconds: float,
    *,
    is_expected: bool,
    assurance: Assurance | None = None,
) -> Settlement:
    """Waits up to `seconds` for a payment that `is_expected`, or that is in a block which is not yet deep enough."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            found = _assured(chain, authorization, since_block, assurance)
        except BuyError as error:
            if not is_expected or time.monotonic() >= deadline:
                logger.warning("A payment stays pending. %s", error.message)
                raise
        else:
            if found.state != "pending" or time.monotonic() >= deadline:
                return found
            if not is_expected and not is_used(chain, authorization, "latest"):
                return found
        time.sleep(_POLL_SECONDS)


def _assured(chain: Chain, authorization: Authorization, since_block: int, assurance: Assurance | None) -> Settlement:
    """Pending until it is final at that level. No level releases an amount sooner than the network's depth does."""
    if assurance == "l2_included":
        included = settlement(chain, authorization, since_block, chain.head())
        if included.state == "paid":
            return included
    found = settlement(chain, authorization, since_block, chain.confirmed())
    if found.state == "pending" or (final := chain.final_block(assurance)) is None:
        return found
    is_final = final.seconds > authorization.deadline if found.block is None else found.block <= final.number
    return found if is_final else Settlement()


def settlement(chain: Chain, authorization: Authorization, since_block: int, last: int) -> Settlement:
    """Read at one block, and by that block's clock."""
    seconds_late = chain.time_of(last) - authorization.deadline
    if not is_used(chain, authorization, last):
        return Settlement(state="expired" if seconds_late > 0 else "pending")
    search = _Search(chain, authorization, since_block, last)
    if seconds_late <= OVERDUE_SECONDS:
        return search.outcome() or Settlement()
    return chain.search_a_last_time(search.outcome) or search.unproven


def is_used(chain: Chain, authorization: Authorization, block: int | str) -> bool:
    """True after a cancellation too."""
    nonce, payer = int(authorization.nonce, 16), authorization.payer
    if authorization.by_permit2:
        word, bit = divmod(nonce, 256)
        return bool(chain.read(PERMIT2_ADDRESS, "nonceBitmap(address,uint256)", payer, word, block=block) >> bit & 1)
    state = "authorizationState(address,bytes32)"
    return bool(chain.read(authorization.asset, state, payer, nonce.to_bytes(32), block=block))


class _Search:
    """Looks through the logs for what used a nonce."""

    def __init__(self, chain: Chain, authorization: Authorization, since_block: int, last: int) -> None:
        self.chain, self.authorization = chain, authorization
        self.since_block, self.last = since_block, last
        self.payer, self.nonce = topic(authorization.payer), bytes.fromhex(authorization.nonce[2:])
        self.unproven = Settlement(state="unproven", charged=authorization.amount)

    def outcome(self) -> Settlement | None:
        """None if no log tells of the nonce, as when the RPC's index is behind."""
        try:
            return self._permit2_outcome() if self.authorization.by_permit2 else self._eip3009_outcome()
        except NeverServed:
            return self.unproven

    def _eip3009_outcome(self) -> Settlement | None:
        """The token names the nonce in a log of its own."""
        asset = self.authorization.asset
        for log in self._logs(asset, [_USED, self.payer, self.nonce]):
            exact = [paid for paid in self._payments_in(log) if paid.charged == self.authorization.amount]
            return exact[0] if exact else self.unproven
        return Settlement(state="void") if any(self._logs(asset, [_CANCELLED, self.payer, self.nonce])) else None

    def _permit2_outcome(self) -> Settlement | None:
        """Permit2 logs nothing, so each transfer to the payee is a suspect until it is tied to a nonce."""
        suspects: dict[Any, list[Settlement]] = {}
        for log in self._logs(self.authorization.asset, [TRANSFER, self.payer, topic(self.authorization.pay_to)]):
            if not self._could_be_ours(log):
                continue
            payments = self._payments_in(log)
            nonce = self._nonce_settled_by(log) if len(payments) == 1 else None
            if nonce == self.nonce:
                return payments[0]
            if nonce is None:
                suspects[log["transactionHash"]] = payments
        if suspects:
            return self._by_elimination([paid for payments in suspects.values() for paid in payments])
        return Settlement(state="void") if self._was_invalidated() else None

    def _by_elimination(self, suspects: list[Settlement]) -> Settlement:
        """If one suspect stands alone in the block that used the nonce, it is ours."""
        for block in sorted({paid.block for paid in suspects if paid.block}):
            if is_used(self.chain, self.authorization, block):
                together = [paid for paid in suspects if paid.block == block]
                if len(together) == 1 and not is_used(self.chain, self.authorization, block - 1):
                    return together[0]
                break
        return self.unproven

    def _could_be_ours(self, log: Any) -> bool:
        """Anyone can make a transfer of nothing in our name, so those prove nothing."""
        wanted = self.authorization
        with self.chain.rpc():
            moved = transfer_in(log)
        if moved is None or moved[:3] != (wanted.asset, wanted.payer, wanted.pay_to):
            return False
        return 0 < moved.amount <= int(wanted.amount) if wanted.metered else moved.amount == int(wanted.amount)

    def _payments_in(self, log: Any) -> list[Settlement]:
        """The transfers that could be ours, in the transaction that made this log."""
        with self.chain.rpc() as eth:
            receipt = eth.get_transaction_receipt(log["transactionHash"])
            return [
                Settlement(
                    state="paid",
                    charged=str(int.from_bytes(entry["data"][:32])),
                    transaction=log["transactionHash"].to_0x_hex(),
                    block=receipt["blockNumber"],
                    block_hash=receipt["blockHash"].to_0x_hex(),
                    settled_by=receipt["from"].lower(),
                )
                for entry in receipt["logs"]
                if self._could_be_ours(entry)
            ]

    def _nonce_settled_by(self, log: Any) -> bytes | None:
        with self.chain.rpc() as eth:
            transaction = eth.get_transaction(log["transactionHash"])
            return settled_nonce(transaction["to"], bytes(transaction["input"]))

    def _was_invalidated(self) -> bool:
        word, bit = divmod(int.from_bytes(self.nonce), 256)
        for log in self._logs(PERMIT2_ADDRESS, [_INVALIDATED, self.payer]):
            with self.chain.rpc():
                data = bytes(log["data"])
            if int.from_bytes(data[:32]) == word and int.from_bytes(data[32:]) >> bit & 1:
                return True
        return False

    def _logs(self, contract: str, topics: list[bytes]) -> Iterator[Any]:
        """From the time of signing first, since that is nearly always where the answer is."""
        first = min(self.since_block, self.last)
        yield from self.chain.logs(contract, topics, first, self.last, until=self.authorization.deadline)
        yield from self.chain.logs(contract, topics, max(0, first - _MARGIN_BLOCKS), first - 1)


def settled_nonce(to: str | None, calldata: bytes) -> bytes | None:
    """The Permit2 nonce that the call settles. None for any other transaction, whose calldata could mean anything."""
    for function in _FUNCTIONS.get((to or "").lower(), ()):
        if calldata[:4] == function_abi_to_4byte_selector(function):
            try:
                values = decode(get_abi_input_types(function), calldata[4:], strict=False)
            except DecodingError:
                return None
            _permitted, nonce, _deadline = values[get_abi_input_names(function).index("permit")]
            return int(nonce).to_bytes(32)
    return None
