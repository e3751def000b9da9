"""The service's record of one purchase, and the evidence that follows from it."""

import base64
import json
from typing import Any

from eth_account.signers.local import LocalAccount
from pydantic import Field

from buyer import evidence, jws, receipts
from buyer.evidence import Evidence, FactSource, digest
from buyer.evm.authorization import Authorization
from buyer.evm.settlement import Settlement
from buyer.journal import Operation
from buyer.protocol import Delivery, Forwarded
from buyer.service.delivery import DeclaredOutput, delivery_of, received, says_it_failed
from buyer.service.jobs import MerchantJob, Poll
from buyer.service.refusals import BAD_INPUT, names_asked_for
from catalogue.base.jsontext import Json, as_object, dig, dump
from catalogue.model.call.inputs import LearnedInputs
from catalogue.model.call.request import BODY_METHODS
from catalogue.model.cautions import Deliveries
from catalogue.model.payment.terms import requirements_hash
from catalogue.model.target.reasons import ProbeReason
from crawler.net.messages import Answer, NoAnswer

_LONGEST_RECEIPT = 16 * 1024
_MOST_SENDINGS = 2
# A page from a proxy can stand in for a result for a moment.
_MISFITS_TO_FAIL = 3
# These may be about the input, where any other refusal of a valid payment is the merchant's doing.
_ABOUT_THE_INPUT = (400, 404, 409, 413, 414, 415, 422)
_IN_AN_EXECUTION_RECEIPT = (
    *("resource", "toolId", "requirementsHash", "authorizationId", "requestHash", "responseHash", "httpStatus"),
    *("payment", "settlementTransaction", "block", "blockHash", "amountTransferred"),
)


class Forward(Operation):
    """Its steps are quoted, received, forwarding, answered, followed and reconciled.

    Its key becomes the authorization's id. A call that `ran_free` has no authorization, and is found by its `attempt`
    until the client has asked for its answer.
    """

    KIND = "forward"

    target_id: int
    tool_id: str
    method: str
    url: str
    headers: dict[str, str]
    body: str | None = None
    accepts: list[Json] = Field(default_factory=list)
    is_body_in_base64: bool = False
    listed_url: str | None = None
    public_url: str | None = None
    declared: DeclaredOutput = Field(default_factory=DeclaredOutput)
    since_block: int = 0
    payload: Json | None = None
    authorization: Authorization | None = None
    sendings: int = 0
    delivery: Delivery = Field(default_factory=Delivery)
    job: MerchantJob | None = None
    payment: Settlement = Field(default_factory=Settlement)
    latency_ms: int | None = None
    stated: dict[str, str | None] = Field(default_factory=dict)
    promise: receipts.Promise | None = None
    receipt_json: str | None = None
    receipt: receipts.ReceiptCheck | None = None
    is_own_example: bool = False
    is_in_health: bool = False
    is_in_deliveries: bool = False
    evidence: Evidence | None = None
    internal: bool = False
    is_first_party: bool = False
    input_names: list[str] = Field(default_factory=list)
    input_values: str = Field("", description="So that no value which a refusal echoes is taken for a name.")
    asked_names: list[str] = Field(default_factory=list)
    owned_up: bool = Field(False, description="Whether it answered 2xx, and said in the body that it had failed.")
    ran_free: bool = False
    attempt: str | None = None
    body_fault: ProbeReason | None = None
    was_funded: bool = Field(False, description="Whether the wallet still held the amount when the payment expired.")

    @property
    def awaited(self) -> str | None:
        return self.attempt

    @property
    def view(self) -> Forwarded:
        return Forwarded(
            id=self.id,
            payment=self.payment,
            delivery=self.delivery,
            evidence=self.evidence,
            receipt=self.receipt,
            may_be_cached=self.may_be_cached,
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

    def keep_input(self, given: Json) -> None:
        self.input_names, self.input_values = list(LearnedInputs.of(given).observed), dump(list(given.values()))

    def keep_body(self, content: bytes | None) -> None:
        """As text where it is text, since a form may hold a file."""
        try:
            self.body = None if content is None else content.decode()
        except UnicodeDecodeError:
            self.body, self.is_body_in_base64 = base64.b64encode(content or b"").decode(), True

    @property
    def must_be_sent(self) -> bool:
        """A payment that got no answer is sent while it is unused, and after that only to ask a merchant's cache."""
        is_unanswered = self.delivery.state in ("not_sent", "unknown")
        if self.payment.state == "pending":
            return is_unanswered and self.sendings < _MOST_SENDINGS
        return self.may_be_cached

    @property
    def may_be_cached(self) -> bool:
        """Whether its answer was lost, and the merchant promised the same answer for the same payment identifier."""
        has_identifier = dig(self.payload, "extensions", "payment-identifier", "info", "id") is not None
        was_cut_off = self.delivery.state == "unknown" or self.body_fault is not None
        was_lost = self.job is None and (was_cut_off or (self.delivery.status or 0) >= 500)
        is_unused = self.payment.state in ("void", "expired")
        return has_identifier and was_lost and not is_unused and self.sendings < _MOST_SENDINGS

    @property
    def must_be_followed(self) -> bool:
        return self.job is not None and self.delivery.state != "delivered"

    @property
    def tells_of_health(self) -> bool:
        """A refusal that cost nothing may be the buyer's own fault, so it is not held against the merchant."""
        return self.delivery.state == "delivered" or self.kept_the_money or (self.delivery.status or 0) >= 500

    @property
    def kept_the_money(self) -> bool:
        return self._failed_us and int(self.payment.charged) > 0

    @property
    def left_payment_unused(self) -> bool:
        is_excused = self.delivery.status in _ABOUT_THE_INPUT and not self.is_own_example
        is_excused |= self._was_cut_short
        return self._failed_us and self.payment.state == "expired" and self.was_funded and not is_excused

    @property
    def _was_cut_short(self) -> bool:
        """Whether it answered within its own timeout, but after the shorter lifetime that we had signed."""
        sent = [entry.at.timestamp() for entry in self.steps if entry.step == "forwarding"]
        if not (sent and self.authorization and self.latency_ms):
            return False
        seconds, timeout = self.latency_ms / 1000, max(int(option["maxTimeoutSeconds"]) for option in self.accepts)
        return self.authorization.deadline - sent[-1] < seconds < timeout

    @property
    def _failed_us(self) -> bool:
        """Not so for an answer that was lost in our own crash or cut at our own limit, or for a job that is in time."""
        was_heard = any(entry.step == "answered" for entry in self.steps) and self.delivery.state != "not_sent"
        if self.job and self.delivery.state == "pending":
            return self.job.is_overdue and not self.job.is_in_doubt
        return was_heard and not self.delivery.is_answered and self.body_fault is not ProbeReason.BODY_TOO_LARGE

    def count_failure(self, now: int, before: Deliveries) -> Deliveries:
        """The status may put the blame on the input, unless that was the merchant's own example."""
        if self.left_payment_unused:
            return before.after_unused_payment(now)
        status = 400 if self.owned_up else self.delivery.status
        return before.after_failure(None if self.is_own_example else status, now)

    def learn_from(self, answer: Answer) -> None:
        """Notes whether an answer blames the input, and which names it asks for."""
        self.owned_up = answer.status < 300 and says_it_failed(answer, self.declared)
        if self.owned_up or answer.status in BAD_INPUT:
            self.asked_names = names_asked_for(answer.body, self.input_values)

    @property
    def learned(self) -> LearnedInputs:
        return LearnedInputs.of(self.input_names if self.delivery.state == "delivered" else (), self.asked_names)

    def lost(self, note: str) -> None:
        """For a sending that has no answer. It does not undo the answer to an earlier one."""
        if self.delivery.status is None:
            self.delivery = Delivery(state="unknown" if self.sendings else "not_sent", note=note)

    def heard(self, answer: Answer | NoAnswer) -> None:
        if isinstance(answer, NoAnswer):
            self.sendings -= not answer.connected
            self.lost(f"{answer.reason}: {answer.message}")
            return
        if self.delivery.status is not None and answer.status >= 400:
            self.delivery.keep(received(answer))
            return
        self._conclude(answer, delivery_of(answer, self.declared), answer.latency_ms)
        self.job = MerchantJob.begun_by(answer, self.url) if self.delivery.state == "referred" else None
        if self.job:
            self.delivery.ticket, self.delivery.result_url = received(answer), self.job.url
            self.delivery.state, self.delivery.note = "pending", "the merchant has not finished the job"

    def heard_of_job(self, answer: Answer | NoAnswer) -> None:
        assert self.job
        job, delivery = self.job, self.delivery
        poll = job.read(answer, self.declared)
        delivery.result_url = job.url
        if isinstance(answer, NoAnswer):
            self._wait_on(f"the last poll for its result failed with {answer.reason}")
        elif poll in (Poll.DONE, Poll.ELSEWHERE, Poll.UNCLEAR, Poll.FAILED):
            self._end_job(poll, answer)
        elif poll is Poll.LOCKED:
            delivery.keep(received(answer))
            delivery.state, delivery.note = "referred", "its result needs a credential that tollmap does not have"
        else:
            self._keep_interim(poll, answer)

    def _end_job(self, poll: Poll, answer: Answer) -> None:
        assert self.job
        verdict = delivery_of(answer, self.declared)
        if poll is Poll.FAILED:
            verdict.state, verdict.note = "failed", "it says that the job failed"
        elif poll is Poll.ELSEWHERE:
            verdict.state, verdict.note = "referred", "its result is on another origin, where tollmap does not follow"
        elif poll is Poll.UNCLEAR:
            verdict.state, verdict.note = "referred", "its last answer has only a status, so more may be to come"
        elif verdict.state == "failed" and answer.body_fault is None:
            self.job.misfits += 1
            if self.job.misfits < _MISFITS_TO_FAIL:
                verdict.state = "pending"
        self._conclude(answer, verdict, self.job.age_ms)

    def _keep_interim(self, poll: Poll, answer: Answer) -> None:
        """An error never takes the place of the ticket, or of the last body that the job gave."""
        if answer.body and answer.status < 300:
            self.delivery.lead_with(received(answer))
        else:
            self.delivery.keep(received(answer))
        if poll is Poll.WORKING:
            self.delivery.state, self.delivery.note = "pending", "the merchant has not finished the job"
        else:
            self._wait_on(f"the last poll for its result failed with {answer.body_fault or answer.status}")

    def _wait_on(self, note: str) -> None:
        if self.delivery.state == "pending":
            self.delivery.note = note

    def _conclude(self, answer: Answer, verdict: Delivery, latency_ms: int) -> None:
        self.delivery.lead_with(verdict)
        self.delivery.state, self.delivery.note = verdict.state, verdict.note
        self.latency_ms, self.body_fault = latency_ms, answer.body_fault
        self.keep_statement(answer)
        self.learn_from(answer)
        if verdict.state == "delivered":
            # A late result is news, even if its lateness has already been held against the merchant.
            self.is_in_health = self.is_in_deliveries = False

    def stop_waiting(self) -> None:
        assert self.job
        self.job.is_overdue = True
        if self.job.has_lapsed and self.delivery.state == "pending":
            self.delivery.state = "referred" if self.job.is_in_doubt else "failed"
            self.delivery.note = "the job did not clearly finish within a day"

    def keep_statement(self, answer: Answer) -> None:
        if not (header := answer.headers.get("payment-response")):
            return
        self.stated["paymentResponseHash"] = digest(header.encode())
        if receipt := receipts.receipt_in(header):
            self.stated["receiptHash"] = digest(dump(receipt).encode())
            text = json.dumps(receipt, separators=(",", ":"))
            self.receipt_json = text if len(text) <= _LONGEST_RECEIPT else "{}"

    def check_receipt(self, now_seconds: int, read: jws.ReadDocument) -> None:
        """The merchant's own, if it promised or gave one."""
        assert self.authorization
        if self.receipt_json is None:
            self.receipt = receipts.ABSENT if self.promise else None
            return
        receipt = as_object(json.loads(self.receipt_json))
        self.promise = promise = self.promise or receipts.Promise(signers=[], url=self.url)
        promise.learn_key(receipt, self.url, read)
        sale = receipts.Sale(
            signers=[self.authorization.pay_to, *promise.signers],
            keys=promise.keys,
            network=self.authorization.network,
            urls=[self.url, promise.url],
            payer=self.authorization.payer,
            quoted_at_seconds=int(self.steps[0].at.timestamp()),
            now_seconds=now_seconds,
            transaction=self.payment.transaction,
        )
        self.receipt = receipts.check(receipt, sale)
        if self.receipt.state == "valid" and self._may_show_receipt:
            self.receipt.document = receipt

    @property
    def _may_show_receipt(self) -> bool:
        """A receipt repeats the URL that was asked, whose query may be a seed's."""
        return self.shown_url == self.url

    def attest(self, key: LocalAccount, now_seconds: int) -> None:
        """Signs the evidence. For a first-party API that delivered, the receipt is one that the same key signs."""
        if self.is_first_party and self.delivery.state == "delivered":
            facts = {source: _only(_IN_AN_EXECUTION_RECEIPT, values) for source, values in self.facts().items()}
            signed = evidence.issue(key, self.id, now_seconds, facts, evidence.EXECUTION).model_dump()
            self.receipt = receipts.ReceiptCheck(
                state="valid", signer=key.address, version=1, format="execution", document=signed
            )
        self.evidence = evidence.issue(key, self.id, now_seconds, self.facts())

    def facts(self) -> dict[FactSource, dict[str, Any]]:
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
            "otherResponseHashes": self.delivery.other_hashes,
            "httpStatus": self.delivery.status,
            "delivery": self.delivery.state,
            "resultUrl": self.job and self.job.url.partition("?")[0],
            "receiptCheck": self.receipt and self.receipt.finding,
            "timings": {
                "quotedAt": times["quoted"],
                "forwardedAt": times.get("forwarding"),
                "latencyMs": self.latency_ms,
            },
        }
        paid = self.payment
        on_chain = {"payment": paid.state, "settlementTransaction": paid.transaction, "block": paid.block}
        on_chain |= {"blockHash": paid.block_hash}
        on_chain |= {"settledBy": paid.settled_by, "amountTransferred": paid.charged if paid.state == "paid" else None}
        stated = {name: self.stated.get(name) for name in ("paymentResponseHash", "receiptHash")}
        stated["receipt"] = self.receipt_json if self._may_show_receipt else None
        return {
            "TOLLMAP_OBSERVED": observed,
            "ONCHAIN_VERIFIABLE": on_chain,
            "MERCHANT_STATED": stated,
        }


def _only(names: tuple[str, ...], values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}
