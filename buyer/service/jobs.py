"""An answer that points to its result, and what each poll for that result means. No poll carries a payment."""

import time
from enum import Enum, auto
from urllib.parse import urljoin

from pydantic import Field
from yarl import URL

from buyer.service.delivery import DeclaredOutput, challenge_in, points_onward
from buyer.service.progress import JobProgress, content_among, progress_in
from catalogue.base import limits
from catalogue.base.clock import SECOND, back_off, system_clock
from catalogue.base.jsontext import dig
from catalogue.base.wire import Reply
from catalogue.model.target.reasons import ProbeReason
from crawler.net.messages import Answer, NoAnswer

_FIRST_PAUSE_MS = 100
_LONGEST_PAUSE_MS = 10 * SECOND


class Poll(Enum):
    """What the answer to one poll says of the job."""

    TROUBLE = auto()  # nothing: the poll itself failed
    WORKING = auto()
    LOCKED = auto()  # the result is behind a credential
    ELSEWHERE = auto()  # the result is on another origin
    UNCLEAR = auto()  # it holds nothing but a status, in a word that we do not know
    FAILED = auto()
    DONE = auto()


class MerchantJob(Reply):
    """Work that has begun, whose result will be at `url`. Its times are by the machine's clock, which is slept by."""

    url: str
    began_at: int
    earlier_url: str | None = Field(None, description="The one that led to `url`, and may lead to a fresh one.")
    next_at: int = 0
    polls: int = 0
    misfits: int = Field(0, description="How many final answers were not what the merchant declared.")
    progress_by: str | None = Field(None, description="How `url` has said that it is working: by `status` or `body`.")
    is_overdue: bool = Field(False, description="Whether a buyer's deadline has passed without the result.")
    is_in_doubt: bool = Field(False, description="Whether, by the last poll, the merchant may have done its part.")

    @classmethod
    def begun_by(cls, answer: Answer, asked_url: str) -> "MerchantJob | None":
        """The job that a ticket points to, if that is on the origin that was asked."""
        url = _on_origin(answer.headers.get("location", ""), asked_url)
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

    def read(self, answer: Answer | NoAnswer, declared: DeclaredOutput) -> Poll:
        """Takes in the answer to a poll."""
        self.polls += 1
        self.is_in_doubt = False
        self._put_off(answer)
        if isinstance(answer, NoAnswer):
            return Poll.TROUBLE
        if answer.status == 202:
            self.progress_by = "status"
            return self._move(answer.headers.get("location") or self.url)
        if points_onward(answer):
            return self._move(answer.headers["location"])
        if not 200 <= answer.status < 300:
            return self._refused(answer)
        if answer.body_fault and answer.body_fault is not ProbeReason.BODY_TOO_LARGE:
            return Poll.TROUBLE
        return self._stated(progress_in(answer.body), declared)

    def _move(self, location: str) -> Poll:
        moved = _on_origin(location, self.url)
        if moved is None:
            return Poll.ELSEWHERE
        if moved != self.url:
            self.earlier_url, self.url, self.progress_by = self.url, moved, None
        return Poll.WORKING

    def _refused(self, answer: Answer) -> Poll:
        """A 403 may be a firewall's, which passes, or a demand for a credential."""
        wants_sign_in = dig(challenge_in(answer), "extensions", "sign-in-with-x") is not None
        if answer.status == 401 or wants_sign_in or "www-authenticate" in answer.headers:
            return Poll.LOCKED
        self.is_in_doubt = answer.status == 403
        if self.earlier_url and answer.status in (403, 404, 410):  # a signed link expires
            self.url, self.earlier_url = self.earlier_url, self.url
        return Poll.TROUBLE

    def _stated(self, progress: JobProgress, declared: DeclaredOutput) -> Poll:
        stage, content = progress.stage, progress.content
        if stage == "failed":
            is_of_the_job = not content or self.progress_by == "body" or progress.has_error
            return Poll.FAILED if is_of_the_job else Poll.DONE
        promised = content_among(declared.members)
        if stage is None or (promised and promised <= content):
            return Poll.DONE
        if stage == "working" and not (content and self.progress_by == "status"):
            self.progress_by, self.is_in_doubt = "body", bool(content)
            return Poll.WORKING
        if stage == "finished" and progress.link and not content:
            return self._move(progress.link)
        return Poll.UNCLEAR if stage == "other" and not content else Poll.DONE

    def _put_off(self, answer: Answer | NoAnswer) -> None:
        now = system_clock()
        asked = answer.retry_after_ms(now) if isinstance(answer, Answer) else None
        own = back_off(self.polls + 1, _FIRST_PAUSE_MS, _LONGEST_PAUSE_MS)
        self.next_at = now + max(asked or 0, own)


def _on_origin(location: str, asked: str) -> str | None:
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
