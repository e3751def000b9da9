"""From an order to the one live option that the policy, the wallet and the owner allow. Nothing here signs."""

from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer import receipts
from buyer.client.consent import ask_owner, require_agreed
from buyer.client.holder import Holder, refusal_for
from buyer.client.orders import Call, Order, Preview
from buyer.errors import BuyError, PassedOver, Stop
from buyer.protocol import Description, Quote, QuoteRequest, Service
from catalogue.base.jsontext import Json, as_object
from catalogue.gates.gates import DELIVERS, by_preference
from catalogue.intent.budget import Budget
from catalogue.intent.compose import compose
from catalogue.intent.intent import Intent
from catalogue.model.bodies import broken_files
from catalogue.model.capability import Capability
from catalogue.model.cautions import Caution
from catalogue.model.per_request import ANSWERS_TO_TELL, PAYEE, NetworkField, steady_part
from catalogue.model.plan import likelier_than_possible
from catalogue.model.terms import Option, is_gateway, requirements_hash
from catalogue.resolve.offers import route_of
from catalogue.schemas.safety import check_input, input_fault
from crawler.admission.payment_options import option_fault

T = TypeVar("T")

_MOST_CANDIDATES = 5
# What is wrong with one candidate alone. A limit, the owner's no and trouble of our own all end the purchase.
_GIVES_WAY = frozenset(
    {
        Stop.NO_MATCH,
        Stop.MERCHANT_UNREACHABLE,
        Stop.NOT_PAYABLE,
        Stop.INPUT_INVALID,
        Stop.PAYMENT_REQUIREMENTS_CHANGED,
        Stop.CHANGES_NOT_ACCEPTED,
        Stop.SCHEME_INCOMPATIBLE,
        Stop.NETWORK_INCOMPATIBLE,
        Stop.INSUFFICIENT_FUNDS,
        Stop.ALLOWANCE_REQUIRED,
    }
)


class Choice(NamedTuple):
    """`capability` has the chosen option as its only one."""

    capability: Capability
    option: Json
    quote: Quote
    passed_over: list[PassedOver]
    cautions: list[Caution]


class Chooser:
    """Whatever the service plans or quotes is judged again here."""

    def __init__(self, holder: Holder, service: Service, order: Order) -> None:
        self.holder, self.service, self.order = holder, service, order
        self.wanted = order.constraints.reaching_external()
        self.gates = compose(self.wanted, holder.profile).gates + holder.networks.gates
        if order.planned:
            self.gates += DELIVERS
        self.passed_over: list[PassedOver] = []

    def choose(self) -> Choice:
        return self._first_that_works(self._quoted)

    def preview(self) -> Preview:
        return self._first_that_works(self._previewed)

    def _first_that_works(self, attempt: Callable[[Description], T]) -> T:
        """Tries the candidates in order. If each gives way, the error is that of the first."""
        if not self.holder.networks.chains:
            raise BuyError(Stop.NETWORK_INCOMPATIBLE, "No RPC is configured. Give one, as in --rpc eip155:84532=URL.")
        tools = [self.order.tool_id] if self.order.tool_id else self._candidates()
        errors = []
        for tool_id in tools:
            try:
                return attempt(self.service.describe(tool_id))
            except BuyError as error:
                if error.code not in _GIVES_WAY or len(tools) == 1:
                    error.passed_over = self.passed_over
                    raise
                errors.append(error)
                self.passed_over.append(PassedOver(tool_id=tool_id, error=error.code, message=error.message))
        errors[0].passed_over = self.passed_over
        raise errors[0]

    def _planned(self, subject: Description) -> Json:
        """The listed option to pay, for a capability that takes the input and whose terms are not held."""
        call = self.order.planned
        planned = self._best_option(subject, _options_of(call, subject) if call else subject.accepts)
        if check_input(subject.input_schema_json, self.order.input) is False:
            fault = input_fault(subject.input_schema_json or "", self.order.input)
            raise BuyError(Stop.INPUT_INVALID, fault, ["input"])
        request = subject.offering([planned]).request(self.order.input)
        if request.missing:
            missing = [f"input.{name}" for name in request.missing]
            said = f"{', '.join(missing)} must be given. A path parameter must be one path segment."
            raise BuyError(Stop.INPUT_INVALID, said, missing)
        if broken := broken_files(self.order.input, subject.input_layout.files):
            raise BuyError(Stop.INPUT_INVALID, f"input.{broken[0]} is not valid base64.", [f"input.{broken[0]}"])
        if call and call.request != request:
            raise BuyError(Stop.PLAN_OUTDATED, "The plan's input no longer makes its request. Plan again.", ["request"])
        if not self.order.accept_changes:
            require_agreed(self.holder, subject, Option.of(planned))
        return planned

    def _previewed(self, subject: Description) -> Preview:
        planned, capability = self._planned(subject), subject.offering(subject.accepts)
        return Preview(
            tool_id=subject.tool_id,
            route=route_of(planned),
            request=capability.request(self.order.input),
            input=self.order.input,
            description=subject.description,
            cautions=self._cautions(subject, planned),
            passed_over=self.passed_over,
        )

    def _quoted(self, subject: Description) -> Choice:
        planned = self._planned(subject)
        # The owner is asked before the quote, since a quote already shows the merchant the input.
        ask_owner(self.holder, subject, planned, self.order.input)
        asked = QuoteRequest(
            toolId=subject.tool_id, input=self.order.input, planned=None if self.order.requote else planned
        )
        quote = self.service.quote(asked)
        if (
            self.holder.profile.policy.require_receipt_version is not None
            and receipts.EXTENSION not in quote.extensions
        ):
            raise BuyError(Stop.PAYMENT_REQUIREMENTS_CHANGED, "The merchant no longer offers receipts.", ["extensions"])
        is_untold = subject.valid_answers < ANSWERS_TO_TELL
        per_request = quote.per_request if is_untold else subject.per_request_by_network
        matching = _requoted if self.order.requote else _as_planned
        option = self._best_option(subject, matching(planned, quote.accepts, per_request))
        if Option.of(option) != Option.of(planned):
            ask_owner(self.holder, subject, option, self.order.input)
        return Choice(subject.offering([option]), option, quote, self.passed_over, self._cautions(subject, planned))

    def _cautions(self, subject: Description, planned: Json) -> list[Caution]:
        return subject.offering(subject.accepts).cautions(Option.of(planned), self.holder.clock(), self.order.input)

    def _candidates(self) -> list[str]:
        usable = self.holder.networks.chains
        networks = [network for network in self.wanted.networks or usable if network in usable]
        wanted = self.wanted.model_copy(update={"networks": networks if self.wanted.networks != [] else []})
        intent = Intent(
            need=self.order.need or "",
            input=self.order.input,
            constraints=wanted,
            limit=_MOST_CANDIDATES,
            profile=self.holder.profile,
        )
        plan = self.service.plan(intent.with_budgets_left(self.holder.ledger.remainders()))
        if plan.degraded:
            raise BuyError(Stop.RANKING_DEGRADED, "The ranking model is missing, so buy by tool id, not by need.")
        if plan.selected:
            return [candidate.tool_id for candidate in plan.candidates]
        if misses := likelier_than_possible(plan.rejected, plan.possible):
            raise refusal_for(misses[0].reasons)
        possible = ", ".join(match.tool_id for match in plan.possible)
        raise BuyError(Stop.NO_MATCH, f"{plan.why_none} Possible: {possible}" if possible else plan.why_none or "")

    def _best_option(self, subject: Description, accepts: list[Json]) -> Json:
        """The first, by preference, that passes every gate and that this wallet can pay."""
        if not (signable := _signable(accepts)):
            raise BuyError(Stop.SCHEME_INCOMPATIBLE, "No option has a transfer method that we can sign.")
        capability = subject.offering(signable)
        gates = self.gates + Budget(self.holder.ledger.remainders()).gates(capability)
        self.holder.route_through(gates, capability)
        obstacles = []
        for place in by_preference(capability.options):
            if gates.judge(subject.offering([signable[place]]), self.holder.clock()).route is None:
                continue
            if (obstacle := self._obstacle(capability.options[place])) is None:
                return signable[place]
            obstacles.append(obstacle)
        raise obstacles[0]

    def _obstacle(self, option: Option) -> BuyError | None:
        chain, wallet = self.holder.networks.paying(option.network), self.holder.account.address
        if chain.read(option.asset, "balanceOf(address)", wallet) < option.amount:
            return BuyError(Stop.INSUFFICIENT_FUNDS, f"The wallet does not hold {option.price}.")
        if not option.uses_permit2 or self.holder.profile.policy.allow_permit2_approval:
            return None
        if chain.read(option.asset, "allowance(address,address)", wallet, PERMIT2_ADDRESS) < option.amount:
            return BuyError(Stop.ALLOWANCE_REQUIRED, "Permit2 needs an allowance, and allowPermit2Approval is not set.")
        return None


def _options_of(call: Call, subject: Description) -> list[Json]:
    """The listed options that are still an earlier plan's route. Per-request fields have been renewed since."""
    renewed = subject.offering(subject.accepts).per_request_on(call.route.network)
    ignored = {"price", "preconditions"}
    if renewed:
        ignored.add("requirements_hash")
    if PAYEE in renewed:
        ignored.add("pay_to")
    route = call.route.model_dump(exclude=ignored)
    if same := [option for option in subject.accepts if route_of(option).model_dump(exclude=ignored) == route]:
        return same
    raise BuyError(Stop.PLAN_OUTDATED, "The merchant no longer offers the plan's route. Plan again.", ["route"])


def _as_planned(planned: Json, live: list[Json], per_request: Collection[NetworkField]) -> list[Json]:
    if same := _alike(requirements_hash, planned, live, per_request):
        return same
    raise BuyError(Stop.PAYMENT_REQUIREMENTS_CHANGED, "The service's quote has no option that we could sign.")


def _requoted(planned: Json, live: list[Json], per_request: Collection[NetworkField]) -> list[Json]:
    """A new quote may change the price, but not the token, nor a payee that is not per-request."""
    if same := _alike(_destination, planned, live, per_request):
        return same
    said = "The merchant now asks for another payee, token or network, and a requote accepts only a new price."
    raise BuyError(Stop.PAYMENT_REQUIREMENTS_CHANGED, said, ["payTo"])


def _alike(
    aspect: Callable[[Json], object], planned: Json, live: list[Json], per_request: Collection[NetworkField]
) -> list[Json]:
    """The live options that are like the planned one in this aspect, apart from what is per-request."""
    signable = _signable(live)
    wanted, *offered = map(aspect, steady_part([planned, *signable], per_request))
    return [option for option, its in zip(signable, offered, strict=True) if its == wanted]


def _destination(stated: Json) -> tuple[str, str, str]:
    option = Option.of(stated)
    return option.network, option.asset, option.pay_to


def _signable(options: list[Json]) -> list[Json]:
    return [option for option in options if not option_fault(option) and _is_signed_our_way(option)]


def _is_signed_our_way(option: Json) -> bool:
    """The SDK would sign an unknown transfer method, or a Circle Gateway option, as EIP-3009 for the token."""
    method = as_object(option.get("extra")).get("assetTransferMethod")
    return method in (None, "eip3009", "permit2") and not is_gateway(option)
