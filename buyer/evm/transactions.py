"""Transactions that the wallet sends itself. Each is signed once and journaled, and only that one is ever sent."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from eth_account.typed_transactions.typed_transaction import TypedTransaction
from eth_utils.address import to_checksum_address
from eth_utils.crypto import keccak
from hexbytes import HexBytes

from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import chain_id
from buyer.evm.chain import Chain
from buyer.evm.rpc import NotFound, Reverted, RpcRefusal
from buyer.evm.signers import Signer
from catalogue.base.wire import Reply
from catalogue.store.db.database import Database
from catalogue.store.db.locks import Lock

_POLL_SECONDS, _RESEND_SECONDS = 0.1, 1.0
# Every node keeps the state of this many blocks.
_RECENT_BLOCKS = 64
_NO_FUNDS = re.compile(r"insufficient ?(funds|balance)", re.I)
_ALREADY_KNOWN = re.compile(r"already ?(known|imported|exists|in)|\bknown transaction", re.I)


@dataclass(frozen=True)
class GasCap:
    """The most that one transaction may use, and the most wei that it may pay for each unit."""

    gas: int = 1_000_000
    fee_wei: int = 100 * 10**9


class Sent(Reply):
    raw: str
    hash: str
    nonce: int
    state: Literal["signed", "succeeded", "reverted", "replaced"] = "signed"


def _fields(sent: Sent) -> dict[str, Any]:
    return TypedTransaction.from_bytes(HexBytes(sent.raw)).as_dict()


def _outbidding(wei: int) -> int:
    """Nodes replace a waiting transaction only for at least a tenth more."""
    return wei + wei // 8 + 1


@dataclass(frozen=True)
class Sender:
    signer: Signer
    chain: Chain
    cap: GasCap
    wait_seconds: float

    @contextmanager
    def alone(self, database: Database, *, wait: bool = True) -> Iterator[bool]:
        """One process at a time chooses this wallet's nonces."""
        with Lock(database, f"wallet-{chain_id(self.chain.network)}-{self.signer.address}") as lock:
            yield lock.take(wait=wait)

    def sign(self, to: str, data: bytes, replacing: Sent | None = None) -> Sent:
        """With `replacing`, it takes that transaction's nonce and outbids it, so at most one of the two is mined."""
        call: Any = {"from": self.signer.address, "to": to_checksum_address(to), "data": data, "value": 0}
        with self.chain.rpc() as eth:
            try:
                gas = eth.estimate_gas(call)
            except Reverted:
                raise BuyError(BuyErrorCode.EXECUTION_FAILED, f"The call to {to} would revert.") from None
            except RpcRefusal as refusal:
                if _NO_FUNDS.search(str(refusal)):
                    raise self._explained(refusal) from None
                raise
            base, tip = self._going_fees()
            if gas > self.cap.gas or base + tip > self.cap.fee_wei:
                raise BuyError(
                    BuyErrorCode.POLICY_REJECTED,
                    f"The call needs {gas:,} gas at {base + tip:,} wei, which is over the cap.",
                )
            fee = 2 * base + tip
            if replacing:
                rival = _fields(replacing)
                fee = max(fee, _outbidding(rival["maxFeePerGas"]))
                tip = max(tip, _outbidding(rival["maxPriorityFeePerGas"]))
            fee = min(fee, self.cap.fee_wei)
            fees = {"gas": min(gas * 5 // 4, self.cap.gas), "maxFeePerGas": fee, "maxPriorityFeePerGas": min(tip, fee)}
            if eth.get_balance(self.signer.address) < fees["gas"] * fee:
                raise BuyError(BuyErrorCode.INSUFFICIENT_FUNDS, "The wallet cannot pay for the gas.")
            nonce = replacing.nonce if replacing else eth.get_transaction_count(self.signer.address, "pending")
        del call["from"]  # it is no member of a transaction, and a hosted account refuses it
        raw = self.signer.sign_transaction(call | fees | {"nonce": nonce, "chainId": chain_id(self.chain.network)})
        return Sent(raw=raw.to_0x_hex(), hash="0x" + keccak(raw).hex(), nonce=nonce)

    def outbid(self, sent: Sent) -> Sent | None:
        """The same call and nonce at the going fees, if it is still waiting and offers less than those."""
        if self.is_nonce_spent(sent):
            return None
        offered, (base, tip) = _fields(sent), self._going_fees()
        if offered["maxFeePerGas"] >= base + tip and offered["maxPriorityFeePerGas"] >= tip:
            return None
        return self.sign(to_checksum_address(offered["to"]), bytes(offered["data"]), replacing=sent)

    def land(self, sent: Sent) -> None:
        """Sends it unless the chain has it, and sets its state once that is confirmed. Safe to repeat."""
        deadline = time.monotonic() + self.wait_seconds
        refusal = self._send(sent)
        while True:
            is_late, confirmed = time.monotonic() > deadline, self.chain.confirmed()
            if self.is_nonce_spent(sent, confirmed):
                refusal = None
                if receipt := self.receipt(sent):
                    sent.state = "succeeded" if receipt["status"] else "reverted"
                    return
                if is_late and not self._is_in_recent_block(sent, confirmed):
                    sent.state = "replaced"
                    return
            if refusal and (is_late or refusal.code is BuyErrorCode.INSUFFICIENT_FUNDS):
                raise refusal
            if is_late:
                raise BuyError(BuyErrorCode.SETTLEMENT_PENDING, f"Transaction {sent.hash} is not confirmed yet.")
            time.sleep(min(_RESEND_SECONDS, self.wait_seconds) if refusal else _POLL_SECONDS)
            if refusal:
                refusal = self._send(sent)

    def _send(self, sent: Sent) -> BuyError | None:
        """Why it was refused, unless the reason is that the chain or the node already has it."""
        if self.is_nonce_spent(sent):
            return None
        with self.chain.rpc() as eth:
            try:
                eth.send_raw_transaction(sent.raw)
            except RpcRefusal as refusal:
                if not _ALREADY_KNOWN.search(str(refusal)) and not self.is_nonce_spent(sent):
                    return self._explained(refusal)
        return None

    def _explained(self, refusal: RpcRefusal) -> BuyError:
        said = f"The RPC for {self.chain.network} {refusal}."
        if _NO_FUNDS.search(said):
            return BuyError(BuyErrorCode.INSUFFICIENT_FUNDS, f"The wallet cannot pay for the gas. {said}")
        return BuyError(BuyErrorCode.CHAIN_UNAVAILABLE, said)

    def _is_in_recent_block(self, sent: Sent, confirmed: int) -> bool:
        """A node can have a block well before it has the receipts, so the block that spent the nonce is asked."""
        recent = range(max(0, confirmed - _RECENT_BLOCKS), confirmed)
        spent_in = recent.start + bisect_left(recent, True, key=lambda block: self.is_nonce_spent(sent, block))
        with self.chain.rpc() as eth:
            return HexBytes(sent.hash) in eth.get_block(spent_in)["transactions"]

    def _going_fees(self) -> tuple[int, int]:
        """The base fee and the tip, in wei."""
        with self.chain.rpc() as eth:
            return eth.get_block("latest").get("baseFeePerGas", 0), eth.max_priority_fee

    def is_nonce_spent(self, sent: Sent, block: int | str = "latest") -> bool:
        """Whether it, or another transaction in its place, was mined by that block."""
        with self.chain.rpc() as eth:
            return bool(eth.get_transaction_count(self.signer.address, block) > sent.nonce)

    def receipt(self, sent: Sent) -> Any:
        with self.chain.rpc() as eth, suppress(NotFound):
            return eth.get_transaction_receipt(sent.hash)
        return None
