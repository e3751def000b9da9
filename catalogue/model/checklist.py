"""Admission as the steps that a merchant passes in order, and where a verdict stopped."""

from typing import Literal, NamedTuple

from catalogue.model.reasons import Reason

Mark = Literal["passed", "failed", "not reached"]

_STEPS = {
    "We may probe it": (Reason.OPERATOR_BLOCK, Reason.OPTED_OUT, Reason.NOT_PERMITTED, Reason.ROBOTS),
    "Its address resolves, and is one that we may dial": (Reason.UNSAFE_ADDRESS, Reason.DNS),
    "It takes a verified connection": (Reason.CONNECT, Reason.TLS, Reason.ORIGIN_DOWN),
    "It answers in time, within limits": (Reason.TIMEOUT, Reason.BROKEN, Reason.HEADERS_TOO_LARGE),
    "The status is 402": (),
    "The PAYMENT-REQUIRED header decodes": (
        *(Reason.NO_HEADER, Reason.BODY_ONLY, Reason.BODY_TOO_LARGE, Reason.OTHER_PROTOCOL),
        *(Reason.UNDECODABLE, Reason.DUPLICATE_KEY, Reason.TOO_DEEP),
    ),
    "It speaks x402 version 2": (Reason.V1, Reason.BAD_VERSION),
    "A payment option is sound": (Reason.NO_VALID_OPTION, Reason.TOO_MANY_OPTIONS, Reason.WALLET_LOGIN),
    "It names its resource": (Reason.NO_RESOURCE,),
}
_STATUS_STEP = 4
_HEADER_STEP = 5


class Item(NamedTuple):
    """One step of the checklist, and how the target did at it."""

    step: str
    mark: Mark


def checklist(reason: Reason) -> list[Item]:
    if reason in (Reason.QUEUED, Reason.OUR_FAULT, Reason.OUR_NETWORK):
        return []
    stopped = _step_that_stopped(reason)
    items = []
    for place, step in enumerate(_STEPS):
        if reason is Reason.V1 and place == _HEADER_STEP:
            continue  # a v1 answer has no header, so this step is not one that it passed
        if place < stopped:
            items.append(Item(step, "passed"))
        elif place == stopped:
            items.append(Item(step, "failed"))
        else:
            items.append(Item(step, "not reached"))
    return items


def _step_that_stopped(reason: Reason) -> int:
    """The step's place, or one past the last for a target that passed them all."""
    if reason in (Reason.VALID, Reason.COLLAPSED):
        return len(_STEPS)
    for place, reasons in enumerate(_STEPS.values()):
        if reason in reasons:
            return place
    return _STATUS_STEP
