"""Change events sent to the operator's addresses, as Standard Webhooks advises: signed, and at least once."""

import asyncio
import base64
import hashlib
import hmac
import logging
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import httpx

from catalogue.base.clock import DAY, HOUR, MINUTE, SECOND, back_off
from catalogue.base.errors import InputError
from catalogue.gates.gates import NO_GATES, Gates
from catalogue.history.events import Event
from catalogue.store.crawl.outbox import KINDS, Outbox, Receiver, SetAside, of_kinds
from catalogue.store.db.database import Connection
from catalogue.store.read.dossiers import last_event_id
from catalogue.store.read.filters import events_offered
from crawler.net.messages import Answer
from scheduler.context import Context

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 20
_LOOK_FOR_STOP_SECONDS = 0.2
_LONGEST_BACK_OFF_MS = 5 * MINUTE
_SHORTEST_SECRET = 16
# These blame the one event. Any other failure may be the receiver's, so the event first keeps its place in line.
_ABOUT_THE_EVENT = (400, 409, 413, 415, 422)
_OVERLOADED = (429, 502, 503, 504)
_TRIES_IN_LINE = 3
_TRIES_IN_LINE_WHEN_AWAY = 10
# The specification's schedule, and then daily for a month, which is as long as events are sure to be kept.
_WAITS_ASIDE_MS = (5 * SECOND, 5 * MINUTE, 30 * MINUTE, *(hours * HOUR for hours in (2, 5, 10, 14, 20)), *[DAY] * 28)


class _Result(NamedTuple):
    """`status` is None if no answer came."""

    status: int | None
    said: str
    retry_after_ms: int = 0

    @property
    def is_taken(self) -> bool:
        return self.status is not None and httpx.codes.is_success(self.status)

    @property
    def tries_in_line(self) -> int:
        if self.status in _ABOUT_THE_EVENT:
            return 1
        return _TRIES_IN_LINE_WHEN_AWAY if self.status is None or self.status in _OVERLOADED else _TRIES_IN_LINE


class _Parcel(NamedTuple):
    """`aside` is None for an event that is in line."""

    event: Event
    aside: SetAside | None = None


@dataclass
class Webhook:
    """Signed as the Standard Webhooks specification has it, so that its libraries can verify."""

    url: str = field(repr=False)
    key: bytes = field(repr=False)
    # It hears nothing of what these stop.
    within: Gates = NO_GATES
    kinds: Sequence[str] = ()

    @property
    def _outbox(self) -> Outbox:
        name = "webhook:" + hashlib.sha256(self.url.encode()).hexdigest()[:32]
        return Outbox(name, events_offered(self.within) & of_kinds(self.kinds))

    @property
    def _title(self) -> str:
        """The rest of its URL may hold a token."""
        return f"The webhook at {httpx.URL(self.url).host}"

    def register(self, connection: Connection) -> None:
        """A new address hears of what happens from now on."""
        self._outbox.open(connection)
        if self._outbox.receiver(connection).is_gone:
            self._say_that_it_is_gone()

    async def deliver(self, context: Context, should_stop: Callable[[], bool]) -> None:
        """Nothing is noted until it has been answered, so a crash repeats an event and never skips one."""
        while not should_stop() and (parcels := await asyncio.to_thread(self._waiting, context)):
            async with httpx.AsyncClient(timeout=None) as client:  # `_send` times the whole exchange
                for parcel in parcels:
                    sending = asyncio.create_task(self._send(client, parcel.event))
                    while not sending.done() and not should_stop():
                        await asyncio.wait([sending], timeout=_LOOK_FOR_STOP_SECONDS)
                    if sending.cancel():
                        await asyncio.wait([sending])
                        return
                    if not await context.write(self._note, parcel, sending.result(), context.clock()):
                        return

    def _waiting(self, context: Context) -> list[_Parcel]:
        outbox, now = self._outbox, context.clock()
        with context.database.read() as connection:
            receiver, place, last = outbox.receiver(connection), outbox.place(connection), last_event_id(connection)
            if receiver.is_gone or now < receiver.not_before <= now + DAY:
                return []
            due = outbox.due_again(connection, now, DAY)
            again = {aside: outbox.event(connection, aside.event_id) for aside in due}
            in_line = [] if place is None else outbox.after(connection, place)
        unwanted = [aside for aside, event in again.items() if event is None]
        if unwanted or (not in_line and place != last):
            with context.database.write() as connection:
                for aside in unwanted:
                    outbox.remove(connection, aside)
                    log.warning("%s is not sent event %d again: it is gone or left out.", self._title, aside.event_id)
                if not in_line:
                    outbox.move_past(connection, last)
        return [*map(_Parcel, in_line), *(_Parcel(event, aside) for aside, event in again.items() if event)]

    def _note(self, connection: Connection, parcel: _Parcel, result: _Result, now: int) -> bool:
        """Whether the next event may be sent at once."""
        outbox, event_id = self._outbox, parcel.event.id
        before = outbox.receiver(connection)
        if result.status == httpx.codes.GONE:
            outbox.save_receiver(connection, before._replace(is_gone=1))
            self._say_that_it_is_gone()
            return False
        tries = before.tries
        if parcel.aside:
            outbox.remove(connection, parcel.aside)
            self._set_aside_unless_taken(connection, event_id, parcel.aside.tries, result, now)
        elif result.is_taken or tries + 1 >= result.tries_in_line:
            outbox.move_past(connection, event_id)
            self._set_aside_unless_taken(connection, event_id, 0, result, now)
            tries = 0
        else:
            log.warning("%s failed (%s), and will be tried again.", self._title, result.said)
            tries += 1
        # An event that is refused once more says nothing new about the receiver, unless that is away.
        is_events_fault = result.status in _ABOUT_THE_EVENT or (parcel.aside and result.tries_in_line == _TRIES_IN_LINE)
        if result.is_taken or (is_events_fault and not result.retry_after_ms):
            outbox.save_receiver(connection, Receiver(tries=tries))
            return True
        pause = back_off(before.failures + 1, 2 * SECOND, _LONGEST_BACK_OFF_MS)
        wait = max(_jittered(pause), result.retry_after_ms)
        outbox.save_receiver(connection, Receiver(before.failures + 1, tries, now + wait))
        return False

    def _set_aside_unless_taken(
        self, connection: Connection, event_id: int, tries: int, result: _Result, now: int
    ) -> None:
        if result.is_taken:
            return
        if tries == len(_WAITS_ASIDE_MS):
            log.error("%s never took event %d (%s), which is not sent again.", self._title, event_id, result.said)
            return
        log.warning("%s did not take event %d (%s), which will be sent again.", self._title, event_id, result.said)
        self._outbox.set_aside(connection, SetAside(event_id, tries + 1, now + _jittered(_WAITS_ASIDE_MS[tries])))

    def _say_that_it_is_gone(self) -> None:
        log.error("%s answered 410, so nothing more is sent to it. To start again, change its URL.", self._title)

    async def _send(self, client: httpx.AsyncClient, event: Event) -> _Result:
        name, timestamp, body = f"evt_{event.id}", int(time.time()), event.model_dump_json()
        signature = base64.b64encode(hmac.digest(self.key, f"{name}.{timestamp}.{body}".encode(), "sha256")).decode()
        headers = {"webhook-id": name, "webhook-timestamp": str(timestamp), "webhook-signature": f"v1,{signature}"}
        headers["content-type"] = "application/json"
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                client.stream("POST", self.url, content=body, headers=headers) as reply,
            ):
                wait = Answer(reply.status_code, dict(reply.headers)).retry_after_ms(timestamp * SECOND)
                return _Result(reply.status_code, f"status {reply.status_code}", wait or 0)
        except (httpx.HTTPError, TimeoutError) as error:
            return _Result(None, type(error).__name__)


def _jittered(wait_ms: int) -> int:
    return int(wait_ms * random.uniform(0.8, 1))


def configure(
    urls: Sequence[str], secret: str | None, within: Gates = NO_GATES, kinds: Sequence[str] = ()
) -> list[Webhook]:
    if not set(kinds) <= set(KINDS):
        raise InputError(f"--webhook-kind must be one of {', '.join(KINDS)}.")
    if not urls:
        return []
    if len(secret := (secret or "").strip()) < _SHORTEST_SECRET:
        raise InputError(f"--webhook needs TOLLMAP_WEBHOOK_SECRET, of {_SHORTEST_SECRET} characters or more.")
    try:
        key = base64.b64decode(secret[6:], validate=True) if secret.startswith("whsec_") else secret.encode()
        if not all(url.scheme in ("http", "https") and url.host for url in map(httpx.URL, urls)):
            raise InputError("--webhook must be an http:// or https:// URL.")
    except (ValueError, httpx.InvalidURL):
        raise InputError("A --webhook URL is malformed, or the secret after whsec_ is not base64.") from None
    return [Webhook(url, key, within, tuple(kinds)) for url in urls]
