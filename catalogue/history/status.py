"""Whether the catalogue is being kept fresh, and what will happen next to one target or manifest."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from catalogue.base.clock import HOUR, MINUTE, moment, moment_or_none, ms_of
from catalogue.base.wire import Reply
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.reports import Backlog, OwnHealth, SourceReport
from catalogue.model.units import counted, time_span

BEHIND_AFTER_MS = HOUR

Finding = Literal["healthy", "behind", "network_down", "no_crawler", "failing", "refused", "empty"]

# What is due this soon counts as queued. A submission makes a target due within a minute.
_SOON_MS = MINUTE


class Vitals(NamedTuple):
    """`held_back` counts the due targets that their provider's budget holds.

    `failing` counts the origins that sold and have lately stopped, and `answering` those that still do.
    `refusing` counts the origins that turn our probes away, and `asked` those together with all that do not.
    """

    admitted: int
    last_valid_at: int | None
    answering: int
    failing: int
    held_back: int
    refusing: int
    asked: int


class Condition(Reply):
    verdict: Finding
    cause: str
    troubles: list[str] = Field(description="What is wrong with the sources and the seeds, whatever the verdict.")
    last_valid_at: datetime | None = Field(description="When a probe last got a valid 402.")


def condition_of(
    vitals: Vitals, crawler: OwnHealth, backlog: Backlog, sources: Sequence[SourceReport], now: int
) -> Condition:
    verdict, cause = _finding(vitals, crawler, backlog, now)
    troubles = [_trouble(source) for source in sources if source.status == "failed"]
    troubles += [source.alarm for source in sources if source.alarm]
    return Condition(
        verdict=verdict, cause=cause, troubles=troubles, last_valid_at=moment_or_none(vitals.last_valid_at)
    )


def _finding(vitals: Vitals, crawler: OwnHealth, backlog: Backlog, now: int) -> tuple[Finding, str]:
    """The gravest that holds."""

    def ago(time: datetime) -> str:
        return f"{time_span(now - ms_of(time))} ago"

    if crawler.active_at is None:
        return (
            "no_crawler",
            "No crawl has ever run on this catalogue. Start `tollmap run`, or `tollmap crawl` from cron.",
        )
    if not crawler.is_alive(now):
        return (
            "no_crawler",
            f"The crawler was last seen {ago(crawler.active_at)}. It has stopped, or cannot write to the database.",
        )
    if crawler.network_down_since:
        return (
            "network_down",
            f"No host has answered since {ago(crawler.network_down_since)}. Failed probes are held against nobody.",
        )
    if vitals.failing > vitals.answering:
        total = vitals.failing + vitals.answering
        return (
            "failing",
            f"{vitals.failing:,} of the {counted(total, 'site')} that were selling failed the latest probe.",
        )
    if 2 * vitals.refusing > vitals.asked:
        return (
            "refused",
            f"{vitals.refusing:,} of {counted(vitals.asked, 'site')} refused our latest probe, limited its rate or put"
            " another page in the paywall's place, so their terms are not being confirmed. This machine's address or"
            " User-Agent may be blocked, or a proxy may be answering for them.",
        )
    if backlog.age_seconds * 1000 > BEHIND_AFTER_MS:
        return "behind", _why_behind(vitals, backlog)
    if not vitals.admitted:
        waiting = (
            f"{counted(backlog.due, 'target')} must still be probed."
            if backlog.due
            else "The sources and verdicts below say why."
        )
        return "empty", f"No target is admitted. {waiting}"
    return (
        "healthy",
        f"The crawler was at work {ago(min(crawler.active_at, moment(now)))}, and no probe is more than an hour late.",
    )


def _why_behind(vitals: Vitals, backlog: Backlog) -> str:
    said = f"The oldest of {counted(backlog.due, 'due target')} has waited {time_span(backlog.age_seconds * 1000)}."
    if vitals.held_back:
        said += f" A provider's daily budget (`--daily-budget`) holds back {vitals.held_back:,}."
    if vitals.held_back < backlog.due:
        said += " The crawler is not keeping up: give it more time, a higher `--host-rate` or more workers."
    return said


def _trouble(source: SourceReport) -> str:
    if source.kind == "seeds":
        return f"The seeds have a mistake, so the last good ones are in force: {source.message}"
    return f"{source.source} cannot be read ({source.reason}): {source.message}"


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
    ProbeReason.OPERATOR_BLOCK: "The operator leaves it out, so a new probe would change nothing.",
    ProbeReason.NOT_PERMITTED: "It is probed only once the operator names it in a seed file.",
}
_RAN = (
    "Our unpaid request really ran, so we do not send it again until the operator runs `tollmap crawl --recheck URL`."
)


def is_in_operators_hands(reason: ProbeReason, due_at: object) -> bool:
    return reason in _ONLY_THE_OPERATOR or due_at is None


def prospect_of_target(reason: ProbeReason, wait: Wait, crawler: OwnHealth, backlog: Backlog, now: int) -> Prospect:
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
        return Prospect(
            f"Its next probe waits for the operator's next crawl. The last was at {_when(crawler.active_at)}."
        )
    if backlog.age_seconds * 1000 > 2 * _SOON_MS:
        longest = time_span(backlog.age_seconds * 1000)
        return Prospect(f"It is queued among {counted(backlog.due, 'target')}, and the first has waited {longest}.")
    return Prospect("It is queued, and should have its turn within two minutes.", is_imminent=True)


def _when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
