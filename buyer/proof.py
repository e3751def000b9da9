"""The proof that one purchase must end with."""

from pydantic import Field

from buyer.receipts import ABSENT, ReceiptCheck
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.intent.policy import Policy
from catalogue.model.payment.proof import OWN_KINDS, RECEIPT, ROUTE_EVIDENCE, Assurance


class Proof(Reply):
    """What the policy and the constraints require."""

    evidence: list[str] = Field(default_factory=list, description="The kinds that tollmap supplies and checks.")
    receipt_version: str | None = None
    assurance: Assurance | None = None

    @classmethod
    def required(cls, constraints: Json, policy: Policy, labels: frozenset[str]) -> "Proof":
        """`constraints` are the effective ones, and `labels` the kinds of evidence that the operator vouches for."""
        wanted = constraints.get("evidenceRequired") or []
        if wanted is True:
            wanted = [] if labels - OWN_KINDS or constraints.get("receiptRequired") else [ROUTE_EVIDENCE]
        kinds = OWN_KINDS.intersection(wanted) | ({RECEIPT} if constraints.get("receiptRequired") else set())
        version = policy.require_receipt_version
        return cls(
            evidence=sorted(kinds),
            receipt_version=None if version is None else str(version),
            assurance=policy.required_assurance,
        )

    @property
    def needs_receipt(self) -> bool:
        return RECEIPT in self.evidence

    def receipt_shortfall(self, receipt: ReceiptCheck | None) -> str | None:
        if not self.needs_receipt:
            return None
        found = receipt or ABSENT
        if found.state == "valid" and self.receipt_version not in (None, str(found.version)):
            return f"the receipt is of version {found.version}"
        return found.note
