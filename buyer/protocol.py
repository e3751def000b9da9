"""What the client and the service say to each other, whether in one process or over HTTP."""

import base64
from dataclasses import MISSING, fields
from typing import Any, Literal, Protocol, Self

import rfc8785
from pydantic import Field, create_model

from buyer.evidence import Evidence, digest
from buyer.evm.settlement import Settlement
from buyer.receipts import ReceiptCheck
from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply, Strict
from catalogue.intent.intent import Intent
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import NetworkField
from catalogue.model.plan import Plan

# The client has no use for these, or must not see them, or is sent them in another form.
_NOT_DESCRIBED = ("options", "accepts_json", "document", "recent_probe", "recent_paid", "worked_json", "internal")
_DESCRIBED: dict[str, Any] = {
    field.name: (field.type, ... if field.default is MISSING else field.default)
    for field in fields(Capability)
    if field.name not in _NOT_DESCRIBED
}


class _Described(Reply):
    accepts: list[Json]
    samples: tuple[str, str] = Field(description="The latest probes and paid calls, packed, in hex.")

    @classmethod
    def of(cls, capability: Capability) -> Self:
        facts = {name: getattr(capability, name) for name in _DESCRIBED}
        samples = capability.recent_probe.hex(), capability.recent_paid.hex()
        return cls(**facts, accepts=capability.accepts, samples=samples)

    @property
    def capability(self) -> Capability:
        probes, paid = map(bytes.fromhex, self.samples)
        facts = {name: getattr(self, name) for name in _DESCRIBED}
        bare = Capability(**facts, options=(), accepts_json="[]", recent_probe=probes, recent_paid=paid)
        return bare.offering(self.accepts)


Description = create_model(
    "Description",
    __base__=_Described,
    __doc__="A capability with all that a policy reads, so that the client can check it for itself.",
    **_DESCRIBED,
)


class QuoteRequest(Strict):
    tool_id: str
    input: Json = Field(default_factory=dict)
    planned: Json | None = Field(None, description="The planned option. With none, every live option comes back.")
    attempt: str | None = Field(
        None, max_length=64, description="A repeat with the same value does not run again a call that ran for free."
    )


class Quote(Reply):
    """What the merchant asks now, for this input."""

    id: str
    accepts: list[Json]
    resource: Json
    extensions: Json
    per_request: list[NetworkField] = Field(
        default_factory=list, description="The fields that differ in every answer, each with its network."
    )
    why_no_receipt: str | None = Field(None, description="Why no receipt that can be checked would come.")
    ran_free: bool = Field(False, description="It ran unpaid. To get its answer, execute it with `{}`.")


class Payment(Strict):
    """The x402 payment payload, to be forwarded as it is."""

    payload: Json


class Received(Reply):
    """One answer of a merchant. All of it is untrusted data."""

    status: int | None = None
    content_type: str | None = None
    headers: dict[str, str] = Field(default_factory=dict, description="The merchant's own, such as `location`.")
    body_base64: str = Field("", description="The merchant's output: untrusted data.")

    @property
    def body(self) -> bytes:
        return base64.b64decode(self.body_base64)

    @property
    def text(self) -> str | None:
        """The body, unless it is binary."""
        try:
            text = self.body.decode()
        except UnicodeDecodeError:
            return None
        return None if "\0" in text else text

    @property
    def headers_hash(self) -> str:
        return digest(rfc8785.dumps(self.headers | {"content-type": self.content_type}))


class Delivery(Received):
    """What came back for a call: the answer that matters most, and beside it every other one."""

    state: Literal["not_sent", "unknown", "pending", "failed", "referred", "delivered"] = Field(
        "not_sent",
        description="`pending` is a job that a repeat resumes. `referred` is a ticket for a result that we cannot see.",
    )
    note: str | None = None
    result_url: str | None = Field(None, description="Where a job's result is asked for. Asking costs nothing.")
    ticket: Received | None = Field(None, description="The answer that began the job.")
    others: list[Received] = Field(default_factory=list, description="Each other body that came, oldest first.")

    @property
    def is_answered(self) -> bool:
        """Whether the buyer has the result, or else the merchant's word on where to get it."""
        return self.state in ("delivered", "referred")

    @property
    def is_final(self) -> bool:
        return self.is_answered or self.state == "failed"

    @property
    def answer(self) -> Received:
        return Received(**{name: getattr(self, name) for name in Received.model_fields})

    @property
    def other_hashes(self) -> list[str]:
        return [digest(other.body) for other in (self.ticket, *self.others) if other]

    def lead_with(self, later: Received) -> None:
        """The answer that it displaces is kept."""
        displaced = self.answer
        for name in Received.model_fields:
            setattr(self, name, getattr(later, name))
        self.others = [other for other in self.others if other.body_base64 != later.body_base64]
        self.keep(displaced)

    def keep(self, other: Received) -> None:
        """Each body is kept once. Only past the limit on a paid answer do the oldest make room."""
        if other.body_base64 in ("", *(kept.body_base64 for kept in (self, self.ticket, *self.others) if kept)):
            return
        self.others.append(other)
        while len(self.others) > 1 and sum(len(kept.body) for kept in self.others) > limits.PAID_BODY_BYTES:
            del self.others[0]


class Forwarded(Reply):
    """The service's account of one operation. Payment and delivery are separate facts."""

    id: str
    payment: Settlement
    delivery: Delivery
    evidence: Evidence | None
    receipt: ReceiptCheck | None = None
    may_be_cached: bool = Field(False, description="Whether a repeat may get a lost answer by payment identifier.")


class Service(Protocol):
    def plan(self, intent: Intent) -> Plan: ...

    def describe(self, tool_id: str) -> Capability: ...

    def quote(self, request: QuoteRequest) -> Quote: ...

    def execute(self, quote_id: str, payment: Payment) -> Forwarded:
        """Safe to repeat with the same payment. A repeat resumes a pending job."""

    def operation(self, quote_id: str) -> Forwarded: ...
