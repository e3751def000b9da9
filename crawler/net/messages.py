"""A request to a stranger's address, and how it ended."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

from catalogue.base import limits
from catalogue.base.clock import SECOND
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import StoredExchange
from crawler.sanitise import clean_example, excerpt


@dataclass(frozen=True, slots=True)
class FetchRequest:
    """One request, as it will be sent.

    `patience` scales the deadline, and `until` ends the read of a stream as soon as what has arrived satisfies it.
    An `internal` request may go to a private address.
    """

    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    max_body_bytes: int = limits.ANSWER_BODY_BYTES
    patience: float = 1
    at_most_once: bool = False
    until: Callable[[bytes], bool] | None = None
    internal: bool = False


@dataclass(slots=True)
class Answer:
    """Header names are lower case, and repeats are joined by commas. `body_fault` says why the body is not whole."""

    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    latency_ms: int = 0
    body_fault: ProbeReason | None = None

    def retry_after_ms(self, now: int) -> int | None:
        value = self.headers.get("retry-after", "").strip()
        if value.isascii() and value.isdigit():
            wait = int(value[:12]) * SECOND
        else:
            try:
                date = parsedate_to_datetime(value)
                wait = int(date.replace(tzinfo=date.tzinfo or UTC).timestamp() * SECOND) - now
            except (ValueError, OverflowError):
                return None
        return max(0, min(wait, limits.RETRY_AFTER_SECONDS * SECOND))


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """`connected` is false only when it is certain that nothing was sent."""

    reason: ProbeReason
    message: str
    connected: bool = True


class Abandoned(Exception):
    """We held the request back or stopped waiting for it. That is no outcome: its target stays due."""


Send = Callable[[FetchRequest], Awaitable[Answer | NoAnswer]]


def exchange_of(request: FetchRequest, answer: Answer | NoAnswer, body: object = None) -> StoredExchange:
    step = StoredExchange(method=request.method, url=request.url)
    if request.body is not None:
        step["body"] = clean_example(body or {})
    if isinstance(answer, NoAnswer):
        step["error"] = answer.message
        return step
    step["status"] = answer.status
    # A free answer's body is the merchant's product, and a v2 answer's means nothing.
    if answer.status >= 400 and "payment-required" not in answer.headers and answer.body:
        step["excerpt"] = excerpt(answer.body)
    return step
