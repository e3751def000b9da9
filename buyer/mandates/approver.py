"""A service's intents, from fetching one to the owner's approval."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from buyer.client.caller import hand_to_caller
from buyer.client.context import ApprovalRequest, BuyerContext
from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates import summaries
from buyer.mandates.book import changing
from buyer.mandates.credentials import make_credential
from buyer.mandates.mandate import Mandate
from buyer.mandates.registry import RegisteredService, Registry
from buyer.mandates.runs import Run
from buyer.mandates.spender import Spender, policy_warnings
from buyer.mandates.wire import MOST_DECIMALS, GrantIntent, Update, UpdateIntent, parse_intent
from buyer.service.quoting import send
from catalogue.base import limits
from catalogue.base.clock import SECOND
from catalogue.model.address import parse_address
from crawler.net.guard import Guard
from crawler.net.messages import FetchRequest, NoAnswer

log = logging.getLogger(__name__)

_LONGEST_INTENT_SECONDS = 3_600


class Accepted(NamedTuple):
    """`run` is None for an intent with no calls."""

    mandate: Mandate
    run: Run | None = None

    @property
    def error(self) -> BuyError | None:
        return self.run.error if self.run else None


class ProposedChange(NamedTuple):
    """The intent that asked for a change, and the hash of the URL that gave it."""

    intent_id: str
    url_hash: str


class MandateApprover:
    def __init__(self, context: BuyerContext, registry: Registry, guard: Guard) -> None:
        self.context, self.registry, self.guard = context, registry, guard
        self.spender = Spender(context, registry)
        self.book = self.spender.book

    def accept(self, url: str) -> Accepted:
        """Fetch an intent and carry it out. A new mandate, or a change, needs the approval hook to return True."""
        with self.accepting(url) as accepted:
            error = accepted.error
            hand_to_caller(accepted)
        if error:
            raise error
        return accepted

    @contextmanager
    def accepting(self, url: str) -> Iterator[Accepted]:
        """Gives the outcome, good or bad, to a block that passes it on to the user.

        Until such a block has ended with a final outcome, the same URL gets that outcome again and is not fetched.
        The intent's id cannot mark a repeat, since a service may mint a new one on each fetch.
        """
        service = self.registry.at(url)
        url_hash = hashlib.sha256(parse_address(url).url.encode()).hexdigest()
        with self.book.journal.driving(url_hash):  # so a live command's run is not taken for a dead one's
            accepted = self._unreported(url_hash) or self._carry_out(service, url, url_hash)
            yield accepted
            if accepted.run is None or not accepted.run.is_open:
                self.book.mark_reported(accepted.mandate, url_hash)

    def _unreported(self, url_hash: str) -> Accepted | None:
        for mandate in self.book.all(wallet=self.spender.wallet):
            if intent_id := mandate.unreported.get(url_hash):
                log.warning("Taking up %s, whose outcome was never reported. Nothing new is started.", intent_id)
                run = self.book.journal.by_key(mandate.id, intent_id)
                return self._accepted(mandate, self.spender.resume(run) if run else None)
        return None

    def _accepted(self, mandate: Mandate, run: Run | None = None) -> Accepted:
        """The mandate is as it stands now, less the note of what is unreported, which is only for this class."""
        return Accepted(self.book.named(mandate.id).model_copy(update={"unreported": {}}), run)

    def _carry_out(self, service: RegisteredService, url: str, url_hash: str) -> Accepted:
        intent = self._fetch(url)
        if intent.service != service.id:
            raise BuyError(
                BuyErrorCode.INTENT_SERVICE_MISMATCH, f"That origin is {service.id}'s, not {intent.service}'s."
            )
        earlier = self.book.all(key=intent.mandate.key, wallet=self.spender.wallet)
        if isinstance(intent, UpdateIntent):
            return self._accepted(self._update(intent, earlier, url_hash))
        mandate = next((one for one in earlier if self.spender.journal.by_key(one.id, intent.id)), None)
        if mandate is None:
            self._require_current(intent)
            service.require_standing(intent.mandate, charging=intent.mandate.merchant_charges)
            live = self.book.live(earlier)
            mandate = live[0] if live else self._approve(intent, service)
        run = self.spender.attempt(mandate, intent, url_hash) if intent.calls else None
        return self._accepted(mandate, run)

    def _fetch(self, url: str) -> GrantIntent | UpdateIntent:
        """No redirect is followed, since the origin is what vouches for an intent."""
        request = FetchRequest("GET", parse_address(url).url, {"accept": "application/json"}, None, limits.INTENT_BYTES)
        answer = send(self.guard, request)
        if isinstance(answer, NoAnswer):
            raise BuyError(BuyErrorCode.MERCHANT_UNREACHABLE, f"{answer.reason}: {answer.message}")
        if answer.status != 200 or answer.body_fault:
            raise BuyError(
                BuyErrorCode.INTENT_INVALID, f"No intent came: {answer.body_fault or f'status {answer.status}'}."
            )
        return parse_intent(answer.body)

    def _require_current(self, intent: GrantIntent | UpdateIntent) -> None:
        if not 0 < intent.expires_at - self.book.now <= _LONGEST_INTENT_SECONDS:
            raise BuyError(BuyErrorCode.INTENT_EXPIRED, "The intent has expired, or is set to live for over an hour.")

    def _approve(self, intent: GrantIntent, service: RegisteredService) -> Mandate:
        self.context.signer.require_sending("A mandate")
        decimals = self.context.networks.paying(service.network).read(service.token, "decimals()")
        if decimals > MOST_DECIMALS:
            raise BuyError(BuyErrorCode.POLICY_REJECTED, "The token's decimals do not fit a uint256.")
        mandate = Mandate.proposed(intent, service, self.spender.wallet, decimals, self.book.now)
        _, charge = self.spender.vet(mandate, intent)
        if shortfall := self.context.ledger.shortfalls([charge])[0]:
            raise BuyError(BuyErrorCode.POLICY_REJECTED, shortfall, ["budgets"])
        lines = summaries.in_words(mandate)
        lines.append(f"Now: {summaries.tokens(mandate, intent.spend_okrw)}, for {summaries.quoted(intent.summary)}")
        if intent.prefund_okrw:
            lines.append(f"It suggests keeping {summaries.tokens(mandate, intent.prefund_okrw)} in the wallet")
        _ask(self.context, "mandate", mandate, lines)
        self._require_current(intent)
        make_credential(self.context.signer, mandate)
        return self.book.add(mandate)

    def _update(self, intent: UpdateIntent, earlier: list[Mandate], url_hash: str) -> Mandate:
        if not earlier:
            raise BuyError(BuyErrorCode.OUTSIDE_MANDATE, "There is no mandate with that key to change.")
        if applied := next((one for one in earlier if intent.id in one.intents_applied), None):
            return applied
        self._require_current(intent)
        return change_mandate(self.context, earlier[0], intent.update, ProposedChange(intent.id, url_hash))


def change_mandate(
    context: BuyerContext, mandate: Mandate, update: Update, offer: ProposedChange | None = None
) -> Mandate:
    raised = mandate.model_copy(deep=True)
    raised.widen(update, context.clock() // SECOND)
    _ask(context, "mandate.update", raised, summaries.change_in_words(mandate, raised))
    with context.database.write() as connection, changing(connection, mandate.id) as current:
        if offer and offer.intent_id in current.intents_applied:
            return current
        current.widen(update, context.clock() // SECOND)
        if offer:
            current.intents_applied.append(offer.intent_id)
            current.unreported[offer.url_hash] = offer.intent_id
    return current


def _ask(context: BuyerContext, kind: str, mandate: Mandate, lines: list[str]) -> None:
    if context.approve is None:
        said = (
            "No live mandate covers it. Its owner can approve it with `tollmap mandates approve`, or an approve hook."
        )
        raise BuyError(BuyErrorCode.NOT_APPROVED, said)
    warnings = policy_warnings(context, mandate)
    details = mandate.shown(context.clock() // SECOND) | {"warnings": warnings}
    context.ask(ApprovalRequest(kind=kind, summary="\n".join(lines + warnings), details=details))
