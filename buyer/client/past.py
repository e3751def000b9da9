"""What an agent's earlier purchases say about a new order: that it repeats one, or must not be paid for."""

from collections.abc import Collection
from contextlib import nullcontext

from buyer.client.context import BuyerContext
from buyer.client.orders import Order
from buyer.client.purchases import Purchase, PurchaseState
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.settlement import is_used
from buyer.journal import Journal
from catalogue.base.clock import DAY, moment
from catalogue.model.plan import GateCode
from catalogue.store.db.database import Connection

_RECEIPTS_TO_MISS = 2


class PastPurchases:
    """It reads the agent's own journal, so it knows of a purchase the moment that it is made."""

    def __init__(self, context: BuyerContext, journal: Journal[Purchase]) -> None:
        self._context, self._journal = context, journal

    def key_to_resume(self, order: Order) -> str | None:
        """The key of the same request, if nobody got its outcome or if it may still be answered."""
        for purchase in self._unfinished(order):
            if purchase.is_asked_by(order) and (purchase.awaited or not purchase.delivery.is_answered):
                return purchase.key
        return None

    def refuse_while_owed(self, order: Order, tool_ids: Collection[str]) -> None:
        """Raises if this input has gone to one of the tools that do the job, or waits on a job anywhere."""
        for other in self._unfinished(order):
            waits_on_a_job = other.state is PurchaseState.WORKING and bool(order.input)
            if self._is_owed(other) and (other.tool_id in tool_ids or waits_on_a_job):
                said = f"This input was already sent under key {other.key}, and its result has not been collected."
                advice = f"If you mean another job, give a new key. {other.way_back}"
                raise BuyError(BuyErrorCode.DELIVERY_PENDING, f"{said} {advice}")

    def refuse_while_unsettled(
        self, order: Order, tool_id: str | None, within: Connection | None = None, apart_from: str | None = None
    ) -> None:
        """Raises if the same request, or the same input to this tool, has a payment that is still open."""
        for other in self._unfinished(order, within):
            if other.is_open and other.id != apart_from and (other.is_asked_by(order) or other.tool_id == tool_id):
                said = f"The same purchase (key {other.key}) is not settled yet. To pay for it again, give a new key."
                raise BuyError(BuyErrorCode.SETTLEMENT_PENDING, said, outcome=other)

    def refuse_after_letdown(self, tool_id: str, needs_receipt: bool) -> None:
        """Raises if this tool let the agent down last time, in a way that the catalogue may not know."""
        ids = self._context.ledger.charges_by(tool_id)[:_RECEIPTS_TO_MISS]
        latest = [found for one in ids if (found := self._journal.by_id(self._context.agent, one))]
        if not latest:
            return
        last, missed = latest[0], sum(purchase.error is BuyErrorCode.RECEIPT_INVALID for purchase in latest)
        if missed == _RECEIPTS_TO_MISS and needs_receipt:
            said = f"Its last {missed} paid calls lacked the required receipt: {last.receipt_shortfall}."
            raise BuyError(BuyErrorCode.POLICY_REJECTED, said, [GateCode.RECEIPT_UNAVAILABLE])
        if (last.delivery.status or 0) >= 500 and not last.is_attested and self._was_taken(last):
            said = f"Its last paid call (key {last.key}) was charged and not delivered."
            raise BuyError(BuyErrorCode.POLICY_REJECTED, said, [GateCode.FAILED_TO_DELIVER])

    def _was_taken(self, purchase: Purchase) -> bool:
        """Even in a block that is not yet deep enough to settle it."""
        assert purchase.authorization
        if not purchase.is_open:
            return True
        chain = self._context.networks.chains.get(purchase.authorization.network)
        return chain is not None and is_used(chain, purchase.authorization, "latest")

    def _is_owed(self, purchase: Purchase) -> bool:
        """Whether it may have run, and has a result that the caller could still collect."""
        is_recent = purchase.steps[0].at > moment(self._context.clock() - DAY)
        has_result = purchase.state is PurchaseState.ANSWERED and purchase.delivery.is_answered
        return is_recent and (has_result or purchase.state in (PurchaseState.SIGNED, PurchaseState.WORKING))

    def _unfinished(self, order: Order, within: Connection | None = None) -> list[Purchase]:
        """Those with this input that are uncollected or unsettled, in that order."""
        agent = self._context.agent
        with nullcontext(within) if within else self._context.database.read() as connection:
            awaited = self._journal.awaited(agent, connection)
            unsettled = self._journal.find(owner=agent, is_open=True, within=connection)
        return [purchase for purchase in awaited + unsettled if purchase.has_input_of(order)]
