"""Change events sent to the operator's addresses: signed, in order, and at least once."""

import base64
import hashlib
import hmac
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import httpx

from catalogue.base.errors import InputError
from catalogue.gates.gates import NO_GATES, Gates
from catalogue.history.events import ALL_EVENTS, Event
from catalogue.store import counters
from catalogue.store.database import Connection
from catalogue.store.dossiers import events_where, last_event_id
from catalogue.store.lookup import events_matching
from catalogue.store.offered import events_offered
from scheduler.context import Context

log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 300
_SHORTEST_SECRET = 16


@dataclass
class Webhook:
    """Signed as the Standard Webhooks specification has it, so that its libraries can verify."""

    url: str = field(repr=False)
    key: bytes = field(repr=False)
    failures: int = 0
    not_before: float = 0
    # It hears nothing of what these stop.
    within: Gates = NO_GATES

    @property
    def _counter(self) -> str:
        return "webhook:" + hashlib.sha256(self.url.encode()).hexdigest()[:32]

    def register(self, connection: Connection) -> None:
        """A new address hears of what happens from now on."""
        if counters.counter(connection, self._counter) is None:
            counters.set_counter(connection, self._counter, last_event_id(connection))

    async def deliver(self, context: Context, should_stop: Callable[[], bool]) -> None:
        """Its place moves only after a 2xx, so a crash repeats an event and never skips one."""
        if time.monotonic() < self.not_before or not (waiting := await context.read(self._waiting)):
            return
        async with httpx.AsyncClient(timeout=5) as client:
            while waiting and not should_stop():
                if failure := await self._send(client, event := waiting.pop(0)):
                    self.failures += 1
                    self.not_before = time.monotonic() + min(2 ** min(self.failures, 20), _LONGEST_WAIT_SECONDS)
                    log.warning(
                        "The webhook at %s failed (%s), and will be tried again.", httpx.URL(self.url).host, failure
                    )
                    return
                self.failures = 0
                await context.write(counters.set_counter, self._counter, event.id)
                waiting = waiting or await context.read(self._waiting)

    def _waiting(self, connection: Connection) -> list[Event]:
        later = events_matching(ALL_EVENTS, counters.counter(connection, self._counter) or 0)
        return events_where(connection, later, events_offered(self.within), limit=100)

    async def _send(self, client: httpx.AsyncClient, event: Event) -> str | None:
        name, timestamp, body = f"evt_{event.id}", str(int(time.time())), event.model_dump_json()
        signature = base64.b64encode(hmac.digest(self.key, f"{name}.{timestamp}.{body}".encode(), "sha256")).decode()
        headers = {"webhook-id": name, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signature}"}
        try:
            async with client.stream(
                "POST", self.url, content=body, headers=headers | {"content-type": "application/json"}
            ) as reply:
                return None if reply.is_success else f"status {reply.status_code}"
        except httpx.HTTPError as error:
            return type(error).__name__


def configure(urls: Sequence[str], secret: str | None, within: Gates = NO_GATES) -> list[Webhook]:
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
    return [Webhook(url, key, within=within) for url in urls]
