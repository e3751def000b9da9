"""The service's record of one purchase, and the evidence that follows from it."""

import base64
import json
from typing import Any

from pydantic import Field

from buyer import receipts
from buyer.authorization import Authorization
from buyer.evidence import Evidence, Source, digest
from buyer.journal import Operation
from buyer.protocol import Delivery, Forwarded
from buyer.service.delivery import Declared, delivery_of, referral
from buyer.service.jobs import Job, points_elsewhere, reports_failure
from buyer.settlement import Settlement
from catalogue.base.jsontext import Json, as_object, dump
from catalogue.base.wire import Reply
from catalogue.model.layout import BODY_METHODS
from catalogue.model.terms import requirements_hash
from crawler.net.messages import Answer, NoAnswer

_LONGEST_RECEIPT = 16 * 1024


class Promise(Reply):
    """What a 402 that declares receipts said: who signed its offers, and what it called its resource."""

    signers: list[str]
    url: str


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
    is_body_in_base64: bool = False
    listed_url: str | None = None
    public_url: str | None = None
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
    promise: Promise | None = None
    receipt_json: str | None = None
    receipt: receipts.ReceiptCheck | None = None
    is_own_example: bool = False
    is_in_health: bool = False
    is_in_deliveries: bool = False
    evidence: Evidence | None = None

    @property
    def view(self) -> Forwarded:
        return Forwarded(
            id=self.id, payment=self.payment, delivery=self.delivery, evidence=self.evidence, receipt=self.receipt
        )

    @property
    def shown_url(self) -> str:
        """The URL without a seed's private query. An older record has only the listed URL to go by."""
        if self.public_url:
            return self.public_url
        if self.method not in BODY_METHODS:
            return self.url
        _, mark, listed_query = (self.listed_url or "").partition("?")
        return self.url.partition("?")[0] + mark + listed_query

    @property
    def content(self) -> bytes | None:
        """The request's body, as it is sent."""
        if self.body is None:
            return None
        return base64.b64decode(self.body) if self.is_body_in_base64 else self.body.encode()

    def keep_body(self, content: bytes | None) -> None:
        """As text where it is text, since a form may hold a file."""
        try:
            self.body = None if content is None else content.decode()
        except UnicodeDecodeError:
            self.body, self.is_body_in_base64 = base64.b64encode(content or b"").decode(), True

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

    @property
    def excusing_status(self) -> int | None:
        """The status, which may put the blame on the input, unless that was the merchant's own example."""
        return None if self.is_own_example else self.delivery.status

    def heard(self, answer: Answer | NoAnswer) -> None:
        if isinstance(answer, NoAnswer):
            self.sendings -= not answer.connected
            self.delivery = Delivery(
                state="unknown" if self.sendings else "not_sent", note=f"{answer.reason}: {answer.message}"
            )
            return
        self.delivery = delivery_of(answer, self.declared)
        self.latency_ms = answer.latency_ms
        self._keep_statement(answer)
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
        self._keep_statement(answer)
        if self.delivery.state == "delivered":
            # A late result is news, even if its lateness has already been held against the merchant.
            self.is_in_health = self.is_in_deliveries = False

    def stop_waiting(self) -> None:
        assert self.job
        self.job.is_overdue = True
        if self.job.has_lapsed:
            self.delivery.state, self.delivery.note = "failed", "the merchant did not finish the job within a day"

    def _keep_statement(self, answer: Answer) -> None:
        if not (header := answer.headers.get("payment-response")):
            return
        self.stated["paymentResponseHash"] = digest(header.encode())
        if receipt := receipts.receipt_in(header):
            self.stated["receiptHash"] = digest(dump(receipt).encode())
            text = json.dumps(receipt, separators=(",", ":"))
            self.receipt_json = text if len(text) <= _LONGEST_RECEIPT else "{}"

    def check_receipt(self, now_seconds: int) -> None:
        assert self.authorization
        if self.receipt_json is None:
            self.receipt = receipts.ABSENT if self.promise else None
            return
        promise = self.promise or Promise(signers=[], url=self.url)
        sale = receipts.Sale(
            signers=[self.authorization.pay_to, *promise.signers],
            network=self.authorization.network,
            urls=[self.url, promise.url],
            payer=self.authorization.payer,
            quoted_at_seconds=int(self.steps[0].at.timestamp()),
            now_seconds=now_seconds,
            transaction=self.payment.transaction,
        )
        self.receipt = receipts.check(as_object(json.loads(self.receipt_json)), sale)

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
            "requestHash": digest(f"{self.method} {self.shown_url}\n".encode() + (self.content or b"")),
            "responseHash": digest(self.delivery.body) if self.delivery.body_base64 else None,
            "responseHeadersHash": self.delivery.headers_hash,
            "httpStatus": self.delivery.status,
            "delivery": self.delivery.state,
            "resultUrl": self.job and self.job.url.partition("?")[0],
            "receiptCheck": self.receipt and self.receipt.model_dump(),
            "timings": {
                "quotedAt": times["quoted"],
                "forwardedAt": times.get("forwarding"),
                "latencyMs": self.latency_ms,
            },
        }
        paid = self.payment
        on_chain = {"payment": paid.state, "settlementTransaction": paid.transaction, "block": paid.block}
        on_chain |= {"settledBy": paid.settled_by, "amountTransferred": paid.charged if paid.state == "paid" else None}
        stated = {name: self.stated.get(name) for name in ("paymentResponseHash", "receiptHash")}
        # A receipt repeats the URL that was asked, whose query may be a seed's.
        stated["receipt"] = self.receipt_json if self.shown_url == self.url else None
        return {
            "TOLLMAP_OBSERVED": observed,
            "ONCHAIN_VERIFIABLE": on_chain,
            "MERCHANT_STATED": stated,
        }
