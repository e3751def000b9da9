"""What one probe makes of a target: its new verdict, its health and the events that follow."""

from dataclasses import dataclass, replace

from catalogue.history.events import Difference, state_change
from catalogue.history.offers import listing_of
from catalogue.model.address import tool_id, url_key
from catalogue.model.health import health_sample, with_sample
from catalogue.model.payment.terms import ANSWERS_TO_TELL
from catalogue.model.target.lifecycle import StoredTarget, advance, counts_for_health
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Outcome, Probe


@dataclass(slots=True)
class TargetUpdate:
    """`ok` is whether the probe passed, or None if it says nothing about health."""

    probe: Probe
    before: StoredTarget
    after: StoredTarget
    ok: bool | None
    events: list[Difference]
    has_changed: bool

    @property
    def changes_listing(self) -> bool:
        return (self.before.standing.state is State.ADMITTED) != (self.after.standing.state is State.ADMITTED)


def target_update(
    before: StoredTarget, probe: Probe, *, terms_changed: bool, method_is_taken: bool, first_crawl_end: int | None
) -> TargetUpdate:
    """All but the next due time, which is the scheduler's to choose.

    `method_is_taken` is whether another target already has this URL with the method that the probe found.
    `first_crawl_end` is the id of the last target of the catalogue's first crawl, or None while that goes on.
    """
    at, outcome = probe.at, probe.outcome
    after = _with_verdict(before, outcome, at)
    if outcome.method and not before.method_known and not method_is_taken:
        after.method, after.method_known = outcome.method, True
        after.tool_id = before.labels.get("id", tool_id(outcome.method, before.address, before.mcp_tool))

    events = []
    was, now = before.standing.state, after.standing.state
    if was not in (now, State.PENDING):
        events.append(state_change(was, now, outcome.reason))
    has_changed = bool(events) or terms_changed
    after.activity = before.activity.then(at, changed=has_changed)
    if outcome.terms and _is_news(before, first_crawl_end):
        events.append(listing_of(outcome.terms))

    ok = counts_for_health(before.standing, outcome.reason) if outcome.steps else None
    if ok is not None:
        after.recent_probe = with_sample(before.recent_probe, health_sample(at, ok, outcome.latency_ms))
    return TargetUpdate(probe, before, after, ok, events, has_changed)


def _with_verdict(before: StoredTarget, outcome: Outcome, at: int) -> StoredTarget:
    after = replace(before, standing=advance(before.standing, outcome.reason, at))
    # A block is no probe, so one that was under way is still recorded, and with it any request that ran.
    if outcome.reason is not ProbeReason.OPERATOR_BLOCK:
        after.probed_at = at
    if outcome.reason is ProbeReason.VALID:
        after.digest, after.worked = outcome.digest, outcome.worked
        answers = (before.valid_answers or 0) + (2 if outcome.next_accepts else 1)
        after.valid_answers = min(answers, ANSWERS_TO_TELL)
    if outcome.successor:
        after.successors = sorted({*(before.successors or ()), url_key(outcome.successor.address.url)})
    if outcome.terms:
        after.warnings = outcome.warnings
    elif after.standing.state is not State.ADMITTED:
        after.warnings, after.digest = outcome.warnings, ""
    return after


def _is_news(target: StoredTarget, first_crawl_end: int | None) -> bool:
    """Whether its admission would be its first, and no part of the catalogue's first crawl."""
    if target.standing.observed_at is not None or first_crawl_end is None:
        return False
    return not (target.standing.state is State.PENDING and target.id <= first_crawl_end)
