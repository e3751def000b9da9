"""What became of an authorization, read from the chain. Only a matching transfer proves payment."""

import time
from collections.abc import Iterator
from typing import Any, Literal

from eth_utils.crypto import keccak
from pydantic import Field
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.authorization import Authorization
from buyer.chain import TRANSFER, Chain, topic, transfer_in
from catalogue.wire import Reply

_USED = keccak(text="AuthorizationUsed(address,bytes32)")
_CANCELLED = keccak(text="AuthorizationCanceled(address,bytes32)")
_INVALIDATED = keccak(text="UnorderedNonceInvalidation(address,uint256,uint256)")
# The search starts this far before the block that was newest at signing, in case of a reorganisation.
_MARGIN_BLOCKS = 64
_POLL_SECONDS = 0.5


class Settlement(Reply):
    state: Literal["pending", "paid", "void", "expired", "unproven"] = Field(
        "pending", description="`unproven` is a used nonce with no log to explain it, and is counted as fully spent."
    )
    charged: str = "0"
    transaction: str | None = None
    block: int | None = None
    settled_by: str | None = None


def await_settlement(chain: Chain, authorization: Authorization, since_block: int, seconds: float) -> Settlement:
    deadline = time.monotonic() + seconds
    while (found := settlement(chain, authorization, since_block)).state == "pending" and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return found


def settlement(chain: Chain, authorization: Authorization, since_block: int) -> Settlement:
    """Judged at one confirmed block, and by that block's clock."""
    last = chain.confirmed()
    expired = chain.time_of(last) > authorization.deadline
    if not _is_used(chain, authorization, last):
        return Settlement(state="expired" if expired else "pending")
    search = _Search(chain, authorization, max(0, since_block - _MARGIN_BLOCKS), last)
    if payment := max(search.payments(), key=lambda found: int(found.charged), default=None):
        return payment
    if search.was_cancelled():
        return Settlement(state="void")
    return Settlement(state="unproven", charged=authorization.amount) if expired else Settlement()


def _is_used(chain: Chain, authorization: Authorization, block: int) -> bool:
    """True after a cancellation too."""
    nonce, payer = int(authorization.nonce, 16), authorization.payer
    if authorization.by_permit2:
        return bool(
            chain.read(PERMIT2_ADDRESS, "nonceBitmap(address,uint256)", payer, nonce >> 8, block=block) >> (nonce & 255)
            & 1
        )
    return bool(
        chain.read(authorization.asset, "authorizationState(address,bytes32)", payer, nonce.to_bytes(32), block=block)
    )


class _Search:
    def __init__(self, chain: Chain, authorization: Authorization, first: int, last: int) -> None:
        self.chain, self.authorization, self.blocks = chain, authorization, (first, last)
        self.payer, self.nonce = topic(authorization.payer), bytes.fromhex(authorization.nonce[2:])

    def payments(self) -> Iterator[Settlement]:
        """Permit2 logs nothing of its own, so there a transfer is tied to the nonce by its transaction's input."""
        wanted, amount = self.authorization, int(self.authorization.amount)
        topics = [TRANSFER, self.payer, topic(wanted.pay_to)] if wanted.by_permit2 else [_USED, self.payer, self.nonce]
        for sent in dict.fromkeys(log["transactionHash"] for log in self._logs(wanted.asset, topics)):
            with self.chain.rpc() as eth:
                if wanted.by_permit2 and self.nonce not in eth.get_transaction(sent)["input"]:
                    continue
                receipt = eth.get_transaction_receipt(sent)
            for moved in filter(None, map(transfer_in, receipt["logs"])):
                fits = moved.amount <= amount if wanted.metered else moved.amount == amount
                if fits and moved[:3] == (wanted.asset, wanted.payer, wanted.pay_to):
                    yield Settlement(
                        state="paid",
                        charged=str(moved.amount),
                        transaction=sent.to_0x_hex(),
                        block=receipt["blockNumber"],
                        settled_by=receipt["from"].lower(),
                    )

    def was_cancelled(self) -> bool:
        if not self.authorization.by_permit2:
            return any(self._logs(self.authorization.asset, [_CANCELLED, self.payer, self.nonce]))
        word, bit = divmod(int.from_bytes(self.nonce), 256)
        found = (bytes(log["data"]) for log in self._logs(PERMIT2_ADDRESS, [_INVALIDATED, self.payer]))
        return any(int.from_bytes(data[:32]) == word and int.from_bytes(data[32:]) >> bit & 1 for data in found)

    def _logs(self, contract: str, topics: list[bytes]) -> Iterator[Any]:
        return self.chain.logs(contract, topics, *self.blocks, until=self.authorization.deadline)
