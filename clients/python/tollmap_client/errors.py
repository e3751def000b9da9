"""What can go wrong with a call. No message holds the token."""

from typing import Any

from tollmap_client.models import Fault


class TollmapError(Exception):
    """The base of every error that this package raises."""


class InputError(TollmapError):
    """A mistake in the call. The message says what it is."""


class InvalidIntent(InputError):
    """The need, the input or a constraint is wrong. `faults` names each field as the HTTP API spells it."""

    def __init__(self, message: str, faults: list[Fault]) -> None:
        super().__init__(message)
        self.faults = faults


class Refused(TollmapError):
    """The server would not answer. `error` is its code for why, or None if the refusal came from a proxy."""

    def __init__(self, message: str, status: int, error: str | None) -> None:
        super().__init__(message)
        self.status = status
        self.error = error


class Unauthorized(Refused):
    """The server wants a token, or does not know this one."""


class RateLimited(Refused):
    """There were too many requests, from this client (429) or from all together (503 `server_busy`).

    `retry_after_seconds` is None if the reply did not say how long to wait.
    """

    def __init__(self, message: str, status: int, error: str | None, retry_after_seconds: float | None) -> None:
        super().__init__(message, status, error)
        self.retry_after_seconds = retry_after_seconds


class Unreachable(TollmapError):
    """No whole reply came: the name, the connection or TLS failed, or the time ran out."""


class BadReply(TollmapError):
    """The reply is not one that tollmap gives, such as a redirect or a proxy's error page."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NoProof(TollmapError):
    """A guarded call was paid and answered, without the receipt that the profile requires. `response` is the answer."""

    def __init__(self, message: str, response: Any) -> None:
        super().__init__(message)
        self.response = response
