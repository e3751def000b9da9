"""How a probe's outcome moves a target between states."""

from typing import NamedTuple

from catalogue.base.clock import DAY
from catalogue.model.reasons import Reason, State

FAILURES_TO_LEAVE = 3
UNCONFIRMED_MS_TO_LEAVE = DAY
FAILING_MS_TO_RETIRE = 14 * DAY


class Standing(NamedTuple):
    """A target's state, with the counts that decide its next one.

    `misses` counts probes since the last valid answer; `failures` those among them that got no answer, in a row.
    """

    state: State
    misses: int = 0
    failures: int = 0
    failing_since: int | None = None
    observed_at: int | None = None


def advance(before: Standing, reason: Reason, now: int) -> Standing:
    if reason is Reason.VALID:
        return Standing(State.ADMITTED, observed_at=now)
    after = before._replace(state=reason.state, misses=before.misses + 1)
    listed = before.state is State.ADMITTED
    if reason.state is State.UNTESTED:
        confirmed_lately = now - (before.observed_at or 0) <= UNCONFIRMED_MS_TO_LEAVE
        return after._replace(state=State.ADMITTED) if listed and confirmed_lately else after
    if reason.state is not State.UNREACHABLE and reason is not Reason.NOT_FOUND:
        return after._replace(failures=0, failing_since=None)
    since = now if before.failing_since is None else before.failing_since
    after = after._replace(failures=before.failures + 1, failing_since=since)
    if after.failures >= FAILURES_TO_LEAVE:
        return after._replace(state=State.RETIRED) if now - since >= FAILING_MS_TO_RETIRE else after
    return after._replace(state=State.ADMITTED) if listed and reason.state is State.UNREACHABLE else after


def counts_for_health(before: Standing, reason: Reason) -> bool | None:
    """Whether the probe passed, or None if it says nothing: health starts at the first valid answer."""
    if reason is Reason.VALID:
        return True
    if before.observed_at is None or reason.state in (State.UNTESTED, State.BLOCKED):
        return None
    return False
