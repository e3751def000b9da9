"""The client's side of a purchase: reserve, sign once, hand over, and settle on what our own RPC shows."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from buyer.client.caller import hand_to_caller, require_caller
from buyer.client.choosing import Choice, Chooser
from buyer.client.context import BuyerContext
from buyer.client.ledger import Charge
from buyer.client.orders import Order, Preview
from buyer.client.past import PastPurchases
from buyer.client.purchases import Purchase, PurchaseState
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import verified
from buyer.evm.chain import permit2_approval
from buyer.evm.settlement import Settlement, await_settlement
from buyer.evm.wallet import payment_payload
from buyer.journal import Journal
from buyer.protocol import Delivery, Payment, Service
from catalogue.base.errors import InputError, TollmapError
from catalogue.gates import facets
from catalogue.model.payment.money import UINT256_MAX
from catalogue.model.payment.terms import Option
from catalogue.resolve.offers import route_of

_LONGEST_KEY = 128
_ELSEWHERE = "another service holds its answer, so repeat it with the --server or catalogue that it began with"


class Purchaser:
    """Buys for one agent. Unless it is `enabled` it can only look at purchases and settle them."""

    def __init__(self, context: BuyerContext, service: Service, *, enabled: bool = False) -> None:
        self.context, self.service, self.enabled = context, service, enabled
        self.journal = Journal(context.database, Purchase, context.clock)
        self._past = PastPurchases(context, self.journal)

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
        with nullcontext() if key else self.journal.asking(order.request_hash):
            name = key or self._past.key_to_resume(order) or f"auto_{secrets.token_hex(12)}"
            if on_key:
                on_key(name)
            with self.journal.driving(name):
                purchase = self._earlier(name, order) or self._begin(order, name, key)
                self._advance(purchase, may_send=True)
                yield purchase
                if purchase.state is PurchaseState.ANSWERED and not purchase.awaits_proof:
                    purchase.move_to(PurchaseState.COLLECTED)
                    self.journal.write(purchase, "collected")

    def preview(self, order: Order, key: str | None = None) -> Preview:
        """What `buy` would do. Nothing is signed, reserved or sent to a merchant, and the owner is not asked."""
        self.context.require_limit()
        name = key or self._past.key_to_resume(order)
        preview = Chooser(self.context, self.service, self._past, order, name).preview()
        preview.repeats = name if name and self.has_signed(name) else None
        return preview

    def has_signed(self, key: str) -> bool:
        """Whether a purchase with this key may have reached its merchant."""
        purchase = self.journal.by_key(self.context.agent, key) if key.isprintable() else None
        return purchase is not None and purchase.state not in (PurchaseState.RESERVED, PurchaseState.ABANDONED)

    def require_ready(self) -> None:
        if not self.enabled:
            raise BuyError(
                BuyErrorCode.EXTERNAL_EXECUTION_NOT_CONFIGURED, "Buying is off until --enable-buying turns it on."
            )
        self.context.require_limit()

    def watch(self) -> None:
        """Settle what the chain has decided. It sends nothing, and leaves alone what another process is driving."""
        for stale in self.journal.find(owner=self.context.agent, is_open=True):
            with self.journal.driving(stale.key, wait=False) as alone:
                if alone and (purchase := self.journal.by_key(stale.owner, stale.key)):
                    self._advance(purchase, may_send=False)

    def latest(self, limit: int) -> list[Purchase]:
        return self.journal.find(owner=self.context.agent, limit=limit)

    def purchase(self, name: str) -> Purchase:
        """By id or key."""
        agent = self.context.agent
        if found := name.isprintable() and (self.journal.by_id(agent, name) or self.journal.by_key(agent, name)):
            return found
        raise BuyError(BuyErrorCode.UNKNOWN_OPERATION, "This agent has no purchase with that id or key.")

    def _earlier(self, key: str, order: Order) -> Purchase | None:
        """The purchase that has this key. One that was abandoned gives the key up."""
        purchase = self.journal.by_key(self.context.agent, key)
        if purchase is None:
            return None
        if purchase.state is PurchaseState.RESERVED:
            self._advance(purchase, may_send=False)
        if purchase.state is PurchaseState.ABANDONED:
            purchase.key = purchase.id
            self.journal.write(purchase, "replaced")
            return None
        if not purchase.is_asked_by(order):
            raise BuyError(BuyErrorCode.IDEMPOTENCY_KEY_REUSED, "That key belongs to a purchase of something else.")
        purchase.is_repeat = True
        return purchase

    def _begin(self, order: Order, name: str, key: str | None) -> Purchase:
        """`name` is the caller's `key`, or else one of our own making."""
        if key is None:
            self._past.refuse_while_unsettled(order, order.tool_id)
        choice = Chooser(self.context, self.service, self._past, order, key).choose()
        purchase, capability = self._new_purchase(order, name, choice), choice.capability
        if choice.quote.ran_free:
            self.journal.write(purchase, "ran")
            return purchase
        purchase.since_block = self.context.networks.paying(capability.options[0].network).head()
        with self.journal.step(purchase, "reserved") as connection:
            if key is None:
                self._past.refuse_while_unsettled(order, capability.tool_id, connection, apart_from=purchase.id)
            self.context.ledger.reserve(connection, purchase.id, Charge.of(capability, 0))
        try:
            self._sign(purchase, choice)
        except BuyError as error:
            self._abandon(purchase, error.code, error.message)
        return purchase

    def _new_purchase(self, order: Order, key: str, choice: Choice) -> Purchase:
        capability, is_free = choice.capability, choice.quote.ran_free
        return Purchase(
            state=PurchaseState.WORKING if is_free else PurchaseState.RESERVED,
            is_open=not is_free,
            payment=Settlement(state="void" if is_free else "pending"),
            owner=self.context.agent,
            key=key,
            tool_id=capability.tool_id,
            url=capability.url,
            origin=facets.origin(capability),
            external=None if capability.first_party else {"merchant": capability.host},
            route=route_of(choice.option),
            passed_over=choice.passed_over,
            cautions=choice.cautions,
            required=choice.proof,
            notices=choice.notices,
            request_hash=order.request_hash,
            call_hash=order.call_hash(capability.tool_id),
            quote_id=choice.quote.id,
        )

    def _sign(self, purchase: Purchase, choice: Choice) -> None:
        if (option := choice.capability.options[0]).uses_permit2:
            self._ensure_allowance(purchase, option)
        require_caller()
        quote, lifetime = choice.quote, self.context.profile.policy.max_authorization_lifetime_seconds
        payload = payment_payload(self.context.signer, choice.option, quote.resource, quote.extensions, lifetime)
        chain = self.context.networks.paying(option.network)
        purchase.authorization = verified(choice.option, payload["payload"], chain.takes_signature)
        purchase.payload = payload
        purchase.move_to(PurchaseState.SIGNED)
        self.journal.write(purchase, "signed")

    def _ensure_allowance(self, purchase: Purchase, option: Option) -> None:
        """An approval also covers every other open reservation, since it replaces the one that they rely on."""
        policy, sender = self.context.profile.policy, self.context.sender(option.network)
        with sender.alone(self.context.database):
            allowed = sender.chain.permit2_allowance(option.asset, sender.signer.address)
            needed = self.context.ledger.held(option.network, option.asset)
            if allowed >= (needed if policy.allow_permit2_approval and sender.signer.can_send else option.amount):
                return
            if not policy.allow_permit2_approval:
                raise BuyError(
                    BuyErrorCode.ALLOWANCE_REQUIRED, "Permit2 needs an allowance, and allowPermit2Approval is not set."
                )
            most = UINT256_MAX if policy.max_permit2_approval is None else policy.max_permit2_approval
            amount = most if policy.allow_unlimited_approval else min(needed, most)
            require_caller()
            purchase.allowance = sender.sign(option.asset, permit2_approval(amount))
            self.journal.write(purchase, "allowing")
            sender.land(purchase.allowance)
        if purchase.allowance.state != "succeeded":
            raise BuyError(BuyErrorCode.ALLOWANCE_REQUIRED, f"The approval was {purchase.allowance.state}.")

    def _abandon(self, purchase: Purchase, code: BuyErrorCode, why: str) -> None:
        """Only for a purchase whose signature, if one was made, was never stored and so never left this process."""
        code = BuyErrorCode.ALLOWANCE_REQUIRED if code is BuyErrorCode.SETTLEMENT_PENDING else code
        purchase.abandoned = code, why
        purchase.payment = Settlement(state="void")
        purchase.move_to(PurchaseState.ABANDONED)
        self._close(purchase, "abandoned")

    def _advance(self, purchase: Purchase, *, may_send: bool) -> None:
        if purchase.state is PurchaseState.RESERVED:
            self._abandon(purchase, BuyErrorCode.INTERRUPTED, "It was interrupted before a payment was stored.")
        if purchase.state is PurchaseState.ABANDONED:
            return
        must_ask = may_send and purchase.delivery.state != "delivered"
        if must_ask:
            self._hand_over(purchase)
        if purchase.is_open:
            self._settle(purchase, wait=must_ask or (may_send and purchase.awaits_proof))
        elif may_send and purchase.awaits_proof:
            self._hand_over(purchase)  # the service may need more confirmations than we do

    def _hand_over(self, purchase: Purchase) -> None:
        """The service reads the chain before it sends the same authorization again."""
        try:
            if not purchase.is_open:
                purchase.hear(self.service.operation(purchase.quote_id))
            if purchase.is_open or purchase.delivery.state != "not_sent":  # a payment that is over is not sent anew
                purchase.hear(self.service.execute(purchase.quote_id, Payment(payload=purchase.payload or {})))
        except TollmapError as error:
            is_elsewhere = isinstance(error, BuyError) and error.code is BuyErrorCode.UNKNOWN_OPERATION
            note = _ELSEWHERE if is_elsewhere else str(error).rstrip(".")
            if purchase.delivery.status is None:
                purchase.delivery = Delivery(state="unknown", note=note)
            elif purchase.delivery.state == "pending":
                purchase.delivery.note = note
        self.journal.write(purchase, "answered")

    def _settle(self, purchase: Purchase, *, wait: bool) -> None:
        """The service's word only tells us whether the wait is worth it."""
        assert purchase.authorization
        with suppress(BuyError):
            chain = self.context.networks.reading(purchase.authorization.network)
            usual = self.context.wait_seconds if purchase.is_attested else 0
            seconds = self.context.proof_seconds if purchase.awaits_proof else usual
            purchase.payment = await_settlement(
                chain,
                purchase.authorization,
                purchase.since_block,
                seconds if wait else 0,
                is_expected=True,
                assurance=purchase.required.assurance,
            )
        if purchase.payment.state == "pending":
            return
        purchase.is_open = False
        if purchase.state is PurchaseState.SIGNED or not purchase.is_attested:
            with suppress(TollmapError):
                purchase.hear(self.service.operation(purchase.quote_id))
        if purchase.came_to_nothing:
            purchase.move_to(PurchaseState.ABANDONED)
        self._close(purchase, "settled")

    def _close(self, purchase: Purchase, step: str) -> None:
        purchase.is_open = False
        with self.journal.step(purchase, step) as connection:
            self.context.ledger.settle(connection, purchase.id, int(purchase.payment.charged))
