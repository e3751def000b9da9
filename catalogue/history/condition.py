"""Whether the catalogue is being kept fresh, and if it is not, why."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from catalogue.base.clock import HOUR, moment, moment_or_none, ms_of
from catalogue.base.wire import Reply
from catalogue.model.target.reports import Backlog, OwnHealth, SourceReport
from catalogue.model.units import counted, time_span

BEHIND_AFTER_MS = HOUR

Finding = Literal["healthy", "behind", "network_down", "no_crawler", "failing", "refused", "empty"]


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
