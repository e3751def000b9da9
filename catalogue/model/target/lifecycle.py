"""How probes move a target between states, and a whole origin between answering and down."""

from dataclasses import dataclass
from typing import NamedTuple

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.model.address import Address
from catalogue.model.target.pace import Activity
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Labels, Probe, Sample, StoredWarning

FAILURES_TO_LEAVE = 3
UNCONFIRMED_MS_TO_LEAVE = DAY
FAILING_MS_TO_RETIRE = 14 * DAY

FAILURES_TO_BE_DOWN = 3
FAILING_MS_TO_BE_DOWN = 12 * MINUTE
_LONG_FAILING_MS = HOUR


class Standing(NamedTuple):
    """A target's state, with the counts that decide its next one.

    `misses` counts probes since the last valid answer; `failures` those among them that got no answer, in a row.
    """

    state: State
    misses: int = 0
    failures: int = 0
    failing_since: int | None = None
    observed_at: int | None = None


@dataclass(slots=True)
class StoredTarget:
    """A target, with all that a probe's verdict reads or changes."""

    id: int
    address: Address
    standing: Standing
    domain: str
    mcp_tool: str
    labels: Labels
    method: str
    method_known: bool
    tool_id: str
    warnings: list[StoredWarning]
    worked: Sample | None
    digest: str
    successors: list[str] | None
    valid_answers: int | None
    recent_probe: bytes
    activity: Activity
    probed_at: int | None
    due_at: int | None


def advance(before: Standing, reason: ProbeReason, now: int) -> Standing:
    if reason is ProbeReason.VALID:
        return Standing(State.ADMITTED, observed_at=now)
    after = before._replace(state=reason.state, misses=before.misses + 1)
    listed = before.state is State.ADMITTED
    if reason.state is State.UNTESTED:
        confirmed_lately = now - (before.observed_at or 0) <= UNCONFIRMED_MS_TO_LEAVE
        return after._replace(state=State.ADMITTED) if listed and confirmed_lately else after
    if reason.state is not State.UNREACHABLE and reason is not ProbeReason.NOT_FOUND:
        return after._replace(failures=0, failing_since=None)
    since = now if before.failing_since is None else before.failing_since
    after = after._replace(failures=before.failures + 1, failing_since=since)
    if after.failures >= FAILURES_TO_LEAVE:
        return after._replace(state=State.RETIRED) if now - since >= FAILING_MS_TO_RETIRE else after
    return after._replace(state=State.ADMITTED) if listed and reason.state is State.UNREACHABLE else after


def counts_for_health(before: Standing, reason: ProbeReason) -> bool | None:
    """Whether the probe passed, or None if it says nothing: health starts at the first valid answer."""
    if reason is ProbeReason.VALID:
        return True
    if before.observed_at is None or reason.state in (State.UNTESTED, State.BLOCKED):
        return None
    return False


class OriginStanding(NamedTuple):
    """`failures` counts the probes of admitted routes that have failed since the origin last showed life."""

    probed_at: int = 0
    answered_at: int | None = None
    failures: int = 0
    failing_since: int | None = None
    is_down: bool = False


def advance_origin(before: OriginStanding, probe: Probe) -> OriginStanding:
    """A route that is missing counts as failing, since that is how a deleted deployment answers."""
    job, now, outcome = probe
    answered = any("status" in step for step in outcome.steps)
    after = before._replace(probed_at=now, answered_at=now if answered else before.answered_at)
    if outcome.reason is ProbeReason.VALID:
        return OriginStanding(now, now)
    if outcome.reason.state is not State.UNREACHABLE and outcome.reason is not ProbeReason.NOT_FOUND:
        is_life = answered and job.has_sold and not before.is_down
        return OriginStanding(now, now) if is_life else after
    if not job.is_admitted:
        return after
    since = now if before.failing_since is None else before.failing_since
    failures = before.failures + 1
    is_down = before.is_down or (failures >= FAILURES_TO_BE_DOWN and now - since >= FAILING_MS_TO_BE_DOWN)
    return after._replace(failures=failures, failing_since=since, is_down=is_down)


def has_come_back(before: OriginStanding, after: OriginStanding) -> bool:
    """Whether it answers again after it was down, or after it had long been failing."""
    had_long_failed = before.failing_since is not None and after.probed_at - before.failing_since > _LONG_FAILING_MS
    return (before.is_down and not after.is_down) or (had_long_failed and after.failing_since is None)
