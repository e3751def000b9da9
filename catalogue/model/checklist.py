"""Admission as the steps that a merchant passes in order, and where a verdict stopped."""

from typing import Literal, NamedTuple

from catalogue.model.reasons import Reason

Mark = Literal["passed", "failed", "not reached"]

_STEPS = {
    "We may probe it": (Reason.OPERATOR_BLOCK, Reason.OPTED_OUT, Reason.NOT_PERMITTED, Reason.ROBOTS),
    "Its address is public and resolves": (Reason.UNSAFE_ADDRESS, Reason.DNS),
    "It takes a verified connection": (Reason.CONNECT, Reason.TLS),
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


class Item(NamedTuple):
    step: str
    mark: Mark


def checklist(reason: Reason) -> list[Item]:
    if reason in (Reason.QUEUED, Reason.OUR_FAULT):
        return []
    stopped = next((place for place, reasons in enumerate(_STEPS.values()) if reason in reasons), _STATUS_STEP)
    stopped = len(_STEPS) if reason in (Reason.VALID, Reason.COLLAPSED) else stopped
    # A v1 answer has no header, so that step is not one that it passed.
    skipped = {_STATUS_STEP + 1} if reason is Reason.V1 else set()
    return [
        Item(step, "passed" if place < stopped else "failed" if place == stopped else "not reached")
        for place, step in enumerate(_STEPS)
        if place not in skipped
    ]
