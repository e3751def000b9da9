"""From an order to the one live option that the policy allows. Nothing here reserves or signs."""

from typing import NamedTuple

from buyer.client.holder import Holder, refusal_for
from buyer.client.planning import within_budget
from buyer.errors import BuyError, Stop
from buyer.protocol import Quote, QuoteRequest, Service, Subject
from catalogue.capability import Capability
from catalogue.jsontext import Json, as_object
from catalogue.resolve.composition import compose
from catalogue.resolve.constraints import Constraints
from catalogue.resolve.gates import Gates
from catalogue.resolve.intent import Intent
from catalogue.resolve.plan import Plan
from catalogue.schemas import check_input, input_fault
from catalogue.terms import requirements_hash
from crawler.options import option_fault


class Order(NamedTuple):
    """A need or a tool id. With `requote`, the merchant's price for this input is planned afresh."""

    need: str | None
    tool_id: str | None
    input: Json
    constraints: Constraints
    requote: bool = False


class Choice(NamedTuple):
    """`capability` has the chosen option as its only one."""

    capability: Capability
    option: Json
    quote: Quote


class Chooser:
    def __init__(self, holder: Holder, service: Service, order: Order) -> None:
        self.holder, self.service, self.order = holder, service, order
        self.wanted = order.constraints.reaching_external()
        own, buying = compose(self.wanted, holder.profile).gates, holder.networks.gates
        self.gates = Gates(own.capability + buying.capability, own.option + buying.option)

    def choose(self) -> Choice:
        if not self.holder.networks.chains:
            raise BuyError(Stop.NETWORK_INCOMPATIBLE, "No RPC is configured. Give one, as in --rpc eip155:84532=URL.")
        subject, planned = self._planned()
        if check_input(subject.input_schema_json, self.order.input) is False:
            raise BuyError(
                Stop.INPUT_INVALID, input_fault(subject.input_schema_json or "", self.order.input), ["input"]
            )
        asked = QuoteRequest(
            toolId=subject.tool_id, input=self.order.input, planned=None if self.order.requote else planned
        )
        quote = self.service.quote(asked)
        live = _signable(quote.accepts)
        if not self.order.requote:
            live = [option for option in live if requirements_hash(option) == requirements_hash(planned)]
        if not live:
            raise BuyError(Stop.PAYMENT_REQUIREMENTS_CHANGED, "The service's quote has no option that we could sign.")
        option = live[self.holder.route_through(self.gates, subject.offering(live))]
        return Choice(subject.offering([option]), option, quote)

    def _planned(self) -> tuple[Subject, Json]:
        """Whatever the service planned, it is judged again here."""
        selected = None if self.order.tool_id else self._plan().selected
        subject = self.service.describe(selected.tool_id if selected else self.order.tool_id or "")
        if not (accepts := _signable(subject.accepts)):
            raise BuyError(Stop.SCHEME_INCOMPATIBLE, "No option has a transfer method that we can sign.")
        if selected:
            accepts = [option for option in accepts if requirements_hash(option) == selected.route.requirements_hash]
        if not accepts:
            raise BuyError(Stop.PAYMENT_REQUIREMENTS_CHANGED, "The planned option has just left the catalogue.")
        return subject, accepts[self.holder.route_through(self.gates, subject.offering(accepts))]

    def _plan(self) -> Plan:
        usable = self.holder.networks.chains
        networks = [network for network in self.wanted.networks or usable if network in usable]
        wanted = self.wanted.model_copy(update={"networks": networks if self.wanted.networks != [] else []})
        intent = Intent(
            need=self.order.need or "", input=self.order.input, constraints=wanted, limit=1, profile=self.holder.profile
        )
        plan = within_budget(self.service.plan, intent, self.holder.ledger)
        if plan.degraded:
            raise BuyError(Stop.RANKING_DEGRADED, "The ranking model is missing, so buy by tool id, not by need.")
        if plan.selected is None:
            raise (
                refusal_for(plan.rejected[0].reasons) if plan.rejected else BuyError(Stop.NO_MATCH, plan.why_none or "")
            )
        return plan


def _signable(options: list[Json]) -> list[Json]:
    """The SDK would sign an unknown transfer method as EIP-3009."""
    methods = (None, "eip3009", "permit2")
    return [
        o for o in options if not option_fault(o) and as_object(o.get("extra")).get("assetTransferMethod") in methods
    ]
