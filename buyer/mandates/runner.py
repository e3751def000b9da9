"""Taking a reserved run to its end on the chain, from wherever a crash left it. The caller holds the wallet's lock."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from buyer.client.ledger import Ledger
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.chain import OVERDUE_SECONDS, TRANSFER, Chain, NeverServed, topic, transfer_in
from buyer.evm.transactions import Sender, Sent
from buyer.journal import Journal
from buyer.mandates.book import changing, stored
from buyer.mandates.calls import approval, as_approval
from buyer.mandates.mandate import Mandate
from buyer.mandates.runs import Run
from buyer.mandates.wire import ContractCall
from catalogue.base.clock import SECOND


def clearing_calls(chain: Chain, mandate: Mandate) -> list[ContractCall]:
    return [
        approval(mandate.token, contract, 0)
        for contract in mandate.terms.contracts
        if chain.read(mandate.token, "allowance(address,address)", mandate.wallet, contract)
    ]


def _outflow(logs: Iterable[Any], token: str, wallet: str) -> int:
    return sum(moved.amount for log in logs if (moved := transfer_in(log)) and moved[:2] == (token, wallet))


@dataclass(frozen=True)
class Runner:
    sender: Sender
    journal: Journal[Run]
    ledger: Ledger

    def finish_open(self) -> None:
        """Finishes every open run of this wallet on this network, or raises as `finish` does."""
        own = self.sender.signer.address.lower(), self.sender.chain.network
        for run in self.journal.find(is_open=True):
            if (run.wallet, run.network) == own:
                self.finish(run)

    def finish(self, run: Run) -> None:
        """Raises BuyError, and leaves the run open, while a transaction or an allowance is outstanding."""
        self._recall_if_ended(run)
        self._outbid_clearing(run)
        self._land_signed(run)
        while run.has_calls_left and not run.stopped:
            self._next_call(run)
        mandate = self._mandate(run)
        if run.sent or not run.calls:
            self._clear(run, mandate)
        self._settle(run, mandate.token)

    def _recall_if_ended(self, run: Run) -> None:
        """Gives the nonce of a call that is signed, not mined and no longer wanted to a zero approval.

        The call may be in a mempool, so forgetting it is not enough: only spending its nonce makes it void.
        """
        if not run.sent or run.clearing or not self._why_ended(run) or self.sender.is_nonce_spent(run.sent[-1]):
            return
        mandate = self._mandate(run)
        zeroing = clearing_calls(self.sender.chain, mandate) or [approval(mandate.token, mandate.terms.contracts[0], 0)]
        run.clearing.append(self._sign(zeroing[0], replacing=run.sent[-1]))
        self.journal.write(run, "clearing")

    def _outbid_clearing(self, run: Run) -> None:
        """A zero approval that fees have overtaken would block the wallet, and it is harmless to sign again."""
        if run.clearing and (dearer := self.sender.outbid(run.clearing[-1])):
            run.clearing.append(dearer)
            self.journal.write(run, "clearing")

    def _land_signed(self, run: Run) -> None:
        """Of those that share a nonce the newest comes first, so that what it replaces is never sent again."""
        mined = set()
        for sent in sorted(run.clearing[::-1] + run.sent, key=lambda sent: sent.nonce):
            if sent.nonce in mined:
                sent.state = "replaced"
                continue
            self.sender.land(sent)
            if sent.state != "replaced":
                mined.add(sent.nonce)

    def _why_ended(self, run: Run) -> BuyError | None:
        return run.why_ended(self._mandate(run), self.ledger.clock() // SECOND)

    def _next_call(self, run: Run) -> None:
        try:
            if ended := self._why_ended(run):
                raise ended
            if run.sent and run.sent[-1].state != "succeeded":
                raise BuyError(
                    BuyErrorCode.EXECUTION_FAILED, f"Transaction {run.sent[-1].hash} was {run.sent[-1].state}."
                )
            run.sent.append(self._sign(run.calls[len(run.sent)]))
        except BuyError as error:
            if error.code is BuyErrorCode.CHAIN_UNAVAILABLE:
                raise
            run.stopped = error.code, error.message
            return
        self.journal.write(run, "signed")
        self.sender.land(run.sent[-1])

    def _clear(self, run: Run, mandate: Mandate) -> None:
        for call in clearing_calls(self.sender.chain, mandate):
            run.clearing.append(self._sign(call))
            self.journal.write(run, "clearing")
            self.sender.land(run.clearing[-1])
            if run.clearing[-1].state != "succeeded":
                raise BuyError(BuyErrorCode.SETTLEMENT_PENDING, "An allowance is not yet back to zero.")

    def _settle(self, run: Run, token: str) -> None:
        succeeded = [call for call, sent in zip(run.calls, run.sent, strict=False) if sent.state == "succeeded"]
        approvals = [approved for call in succeeded if (approved := as_approval(call, token))]
        run.charged, run.is_open = self._moved(run, token, approvals), False
        had_effect = not run.stopped or run.charged > 0 or len(approvals) < len(succeeded)
        with self.journal.step(run, "settled") as connection, changing(connection, run.owner) as mandate:
            mandate.settle(run.window, run.declared, run.charged, had_effect=had_effect, cost_gas=bool(run.sent))
            self.ledger.settle(connection, run.id, run.charged)

    def _moved(self, run: Run, token: str, approvals: list[tuple[str, int]]) -> int:
        """A contract can also draw on its allowance in someone else's transaction, so those count, up to it."""
        mined = {sent.hash: self.sender.receipt(sent) for sent in run.sent + run.clearing if sent.state != "replaced"}
        if None in mined.values():
            raise BuyError(BuyErrorCode.CHAIN_UNAVAILABLE, "The RPC no longer has one of the run's transactions.")
        if not mined:
            return 0
        blocks = [receipt["blockNumber"] for receipt in mined.values()]
        spenders = {spender for spender, amount in approvals if amount}
        zeroed = sum(sent.state == "succeeded" for sent in run.clearing)
        # An allowance that we did not zero was used up, perhaps after our last transaction.
        last = max(blocks) if zeroed >= len(spenders) else self.sender.chain.head()
        approved = sum(amount for _, amount in approvals)
        own = _outflow((log for receipt in mined.values() for log in receipt["logs"]), token, run.wallet)
        if own >= approved:
            return own

        def search() -> int:
            try:
                logs = self.sender.chain.logs(token, [TRANSFER, topic(run.wallet)], min(blocks), last)
                everyone = _outflow(logs, token, run.wallet)
            except NeverServed:
                return approved
            if everyone < own:
                raise BuyError(
                    BuyErrorCode.CHAIN_UNAVAILABLE, "The RPC's logs do not yet show the run's own transfers."
                )
            return min(everyone, approved)

        if self.ledger.clock() // SECOND <= run.deadline + OVERDUE_SECONDS:
            return search()
        found = self.sender.chain.search_a_last_time(search)
        return approved if found is None else found

    def _sign(self, call: ContractCall, replacing: Sent | None = None) -> Sent:
        return self.sender.sign(call.target, bytes.fromhex(call.data[2:]), replacing)

    def _mandate(self, run: Run) -> Mandate:
        with self.journal.database.read() as connection:
            return stored(connection, run.owner)
