"""The client's record of one purchase."""

from enum import StrEnum, auto
from typing import Any, Literal

from pydantic import Field, computed_field, model_validator

from buyer.client.orders import Order
from buyer.errors import BuyError, BuyErrorCode, PassedOver
from buyer.evidence import BadEvidence, Evidence, digest, verify
from buyer.evm.authorization import Authorization
from buyer.evm.settlement import Settlement
from buyer.evm.transactions import Sent
from buyer.journal import Operation
from buyer.proof import Proof
from buyer.protocol import Delivery, Forwarded
from buyer.receipts import ReceiptCheck
from catalogue.base.jsontext import Json
from catalogue.model.cautions import Caution
from catalogue.model.payment.money import price_text
from catalogue.model.payment.proof import BLOCK_PINNED, RECEIPT, ROUTE_EVIDENCE
from catalogue.model.plan import Route


class PurchaseState(StrEnum):
    """What is left to do for the caller. The money is a separate fact, in `payment`, which only the chain decides."""

    RESERVED = auto()  # the amount is held, and nothing is signed
    SIGNED = auto()  # a payment exists, and a repeat may still get its answer
    WORKING = auto()  # the call has run, and its result is still to be fetched
    ANSWERED = auto()  # its outcome is known, and has not reached the caller
    COLLECTED = auto()  # the caller has its outcome
    ABANDONED = auto()  # no payment reached the merchant, so it is safe to begin again


_S = PurchaseState
# A call that ran for free begins at WORKING. A job that ended with no result goes back if a repeat learns more.
TRANSITIONS: dict[PurchaseState, set[PurchaseState]] = {
    _S.RESERVED: {_S.SIGNED, _S.ABANDONED},
    _S.SIGNED: {_S.WORKING, _S.ANSWERED, _S.ABANDONED},
    _S.WORKING: {_S.ANSWERED},
    _S.ANSWERED: {_S.COLLECTED, _S.WORKING},
    _S.COLLECTED: {_S.ANSWERED, _S.WORKING},
    _S.ABANDONED: set(),
}


class Purchase(Operation):
    """One call that an agent asked to buy."""

    KIND = "purchase"

    state: PurchaseState
    tool_id: str
    url: str
    origin: Literal["FIRST_PARTY", "EXTERNAL_X402"]
    external: dict[str, str] | None = Field(description="`merchant` is who ran it.")
    route: Route
    payment: Settlement = Field(default_factory=Settlement, description="As the client's own RPC shows it.")
    delivery: Delivery = Field(default_factory=Delivery)
    evidence: Evidence | None = None
    receipt: ReceiptCheck | None = Field(None, description="Null if the merchant neither promised one nor gave one.")
    required: Proof = Field(default_factory=Proof)
    notices: list[str] = Field(default_factory=list, description="Those of its plan.")
    passed_over: list[PassedOver] = Field(default_factory=list, description="Better candidates that failed first.")
    cautions: list[Caution] = Field(default_factory=list, description="Those that it carried when it was chosen.")
    abandoned: tuple[BuyErrorCode, str] | None = Field(None, description="Why it ended with nothing signed.")

    is_repeat: bool = Field(False, description="Whether an earlier request made it, so that this one paid nothing.")

    request_hash: str = Field(description="Of what the caller asked for.")
    call_hash: str = Field(description="Of the tool and its input.")
    quote_id: str
    since_block: int = 0
    allowance: Sent | None = None
    authorization: Authorization | None = None
    payload: Json | None = Field(None, repr=False, description="Spendable while the purchase is open, so never shown.")

    @model_validator(mode="before")
    @classmethod
    def _read_older_record(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or "state" in stored:
            return stored
        version = stored.get("requiredReceiptVersion")
        required = Proof(evidence=[RECEIPT], receipt_version=version) if version else Proof()
        return stored | {"state": _state_by_flags(stored), "required": required}

    @property
    def awaited(self) -> str | None:
        return None if self.state in (_S.COLLECTED, _S.ABANDONED) else self.request_hash

    def move_to(self, state: PurchaseState) -> None:
        if state is not self.state and state not in TRANSITIONS[self.state]:
            raise AssertionError(f"A purchase that is {self.state} cannot become {state}.")
        self.state = state

    def is_asked_by(self, order: Order) -> bool:
        """By the same words, or by naming the tool that it came to use."""
        is_same_call = order.tool_id == self.tool_id and self.has_input_of(order)
        return is_same_call or order.request_hash == self.request_hash

    def has_input_of(self, order: Order) -> bool:
        return order.call_hash(self.tool_id) == self.call_hash

    def hear(self, forwarded: Forwarded) -> None:
        """Takes in the service's account. A result is never replaced, and no answer gives way to the lack of one."""
        told, before = forwarded.delivery, self.delivery
        if before.state != "delivered" and (told.status is not None or before.status is None):
            self.delivery = told
        self.evidence = forwarded.evidence or self.evidence
        self.receipt = forwarded.receipt or self.receipt
        is_undecided = forwarded.may_be_cached or (self.is_open and not self.delivery.is_final)
        if self.delivery.state == "pending":
            self.move_to(_S.WORKING)
        elif self.state is _S.SIGNED and self.came_to_nothing:
            self.move_to(_S.ABANDONED)
        elif self.state is _S.SIGNED and is_undecided:
            return
        elif self.state is not _S.COLLECTED or self.delivery.state != before.state:
            self.move_to(_S.ANSWERED)

    @property
    def came_to_nothing(self) -> bool:
        """Its payment is over, nothing was charged, and the merchant never had it."""
        return not self.is_open and self.delivery.state == "not_sent" and self.payment.charged == "0"

    @property
    def is_attested(self) -> bool:
        """Whether the service has seen it paid, and so has told its catalogue how the merchant did."""
        return self.evidence is not None and self.evidence.values.get("payment") == "paid"

    @property
    def receipt_shortfall(self) -> str | None:
        """Why it lacks the receipt that the policy required."""
        return self.required.receipt_shortfall(self.receipt)

    @property
    def awaits_proof(self) -> bool:
        """Whether it was answered, and the proof that it needs is still to come from the chain."""
        is_unpinned = self.evidence is not None and self.evidence.values.get("payment") == "pending"
        awaits_pin = BLOCK_PINNED in self.required.evidence and (self.is_open or is_unpinned)
        return self.delivery.is_answered and (awaits_pin or (self.is_open and self.required.assurance is not None))

    @property
    def evidence_shortfall(self) -> str | None:
        """Why it lacks the evidence that was required. The block is held against the client's own RPC."""
        if not {ROUTE_EVIDENCE, BLOCK_PINNED} & set(self.required.evidence):
            return None
        if self.evidence is None:
            return "the service gave none"
        try:
            verify(self.evidence, [self.evidence.signer])
        except BadEvidence:
            return "its signature does not hold"
        signed, body = self.evidence.values, self.delivery.body
        seen = self.authorization and self.authorization.id, digest(body) if body else None
        if (signed.get("authorizationId"), signed.get("responseHash")) != seen:
            return "it is for another payment or answer"
        block = self.payment.block, self.payment.block_hash
        if BLOCK_PINNED in self.required.evidence and (
            None in block or (signed.get("block"), signed.get("blockHash")) != block
        ):
            return "it does not name a block in which our own RPC shows the payment"
        return None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def error(self) -> BuyErrorCode | None:
        if self.abandoned:
            return self.abandoned[0]
        if self.delivery.is_answered:
            return self._fault_of_proof
        if self.delivery.state == "pending":
            return BuyErrorCode.DELIVERY_PENDING
        if self.delivery.state == "not_sent" and self.delivery.note and self.payment.state != "paid":
            return BuyErrorCode.MERCHANT_UNREACHABLE
        return BuyErrorCode.SETTLEMENT_PENDING if self.payment.state == "pending" else BuyErrorCode.EXECUTION_FAILED

    @property
    def _fault_of_proof(self) -> BuyErrorCode | None:
        if self.receipt_shortfall:
            return BuyErrorCode.RECEIPT_INVALID
        if self.awaits_proof:
            return BuyErrorCode.SETTLEMENT_PENDING
        return BuyErrorCode.EVIDENCE_INVALID if self.evidence_shortfall else None

    @property
    def explanation(self) -> str:
        if self.abandoned:
            return self.abandoned[1]
        said = f"Delivery: {self.delivery.state}{f' ({self.delivery.note})' if self.delivery.note else ''}."
        if self.error is BuyErrorCode.RECEIPT_INVALID:
            return f"{said} The policy requires a receipt, but {self.receipt_shortfall}. Payment: {self.paid_in_words}."
        if self.error is BuyErrorCode.EVIDENCE_INVALID:
            return f"{said} Evidence is required, but {self.evidence_shortfall}. Payment: {self.paid_in_words}."
        if self.awaits_proof:
            level = self.required.assurance or BLOCK_PINNED
            return f"{said} Its payment is not yet {level}. Run the same command again to wait more (key {self.key})."
        if self.delivery.state == "pending":
            return f"{said} Running the same command again resumes it. {self.way_back}"
        if self.payment.state != "pending":
            said = f"{said} Payment: {self.payment.state}, {self.payment.charged} charged."
            return f"{said} {self.way_back}" if self.delivery.result_url or self.state is _S.SIGNED else said
        if self.delivery.state != "failed":
            return f"{said} The payment can be settled until it expires. Run the same command again (key {self.key})."
        return (
            f"{said} Nothing is charged so far, but the amount stays held until the payment expires. This request is "
            "not sent again: correct the input, or buy with a new key."
        )

    @property
    def way_back(self) -> str:
        where = f" It is asked for at {self.delivery.result_url}" if self.delivery.result_url else ""
        again = f"buy tool {self.tool_id} with the same input and key {self.key}"
        return f"To ask for the result again without paying, {again}.{where}"

    @property
    def paid_in_words(self) -> str:
        if self.authorization is None and not self.abandoned and not self.is_open:
            return "it ran for free"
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
        private = ("payload", "request_hash", "call_hash")
        hidden: Json = dict.fromkeys(private, True) | {"allowance": {"raw"}}
        if not with_body:
            hidden["delivery"] = {"body_base64", "ticket", "others"}
        return self.model_dump(mode="json", exclude=hidden)


def _state_by_flags(stored: Json) -> PurchaseState:
    """Formats 0001 to 0003 kept flags in place of a state."""
    delivery, is_open = stored["delivery"]["state"], stored["isOpen"]
    if stored.get("abandoned") or (not is_open and delivery == "not_sent" and stored["payment"]["charged"] == "0"):
        return _S.ABANDONED
    if stored["payload"] is None:
        return _S.RESERVED
    if delivery == "pending":
        return _S.WORKING
    if delivery in ("not_sent", "unknown") and (is_open or stored.get("serviceIsAway")):
        return _S.SIGNED
    return _S.COLLECTED if stored.get("isCollected", True) else _S.ANSWERED
