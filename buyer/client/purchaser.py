"""The client's side of a purchase: reserve, sign once, hand over, and settle on what our own RPC shows."""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.authorization import verified
from buyer.chain import calldata
from buyer.client.caller import hand_to_caller, require_caller
from buyer.client.choosing import Choice, Chooser
from buyer.client.holder import Holder
from buyer.client.ledger import Charge
from buyer.client.orders import Order, Preview
from buyer.client.purchases import Purchase
from buyer.client.wallet import payment_payload
from buyer.errors import BuyError, Stop
from buyer.journal import Journal
from buyer.protocol import Delivery, Forwarded, Payment, Service
from buyer.settlement import Settlement, await_settlement
from catalogue.base.errors import InputError, TollmapError
from catalogue.base.jsontext import dig
from catalogue.gates import facets
from catalogue.model.money import UINT256_MAX
from catalogue.model.terms import Option
from catalogue.resolve.offers import route_of
from catalogue.schemas.shapes import canonical_json
from catalogue.store.database import Connection

_LONGEST_KEY = 128
_ELSEWHERE = "another service holds its answer, so repeat it with the --server or catalogue that it began with"


class Purchaser:
    """Buys for one agent. Unless it is `enabled` it can only look at purchases and settle them."""

    def __init__(self, holder: Holder, service: Service, *, enabled: bool = False) -> None:
        self.holder, self.service, self.enabled = holder, service, enabled
        self.journal = Journal(holder.database, Purchase, holder.clock)

    def buy(self, order: Order, key: str | None = None) -> Purchase:
        """Returns what was delivered, or raises BuyError. The same key always gets the same purchase."""
        with self.buying(order, key) as purchase:
            hand_to_caller(purchase.model_copy(deep=True))  # the original is still to be journaled
        purchase.require_delivered()
        return purchase

    @contextmanager
    def buying(
        self, order: Order, key: str | None = None, on_key: Callable[[str], None] | None = None
    ) -> Iterator[Purchase]:
        """Yields the purchase, delivered or not. `on_key` hears its key before anything is signed.

        The outcome counts as received only when the block ends without an error. Until then, the same request with no
        key gets this purchase again.
        """
        self.require_ready()
        if key is not None and not (0 < len(key) <= _LONGEST_KEY and key.isprintable()):
            raise InputError(f"An idempotency key is 1 to {_LONGEST_KEY} printable characters.")
        self.watch()
        asked = _hash(order.need, order.tool_id, order.input)
        with nullcontext() if key else self.journal.asking(asked):
            name = key or self._unreceived_key(asked) or f"auto_{secrets.token_hex(12)}"
            if on_key:
                on_key(name)
            with self.journal.driving(name):
                purchase = self._earlier(name, asked) or self._begin(order, name, asked, is_keyed=key is not None)
                self._advance(purchase, may_send=True)
                yield purchase
                if purchase.has_outcome and not purchase.is_collected:
                    purchase.is_collected = True
                    self.journal.write(purchase, "collected")

    def preview(self, order: Order, key: str | None = None) -> Preview:
        """What `buy` would do. Nothing is signed, reserved or sent to a merchant, and the owner is not asked."""
        self._require_limit()
        preview = Chooser(self.holder, self.service, order).preview()
        name = key or self._unreceived_key(_hash(order.need, order.tool_id, order.input))
        preview.repeats = name if name and self.has_signed(name) else None
        return preview

    def has_signed(self, key: str) -> bool:
        """Whether a purchase with this key got as far as a payment that may have reached its merchant."""
        purchase = self.journal.by_key(self.holder.agent, key) if key.isprintable() else None
        return purchase is not None and purchase.payload is not None and not purchase.came_to_nothing

    def require_ready(self) -> None:
        if not self.enabled:
            raise BuyError(Stop.EXTERNAL_EXECUTION_NOT_CONFIGURED, "Buying is off until --enable-buying turns it on.")
        self._require_limit()

    def _require_limit(self) -> None:
        if self.holder.profile.policy.most_for_one_call is None:
            said = "Buying needs a spending limit. Set maxPerRequest or a budget in the profile's policy."
            raise BuyError(Stop.POLICY_REJECTED, said, ["maxPerRequest", "budgets"])

    def watch(self) -> None:
        """Settle what the chain has decided. It sends nothing, and leaves alone what another process is driving."""
        for stale in self._open():
            with self.journal.driving(stale.key, wait=False) as alone:
                if alone and (purchase := self.journal.by_key(stale.owner, stale.key)):
                    self._advance(purchase, may_send=False)

    def latest(self, limit: int) -> list[Purchase]:
        return self.journal.find(owner=self.holder.agent, limit=limit)

    def purchase(self, name: str) -> Purchase:
        """By id or key."""
        agent = self.holder.agent
        if found := name.isprintable() and (self.journal.by_id(agent, name) or self.journal.by_key(agent, name)):
            return found
        raise BuyError(Stop.UNKNOWN_OPERATION, "This agent has no purchase with that id or key.")

    def _unreceived_key(self, asked: str) -> str | None:
        """The key of the same request, if nobody got its outcome or if it may still be answered."""
        unanswered = [
            purchase
            for purchase in self._open()
            if purchase.request_hash == asked and not purchase.delivery.is_answered
        ]
        found = self.journal.find(owner=self.holder.agent, awaited=asked, limit=1) or unanswered
        return found[0].key if found else None

    def _earlier(self, key: str, asked: str) -> Purchase | None:
        """The purchase that has this key. One that came to nothing gives the key up."""
        purchase = self.journal.by_key(self.holder.agent, key)
        if purchase is None:
            return None
        if purchase.payload is None:
            self._advance(purchase, may_send=False)
        if purchase.came_to_nothing:
            purchase.key, purchase.is_collected = purchase.id, True
            self.journal.write(purchase, "replaced")
            return None
        if purchase.request_hash != asked:
            raise BuyError(Stop.IDEMPOTENCY_KEY_REUSED, "That key belongs to a purchase of something else.")
        purchase.is_repeat = True
        return purchase

    def _begin(self, order: Order, key: str, asked: str, is_keyed: bool) -> Purchase:
        holder = self.holder
        if not is_keyed:
            self._refuse_if_unresolved(self._open(), asked)
        choice = Chooser(holder, self.service, order).choose()
        capability = choice.capability
        chain = holder.networks.paying(capability.options[0].network)
        receipt_version = holder.profile.policy.require_receipt_version
        purchase = Purchase(
            owner=holder.agent,
            key=key,
            tool_id=capability.tool_id,
            url=capability.url,
            origin=facets.origin(capability),
            external=None if capability.first_party else {"merchant": capability.host},
            route=route_of(choice.option),
            passed_over=choice.passed_over,
            cautions=choice.cautions,
            required_receipt_version=None if receipt_version is None else str(receipt_version),
            request_hash=asked,
            call_hash=_hash(capability.tool_id, order.input),
            quote_id=choice.quote.id,
            since_block=chain.head(),
            is_collected=False,
        )
        with self.journal.step(purchase, "reserved") as connection:
            if not is_keyed:
                others = [other for other in self._open(connection) if other.id != purchase.id]
                self._refuse_if_unresolved(others, asked, purchase.call_hash)
                self._refuse_if_job_is_pending(connection, purchase.call_hash)
            holder.ledger.reserve(connection, purchase.id, Charge.of(capability, 0))
        try:
            self._sign(purchase, choice)
        except BuyError as error:
            self._abandon(purchase, error.code, error.message)
        return purchase

    def _open(self, within: Connection | None = None) -> list[Purchase]:
        return self.journal.find(owner=self.holder.agent, is_open=True, within=within)

    def _refuse_if_unresolved(self, purchases: list[Purchase], *hashes: str) -> None:
        for other in purchases:
            if other.request_hash in hashes or other.call_hash in hashes:
                said = f"The same purchase (key {other.key}) is not settled yet. To pay for it again, give a new key."
                raise BuyError(Stop.SETTLEMENT_PENDING, said, outcome=other)

    def _refuse_if_job_is_pending(self, connection: Connection, call_hash: str) -> None:
        for other in self.journal.awaited(self.holder.agent, connection):
            if other.call_hash == call_hash and other.delivery.state == "pending":
                said = (
                    f"This call was paid for under key {other.key}, and its result has not been collected. Repeat the "
                    "command that began it. To pay for it again, give a new key."
                )
                raise BuyError(Stop.DELIVERY_PENDING, said)

    def _sign(self, purchase: Purchase, choice: Choice) -> None:
        if (option := choice.capability.options[0]).uses_permit2:
            self._ensure_allowance(purchase, option)
        require_caller()
        payload = payment_payload(self.holder.account, choice.option, choice.quote)
        purchase.authorization, purchase.payload = verified(choice.option, payload["payload"]), payload
        self.journal.write(purchase, "signed")

    def _ensure_allowance(self, purchase: Purchase, option: Option) -> None:
        """An approval also covers every other open reservation, since it replaces the one that they rely on."""
        policy, sender = self.holder.profile.policy, self.holder.sender(option.network)
        with sender.alone(self.holder.database):
            allowed = sender.chain.read(
                option.asset, "allowance(address,address)", sender.account.address, PERMIT2_ADDRESS
            )
            needed = self.holder.ledger.held(option.network, option.asset)
            if allowed >= (needed if policy.allow_permit2_approval else option.amount):
                return
            if not policy.allow_permit2_approval:
                raise BuyError(
                    Stop.ALLOWANCE_REQUIRED, "Permit2 needs an allowance, and allowPermit2Approval is not set."
                )
            most = UINT256_MAX if policy.max_permit2_approval is None else policy.max_permit2_approval
            amount = most if policy.allow_unlimited_approval else min(needed, most)
            require_caller()
            purchase.allowance = sender.sign(
                option.asset, calldata("approve(address,uint256)", PERMIT2_ADDRESS, amount)
            )
            self.journal.write(purchase, "allowing")
            sender.land(purchase.allowance)
        if purchase.allowance.state != "succeeded":
            raise BuyError(Stop.ALLOWANCE_REQUIRED, f"The approval was {purchase.allowance.state}.")

    def _abandon(self, purchase: Purchase, code: Stop, why: str) -> None:
        """Only for a purchase whose signature, if one was made, was never stored and so never left this process."""
        code = Stop.ALLOWANCE_REQUIRED if code is Stop.SETTLEMENT_PENDING else code
        purchase.abandoned, purchase.is_open, purchase.payment = (code, why), False, Settlement(state="void")
        with self.journal.step(purchase, "abandoned") as connection:
            self.holder.ledger.settle(connection, purchase.id, 0)

    def _advance(self, purchase: Purchase, *, may_send: bool) -> None:
        if purchase.abandoned:
            return
        if purchase.payload is None:
            self._abandon(purchase, Stop.INTERRUPTED, "It was interrupted before a payment was stored.")
            return
        undelivered = not purchase.delivery.is_final
        if undelivered and may_send:
            self._hand_over(purchase)
        if purchase.is_open:
            self._settle(purchase, wait=may_send and undelivered)

    def _hand_over(self, purchase: Purchase) -> None:
        """The service reads the chain before it sends the same authorization again."""
        try:
            if not purchase.is_open:
                self._hear(purchase, self.service.operation(purchase.quote_id))
            if purchase.is_open or purchase.delivery.state == "pending":
                self._hear(purchase, self.service.execute(purchase.quote_id, Payment(payload=purchase.payload or {})))
        except TollmapError as error:
            is_elsewhere = isinstance(error, BuyError) and error.code is Stop.UNKNOWN_OPERATION
            purchase.delivery = Delivery(state="unknown", note=_ELSEWHERE if is_elsewhere else str(error).rstrip("."))
            purchase.service_is_away = is_elsewhere or not isinstance(error, BuyError)
        self.journal.write(purchase, "answered")

    def _settle(self, purchase: Purchase, *, wait: bool) -> None:
        """The service's word only tells us whether the wait is worth it."""
        assert purchase.authorization
        is_attested = purchase.evidence and dig(purchase.evidence.body, "fields", "payment", "value") == "paid"
        with suppress(BuyError):
            chain = self.holder.networks.reading(purchase.authorization.network)
            seconds = self.holder.wait_seconds if wait and is_attested else 0
            purchase.payment = await_settlement(
                chain, purchase.authorization, purchase.since_block, seconds, is_expected=True
            )
        if purchase.payment.state == "pending":
            return
        purchase.is_open = False
        if not is_attested:
            with suppress(TollmapError):
                self._hear(purchase, self.service.operation(purchase.quote_id))
        with self.journal.step(purchase, "settled") as connection:
            self.holder.ledger.settle(connection, purchase.id, int(purchase.payment.charged))

    def _hear(self, purchase: Purchase, forwarded: Forwarded) -> None:
        purchase.delivery = purchase.delivery if purchase.delivery.is_answered else forwarded.delivery
        purchase.evidence = forwarded.evidence or purchase.evidence
        purchase.receipt = forwarded.receipt or purchase.receipt
        purchase.service_is_away = False


def _hash(*parts: object) -> str:
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()
