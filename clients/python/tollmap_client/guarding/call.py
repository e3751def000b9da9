"""One guarded request's dealings with the server, as queries with no I/O, so that both kinds of client share them."""

import base64
import json
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import urljoin
from weakref import WeakSet

from tollmap_client.errors import NoProof, Refused, TollmapError
from tollmap_client.models import Reservation
from tollmap_client.queries import Query, Request
from tollmap_client.replies import read

log = logging.getLogger(__name__)

# How long tollmap's own buyer waits for a paid answer.
ANSWER_SECONDS = 600
_MOST_BODY_BYTES = 1024 * 1024
_REDIRECTS_KEPT = 256
_HEADERS_JUDGED = ("content-type", "location", "payment-response")
_current: ContextVar["Call"] = ContextVar("tollmap_guarded_call")
_guarded: WeakSet[Any] = WeakSet()


class Call:
    """The request as it was really made, and the reservation for the payment that is under way."""

    def __init__(self, method: str, url: str, server: Any) -> None:
        self.method, self.url, self.server = method, url, server
        self.has_paid = False
        self.why_no_proof: str | None = None
        self._path: str | None = None
        self._chosen: Any = None
        self._stated_timeout = 0
        self._refusals: list[Refused] = []
        self._sent_at: float | None = None

    def reserve(self, context: Any) -> Query[None]:
        """Runs once the client has chosen an option. The client signs for the option's timeout, so that is lowered."""
        required, self._chosen = context.payment_required, context.selected_requirements
        if required.x402_version != 2:
            raise Refused("The guard pays only x402 version 2.", 409, "NOT_PAYABLE")
        stated = required.model_dump(mode="json", by_alias=True, exclude_none=True)
        option = self._chosen.model_dump(mode="json", by_alias=True, exclude_none=True)
        asked = {"method": self.method, "url": self.url, "option": option}
        asked |= {name: stated[name] for name in ("resource", "extensions") if name in stated}
        reservation = yield from _ask("v1/reservations", asked)
        self._path, self._sent_at = f"v1/reservations/{reservation.id}", None
        self._stated_timeout = self._chosen.max_timeout_seconds
        self._chosen.max_timeout_seconds = reservation.lifetime_seconds

    def after(self, error: Exception, required: Any) -> Any:
        """What is left to choose from after a failure to pay. If nothing is, it raises the reason that matters most."""
        if isinstance(error, Refused) and error.status in (403, 409) and self._path is None:
            self._refusals.append(error)
            if others := [option for option in required.accepts if option is not self._chosen]:
                return required.model_copy(update={"accepts": others})
        raise self._refusals[0] if self._refusals and self._path is None else error

    def signed(self, payment: Any) -> Query[None]:
        """The merchant is shown its option as it stated it."""
        self._chosen.max_timeout_seconds = payment.accepted.max_timeout_seconds = self._stated_timeout
        yield from _ask(f"{self._path}/signed", {"payload": payment.payload})
        self.has_paid, self._sent_at = True, time.monotonic()

    @property
    def is_paying(self) -> bool:
        return self._sent_at is not None

    def release(self) -> Query[None]:
        """For a reservation whose payment was never sent."""
        if self._path and not self.is_paying:
            yield Request("DELETE", self._path)

    def report(self, status: int, headers: Mapping[str, str], body: bytes | None) -> Query[None]:
        outcome = {"status": status, "headers": {name: headers[name] for name in _HEADERS_JUDGED if name in headers}}
        if body is not None and len(body) <= _MOST_BODY_BYTES:
            outcome["bodyBase64"] = base64.b64encode(body).decode()
        return self._end(outcome)

    def report_silence(self, *, timed_out: bool) -> Query[None]:
        return self._end({"timedOut": timed_out})

    def _end(self, outcome: dict[str, Any]) -> Query[None]:
        assert self._sent_at is not None
        path, latency_ms = f"{self._path}/outcome", int(1000 * (time.monotonic() - self._sent_at))
        self._path = self._sent_at = None
        self.why_no_proof = (yield from _ask(path, outcome | {"latencyMs": latency_ms})).why_no_proof

    def require_proof(self, response: Any) -> None:
        if self.why_no_proof:
            raise NoProof(f"The profile requires a receipt, but {self.why_no_proof}.", response)


class PaidRedirects:
    """Where paid answers have sent the client. Such a redirect is followed with no payment."""

    def __init__(self) -> None:
        self._urls: deque[str] = deque(maxlen=_REDIRECTS_KEPT)

    def note(self, call: Call, status: int, headers: Mapping[str, str]) -> None:
        if call.has_paid and 300 <= status < 400 and "location" in headers:
            self._urls.append(urljoin(call.url, headers["location"]))

    def take(self, url: str) -> bool:
        with suppress(ValueError):
            self._urls.remove(url)
            return True
        return False


def _ask(path: str, body: Mapping[str, Any]) -> Query[Reservation]:
    response = yield Request("POST", path, body=json.dumps(body).encode())
    try:
        return read(Reservation, response)
    except Refused as refusal:
        if refusal.error == "not_found":
            raise Refused(
                "That server does not have buying enabled.", 404, "EXTERNAL_EXECUTION_NOT_CONFIGURED"
            ) from None
        raise


def current() -> Call:
    if (call := _current.get(None)) is None:
        raise TollmapError("This x402 client is guarded, so it pays only through the HTTP client that `guard` gave.")
    return call


@contextmanager
def making(call: Call, *own_errors: type[Exception]) -> Iterator[Call]:
    """The SDK wraps every error of a payment in one of its own, so ours and the HTTP library's are taken out again."""
    token = _current.set(call)
    try:
        yield call
    except Exception as error:
        if (cause := error.__cause__) and isinstance(cause, (TollmapError, *own_errors)):
            raise cause from None
        raise
    finally:
        _current.reset(token)


def hook_once(client: Any, hook: Callable[[Any], Any]) -> None:
    if client not in _guarded:
        _guarded.add(client)
        client.on_before_payment_creation(hook)


@contextmanager
def at_best() -> Iterator[None]:
    """A server that is away must not cost the caller its paid answer, or hide another error. The amount stays held."""
    try:
        yield
    except TollmapError as error:
        log.warning("The tollmap server was not told how a payment ended. %s", error)


def is_streamed(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").startswith(
        ("text/event-stream", "application/x-ndjson", "application/jsonl")
    )
