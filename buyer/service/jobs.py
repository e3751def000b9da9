"""A paid answer that points to its result, and when to ask for that next. Nothing here carries a payment."""

import json
import time
from urllib.parse import urljoin

from yarl import URL

from catalogue.base import limits
from catalogue.base.clock import SECOND, system_clock
from catalogue.base.jsontext import as_object
from catalogue.base.wire import Reply
from crawler.net.messages import Answer, NoAnswer

TICKET_STATUSES = (202, 303)
_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING_TROUBLE = (408, 425, 429, 500, 502, 503, 504)
_WORKING = ("accepted", "pending", "queued", "running", "processing", "in_progress", "inprogress", "notstarted")
_FAILED = ("failed", "error", "cancelled", "canceled")
_STATUS_DOCUMENT_BYTES = 64 * 1024
_FIRST_PAUSE_MS = 100
_LONGEST_PAUSE_MS = 10 * SECOND


class Job(Reply):
    """Work that was paid for, whose result will be at `url`.

    Its times are by the machine's own clock, since they are slept for. `is_overdue` means that a buyer's deadline has
    passed without the result.
    """

    url: str
    began_at: int
    next_at: int = 0
    polls: int = 0
    is_overdue: bool = False

    @classmethod
    def begun_by(cls, answer: Answer, paid_url: str) -> "Job | None":
        """The job that a paid answer points to, if that is on the origin that was paid."""
        url = _location_on_origin(answer, paid_url) if answer.status in TICKET_STATUSES else None
        if url is None:
            return None
        job = cls(url=url, began_at=system_clock() - answer.latency_ms)
        job._put_off(answer)
        return job

    @property
    def age_ms(self) -> int:
        return max(0, system_clock() - self.began_at)

    @property
    def has_lapsed(self) -> bool:
        return self.age_ms > limits.PAID_JOB_SECONDS * SECOND

    def wait_for_turn(self, deadline: float) -> bool:
        """Sleeps until the merchant may be asked. False, at once, if that is past `deadline` on the monotonic clock."""
        pause = max(0, self.next_at - system_clock()) / SECOND
        if time.monotonic() + pause >= deadline:
            return False
        time.sleep(pause)
        return True

    def goes_on_after(self, answer: Answer | NoAnswer) -> bool:
        """Takes in the answer to a poll. False means that it is the final one."""
        self.polls += 1
        if isinstance(answer, Answer) and not self._is_interim(answer):
            return False
        self._put_off(answer)
        return True

    def _is_interim(self, answer: Answer) -> bool:
        if answer.status in (202, *_REDIRECTS) and answer.headers.get("location"):
            moved = _location_on_origin(answer, self.url)
            self.url = moved or self.url
            return moved is not None
        return answer.status in (202, *_PASSING_TROUBLE) or _stated_progress(answer) in _WORKING

    def _put_off(self, answer: Answer | NoAnswer) -> None:
        now = system_clock()
        asked = answer.retry_after_ms(now) if isinstance(answer, Answer) else None
        own = min(_FIRST_PAUSE_MS << min(self.polls, 10), _LONGEST_PAUSE_MS)
        self.next_at = now + max(asked or 0, own)


def reports_failure(answer: Answer) -> bool:
    """Whether a job's status document says that the work failed."""
    return _stated_progress(answer) in _FAILED


def points_elsewhere(answer: Answer) -> bool:
    """Whether a job's final answer only redirects, which is then to another origin."""
    return answer.status in _REDIRECTS and bool(answer.headers.get("location"))


def _stated_progress(answer: Answer) -> str:
    """Many servers answer 200 for a job, and say in the body how far it is."""
    if answer.status != 200 or len(answer.body) > _STATUS_DOCUMENT_BYTES:
        return ""
    try:
        document = as_object(json.loads(answer.body))
    except (ValueError, RecursionError):
        return ""
    progress = document.get("status", document.get("state"))
    return progress.lower() if isinstance(progress, str) else ""


def _location_on_origin(answer: Answer, asked: str) -> str | None:
    location = answer.headers.get("location", "")
    if not location or len(location) > 4 * limits.URL_CHARS:
        return None
    if not location.isascii() or not location.isprintable():
        return None
    try:
        here = URL(asked, encoded=True)
        there = URL(urljoin(asked, location.replace(" ", "%20")), encoded=True)
        if _origin(there) != _origin(here):
            return None
    except ValueError:
        return None
    # Only the path and query are taken, so no spelling of the authority can lead anywhere else.
    return f"{here.scheme}://{here.raw_authority}{there.raw_path_qs}"


def _origin(url: URL) -> tuple[str, str, int | None]:
    return url.scheme.lower(), (url.raw_host or "").lower(), url.port
