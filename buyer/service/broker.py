"""The service's side of a purchase."""

import base64
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import LONGEST_LIFETIME_SECONDS, verified
from buyer.evm.chain import Networks
from buyer.evm.settlement import Settlement
from buyer.journal import Journal
from buyer.protocol import Description, Forwarded, Payment, Quote, QuoteRequest
from buyer.service.accounting import News, read_payment
from buyer.service.forwards import Forward
from buyer.service.keys import evidence_key
from buyer.service.quoting import Quoter, key_reader, send
from catalogue.base import limits
from catalogue.base.clock import DAY, SECOND
from catalogue.base.jsontext import as_object, dump
from catalogue.gates.gates import NO_GATES, Gates
from catalogue.intent.intent import Intent
from catalogue.model.capability import Capability
from catalogue.model.plan import Plan
from catalogue.query.catalogue import Catalogue
from catalogue.store.buying.journal import forget_unused_quotes, has_unused_quotes
from catalogue.store.db.database import StoreError
from crawler.admission.payment_options import option_fault
from crawler.net.guard import Guard
from crawler.net.messages import Answer, FetchRequest, NoAnswer

T = TypeVar("T")

# Time for a merchant that has just settled to put its answer in its cache.
_CACHE_PAUSE_SECONDS = 1
_CLOCK_SKEW_SECONDS = 60
_OF_THE_PAID_REQUEST = ("content-type", "idempotency-key")


@dataclass(frozen=True)
class AnswerLimits:
    """How long a paid request and the wait for its job may take, and how large its answer may be."""

    seconds: float = limits.PAID_SECONDS
    body_bytes: int = limits.PAID_BODY_BYTES


@dataclass(frozen=True)
class Broker:
    """The service. Only `owner` can read its operations. `settle_seconds` is how long it waits for the chain."""

    catalogue: Catalogue
    networks: Networks
    guard: Guard
    enabled: bool = False
    owner: str = "local"
    settle_seconds: float = 15
    answer_limits: AnswerLimits = field(default_factory=AnswerLimits)
    # What these stop, the service neither names nor buys.
    within: Gates = NO_GATES

    @cached_property
    def _journal(self) -> Journal[Forward]:
        return Journal(self.catalogue.database, Forward, self.catalogue.clock)

    def plan(self, intent: Intent) -> Plan:
        """Only routes that this service can pay. The client holds the ledger, so its intent states the budgets."""
        plan = self.catalogue.resolve(intent, gates=self.networks.gates, within=self.within)
        with suppress(StoreError):  # a catalogue that may only be read still gives plans
            self.catalogue.note_interest()
        return plan

    def describe(self, tool_id: str) -> Capability:
        """Only what a client across HTTP would be told."""
        return Description.of(self._capability(tool_id)).capability

    def quote(self, request: QuoteRequest) -> Quote:
        self._require_enabled()
        capability = self._capability(request.tool_id)
        if request.planned is not None:
            if fault := option_fault(request.planned):
                raise BuyError(BuyErrorCode.INPUT_INVALID, f"planned{fault[0]} {fault[1]}")
            self.networks.paying(request.planned["network"])
        quoter = Quoter(self.catalogue, self._journal, self.owner, self.guard, self._fetch)
        return _uninterrupted(partial(quoter.quote, capability, request))

    def execute(self, quote_id: str, payment: Payment) -> Forwarded:
        self._require_enabled()
        with self._journal.driving(quote_id):
            deadline = time.monotonic() + self.answer_limits.seconds
            forward = self._forward(quote_id)
            if forward.ran_free:
                forward.key, forward.attempt = f"free/{forward.id}", None  # a key of its own makes it last
                self._journal.write(forward, "received")
            else:
                self._pay(forward, payment, deadline)
            if forward.must_be_followed:
                self._follow(forward, deadline)
            self._reconcile(forward, wait=forward.step != "reconciled")
            return forward.view

    def operation(self, quote_id: str) -> Forwarded:
        """Reads the chain, and never contacts the merchant."""
        with self._journal.driving(quote_id, wait=False) as alone:
            forward = self._forward(quote_id)
            if alone:
                self._reconcile(forward, wait=False)
            return forward.view

    def watch(self) -> None:
        """An authorization can be settled until it expires, whatever its merchant answered."""
        for forward in self._journal.find(is_open=True):
            replace(self, owner=forward.owner).operation(forward.id)
        a_day_ago = self.catalogue.clock() - DAY
        with self.catalogue.database.read() as connection:
            has_any = has_unused_quotes(connection, Forward.KIND, a_day_ago)
        if has_any:
            with self.catalogue.database.write() as connection:
                forget_unused_quotes(connection, Forward.KIND, a_day_ago)

    def _pay(self, forward: Forward, payment: Payment, deadline: float) -> None:
        if forward.payload is None:
            self._receive(forward, payment)
        elif forward.payload != payment.payload:
            raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, "This operation already has another authorization.")
        elif forward.sendings:
            self._reconcile(forward, wait=False, strict=forward.must_be_sent)  # before anything is sent again
        if not forward.must_be_sent:
            return
        _uninterrupted(partial(self._send, forward))
        if forward.may_be_cached and time.monotonic() < deadline:
            self._read_chain(forward, wait=True, strict=False)
            if forward.payment.state != "pending" and forward.must_be_sent:
                time.sleep(_CACHE_PAUSE_SECONDS)
                _uninterrupted(partial(self._send, forward))

    def _receive(self, forward: Forward, payment: Payment) -> None:
        accepted = payment.payload.get("accepted")
        if dump(accepted) not in map(dump, forward.accepts) or as_object(accepted)["scheme"] not in ("exact", "upto"):
            raise BuyError(
                BuyErrorCode.AUTHORIZATION_REFUSED, "The payment is not for an exact or upto option of this quote."
            )
        chain = self.networks.paying(as_object(accepted)["network"])
        authorization = verified(as_object(accepted), as_object(payment.payload.get("payload")), chain.takes_signature)
        if authorization.deadline > self.catalogue.clock() // SECOND + LONGEST_LIFETIME_SECONDS + _CLOCK_SKEW_SECONDS:
            raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, "The authorization would live for more than an hour.")
        forward.payload, forward.authorization, forward.since_block = payment.payload, authorization, chain.head()
        forward.key, forward.is_open = authorization.id, True
        with self._journal.database.read() as connection:
            if self._journal.find(key=forward.key, limit=1, within=connection):
                raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, "This authorization belongs to another operation.")
        self._journal.write(forward, "received")

    def _send(self, forward: Forward) -> None:
        forward.sendings += 1
        forward.lost("no answer was recorded")
        self._journal.write(forward, "forwarding")
        headers = forward.headers | {"PAYMENT-SIGNATURE": base64.b64encode(dump(forward.payload).encode()).decode()}
        request = FetchRequest(forward.method, forward.url, headers, forward.content, at_most_once=True)
        forward.heard(self._fetch(forward, request, self.answer_limits.seconds))
        self._journal.write(forward, "answered")

    def _follow(self, forward: Forward, deadline: float) -> None:
        """Asks for a job's result until `deadline`. A job that has ended without one is asked for once more."""
        assert forward.job
        while forward.job.wait_for_turn(deadline):
            _uninterrupted(partial(self._poll, forward, deadline))
            if forward.delivery.state != "pending":
                return
            if forward.job.has_lapsed:
                break
        forward.stop_waiting()
        self._journal.write(forward, "followed")

    def _poll(self, forward: Forward, deadline: float) -> None:
        assert forward.job
        headers = {name: value for name, value in forward.headers.items() if name not in _OF_THE_PAID_REQUEST}
        seconds = max(deadline - time.monotonic(), limits.REQUEST_SECONDS)
        forward.heard_of_job(self._fetch(forward, FetchRequest("GET", forward.job.url, headers), seconds))
        self._journal.write(forward, "followed")

    def _fetch(self, forward: Forward, request: FetchRequest, seconds: float) -> Answer | NoAnswer:
        """Any request of a purchase may bring its result, so each is allowed a paid answer's size."""
        sized = replace(request, max_body_bytes=self.answer_limits.body_bytes, internal=forward.internal)
        return send(self.guard, sized, seconds)

    def _reconcile(self, forward: Forward, *, wait: bool, strict: bool = False) -> None:
        """Reads an open payment from the chain, and records whatever is new of it or of the delivery."""
        if forward.authorization is None:
            return
        was_open = forward.is_open
        if was_open:
            self._read_chain(forward, wait=wait, strict=strict)
        if forward.step != "reconciled" or (was_open and forward.payment != Settlement()):
            self._attest(forward)

    def _read_chain(self, forward: Forward, *, wait: bool, strict: bool) -> None:
        """Unless `strict`, a chain that cannot be read leaves the payment pending."""
        assert forward.authorization
        with nullcontext() if strict else suppress(BuyError):
            chain = self.networks.reading(forward.authorization.network)
            read_payment(forward, chain, self.settle_seconds if wait else 0)

    def _attest(self, forward: Forward) -> None:
        """Signs the evidence, and tells the catalogue once how the merchant did."""
        forward.is_open, now = forward.payment.state == "pending", self.catalogue.clock()
        forward.check_receipt(now // SECOND, key_reader(self.guard, forward))
        forward.attest(evidence_key(self.catalogue.database), now // SECOND)
        news = News.taken_from(forward)
        with self._journal.step(forward, "reconciled") as connection:
            news.tell(connection, now)

    def _capability(self, tool_id: str) -> Capability:
        capability = self.catalogue.capability(tool_id)
        if capability and not self.within.check(capability, self.catalogue.clock()).objections:
            return capability
        raise BuyError(BuyErrorCode.NO_MATCH, "No admitted capability has that tool id.")

    def _forward(self, quote_id: str) -> Forward:
        if forward := self._journal.by_id(self.owner, quote_id):
            return forward
        raise BuyError(BuyErrorCode.UNKNOWN_OPERATION, "You have no operation with that id.")

    def _require_enabled(self) -> None:
        if not self.enabled:
            raise BuyError(
                BuyErrorCode.EXTERNAL_EXECUTION_NOT_CONFIGURED, "Buying is off until --enable-buying turns it on."
            )


def _uninterrupted(work: Callable[[], T]) -> T:
    """Ctrl-C interrupts only the main thread, so an answer that is on its way is still recorded."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()
