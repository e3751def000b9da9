"""A merchant's request to be probed. It only queues the target, with less standing than a listing has."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Literal

from pydantic import Field

from catalogue.base.clock import HOUR, MINUTE
from catalogue.base.errors import InputError, TollmapError
from catalogue.base.wire import Strict
from catalogue.model.address import Address, UrlError, parse_address
from catalogue.model.privacy import SUBMITTED
from catalogue.model.targets import Nomination
from catalogue.service import Catalogue
from catalogue.store import lookup, queue
from catalogue.store.intake import Intake
from catalogue.store.lookup import Condition

BURST = 10
PER_HOUR = 60
_KEYS_REMEMBERED = 100_000


class Submission(Strict):
    url: str = Field(examples=["https://api.example.com/weather"])
    method: Literal["GET", "POST"] | None = None


class TooManySubmissions(TollmapError):
    def __init__(self, wait_ms: int) -> None:
        self.wait_seconds = wait_ms // 1000 + 1
        super().__init__(f"Too many submissions. Try again in {self.wait_seconds} seconds.")


class SubmissionQueue:
    """Takes submissions at a limited rate. `upgraded` turns an address into the one that the crawler would dial."""

    def __init__(self, catalogue: Catalogue, upgraded: Callable[[Address], Address], max_provider_targets: int) -> None:
        self._catalogue, self._upgraded, self._cap = catalogue, upgraded, max_provider_targets
        self._paid_up_at: OrderedDict[str, int] = OrderedDict()
        self._lock = threading.Lock()

    def submit(self, submission: Submission, client: str) -> Condition:
        """Gives the targets that were queued."""
        try:
            address = parse_address(submission.url)
        except UrlError as error:
            raise InputError(f"url: {error}") from None
        now = self._catalogue.clock()
        self._charge(now, f"client {client}", f"provider {address.provider}")
        address = self._upgraded(address)
        here = lookup.targets_with_url(address.url)
        with self._catalogue.database.write() as connection:
            if not Intake(self._cap).add_if_new(connection, Nomination(address, submission.method), SUBMITTED, now):
                raise InputError(f"url: {address.provider} already has as many targets as this catalogue keeps")
            queue.make_due(connection, lookup.last_probed_by(here, now - MINUTE), now)
            queue.make_due(connection, here, now + MINUTE)
        return here

    def _charge(self, now: int, *keys: str) -> None:
        """Each submission puts its client and its provider a step further in debt, and time pays that off."""
        step = HOUR // PER_HOUR
        with self._lock:
            debts = {key: max(self._paid_up_at.get(key, now), now) + step for key in keys}
            if (wait := max(debts.values()) - now - BURST * step) > 0:
                raise TooManySubmissions(wait)
            for key, paid_up_at in debts.items():
                self._paid_up_at[key] = paid_up_at
                self._paid_up_at.move_to_end(key)
            while len(self._paid_up_at) > _KEYS_REMEMBERED:
                self._paid_up_at.popitem(last=False)
