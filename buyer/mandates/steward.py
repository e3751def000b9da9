"""A service's intents, from fetching one to the owner's approval."""

from typing import NamedTuple

from buyer.client.holder import ApprovalRequest, Holder
from buyer.errors import BuyError, Stop
from buyer.mandates import summaries
from buyer.mandates.book import changing
from buyer.mandates.mandate import Mandate
from buyer.mandates.registry import Registry, Service
from buyer.mandates.runs import Run
from buyer.mandates.spender import Spender
from buyer.mandates.wire import GrantIntent, Update, UpdateIntent, parse_intent
from buyer.service.requests import send
from catalogue import limits
from catalogue.clock import SECOND
from catalogue.identity import parse_address
from crawler.guard import Guard
from crawler.messages import Ask, NoAnswer

_LONGEST_INTENT_SECONDS = 3_600


class Accepted(NamedTuple):
    """`run` is None for an intent with no calls."""

    mandate: Mandate
    run: Run | None = None


class Steward:
    def __init__(self, holder: Holder, registry: Registry, guard: Guard) -> None:
        self.holder, self.registry, self.guard = holder, registry, guard
        self.spender = Spender(holder, registry)
        self.book = self.spender.book

    def accept(self, url: str) -> Accepted:
        """Fetch an intent and carry it out. A new mandate, or a change, needs the approval hook to return True."""
        service = self.registry.at(url)
        intent = self._fetch(url)
        if intent.service != service.id:
            raise BuyError(Stop.INTENT_SERVICE_MISMATCH, f"That origin is {service.id}'s, not {intent.service}'s.")
        earlier = self.book.all(key=intent.mandate.key, wallet=self.spender.wallet)
        if isinstance(intent, UpdateIntent):
            return Accepted(self._update(intent, earlier))
        mandate = next((one for one in earlier if self.spender.journal.by_key(one.id, intent.id)), None)
        if mandate is None:
            self._require_current(intent)
            service.require_standing(intent.mandate, charging=intent.mandate.merchant_charges)
            live = self.book.live(earlier)
            mandate = live[0] if live else self._approve(intent, service)
        run = self.spender.run(mandate, intent) if intent.calls else None
        return Accepted(self.book.named(mandate.id), run)

    def _fetch(self, url: str) -> GrantIntent | UpdateIntent:
        """No redirect is followed, since the origin is what vouches for an intent."""
        ask = Ask("GET", parse_address(url).url, {"accept": "application/json"}, None, limits.INTENT_BYTES)
        answer = send(self.guard, ask)
        if isinstance(answer, NoAnswer):
            raise BuyError(Stop.MERCHANT_UNREACHABLE, f"{answer.reason}: {answer.message}")
        if answer.status != 200 or answer.body_fault:
            raise BuyError(Stop.INTENT_INVALID, f"No intent came: {answer.body_fault or f'status {answer.status}'}.")
        return parse_intent(answer.body)

    def _require_current(self, intent: GrantIntent | UpdateIntent) -> None:
        if not 0 < intent.expires_at - self.book.now <= _LONGEST_INTENT_SECONDS:
            raise BuyError(Stop.INTENT_EXPIRED, "The intent has expired, or is set to live for over an hour.")

    def _approve(self, intent: GrantIntent, service: Service) -> Mandate:
        decimals = self.holder.networks.paying(service.network).read(service.token, "decimals()")
        if decimals > 77:
            raise BuyError(Stop.POLICY_REJECTED, "The token's decimals do not fit a uint256.")
        mandate = Mandate.proposed(intent, service, self.spender.wallet, decimals, self.book.now)
        self.spender.vet(mandate, intent)
        lines = summaries.in_words(mandate)
        lines.append(f"Now: {summaries.tokens(mandate, intent.spend_okrw)}, for {summaries.quoted(intent.summary)}")
        if intent.prefund_okrw:
            lines.append(f"It suggests keeping {summaries.tokens(mandate, intent.prefund_okrw)} in the wallet")
        request = ApprovalRequest(kind="mandate", summary="\n".join(lines), details=mandate.shown(self.book.now))
        self.holder.ask(request, required=True)
        self._require_current(intent)
        return self.book.add(mandate)

    def _update(self, intent: UpdateIntent, earlier: list[Mandate]) -> Mandate:
        if not earlier:
            raise BuyError(Stop.OUTSIDE_MANDATE, "There is no mandate with that key to change.")
        if applied := next((one for one in earlier if intent.id in one.intents_applied), None):
            return applied
        self._require_current(intent)
        return change_mandate(self.holder, earlier[0], intent.update, intent.id)


def change_mandate(holder: Holder, mandate: Mandate, update: Update, intent_id: str | None = None) -> Mandate:
    raised = mandate.model_copy(deep=True)
    raised.widen(update, now := holder.clock() // SECOND)
    summary = "\n".join(summaries.change_in_words(mandate, raised))
    holder.ask(ApprovalRequest(kind="mandate.update", summary=summary, details=raised.shown(now)), required=True)
    with holder.database.write() as connection, changing(connection, mandate.id) as current:
        if intent_id not in current.intents_applied:
            current.widen(update, holder.clock() // SECOND)
            current.intents_applied += filter(None, [intent_id])
    return current
