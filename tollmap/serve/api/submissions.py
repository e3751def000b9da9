"""A merchant's request to be probed. It only queues the target, with less standing than a listing has."""

import threading
import time
from collections.abc import Callable
from itertools import product
from typing import Literal

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from pydantic import Field

from catalogue.base.clock import MINUTE
from catalogue.base.errors import InputError, TollmapError
from catalogue.base.wire import Strict
from catalogue.history.status import is_in_operators_hands
from catalogue.model.address import Address, UrlError, parse_address
from catalogue.model.target.pasted import Pasted
from catalogue.model.target.targets import Nomination
from catalogue.model.target.verdicts import SUBMITTED
from catalogue.query.catalogue import Catalogue
from catalogue.store.crawl import queue, sources
from catalogue.store.crawl.intake import Intake
from catalogue.store.db.database import Connection
from catalogue.store.read import verdicts
from catalogue.store.read.filters import (
    NOT_LISTED,
    Filter,
    last_probed_by,
    target_ids,
    targets_on,
    targets_with_ids,
    targets_with_method,
    targets_with_url,
)
from catalogue.store.read.url_match import match_for

_BURST = RateLimitItemPerMinute(10, multiples=10)
_STEADY = RateLimitItemPerMinute(1)
RECHECKED_WITH_AN_ORIGIN = 100


class Submission(Strict):
    url: str = Field(
        description="A route, or a bare origin for its manifests.", examples=["https://api.example.com/weather"]
    )
    method: Literal["GET", "POST"] | None = None
    exact: bool = Field(False, description="Make this URL a target even if it looks like one call of a known route.")


class TooManySubmissions(TollmapError):
    def __init__(self, wait: float) -> None:
        self.wait_seconds = int(wait) + 1
        super().__init__(f"Too many submissions. Try again in {self.wait_seconds} seconds.")


class OnlyTheOperator(TollmapError):
    """The submission would change nothing."""


class SubmissionQueue:
    """Takes submissions at a limited rate. `upgraded` turns an address into the one that the crawler would dial."""

    def __init__(self, catalogue: Catalogue, upgraded: Callable[[Address], Address], max_provider_targets: int) -> None:
        self._catalogue, self.upgraded, self._cap = catalogue, upgraded, max_provider_targets
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._lock = threading.Lock()

    def submit(self, submission: Submission, client: str) -> Filter:
        """Gives the targets that it concerns. The origin's robots.txt is read again too, since that may be the fix."""
        try:
            address = parse_address(submission.url)
        except UrlError as error:
            raise InputError(f"url: {error}") from None
        now = self._catalogue.clock()
        self._charge(f"client {client}", f"provider {address.domain}")
        asked = Pasted.of(self.upgraded(address), submission.method)
        with self._catalogue.database.write() as connection:
            queue.forget_robots(connection, asked.address.origin)
            if asked.is_origin:
                return _submit_origin(connection, asked.address, now)
            return self._submit_route(connection, asked, submission.exact, now)

    def _submit_route(self, connection: Connection, asked: Pasted, is_exact: bool, now: int) -> Filter:
        match = match_for(connection, asked)
        wanted = targets_with_method(asked.method)
        here = match.targets & wanted
        if match.how != "case" or is_exact or not target_ids(connection, here, limit=1):
            if not Intake(self._cap).add_if_new(connection, Nomination(asked.address, asked.method), SUBMITTED, now):
                raise OnlyTheOperator(f"{asked.address.domain} already has as many targets as this catalogue keeps.")
            here = targets_with_url(asked.address.url) & wanted
        found = list(verdicts.verdicts(connection, here))
        if all(is_in_operators_hands(verdict.reason, verdict.next_probe_at) for verdict in found):
            raise OnlyTheOperator(f"It cannot be queued, because its verdict is {found[0].reason}. {found[0].fix}")
        _make_due(connection, here, now)
        return here

    def _charge(self, *keys: str) -> None:
        """Each key needs room in its burst, or else a whole minute since it last had its steady turn."""
        with self._lock:
            for key in keys:
                if not any(self._limiter.test(rate, key) for rate in (_BURST, _STEADY)):
                    raise TooManySubmissions(self._limiter.get_window_stats(_STEADY, key).reset_time - time.time())
            for key, rate in product(keys, (_BURST, _STEADY)):
                self._limiter.hit(rate, key)


def _submit_origin(connection: Connection, origin: Address, now: int) -> Filter:
    """Some of its routes that are not listed are probed again too."""
    sources.submit_origin(connection, origin, now, MINUTE)
    here = targets_on(origin)
    failing = target_ids(connection, here & NOT_LISTED, RECHECKED_WITH_AN_ORIGIN)
    _make_due(connection, targets_with_ids(failing), now)
    return here


def _make_due(connection: Connection, which: Filter, now: int) -> None:
    """Now, or in a minute for one that has just been probed."""
    queue.make_due(connection, last_probed_by(which, now - MINUTE), now)
    queue.make_due(connection, which, now + MINUTE)
