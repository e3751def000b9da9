"""The owner's say in a purchase: the approval hook, and agreement to terms that have just changed."""

from buyer.client.holder import ApprovalRequest, Holder
from buyer.errors import BuyError, Stop
from buyer.protocol import Description
from catalogue.base.jsontext import Json, dump
from catalogue.model.cautions import Caution, CautionCode
from catalogue.model.terms import Option
from catalogue.resolve.offers import route_of

_INPUT_SHOWN_CHARS = 2_000


def require_agreed(holder: Holder, subject: Description, option: Option) -> None:
    """Raises if the terms have just changed, and there is no hook by which the owner could agree to that."""
    changes = subject.offering(subject.accepts).changes(option, holder.clock())
    held = [change for change in changes if not _is_agreed(holder, change, option)]
    if held and holder.approve is None:
        said = " ".join(change.message for change in held)
        advice = "Its owner can agree with --accept-changes or --confirm. Otherwise the hold ends after 24 hours."
        raise BuyError(Stop.CHANGES_NOT_ACCEPTED, f"{said} {advice}", [change.code.value for change in held])


def ask_owner(holder: Holder, subject: Description, stated: Json, given: Json) -> None:
    """Raises unless the owner agrees. A yes from the hook, which is shown the cautions, also accepts the changes."""
    capability, option = subject.offering(subject.accepts), Option.of(stated)
    cautions = capability.cautions(option, holder.clock(), given)
    lines = [
        f"Pay {option.price} to {stated['payTo']} for {subject.method} {subject.url}",
        f"It says: {subject.description or '(nothing)'}",
        f"Input: {_shortened(dump(given))}",
        *(f"Caution: {caution.message}" for caution in cautions),
    ]
    details = {
        "toolId": subject.tool_id,
        "description": subject.description,
        "route": route_of(stated).model_dump(),
        "input": given,
        "cautions": [caution.model_dump(mode="json") for caution in cautions],
    }
    holder.ask(ApprovalRequest(kind="purchase", summary="\n".join(lines), details=details))


def _is_agreed(holder: Holder, change: Caution, option: Option) -> bool:
    allowed = holder.profile.policy.allowed_pay_to or ()
    return change.code is CautionCode.PAYEE_CHANGED and option.pay_to in allowed


def _shortened(text: str) -> str:
    hidden = len(text) - _INPUT_SHOWN_CHARS
    return f"{text[:_INPUT_SHOWN_CHARS]} and {hidden:,} more characters" if hidden > 0 else text
