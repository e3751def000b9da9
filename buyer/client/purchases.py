"""The client's record of one purchase."""

from typing import Literal

from pydantic import Field, computed_field

from buyer.authorization import Authorization
from buyer.client.transactions import Sent
from buyer.errors import BuyError, PassedOver, Stop
from buyer.evidence import Evidence
from buyer.journal import Operation
from buyer.protocol import Delivery
from buyer.receipts import ABSENT, ReceiptCheck
from buyer.settlement import Settlement
from catalogue.base.jsontext import Json
from catalogue.model.cautions import Caution
from catalogue.model.money import price_text
from catalogue.model.plan import Route


class Purchase(Operation):
    """Its steps are reserved, allowing, signed, answered and settled, or else abandoned."""

    KIND = "purchase"

    tool_id: str
    url: str
    origin: Literal["FIRST_PARTY", "EXTERNAL_X402"]
    external: dict[str, str] | None = Field(description="`merchant` is who ran it.")
    route: Route
    payment: Settlement = Field(default_factory=Settlement, description="As the client's own RPC shows it.")
    delivery: Delivery = Field(default_factory=Delivery)
    evidence: Evidence | None = None
    receipt: ReceiptCheck | None = Field(None, description="Null if the merchant neither promised one nor gave one.")
    required_receipt_version: str | None = None
    passed_over: list[PassedOver] = Field(default_factory=list, description="Better candidates that failed first.")
    cautions: list[Caution] = Field(default_factory=list, description="Those that it carried when it was chosen.")
    abandoned: tuple[Stop, str] | None = Field(None, description="Why it ended with nothing signed.")

    is_collected: bool = Field(True, description="Whether its outcome has reached whoever asked for it.")
    is_repeat: bool = Field(False, description="Whether an earlier request made it, so that this one paid nothing.")

    service_is_away: bool = Field(False, description="Whether the service, which may hold an answer, was unreachable.")

    request_hash: str = Field(description="Of what the caller asked for.")
    call_hash: str = Field(description="Of the tool and its input.")
    quote_id: str
    since_block: int
    allowance: Sent | None = None
    authorization: Authorization | None = None
    payload: Json | None = Field(None, repr=False, description="Spendable while the purchase is open, so never shown.")

    @property
    def awaited(self) -> str | None:
        return None if self.is_collected else self.request_hash

    @property
    def has_outcome(self) -> bool:
        """Whether there is nothing more that a repeat could learn of the delivery."""
        if self.delivery.state == "pending":
            return False
        return self.delivery.is_final or not (self.is_open or self.service_is_away)

    @property
    def came_to_nothing(self) -> bool:
        """It is over, nothing was charged, and the merchant never had a payment. It is safe to begin again."""
        return not self.is_open and self.delivery.state == "not_sent" and self.payment.charged == "0"

    @property
    def receipt_shortfall(self) -> str | None:
        """Why it lacks the receipt that the policy required."""
        required = self.required_receipt_version
        return None if required is None else (self.receipt or ABSENT).shortfall(required)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def error(self) -> Stop | None:
        if self.abandoned:
            return self.abandoned[0]
        if self.delivery.is_answered:
            return Stop.RECEIPT_INVALID if self.receipt_shortfall else None
        if self.delivery.state == "pending":
            return Stop.DELIVERY_PENDING
        if self.delivery.state == "not_sent" and self.delivery.note and self.payment.state != "paid":
            return Stop.MERCHANT_UNREACHABLE
        return Stop.SETTLEMENT_PENDING if self.payment.state == "pending" else Stop.EXECUTION_FAILED

    @property
    def explanation(self) -> str:
        if self.abandoned:
            return self.abandoned[1]
        said = f"Delivery: {self.delivery.state}{f' ({self.delivery.note})' if self.delivery.note else ''}."
        if self.error is Stop.RECEIPT_INVALID:
            return f"{said} The policy requires a receipt, but {self.receipt_shortfall}. Payment: {self.paid_in_words}."
        if self.delivery.state == "pending":
            return f"{said} Run the same command again (key {self.key}) to collect the result without paying twice."
        if self.payment.state != "pending":
            return f"{said} Payment: {self.payment.state}, {self.payment.charged} charged."
        if self.delivery.state != "failed":
            return f"{said} The payment can be settled until it expires. Run the same command again (key {self.key})."
        return (
            f"{said} Nothing is charged so far, but the amount stays held until the payment expires. This request is "
            "not sent again: correct the input, or buy with a new key."
        )

    @property
    def paid_in_words(self) -> str:
        if self.payment.state == "pending":
            return f"payment pending, {self.route.price} held"
        charged = price_text(self.route.network, self.route.asset, int(self.payment.charged))
        return (
            f"{self.payment.state} {charged}" if int(self.payment.charged) else f"{self.payment.state}, nothing charged"
        )

    def require_delivered(self) -> None:
        if self.error:
            raise BuyError(self.error, self.explanation, outcome=self)

    def shown(self, *, with_body: bool = True) -> Json:
        private = ("payload", "request_hash", "call_hash", "is_collected", "service_is_away")
        hidden: Json = dict.fromkeys(private, True) | {"allowance": {"raw"}}
        return self.model_dump(mode="json", exclude=hidden | ({} if with_body else {"delivery": {"body_base64"}}))
