"""Transactions that the wallet sends itself. Each is signed once and journaled, and only that one is ever sent."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from eth_account.signers.local import LocalAccount
from eth_account.typed_transactions.typed_transaction import TypedTransaction
from eth_utils.address import to_checksum_address
from hexbytes import HexBytes
from web3.exceptions import ContractLogicError, TransactionNotFound, Web3RPCError

from buyer.authorization import chain_id
from buyer.chain import Chain
from buyer.errors import BuyError, Stop
from catalogue.base.wire import Reply
from catalogue.store.database import Database
from catalogue.store.locks import Lock

_POLL_SECONDS = 0.1
# How nodes word a call that cannot run. Any other error is the RPC's own, and says nothing of the call.
_CANNOT_RUN = re.compile(r"revert|out ?of ?gas|gas required|opcode|invalid jump|evm error|insufficient funds", re.I)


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


def _outbidding(wei: int) -> int:
    """Nodes replace a waiting transaction only for at least a tenth more."""
    return wei + wei // 8 + 1


@dataclass(frozen=True)
class Sender:
    account: LocalAccount
    chain: Chain
    cap: GasCap
    wait_seconds: float

    @contextmanager
    def alone(self, database: Database, *, wait: bool = True) -> Iterator[bool]:
        """One process at a time chooses this wallet's nonces."""
        with Lock(database, f"wallet-{chain_id(self.chain.network)}-{self.account.address}") as lock:
            yield lock.take(wait=wait)

    def sign(self, to: str, data: bytes, replacing: Sent | None = None) -> Sent:
        """With `replacing`, it takes that transaction's nonce and outbids it, so at most one of the two is mined."""
        call: Any = {"from": self.account.address, "to": to_checksum_address(to), "data": data, "value": 0}
        with self.chain.rpc() as eth:
            try:
                gas = eth.estimate_gas(call)
            except (ContractLogicError, Web3RPCError) as error:
                if isinstance(error, Web3RPCError) and not _CANNOT_RUN.search(str(error)):
                    raise
                raise BuyError(Stop.EXECUTION_FAILED, f"The call to {to} would revert.") from None
            tip, base = eth.max_priority_fee, eth.get_block("latest").get("baseFeePerGas", 0)
            if gas > self.cap.gas or base + tip > self.cap.fee_wei:
                raise BuyError(
                    Stop.POLICY_REJECTED, f"The call needs {gas:,} gas at {base + tip:,} wei, which is over the cap."
                )
            fee = 2 * base + tip
            if replacing:
                rival = TypedTransaction.from_bytes(HexBytes(replacing.raw)).as_dict()
                fee = max(fee, _outbidding(rival["maxFeePerGas"]))
                tip = max(tip, _outbidding(rival["maxPriorityFeePerGas"]))
            fee = min(fee, self.cap.fee_wei)
            fees = {"gas": min(gas * 5 // 4, self.cap.gas), "maxFeePerGas": fee, "maxPriorityFeePerGas": min(tip, fee)}
            if eth.get_balance(self.account.address) < fees["gas"] * fee:
                raise BuyError(Stop.INSUFFICIENT_FUNDS, "The wallet cannot pay for the gas.")
            nonce = replacing.nonce if replacing else eth.get_transaction_count(self.account.address, "pending")
        signed = self.account.sign_transaction(call | fees | {"nonce": nonce, "chainId": chain_id(self.chain.network)})
        return Sent(raw=signed.raw_transaction.to_0x_hex(), hash=signed.hash.to_0x_hex(), nonce=nonce)

    def land(self, sent: Sent) -> None:
        """Sends it unless the chain has it, and sets its state once that is confirmed. Safe to repeat."""
        deadline, is_out = time.monotonic() + self.wait_seconds, False
        while True:
            confirmed = self.chain.confirmed()
            nonce_is_spent = self.is_nonce_spent(sent, confirmed)
            receipt = self.receipt(sent)
            if receipt and receipt["blockNumber"] <= confirmed:
                sent.state = "succeeded" if receipt["status"] else "reverted"
                return
            if time.monotonic() > deadline and (is_out or receipt):
                if receipt is None and nonce_is_spent:
                    sent.state = "replaced"
                    return
                raise BuyError(Stop.SETTLEMENT_PENDING, f"Transaction {sent.hash} is not confirmed yet.")
            if receipt is None and not is_out:
                is_out = True
                with self.chain.rpc() as eth, suppress(Web3RPCError):  # such as "already known"
                    eth.send_raw_transaction(sent.raw)
            else:
                time.sleep(_POLL_SECONDS)

    def is_nonce_spent(self, sent: Sent, block: int | str = "latest") -> bool:
        """Whether it, or another transaction in its place, was mined by that block."""
        with self.chain.rpc() as eth:
            return bool(eth.get_transaction_count(self.account.address, block) > sent.nonce)

    def receipt(self, sent: Sent) -> Any:
        with self.chain.rpc() as eth, suppress(TransactionNotFound):
            return eth.get_transaction_receipt(sent.hash)
        return None
