"""Why a purchase or a mandate's run stopped. Codes are stable."""

from enum import StrEnum, auto
from typing import Any

from catalogue.base.errors import TollmapError
from catalogue.base.wire import Reply


class BuyErrorCode(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name

    # Nothing was signed.
    EXTERNAL_EXECUTION_NOT_CONFIGURED = auto()
    RANKING_DEGRADED = auto()
    NO_MATCH = auto()
    POLICY_REJECTED = auto()
    SCHEME_INCOMPATIBLE = auto()
    NETWORK_INCOMPATIBLE = auto()
    INPUT_INVALID = auto()
    NOT_PAYABLE = auto()
    MAY_HAVE_RUN = auto()
    PAYMENT_REQUIREMENTS_CHANGED = auto()
    PLAN_OUTDATED = auto()
    CHANGES_NOT_ACCEPTED = auto()
    NOT_APPROVED = auto()
    INSUFFICIENT_FUNDS = auto()
    ALLOWANCE_REQUIRED = auto()
    IDEMPOTENCY_KEY_REUSED = auto()
    INTERRUPTED = auto()
    CHAIN_UNAVAILABLE = auto()
    SIGNER_FAILED = auto()
    SIGNER_CANNOT_SEND = auto()
    UNKNOWN_OPERATION = auto()

    # Something may have been signed.
    AUTHORIZATION_REFUSED = auto()
    MERCHANT_UNREACHABLE = auto()
    SETTLEMENT_PENDING = auto()
    DELIVERY_PENDING = auto()
    EXECUTION_FAILED = auto()
    RECEIPT_INVALID = auto()
    EVIDENCE_INVALID = auto()

    # Of mandates.
    INTENT_INVALID = auto()
    INTENT_SERVICE_MISMATCH = auto()
    INTENT_CALL_OUTSIDE_MANDATE = auto()
    INTENT_EXPIRED = auto()
    CONTRACT_NOT_REGISTERED = auto()
    MERCHANT_CHARGES_NOT_ALLOWED = auto()
    OUTSIDE_MANDATE = auto()
    OVER_LIMIT = auto()
    PERIOD_LIMIT = auto()
    MANDATE_REVOKED = auto()
    MANDATE_RELEASED = auto()
    MANDATE_EXPIRED = auto()
    CHARGE_ID_REUSED = auto()
    WALLET_BUSY = auto()
    ALLOWANCE_REMAINS = auto()


class PassedOver(Reply):
    """A candidate that failed before anything was signed. `message` may quote the merchant."""

    tool_id: str
    error: BuyErrorCode
    message: str

    def __str__(self) -> str:
        return f"Passed over {self.tool_id}: {self.error}: {self.message}"


class BuyError(TollmapError):
    """`fields` names what differs or is at fault. `outcome` is the operation's record, once there is one.

    `passed_over` lists the candidates that were tried in vain, where there was more than one to try.
    """

    def __init__(self, code: BuyErrorCode, message: str, fields: list[str] | None = None, outcome: Any = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.fields, self.outcome = code, message, fields or [], outcome
        self.passed_over: list[PassedOver] = []

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *map(str, self.passed_over)])

    def shown(self) -> dict[str, Any]:
        problem: dict[str, Any] = {"error": self.code, "message": self.message, "fields": self.fields}
        if self.passed_over:
            problem["passedOver"] = [other.model_dump(mode="json") for other in self.passed_over]
        return (self.outcome.shown() if self.outcome else {}) | problem


class NeedsConsent(BuyError):
    """`question` is for the owner, and `terms` names exactly what a yes to it would agree to."""

    def __init__(self, message: str, fields: list[str], question: str, terms: str) -> None:
        super().__init__(BuyErrorCode.CHANGES_NOT_ACCEPTED, message, fields)
        self.question, self.terms = question, terms
