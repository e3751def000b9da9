"""How probes move a whole origin between answering and down."""

from typing import NamedTuple

from catalogue.base.clock import MINUTE
from catalogue.model.reasons import Reason, State
from catalogue.model.targets import Job, Outcome

FAILURES_TO_BE_DOWN = 3
FAILING_MS_TO_BE_DOWN = 12 * MINUTE


class OriginStanding(NamedTuple):
    """`failures` counts the probes of admitted routes that have failed since the origin last showed life."""

    probed_at: int = 0
    answered_at: int | None = None
    failures: int = 0
    failing_since: int | None = None
    is_down: bool = False


def advance_origin(before: OriginStanding, job: Job, outcome: Outcome, now: int) -> OriginStanding:
    """A route that is missing counts as failing, since that is how a deleted deployment answers."""
    answered = any("status" in step for step in outcome.steps)
    after = before._replace(probed_at=now, answered_at=now if answered else before.answered_at)
    if outcome.reason is Reason.VALID:
        return OriginStanding(now, now)
    if outcome.reason.state is not State.UNREACHABLE and outcome.reason is not Reason.NOT_FOUND:
        is_life = answered and job.has_sold and not before.is_down
        return OriginStanding(now, now) if is_life else after
    if not job.is_admitted:
        return after
    since = now if before.failing_since is None else before.failing_since
    failures = before.failures + 1
    is_down = before.is_down or (failures >= FAILURES_TO_BE_DOWN and now - since >= FAILING_MS_TO_BE_DOWN)
    return after._replace(failures=failures, failing_since=since, is_down=is_down)
