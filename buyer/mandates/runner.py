"""Taking a reserved run to its end on the chain, from wherever a crash left it. The caller holds the wallet's lock."""

from dataclasses import dataclass

from buyer.chain import TRANSFER, topic, transfer_in
from buyer.client.ledger import Ledger
from buyer.client.transactions import Sender, Sent
from buyer.errors import BuyError, Stop
from buyer.journal import Journal
from buyer.mandates.book import changing, stored
from buyer.mandates.mandate import Mandate
from buyer.mandates.runs import Run
from buyer.mandates.scope import approval, as_approval
from buyer.mandates.wire import Call
from catalogue.clock import SECOND


def clearing_calls(sender: Sender, mandate: Mandate) -> list[Call]:
    return [
        approval(mandate.token, contract, 0)
        for contract in mandate.terms.contracts
        if sender.chain.read(mandate.token, "allowance(address,address)", mandate.wallet, contract)
    ]


@dataclass(frozen=True)
class Runner:
    sender: Sender
    journal: Journal[Run]
    ledger: Ledger

    def finish(self, run: Run) -> None:
        """Raises BuyError, and leaves the run open, while a transaction or an allowance is outstanding."""
        for sent in run.sent + run.clearing:
            self.sender.land(sent)
        while not run.stopped and (len(run.sent) < len(run.calls) or run.sent[-1].state != "succeeded"):
            self._next_call(run)
        mandate = self._mandate(run)
        for call in clearing_calls(self.sender, mandate) if run.sent else ():
            run.clearing.append(self._sign(call))
            self.journal.write(run, "clearing")
            self.sender.land(run.clearing[-1])
            if run.clearing[-1].state != "succeeded":
                raise BuyError(Stop.SETTLEMENT_PENDING, "An allowance is not yet back to zero.")
        self._settle(run, mandate.token)

    def _next_call(self, run: Run) -> None:
        now = self.ledger.clock() // SECOND
        try:
            if run.sent and run.sent[-1].state != "succeeded":
                raise BuyError(Stop.EXECUTION_FAILED, f"Transaction {run.sent[-1].hash} was {run.sent[-1].state}.")
            self._mandate(run).require_live(now)
            if now > run.deadline:
                raise BuyError(Stop.INTENT_EXPIRED, "The run was interrupted for too long to go on.")
            run.sent.append(self._sign(run.calls[len(run.sent)]))
        except BuyError as error:
            if error.code is Stop.CHAIN_UNAVAILABLE:
                raise
            run.stopped = error.code, error.message
            return
        self.journal.write(run, "signed")
        self.sender.land(run.sent[-1])

    def _settle(self, run: Run, token: str) -> None:
        succeeded = [call for call, sent in zip(run.calls, run.sent, strict=False) if sent.state == "succeeded"]
        approvals = [approved[1] for call in succeeded if (approved := as_approval(call, token))]
        run.charged, run.is_open = self._moved(run, token, sum(approvals)), False
        had_effect = not run.stopped or run.charged > 0 or len(approvals) < len(succeeded)
        with self.journal.step(run, "settled") as connection, changing(connection, run.owner) as mandate:
            mandate.settle(run.window, run.declared, run.charged, had_effect=had_effect, cost_gas=bool(run.sent))
            self.ledger.settle(connection, run.id, run.charged)

    def _moved(self, run: Run, token: str, approved: int) -> int:
        """A contract can also draw on its allowance in someone else's transaction, so those count, up to it."""
        mined = {sent.hash: self.sender.receipt(sent) for sent in run.sent + run.clearing if sent.state != "replaced"}
        if None in mined.values():
            raise BuyError(Stop.CHAIN_UNAVAILABLE, "The RPC no longer has one of the run's transactions.")
        if not mined:
            return 0
        blocks = [receipt["blockNumber"] for receipt in mined.values()]
        first, last = min(blocks), max(blocks) if run.clearing else self.sender.chain.head()
        own = everyone = 0
        for log in self.sender.chain.logs(token, [TRANSFER, topic(run.wallet)], first, last):
            amount = transfer.amount if (transfer := transfer_in(log)) else 0
            everyone += amount
            own += amount if log["transactionHash"].to_0x_hex() in mined else 0
        return max(own, min(everyone, approved))

    def _sign(self, call: Call) -> Sent:
        return self.sender.sign(call.target, bytes.fromhex(call.data[2:]))

    def _mandate(self, run: Run) -> Mandate:
        with self.journal.database.read() as connection:
            return stored(connection, run.owner)
