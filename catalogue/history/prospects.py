"""What will happen next to a target or a manifest, as a merchant is told it."""

from datetime import datetime
from typing import NamedTuple

from catalogue.base.clock import MINUTE, moment
from catalogue.model.target.reasons import Reason
from catalogue.model.target.reports import Backlog, OwnHealth
from catalogue.model.units import counted, time_span

# What is due this soon counts as queued. A submission makes a target due within a minute.
_SOON_MS = MINUTE


class Wait(NamedTuple):
    """When something is due, if ever, and what holds it back."""

    due_at: int | None
    paused_until: int = 0
    is_over_budget: bool = False


class Prospect(NamedTuple):
    """`is_imminent` if it is worth looking again in a few seconds. `is_stuck` if only the operator can move it on."""

    message: str
    is_imminent: bool = False
    is_stuck: bool = False


_ONLY_THE_OPERATOR = {
    Reason.OPERATOR_BLOCK: "The operator leaves it out, so a new probe would change nothing.",
    Reason.NOT_PERMITTED: "It is probed only once the operator names it in a seed file.",
}
_RAN = (
    "Our unpaid request really ran, so we do not send it again until the operator runs `tollmap crawl --recheck URL`."
)


def is_in_operators_hands(reason: Reason, due_at: object) -> bool:
    return reason in _ONLY_THE_OPERATOR or due_at is None


def prospect_of_target(reason: Reason, wait: Wait, crawler: OwnHealth, backlog: Backlog, now: int) -> Prospect:
    if reason in _ONLY_THE_OPERATOR:
        return Prospect(_ONLY_THE_OPERATOR[reason], is_stuck=True)
    return prospect(wait, crawler, backlog, now)


def prospect(wait: Wait, crawler: OwnHealth, backlog: Backlog, now: int) -> Prospect:
    if wait.due_at is None:
        return Prospect(_RAN, is_stuck=True)
    if not crawler.is_alive(now):
        since = f"since {_when(crawler.active_at)}" if crawler.active_at else "yet"
        return Prospect(f"No crawler has run {since}, so nothing will be sent until one does.", is_stuck=True)
    if wait.paused_until > max(now, wait.due_at):
        return Prospect(f"Your host asked us to wait, so nothing is sent before {_when(moment(wait.paused_until))}.")
    if wait.due_at > now + _SOON_MS:
        return Prospect(f"We will look again after {_when(moment(wait.due_at))}.")
    if crawler.network_down_since:
        return Prospect("It is due, but our own network is down. That is not held against you.", is_stuck=True)
    if wait.is_over_budget:
        return Prospect("It is due, but your provider has had its probes for today. More go out after 00:00 UTC.")
    if not crawler.is_scheduled:
        return Prospect(f"It waits for the operator's next crawl. The last was at {_when(crawler.active_at)}.")
    if backlog.age_seconds * 1000 > 2 * _SOON_MS:
        longest = time_span(backlog.age_seconds * 1000)
        return Prospect(f"It is queued among {counted(backlog.due, 'target')}, and the first has waited {longest}.")
    return Prospect("It is queued, and should have its turn within two minutes.", is_imminent=True)


def _when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
