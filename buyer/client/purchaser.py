"""The client's side of a purchase: reserve, sign once, hand over, and settle on what our own RPC shows."""

import hashlib
import secrets
from contextlib import suppress

from sqlalchemy import ColumnElement
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.authorization import verified
from buyer.chain import calldata
from buyer.client.choosing import Choice, Chooser, Order
from buyer.client.holder import ApprovalRequest, Holder
from buyer.client.ledger import Charge
from buyer.client.purchases import Purchase
from buyer.client.wallet import payment_payload
from buyer.errors import BuyError, Stop
from buyer.journal import Journal
from buyer.protocol import Delivery, Forwarded, Payment, Service
from buyer.reconciling import Settlement, await_settlement
from catalogue.errors import InputError, TollmapError
from catalogue.history.shapes import spelling
from catalogue.jsontext import dig
from catalogue.money import UINT256_MAX
from catalogue.resolve import facets
from catalogue.resolve.presenting import route_of
from catalogue.store.buying_tables import operations
from catalogue.terms import Option

_LONGEST_KEY = 128


class Purchaser:
    def __init__(self, holder: Holder, service: Service) -> None:
        self.holder, self.service = holder, service
        self.journal = Journal(holder.database, Purchase, holder.clock)

    def buy(self, order: Order, key: str | None = None) -> Purchase:
        """Returns what was delivered, or raises BuyError. The same key always gets the same purchase."""
        if key is not None and not (0 < len(key) <= _LONGEST_KEY and key.isprintable()):
            raise InputError(f"An idempotency key is 1 to {_LONGEST_KEY} printable characters.")
        self.watch()
        name, asked = key or f"auto_{secrets.token_hex(12)}", _hash(order.need, order.tool_id, order.input)
        with self.journal.driving(name):
            purchase = self.journal.by_key(self.holder.agent, name)
            if purchase is None:
                purchase = self._begin(order, name, asked, is_keyed=key is not None)
            elif purchase.request_hash != asked:
                raise BuyError(Stop.IDEMPOTENCY_KEY_REUSED, "That key belongs to a purchase of something else.")
            self._advance(purchase, may_send=True)
        if purchase.error:
            raise BuyError(purchase.error, purchase.explanation, outcome=purchase)
        return purchase

    def watch(self) -> None:
        """Settle what the chain has decided. It sends nothing, and leaves alone what another process is driving."""
        for stale in self.journal.find(*self._open):
            with self.journal.driving(stale.key, wait=False) as alone:
                if alone and (purchase := self.journal.by_key(stale.owner, stale.key)):
                    self._advance(purchase, may_send=False)

    def latest(self, limit: int) -> list[Purchase]:
        return self.journal.find(operations.c.owner == self.holder.agent, limit=limit)

    def purchase(self, name: str) -> Purchase:
        """By id or key."""
        agent = self.holder.agent
        if found := name.isprintable() and (self.journal.by_id(agent, name) or self.journal.by_key(agent, name)):
            return found
        raise BuyError(Stop.UNKNOWN_OPERATION, "This agent has no purchase with that id or key.")

    def _begin(self, order: Order, key: str, asked: str, is_keyed: bool) -> Purchase:
        holder = self.holder
        if not is_keyed:
            self._refuse_if_unresolved(self.journal.find(*self._open), asked)
        choice = Chooser(holder, self.service, order).choose()
        capability, option = choice.capability, choice.capability.options[0]
        chain = holder.networks.paying(option.network)
        if chain.read(option.asset, "balanceOf(address)", holder.account.address) < option.amount:
            raise BuyError(Stop.INSUFFICIENT_FUNDS, f"The wallet does not hold {option.price}.")
        purchase = Purchase(
            owner=holder.agent,
            key=key,
            tool_id=capability.tool_id,
            url=capability.url,
            origin=facets.origin(capability),
            external=None if capability.first_party else {"merchant": capability.host},
            route=route_of(choice.option),
            request_hash=asked,
            call_hash=_hash(capability.tool_id, order.input),
            quote_id=choice.quote.id,
            since_block=chain.head(),
        )
        summary = f"Pay {option.price} to {purchase.route.pay_to} for {capability.method} {capability.url}"
        details = {"toolId": purchase.tool_id, "route": purchase.route.model_dump(), "input": order.input}
        holder.ask(ApprovalRequest(kind="purchase", summary=summary, details=details))
        with self.journal.step(purchase, "reserved") as connection:
            if not is_keyed:
                others = self.journal.find(*self._open, operations.c.id != purchase.id, within=connection)
                self._refuse_if_unresolved(others, asked, purchase.call_hash)
            holder.ledger.reserve(connection, purchase.id, Charge.of(capability, 0))
        try:
            self._sign(purchase, choice)
        except BuyError as error:
            self._abandon(purchase, error.code, error.message)
        return purchase

    @property
    def _open(self) -> tuple[ColumnElement[bool], ...]:
        return operations.c.owner == self.holder.agent, operations.c.is_open

    def _refuse_if_unresolved(self, purchases: list[Purchase], *hashes: str) -> None:
        for other in purchases:
            if other.request_hash in hashes or other.call_hash in hashes:
                said = f"The same purchase is still unresolved. Repeat it with the key {other.key}, or give a new key."
                raise BuyError(Stop.SETTLEMENT_PENDING, said, outcome=other)

    def _sign(self, purchase: Purchase, choice: Choice) -> None:
        if (option := choice.capability.options[0]).uses_permit2:
            self._ensure_allowance(purchase, option)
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
            self._abandon(purchase, Stop.INTERRUPTED, "It was interrupted before a payment was stored. Use a new key.")
            return
        undelivered = purchase.delivery.state in ("not_sent", "unknown")
        if undelivered and may_send:
            self._hand_over(purchase)
        if purchase.is_open:
            self._settle(purchase, wait=may_send and undelivered)

    def _hand_over(self, purchase: Purchase) -> None:
        """The service reads the chain before it sends the same authorization again."""
        try:
            if purchase.is_open:
                self._hear(purchase, self.service.execute(purchase.quote_id, Payment(payload=purchase.payload or {})))
            else:
                self._hear(purchase, self.service.operation(purchase.quote_id))
        except TollmapError as error:
            purchase.delivery = Delivery(state="unknown", note=str(error))
        self.journal.write(purchase, "answered")

    def _settle(self, purchase: Purchase, *, wait: bool) -> None:
        """The service's word only tells us whether the wait is worth it."""
        assert purchase.authorization
        worth_waiting = (
            wait and purchase.evidence and dig(purchase.evidence.body, "fields", "payment", "value") == "paid"
        )
        with suppress(BuyError):
            chain = self.holder.networks.reading(purchase.authorization.network)
            seconds = self.holder.wait_seconds if worth_waiting else 0
            purchase.payment = await_settlement(chain, purchase.authorization, purchase.since_block, seconds)
        if purchase.payment.state == "pending":
            return
        purchase.is_open = False
        if not worth_waiting:
            with suppress(TollmapError):
                self._hear(purchase, self.service.operation(purchase.quote_id))
        with self.journal.step(purchase, "settled") as connection:
            self.holder.ledger.settle(connection, purchase.id, int(purchase.payment.charged))

    def _hear(self, purchase: Purchase, forwarded: Forwarded) -> None:
        purchase.delivery = purchase.delivery if purchase.delivery.state == "delivered" else forwarded.delivery
        purchase.evidence = forwarded.evidence or purchase.evidence


def _hash(*parts: object) -> str:
    return hashlib.sha256(spelling(parts).encode()).hexdigest()
