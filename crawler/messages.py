"""A request to a stranger's address, and how it ended."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

from catalogue import limits
from catalogue.clock import SECOND
from catalogue.reasons import Reason


@dataclass(frozen=True, slots=True)
class Ask:
    """`until` ends the read of a stream as soon as what has arrived satisfies it."""

    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    max_body_bytes: int = limits.ANSWER_BODY_BYTES
    timeout_seconds: float | None = None
    until: Callable[[bytes], bool] | None = None


@dataclass(slots=True)
class Answer:
    """Header names are lower case, and repeats are joined by commas. `body_fault` says why the body is not whole."""

    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    latency_ms: int = 0
    body_fault: Reason | None = None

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

    reason: Reason
    message: str
    connected: bool = True


class Abandoned(Exception):
    """We held the request back or stopped waiting for it. That is no outcome: its target stays due."""


Send = Callable[[Ask], Awaitable[Answer | NoAnswer]]
