"""Which of a merchant's live options are the one that was planned."""

from collections.abc import Callable, Collection

from buyer.client.orders import Call
from buyer.errors import BuyError, BuyErrorCode
from catalogue.base.jsontext import Json
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import PAYEE, NetworkField, Option, requirements_hash, steady_part
from catalogue.resolve.offers import route_of
from crawler.admission.payment_options import option_fault


def options_of(call: Call, subject: Capability) -> list[Json]:
    """The listed options that are still an earlier plan's route. Per-request fields have been renewed since."""
    renewed = subject.per_request_on(call.route.network)
    ignored = {"price", "preconditions"}
    if renewed:
        ignored.add("requirements_hash")
    if PAYEE in renewed:
        ignored.add("pay_to")
    route = call.route.model_dump(exclude=ignored)
    if same := [option for option in subject.accepts if route_of(option).model_dump(exclude=ignored) == route]:
        return same
    raise BuyError(BuyErrorCode.PLAN_OUTDATED, "The merchant no longer offers the plan's route. Plan again.", ["route"])


def as_planned(planned: Json, live: list[Json], per_request: Collection[NetworkField]) -> list[Json]:
    if same := _alike(requirements_hash, planned, live, per_request):
        return same
    raise BuyError(BuyErrorCode.PAYMENT_REQUIREMENTS_CHANGED, "The service's quote has no option that we could sign.")


def requoted(planned: Json, live: list[Json], per_request: Collection[NetworkField]) -> list[Json]:
    """A new quote may change the price, but not the token, nor a payee that is not per-request."""
    if same := _alike(_destination, planned, live, per_request):
        return same
    said = "The merchant now asks for another payee, token or network, and a requote accepts only a new price."
    raise BuyError(BuyErrorCode.PAYMENT_REQUIREMENTS_CHANGED, said, ["payTo"])


def _alike(
    aspect: Callable[[Json], object], planned: Json, live: list[Json], per_request: Collection[NetworkField]
) -> list[Json]:
    """The live options that are like the planned one in this aspect, apart from what is per-request."""
    sound = [option for option in live if not option_fault(option)]
    wanted, *offered = map(aspect, steady_part([planned, *sound], per_request))
    return [option for option, its in zip(sound, offered, strict=True) if its == wanted]


def _destination(stated: Json) -> tuple[str, str, str]:
    option = Option.of(stated)
    return option.network, option.asset, option.pay_to
