"""The server's record of one guarded call."""

import base64

from pydantic import Field

from buyer.guard.wire import Outcome, Reservation, State
from buyer.proof import Proof
from buyer.protocol import Delivery
from buyer.service.delivery import delivery_of, says_it_failed
from buyer.service.forwards import Forward
from catalogue.base import limits
from catalogue.base.clock import SECOND
from catalogue.model.payment.terms import Option
from crawler.net.messages import Answer


class GuardedCall(Forward):
    """A forward that the client sends for itself, so that all but the payment is on the client's word.

    Its key becomes the hash of what was signed.
    """

    KIND = "guarded"

    state: State = "reserved"
    lifetime_seconds: int
    required: Proof = Field(default_factory=Proof)
    is_readable: bool = Field(description="Whether the server can read its chain.")

    @property
    def option(self) -> Option:
        return Option.of(self.accepts[0])

    @property
    def reservation(self) -> Reservation:
        return Reservation(
            id=self.id,
            state=self.state,
            tool_id=self.tool_id,
            lifetime_seconds=self.lifetime_seconds,
            payment=self.payment,
            delivery=self.delivery.state,
            receipt=self.receipt,
            why_no_proof=self.required.receipt_shortfall(self.receipt) if self.delivery.is_answered else None,
        )

    @property
    def kept_the_money(self) -> bool:
        """Where the chain cannot be read, a refusal of the payment may be the fault of an empty wallet."""
        return super().kept_the_money and (self.is_readable or self.delivery.status != 402)

    def hear(self, outcome: Outcome) -> None:
        """Only the verdict is kept. A client that gave up early says nothing against the merchant."""
        self.state, self.latency_ms = "answered", outcome.latency_ms
        if outcome.status is None:
            was_hasty = outcome.timed_out and outcome.latency_ms < limits.PAID_SECONDS * SECOND
            self.delivery = Delivery(state="not_sent" if was_hasty else "unknown")
            return
        headers = {name.lower(): value for name, value in outcome.headers.items()}
        answer = Answer(outcome.status, headers, base64.b64decode(outcome.body_base64 or ""))
        is_unseen = outcome.body_base64 is None and outcome.status == 200
        state = "delivered" if is_unseen else delivery_of(answer, self.declared).state
        self.delivery = Delivery(state=state, status=outcome.status)
        self.keep_statement(answer)
        self.owned_up = answer.status < 300 and says_it_failed(answer, self.declared)
