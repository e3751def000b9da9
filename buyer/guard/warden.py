"""A guarded call's steps: reserve before signing, accept the signature, hear the answer, and settle from the chain."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from buyer import receipts
from buyer.client.context import BuyerContext
from buyer.client.ledger import Charge
from buyer.client.orders import hash_of
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import lifetime_of, verified
from buyer.evm.settlement import Settlement
from buyer.guard.calls import GuardedCall
from buyer.guard.judging import allowed
from buyer.guard.wire import Outcome, Reservation, ReservationRequest, Signed
from buyer.journal import Journal, new_operation_id
from buyer.service.accounting import News, read_payment
from buyer.service.quoting import declared_output, key_reader
from catalogue.base.clock import MINUTE, SECOND, moment
from catalogue.base.jsontext import dump
from catalogue.query.catalogue import Catalogue
from crawler.net.guard import Guard

# A signer may have to ask a person.
_TIME_TO_SIGN_MS = 10 * MINUTE
_CLOCK_SKEW_SECONDS = 60


@dataclass(frozen=True)
class Warden:
    """Every token holder draws on the budgets of `context`. Only `owner` can read or move on its own calls."""

    context: BuyerContext
    catalogue: Catalogue
    guard: Guard
    owner: str = ""

    @cached_property
    def _journal(self) -> Journal[GuardedCall]:
        return Journal(self.context.database, GuardedCall, self.context.clock)

    def reserve(self, asked: ReservationRequest) -> Reservation:
        self.context.require_limit()
        capability, proof = allowed(self.context, self.catalogue, asked)
        chain, name = self.context.networks.chains.get(capability.options[0].network), new_operation_id()
        most_seconds = self.context.profile.policy.max_authorization_lifetime_seconds
        call = GuardedCall(
            id=name,
            owner=self.owner,
            key=name,
            target_id=capability.target_id,
            tool_id=capability.tool_id,
            method=asked.method,
            url=asked.url.partition("?")[0],
            headers={},
            accepts=[asked.option],
            declared=declared_output(self.catalogue, capability),
            internal=capability.internal,
            lifetime_seconds=lifetime_of(asked.option, most_seconds),
            required=proof,
            is_readable=chain is not None,
            since_block=chain.head() if chain else 0,
        )
        if chain:
            chain.final_block(proof.assurance)
            call.promise = receipts.Promise.in_challenge(asked.resource, asked.extensions, key_reader(self.guard, call))
        if proof.needs_receipt and (why := receipts.why_no_receipt(call.promise)):
            said = f"{why} Under the guard, only a merchant's own receipt will do."
            raise BuyError(BuyErrorCode.POLICY_REJECTED, said, ["receiptRequired"])
        with self._journal.step(call, "reserved") as connection:
            self.context.ledger.reserve(connection, call.id, Charge.of(capability, 0))
        return call.reservation

    def accept(self, name: str, signed: Signed) -> Reservation:
        """The client may send its payment once this has returned. It is safe to repeat."""
        signed_hash = hash_of(dump(signed.payload).lower())  # hex may come in either case
        if (earlier := self._call(self.owner, name)).state == "signed" and earlier.key == signed_hash:
            return earlier.reservation
        with self._driving(name, "reserved") as call:
            if self._journal.by_key(self.owner, signed_hash):
                raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, "This payment belongs to another reservation.")
            if call.is_readable:
                chain = self.context.networks.reading(call.option.network)
                call.authorization = verified(call.accepts[0], signed.payload, chain.takes_signature)
                if call.authorization.deadline > self._now_seconds + call.lifetime_seconds + _CLOCK_SKEW_SECONDS:
                    said = f"The authorization would live for more than {call.lifetime_seconds} seconds."
                    raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, said)
            else:
                call.payment = _all_spent(call)
            call.state, call.key = "signed", signed_hash
            self._record(call, "forwarding")
            return call.reservation

    def release(self, name: str) -> Reservation:
        """For a client that will send no payment. Once a signature is accepted, only the chain releases its amount."""
        with self._driving(name, "reserved") as call:
            call.state, call.payment = "released", Settlement(state="void")
            self._record(call, "released")
            return call.reservation

    def hear(self, name: str, outcome: Outcome) -> Reservation:
        """Only a failure waits for the chain, so that the next plan knows of a merchant that kept the money."""
        with self._driving(name, "signed") as call:
            call.hear(outcome)
            self._journal.write(call, "answered")
            self._reconcile(call, 0 if call.delivery.is_answered else self.context.wait_seconds)
        if call.kept_the_money:
            self.catalogue.catch_up()
        return call.reservation

    def reservation(self, name: str) -> Reservation:
        return self._call(self.owner, name).reservation

    def watch(self) -> None:
        """A client that reserved and was not heard from again may have paid, so its whole amount counts as spent."""
        for stale in self._journal.find(is_open=True):
            with self._journal.driving(stale.id, wait=False) as alone:
                if not alone or not (call := self._call(stale.owner, stale.id)).is_open:
                    continue
                if call.state != "reserved":
                    self._reconcile(call, 0, only_if_settled=True)
                elif call.steps[0].at < moment(self.context.clock() - _TIME_TO_SIGN_MS):
                    call.state, call.payment = "lapsed", _all_spent(call)
                    self._record(call, "lapsed")

    def _reconcile(self, call: GuardedCall, seconds: float, *, only_if_settled: bool = False) -> None:
        if call.is_open:
            with suppress(BuyError):  # a chain that cannot be read just now leaves the amount held
                read_payment(call, self.context.networks.reading(call.option.network), seconds, call.required.assurance)
        if only_if_settled and call.payment.state == "pending":
            return
        if call.authorization and call.state == "answered":
            call.check_receipt(self._now_seconds, key_reader(self.guard, call))
        news = News.taken_from(call)
        self._record(call, "reconciled")
        with self.catalogue.database.write() as connection:
            news.tell(connection, self.context.clock())

    def _record(self, call: GuardedCall, step: str) -> None:
        has_settled = call.is_open and call.payment.state != "pending"
        call.is_open = call.payment.state == "pending"
        with self._journal.step(call, step) as connection:
            if has_settled:
                self.context.ledger.settle(connection, call.id, int(call.payment.charged))

    @contextmanager
    def _driving(self, name: str, state: str) -> Iterator[GuardedCall]:
        self._call(self.owner, name)
        with self._journal.driving(name):
            call = self._call(self.owner, name)
            if call.state != state:
                said = f"That needs a reservation that is {state}, and this one is {call.state}."
                raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, said)
            yield call

    def _call(self, owner: str, name: str) -> GuardedCall:
        if call := self._journal.by_id(owner, name):
            return call
        raise BuyError(BuyErrorCode.UNKNOWN_OPERATION, "You have no reservation with that id.")

    @property
    def _now_seconds(self) -> int:
        return self.context.clock() // SECOND


def _all_spent(call: GuardedCall) -> Settlement:
    return Settlement(state="unproven", charged=str(call.option.amount))
