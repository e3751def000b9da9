"""Transactions that the wallet sends itself. Each is signed once and journaled, and only that one is ever sent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from eth_account.signers.local import LocalAccount
from eth_utils.address import to_checksum_address
from web3.exceptions import ContractLogicError, TransactionNotFound, Web3RPCError

from buyer.authorization import chain_id
from buyer.chain import Chain
from buyer.errors import BuyError, Stop
from catalogue.store.database import Database
from catalogue.store.locks import Lock
from catalogue.wire import Reply

_POLL_SECONDS = 0.1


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

    def sign(self, to: str, data: bytes) -> Sent:
        call: Any = {"from": self.account.address, "to": to_checksum_address(to), "data": data, "value": 0}
        with self.chain.rpc() as eth:
            try:
                gas = eth.estimate_gas(call)
            except (ContractLogicError, Web3RPCError):
                raise BuyError(Stop.EXECUTION_FAILED, f"The call to {to} would revert.") from None
            tip, base = eth.max_priority_fee, eth.get_block("latest").get("baseFeePerGas", 0)
            if gas > self.cap.gas or base + tip > self.cap.fee_wei:
                raise BuyError(
                    Stop.POLICY_REJECTED, f"The call needs {gas:,} gas at {base + tip:,} wei, which is over the cap."
                )
            fees = {"gas": min(gas * 5 // 4, self.cap.gas), "maxFeePerGas": min(2 * base + tip, self.cap.fee_wei)}
            if eth.get_balance(self.account.address) < fees["gas"] * fees["maxFeePerGas"]:
                raise BuyError(Stop.INSUFFICIENT_FUNDS, "The wallet cannot pay for the gas.")
            nonce = eth.get_transaction_count(self.account.address, "pending")
        signed = self.account.sign_transaction(
            call | fees | {"maxPriorityFeePerGas": tip, "nonce": nonce, "chainId": chain_id(self.chain.network)}
        )
        return Sent(raw=signed.raw_transaction.to_0x_hex(), hash=signed.hash.to_0x_hex(), nonce=nonce)

    def land(self, sent: Sent) -> None:
        """Sends it unless the chain has it, and sets its state once that is confirmed. Safe to repeat."""
        deadline, is_out = time.monotonic() + self.wait_seconds, False
        while True:
            confirmed = self.chain.confirmed()
            with self.chain.rpc() as eth:
                nonce_is_spent = eth.get_transaction_count(self.account.address, confirmed) > sent.nonce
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

    def receipt(self, sent: Sent) -> Any:
        with self.chain.rpc() as eth, suppress(TransactionNotFound):
            return eth.get_transaction_receipt(sent.hash)
        return None
