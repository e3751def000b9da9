"""What follows a paid call, whoever sent it: reading its payment, and telling the catalogue how the merchant did."""

from functools import partial
from typing import NamedTuple

from buyer.evm.chain import Chain
from buyer.evm.settlement import await_settlement
from buyer.service.forwards import Forward
from catalogue.model.payment.proof import Assurance
from catalogue.store.crawl.outcomes import record_delivery, record_failed_delivery, record_inputs, record_paid
from catalogue.store.db.database import Connection


def read_payment(forward: Forward, chain: Chain, seconds: float, assurance: Assurance | None = None) -> None:
    authorization, is_expected = forward.authorization, forward.delivery.is_answered
    assert authorization
    found = await_settlement(
        chain, authorization, forward.since_block, seconds, is_expected=is_expected, assurance=assurance
    )
    if found.state == "expired":
        forward.was_funded = chain.balance(authorization.asset, authorization.payer) >= int(authorization.amount)
    forward.payment = found


class News(NamedTuple):
    """What the catalogue has not yet been told of a call."""

    forward: Forward
    for_health: bool
    for_deliveries: bool
    has_failed: bool

    @classmethod
    def taken_from(cls, forward: Forward) -> "News":
        """The forward is marked, so that nothing is told twice."""
        has_failed = forward.kept_the_money or forward.left_payment_unused
        for_health = forward.tells_of_health and not forward.is_in_health
        for_deliveries = (has_failed or forward.delivery.state == "delivered") and not forward.is_in_deliveries
        forward.is_in_health |= for_health
        forward.is_in_deliveries |= for_deliveries
        return cls(forward, for_health, for_deliveries, has_failed)

    def tell(self, connection: Connection, now: int) -> None:
        forward, delivery = self.forward, self.forward.delivery
        if any(forward.learned):
            record_inputs(connection, forward.target_id, forward.learned)
        if self.for_health:
            latency = forward.latency_ms if delivery.state == "delivered" else None
            record_paid(connection, forward.target_id, now, delivery.state, delivery.status, latency)
        if self.for_deliveries and self.has_failed:
            record_failed_delivery(connection, forward.target_id, partial(forward.count_failure, now))
        elif self.for_deliveries:
            record_delivery(connection, forward.target_id)
