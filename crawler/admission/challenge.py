"""Decoding a 402 answer into its x402 v2 challenge, or saying what it is instead."""

import base64
import re
from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import (
    DuplicateKeyError,
    Json,
    JsonError,
    TooDeepError,
    as_object,
    parse_records,
    parse_strict,
)
from catalogue.model.target.reasons import ProbeReason
from crawler.admission.payment_options import shown
from crawler.net.messages import Answer

HEADER = "payment-required"
_OTHER_SCHEMES = re.compile(r"(?:^|,)\s*(L402|LSAT|Payment)\b", re.IGNORECASE)


class NotAdmitted(Exception):
    """The error for an answer that cannot be admitted, with the reason and the field at fault."""

    def __init__(self, reason: ProbeReason, message: str, field: str = "") -> None:
        super().__init__(message)
        self.reason, self.message, self.field = reason, message, field


def challenge_of(answer: Answer) -> Json:
    """The header alone counts. The body is read only to explain an answer that has none."""
    if HEADER not in answer.headers:
        raise _explain_missing_header(answer)
    try:
        # As in the official TypeScript client, a byte that is not UTF-8 costs one letter.
        text = _bytes_of(answer.headers[HEADER]).decode(errors="replace")
    except ValueError:
        raise NotAdmitted(ProbeReason.UNDECODABLE, "the header is not standard base64", "PAYMENT-REQUIRED") from None
    return require_v2(strict_object(text, "PAYMENT-REQUIRED"))


def _bytes_of(header: str) -> bytes:
    padding = "=" * (-len(header) % 4) if is_unpadded(header) else ""
    return base64.b64decode(header + padding, validate=True)


def is_utf8(header: str) -> bool:
    """For a header that `challenge_of` has read. Some servers write Latin-1."""
    sent = _bytes_of(header)
    return sent.decode(errors="replace").encode() == sent


def is_unpadded(header: str) -> bool:
    """The official TypeScript client reads such a header, and the Python one does not."""
    return len(header) % 4 > 1 and not header.endswith("=")


def strict_object(text: str, field: str) -> Json:
    try:
        value = parse_strict(text)
    except DuplicateKeyError as error:
        raise NotAdmitted(ProbeReason.DUPLICATE_KEY, str(error), field) from None
    except TooDeepError as error:
        raise NotAdmitted(ProbeReason.TOO_DEEP, f"the JSON is {error}", field) from None
    except JsonError as error:
        raise NotAdmitted(ProbeReason.UNDECODABLE, f"not JSON: {error}", field) from None
    if not isinstance(value, dict):
        raise NotAdmitted(ProbeReason.UNDECODABLE, "the JSON is not an object", field)
    return value


def require_v2(challenge: Json) -> Json:
    version = challenge.get("x402Version")
    if _is_number(version, 1):
        raise NotAdmitted(ProbeReason.V1, "the answer is x402 version 1", "x402Version")
    if not _is_number(version, 2):
        said = f"is {shown(version)}" if "x402Version" in challenge else "is missing"
        raise NotAdmitted(ProbeReason.BAD_VERSION, f"x402Version {said}", "x402Version")
    return challenge


def _is_number(value: Any, number: int) -> bool:
    return type(value) in (int, float) and value == number


def _explain_missing_header(answer: Answer) -> NotAdmitted:
    try:
        version = as_object(parse_records(answer.body.decode("utf-8-sig", "replace"))).get("x402Version")
    except JsonError:
        version = None
    if _is_number(version, 1):
        return NotAdmitted(ProbeReason.V1, "the answer is x402 version 1", "x402Version")
    if scheme := _OTHER_SCHEMES.search(answer.headers.get("www-authenticate", "")):
        protocol = "MPP" if scheme[1].lower() == "payment" else scheme[1].upper()
        return NotAdmitted(ProbeReason.OTHER_PROTOCOL, f"the answer asks for payment by {protocol}", "WWW-Authenticate")
    if _is_number(version, 2):
        return NotAdmitted(ProbeReason.BODY_ONLY, "the terms are only in the body, where no official client looks")
    if answer.body_fault is ProbeReason.BODY_TOO_LARGE:
        return NotAdmitted(ProbeReason.BODY_TOO_LARGE, f"no header, and a body past {limits.ANSWER_BODY_BYTES:,} bytes")
    if answer.body_fault:
        return NotAdmitted(answer.body_fault, "no header, and the body never arrived whole")
    return NotAdmitted(ProbeReason.NO_HEADER, "the 402 has no PAYMENT-REQUIRED header", "PAYMENT-REQUIRED")
