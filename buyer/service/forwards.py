"""The service's record of one purchase, and the evidence that follows from it."""

import base64
from typing import Any

from pydantic import Field

from buyer.authorization import Authorization
from buyer.evidence import Evidence, Source, digest
from buyer.journal import Operation
from buyer.protocol import Delivery, Forwarded
from buyer.service.delivery import Declared, delivery_of, referral
from buyer.service.jobs import Job, points_elsewhere, reports_failure
from buyer.settlement import Settlement
from catalogue.base.jsontext import Json, JsonError, dig, dump, parse_strict
from catalogue.model.terms import requirements_hash
from crawler.inputs.samples import BODY_METHODS
from crawler.net.messages import Answer, NoAnswer


class Forward(Operation):
    """Its steps are quoted, received, forwarding, answered, followed and reconciled.

    Its key becomes the authorization's id.
    """

    KIND = "forward"

    target_id: int
    tool_id: str
    method: str
    url: str
    headers: dict[str, str]
    body: str | None
    accepts: list[Json]
    listed_url: str | None = None
    declared: Declared = Field(default_factory=Declared)
    since_block: int = 0
    payload: Json | None = None
    authorization: Authorization | None = None
    sendings: int = 0
    delivery: Delivery = Field(default_factory=Delivery)
    job: Job | None = None
    payment: Settlement = Field(default_factory=Settlement)
    latency_ms: int | None = None
    stated: dict[str, str | None] = Field(default_factory=dict)
    is_in_health: bool = False
    is_in_deliveries: bool = False
    evidence: Evidence | None = None

    @property
    def view(self) -> Forwarded:
        return Forwarded(id=self.id, payment=self.payment, delivery=self.delivery, evidence=self.evidence)

    @property
    def shown_url(self) -> str:
        """The URL with no query but the listed one where the input is a body, since any more may be a seed's."""
        if self.method not in BODY_METHODS:
            return self.url
        _, mark, listed_query = (self.listed_url or "").partition("?")
        return self.url.partition("?")[0] + mark + listed_query

    @property
    def is_unanswered(self) -> bool:
        return self.delivery.state in ("not_sent", "unknown")

    @property
    def tells_of_health(self) -> bool:
        """A refusal that cost nothing may be the buyer's own fault, so it is not held against the merchant."""
        return self.delivery.state == "delivered" or self.kept_the_money or (self.delivery.status or 0) >= 500

    @property
    def is_still_in_time(self) -> bool:
        """Whether it has a job that no buyer has yet had to give up waiting for."""
        return self.delivery.state == "pending" and self.job is not None and not self.job.is_overdue

    @property
    def kept_the_money(self) -> bool:
        """Charged and not delivered. An answer that was lost in a crash of our own is not the merchant's fault."""
        was_heard = any(entry.step == "answered" for entry in self.steps) and self.delivery.state != "not_sent"
        is_owed = not self.delivery.is_answered and not self.is_still_in_time
        return was_heard and is_owed and int(self.payment.charged) > 0

    def heard(self, answer: Answer | NoAnswer) -> None:
        if isinstance(answer, NoAnswer):
            self.sendings -= not answer.connected
            self.delivery = Delivery(
                state="unknown" if self.sendings else "not_sent", note=f"{answer.reason}: {answer.message}"
            )
            return
        self.delivery = delivery_of(answer, self.declared)
        self.latency_ms, self.stated = answer.latency_ms, _stated(answer.headers.get("payment-response"))
        self.job = Job.begun_by(answer, self.url)
        if self.job:
            self.delivery.state, self.delivery.note = "pending", "the merchant has not finished the job"

    def heard_of_job(self, answer: Answer | NoAnswer) -> None:
        """Until the final answer comes, the ticket stays as what was delivered so far."""
        assert self.job
        if self.job.goes_on_after(answer):
            return
        assert isinstance(answer, Answer)
        self.delivery = referral(answer) if points_elsewhere(answer) else delivery_of(answer, self.declared)
        if reports_failure(answer):
            self.delivery.state, self.delivery.note = "failed", "it says that the job failed"
        self.latency_ms = self.job.age_ms
        if header := answer.headers.get("payment-response"):
            self.stated = _stated(header)
        if self.delivery.state == "delivered":
            # A late result is news, even if its lateness has already been held against the merchant.
            self.is_in_health = self.is_in_deliveries = False

    def stop_waiting(self) -> None:
        assert self.job
        self.job.is_overdue = True
        if self.job.has_lapsed:
            self.delivery.state, self.delivery.note = "failed", "the merchant did not finish the job within a day"

    def facts(self) -> dict[Source, dict[str, Any]]:
        assert self.payload and self.authorization
        times = {entry.step: entry.at.isoformat() for entry in self.steps}
        observed = {
            "resource": f"{self.method} {self.shown_url}",
            "toolId": self.tool_id,
            "listedUrl": self.listed_url,
            "requirements": self.payload["accepted"],
            "requirementsHash": requirements_hash(self.payload["accepted"]),
            "authorizationId": self.authorization.id,
            "authorizedAmount": self.authorization.amount,
            "platformFee": "0",
            "requestHash": digest(f"{self.method} {self.shown_url}\n{self.body or ''}".encode()),
            "responseHash": digest(self.delivery.body) if self.delivery.body_base64 else None,
            "responseHeadersHash": self.delivery.headers_hash,
            "httpStatus": self.delivery.status,
            "delivery": self.delivery.state,
            "resultUrl": self.job and self.job.url.partition("?")[0],
            "timings": {
                "quotedAt": times["quoted"],
                "forwardedAt": times.get("forwarding"),
                "latencyMs": self.latency_ms,
            },
        }
        paid = self.payment
        on_chain = {"payment": paid.state, "settlementTransaction": paid.transaction, "block": paid.block}
        on_chain |= {"settledBy": paid.settled_by, "amountTransferred": paid.charged if paid.state == "paid" else None}
        return {
            "TOLLMAP_OBSERVED": observed,
            "ONCHAIN_VERIFIABLE": on_chain,
            "MERCHANT_STATED": self.stated or _stated(None),
        }


def _stated(header: str | None) -> dict[str, str | None]:
    try:
        receipt = dig(
            parse_strict(base64.b64decode(header or "").decode()), "extensions", "offer-receipt", "info", "receipt"
        )
    except (JsonError, ValueError):
        receipt = None
    return {
        "paymentResponseHash": header and digest(header.encode()),
        "receiptHash": (receipt and digest(dump(receipt).encode())) or None,
    }
