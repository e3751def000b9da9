"""The owner's say in a purchase: one rule for terms that are not the ones expected, and the approval hook."""

from buyer.client.context import ApprovalRequest, BuyerContext
from buyer.client.orders import Order, hash_of
from buyer.errors import NeedsConsent
from catalogue.base.jsontext import Json, dump
from catalogue.model.capability import Capability
from catalogue.model.cautions import Caution, CautionCode, is_price_jump
from catalogue.model.payment.money import canonical_network, fold_address
from catalogue.model.payment.terms import Option, steady_part
from catalogue.model.plan import Route
from catalogue.resolve.offers import route_of

_INPUT_SHOWN_CHARS = 2_000
_NEED_THE_OWNER = (CautionCode.PAYEE_CHANGED, CautionCode.PRICE_JUMPED)


class Consent:
    """Every option is held against `planned`, whether it comes by a change, a requote, another route or a rival."""

    def __init__(self, context: BuyerContext, order: Order, planned: Route) -> None:
        self._context, self._order = context, order
        network, asset = canonical_network(planned.network), fold_address(planned.asset)
        self._planned = Option(planned.scheme, network, asset, planned.pay_to, int(planned.max_cost), 0, False)

    def cautions(self, subject: Capability, stated: Json) -> list[Caution]:
        option = Option.of(stated)
        cautions = subject.cautions(option, self._context.clock(), self._order.input)
        if is_price_jump(self._planned, option):
            message = f"The plan was to pay {self._planned.price}, and this would pay {option.price}."
            others = [caution for caution in cautions if caution.code is not CautionCode.PRICE_JUMPED]
            return [Caution(code=CautionCode.PRICE_JUMPED, message=message), *others]
        return cautions

    def held_for_the_owner(self, subject: Capability, stated: Json) -> list[Caution]:
        held = [caution for caution in self.cautions(subject, stated) if caution.code in _NEED_THE_OWNER]
        if Option.of(stated).pay_to in (self._context.profile.policy.allowed_pay_to or ()):
            return [caution for caution in held if caution.code is not CautionCode.PAYEE_CHANGED]
        return held

    def require_agreed(self, subject: Capability, stated: Json) -> None:
        """Raises if it needs the owner, who has not agreed and has no hook by which to do so."""
        if self._order.accept_changes or self._context.approve:
            return
        held, terms = self.held_for_the_owner(subject, stated), self._terms(subject, stated)
        if held and terms not in self._order.agreed:
            said = " ".join(caution.message for caution in held)
            advice = "Only the wallet's owner can agree to that, with --accept-changes or --confirm."
            codes = [caution.code.value for caution in held]
            raise NeedsConsent(f"{said} {advice}", codes, self._question(subject, stated), terms)

    def _terms(self, subject: Capability, stated: Json) -> str:
        (steady,) = steady_part([stated], subject.per_request_by_network)
        return hash_of(subject.tool_id, self._order.input, list(map(str, Option.of(steady))))

    def _question(self, subject: Capability, stated: Json) -> str:
        lines = [
            f"Pay {Option.of(stated).price} to {stated['payTo']} for {subject.method} {subject.url}",
            f"It says: {subject.description or '(nothing)'}",
            f"Input: {_shortened(dump(self._order.input))}",
            *(f"Caution: {caution.message}" for caution in self.cautions(subject, stated)),
        ]
        return "\n".join(lines)

    def ask_owner(self, subject: Capability, stated: Json) -> None:
        """Raises unless the owner agrees. A yes from the hook, which is shown the cautions, also accepts them."""
        self.require_agreed(subject, stated)
        cautions, given = self.cautions(subject, stated), self._order.input
        details = {
            "toolId": subject.tool_id,
            "description": subject.description,
            "route": route_of(stated).model_dump(),
            "input": given,
            "cautions": [caution.model_dump(mode="json") for caution in cautions],
        }
        self._context.ask(ApprovalRequest(kind="purchase", summary=self._question(subject, stated), details=details))


def _shortened(text: str) -> str:
    hidden = len(text) - _INPUT_SHOWN_CHARS
    return f"{text[:_INPUT_SHOWN_CHARS]} and {hidden:,} more characters" if hidden > 0 else text
