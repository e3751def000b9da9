"""From an order to the one live option that the policy, the wallet and the owner allow. Nothing here signs."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from buyer.client.consent import Consent
from buyer.client.context import BuyerContext, refusal_for
from buyer.client.matching import as_planned, options_of, requoted
from buyer.client.orders import Order, Preview, hash_of
from buyer.client.past import PastPurchases
from buyer.errors import BuyError, BuyErrorCode, PassedOver
from buyer.proof import Proof
from buyer.protocol import Quote, QuoteRequest, Service
from catalogue.base.jsontext import Json, as_object, dump
from catalogue.gates.gates import DELIVERS, by_preference
from catalogue.intent.budget import Budget
from catalogue.intent.compose import compose
from catalogue.intent.intent import Intent
from catalogue.model.call.inputs import probably_meant
from catalogue.model.call.request import broken_files
from catalogue.model.capability import Capability
from catalogue.model.cautions import Caution, unknown_keys
from catalogue.model.payment.terms import (
    ANSWERS_TO_TELL,
    Option,
)
from catalogue.model.plan import GateCode, Plan, Route, likelier_than_possible
from catalogue.resolve.offers import route_of
from catalogue.schemas.safety import check_input, input_fault

T = TypeVar("T")

_MOST_CANDIDATES = 5
# What is wrong with one candidate alone. A limit, the owner's no and trouble of our own all end the purchase.
_GIVES_WAY = frozenset(
    {
        BuyErrorCode.NO_MATCH,
        BuyErrorCode.MERCHANT_UNREACHABLE,
        BuyErrorCode.NOT_PAYABLE,
        BuyErrorCode.INPUT_INVALID,
        BuyErrorCode.PAYMENT_REQUIREMENTS_CHANGED,
        BuyErrorCode.CHANGES_NOT_ACCEPTED,
        BuyErrorCode.SCHEME_INCOMPATIBLE,
        BuyErrorCode.NETWORK_INCOMPATIBLE,
        BuyErrorCode.INSUFFICIENT_FUNDS,
        BuyErrorCode.ALLOWANCE_REQUIRED,
    }
)
_SET_ASIDE = ([GateCode.FAILED_TO_DELIVER], [GateCode.RECEIPT_UNAVAILABLE])
_MOST_NAMES_SHOWN = 20


class Choice(NamedTuple):
    """`capability` has the chosen option as its only one. If the quote ran for free, that is the listed option."""

    capability: Capability
    option: Json
    quote: Quote
    passed_over: list[PassedOver]
    cautions: list[Caution]
    proof: Proof
    notices: list[str]


class Chooser:
    """Whatever the service plans or quotes is checked again here. With a `key`, the caller means a new purchase."""

    def __init__(
        self, context: BuyerContext, service: Service, past: PastPurchases, order: Order, key: str | None
    ) -> None:
        self.context, self.service, self.past, self.order, self.key = context, service, past, order, key
        self.wanted = order.constraints.reaching_external()
        self.composed = compose(self.wanted, context.profile)
        self.gates = self.composed.gates + context.networks.gates
        self.notices: list[str] = []
        self.passed_over: list[PassedOver] = []

    def choose(self) -> Choice:
        return self._first_that_works(self._quoted)

    def preview(self) -> Preview:
        return self._first_that_works(self._previewed)

    def _first_that_works(self, attempt: Callable[[Capability, Consent], T]) -> T:
        """Tries the candidates in order. If all give way, the error is one that the owner can lift, or the first."""
        if not self.context.networks.chains:
            raise BuyError(
                BuyErrorCode.NETWORK_INCOMPATIBLE, "No RPC is configured. Give one, as in --rpc eip155:84532=URL."
            )
        tools, planned = self._tools()
        consent, errors = Consent(self.context, self.order, planned), []
        for tool_id in tools:
            try:
                return attempt(self.service.describe(tool_id), consent)
            except BuyError as error:
                if not _gives_way(error) or len(tools) == 1:
                    error.passed_over = self.passed_over
                    raise
                errors.append(error)
                self.passed_over.append(PassedOver(tool_id=tool_id, error=error.code, message=error.message))
        shown = next((error for error in errors if error.code is BuyErrorCode.CHANGES_NOT_ACCEPTED), errors[0])
        shown.passed_over = self.passed_over
        raise shown

    def _tools(self) -> tuple[list[str], Route]:
        """The tools to try, and the route that a plan would have shown."""
        if tool_id := self.order.tool_id:
            self._refuse_while_owed([])
            if self.order.planned:
                return [tool_id], self.order.planned.route
            subject = self.service.describe(tool_id)
            return [tool_id], route_of(self._allowed(subject, subject.accepts)[0])
        plan = self._plan()
        self.notices = plan.notices
        tools = [candidate.tool_id for candidate in plan.candidates]
        misses = likelier_than_possible(plan.rejected, plan.possible)
        self._refuse_while_owed(tools + [miss.tool_id for miss in misses])
        if plan.selected:
            return tools, plan.selected.route
        if misses:
            raise refusal_for(misses[0].reasons)
        possible = ", ".join(match.tool_id for match in plan.possible)
        raise BuyError(
            BuyErrorCode.NO_MATCH, f"{plan.why_none} Possible: {possible}" if possible else plan.why_none or ""
        )

    def _refuse_while_owed(self, tool_ids: list[str]) -> None:
        if self.key is None:
            self.past.refuse_while_owed(self.order, tool_ids)

    def _plan(self) -> Plan:
        usable = self.context.networks.chains
        networks = [network for network in self.wanted.networks or usable if network in usable]
        wanted = self.wanted.model_copy(update={"networks": networks if self.wanted.networks != [] else []})
        intent = Intent(
            need=self.order.need or "",
            input=self.order.input,
            constraints=wanted,
            limit=_MOST_CANDIDATES,
            prefer=self.order.prefer,
            profile=self.context.profile,
        )
        plan = self.service.plan(self.context.ledger.recall(intent))
        if plan.degraded:
            raise BuyError(
                BuyErrorCode.RANKING_DEGRADED, "The ranking model is missing, so buy by tool id, not by need."
            )
        return plan

    def _listed_option(self, subject: Capability) -> Json:
        """The option to pay by the catalogue's terms, for a capability that takes the input."""
        call = self.order.planned
        if self.order.need or call:  # a plan's snapshot may be older than the last purchase
            self.context.route_through(DELIVERS, subject)
            self.past.refuse_after_letdown(subject.tool_id, self._proof(subject).needs_receipt)
        listed = self._best_option(subject, options_of(call, subject) if call else subject.accepts)
        _require_usable_input(subject, self.order.input)
        self.context.require_unblocked(subject.request(self.order.input).url)
        if call and call.request != subject.request(self.order.input):
            raise BuyError(
                BuyErrorCode.PLAN_OUTDATED, "The plan's input no longer makes its request. Plan again.", ["request"]
            )
        return listed

    def _previewed(self, subject: Capability, consent: Consent) -> Preview:
        listed = self._listed_option(subject)
        consent.require_agreed(subject, listed)
        return Preview(
            tool_id=subject.tool_id,
            route=route_of(listed),
            request=subject.request(self.order.input),
            input=self.order.input,
            description=subject.description,
            cautions=consent.cautions(subject, listed),
            passed_over=self.passed_over,
            notices=self.notices,
        )

    def _quoted(self, subject: Capability, consent: Consent) -> Choice:
        listed = self._listed_option(subject)
        # The owner is asked before the quote, since a quote already shows the merchant the input.
        consent.ask_owner(subject, listed)
        asked = QuoteRequest(
            toolId=subject.tool_id,
            input=self.order.input,
            planned=None if self.order.requote else listed,
            attempt=hash_of(self.context.agent, self.key, self.order.call_hash(subject.tool_id)),
        )
        quote = self.service.quote(asked)
        option = listed if quote.ran_free else self._live_option(subject, listed, quote)
        if Option.of(option) != Option.of(listed):
            consent.ask_owner(subject, option)
        cautions, proof = consent.cautions(subject, option), Proof() if quote.ran_free else self._proof(subject)
        return Choice(subject.offering([option]), option, quote, self.passed_over, cautions, proof, self.notices)

    def _proof(self, subject: Capability) -> Proof:
        return Proof.required(self.composed.shown, self.context.profile.policy, subject.evidence)

    def _live_option(self, subject: Capability, listed: Json, quote: Quote) -> Json:
        if self._proof(subject).needs_receipt and quote.why_no_receipt:
            raise BuyError(BuyErrorCode.PAYMENT_REQUIREMENTS_CHANGED, quote.why_no_receipt, ["extensions"])
        is_untold = subject.valid_answers < ANSWERS_TO_TELL
        per_request = quote.per_request if is_untold else subject.per_request_by_network
        matching = requoted if self.order.requote else as_planned
        return self._best_option(subject, matching(listed, quote.accepts, per_request))

    def _allowed(self, subject: Capability, accepts: list[Json]) -> list[Json]:
        """The options that pass every gate, best first. Raises if there is none."""
        capability, now = subject.offering(accepts), self.context.clock()
        gates = self.gates + Budget(self.context.ledger.remainders()).gates(capability)
        self.context.route_through(gates, capability)
        ordered = [accepts[place] for place in by_preference(capability.options)]
        return [option for option in ordered if gates.check(subject.offering([option]), now).route is not None]

    def _best_option(self, subject: Capability, accepts: list[Json]) -> Json:
        """The best that is allowed and that this wallet can pay."""
        obstacles = []
        for option in self._allowed(subject, accepts):
            if (obstacle := self._obstacle(Option.of(option))) is None:
                return option
            obstacles.append(obstacle)
        raise obstacles[0]

    def _obstacle(self, option: Option) -> BuyError | None:
        policy, signer = self.context.profile.policy, self.context.signer
        chain = self.context.networks.paying(option.network)
        if chain.balance(option.asset, signer.address) < option.amount:
            return BuyError(BuyErrorCode.INSUFFICIENT_FUNDS, f"The wallet does not hold {option.price}.")
        chain.final_block(policy.required_assurance)  # an RPC that cannot tell is found out before anything is signed
        if not option.uses_permit2 or (policy.allow_permit2_approval and signer.can_send):
            return None
        if chain.permit2_allowance(option.asset, signer.address) < option.amount:
            why = "this signer cannot send the transaction that grants it"
            why = why if policy.allow_permit2_approval else "allowPermit2Approval is not set"
            return BuyError(BuyErrorCode.ALLOWANCE_REQUIRED, f"Permit2 needs an allowance, and {why}.")
        return None


def _gives_way(error: BuyError) -> bool:
    return error.code in _GIVES_WAY or error.fields in _SET_ASIDE


def _require_usable_input(capability: Capability, given: Json) -> None:
    if check_input(capability.input_schema_json, given) is False:
        raise BuyError(BuyErrorCode.INPUT_INVALID, input_fault(capability.input_schema_json or "", given), ["input"])
    if missing := [f"input.{name}" for name in capability.request(given).missing]:
        said = f"{', '.join(missing)} must be given. A path parameter must be one path segment."
        raise BuyError(BuyErrorCode.INPUT_INVALID, said, missing)
    if broken := broken_files(given, capability.input_layout.files):
        raise BuyError(BuyErrorCode.INPUT_INVALID, f"input.{broken[0]} is not valid base64.", [f"input.{broken[0]}"])
    endpoint = capability.endpoint
    if given and len(unknown_keys(endpoint, given)) == len(given):
        names = list(as_object((endpoint.schema or {}).get("properties")))[:_MOST_NAMES_SHOWN]
        said = f"It takes none of the input's keys. It takes {', '.join(dump(name[:70]) for name in names)}."
        raise BuyError(BuyErrorCode.INPUT_INVALID, said + probably_meant(given, names), ["input"])
