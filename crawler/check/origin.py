"""Checking every route that an origin's manifests name."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from dataclasses import replace

from pydantic import Field

from catalogue.base import limits
from catalogue.base.clock import system_clock
from catalogue.base.wire import Reply
from catalogue.model.address import Address, is_loopback
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Nomination, Outcome, Probe, ProbeJob, Trust
from catalogue.model.target.verdicts import Verdict
from crawler.check.route import Case, checking_access, verdict_of
from crawler.net.engine import NetworkAccess, run_spider
from crawler.net.guard import Guard
from crawler.net.pacer import Pacer
from crawler.probe.spider import ProbeSpider
from crawler.sources.reading import Nominations, Source, SourceReading
from crawler.sources.spiders import ManifestSpider

_REQUESTS_A_SECOND = 2
_REQUESTS_A_SECOND_ON_LOOPBACK = 200
_AT_ONCE = 8
_PLACES_NAMED = 20
_SKIPPED = {
    "other_provider": "name another provider's URL, which only that provider's own manifest may",
    "invalid_url": 'are malformed; write each as "GET /path", "/path" or a whole URL',
}
_UNPROBED = {
    "unpriced": (
        ProbeReason.NOT_PERMITTED,
        "it may answer 402 and states no price, so it was not asked, in case it is free and would run",
        "State its price in x-payment-info, or a price of 0 if it is free.",
    ),
    "free_elsewhere": (
        ProbeReason.NOT_PERMITTED,
        "it has a price in one place and is free in another, so it was not asked",
        "State the same price wherever it is named.",
    ),
    "other_protocol": (
        ProbeReason.OTHER_PROTOCOL,
        "its x-payment-info does not name x402, so it was not asked",
        "Offer x402 as well, and add it to `protocols`.",
    ),
}


class OriginCheck(Reply):
    origin: str
    problems: list[str] = Field(description="What is wrong with the manifests.")
    verdicts: list[Verdict]

    def passes(self, *, strict: bool) -> bool:
        return not self.problems and all(passes(verdict, strict=strict) for verdict in self.verdicts)


def passes(verdict: Verdict, *, strict: bool) -> bool:
    return verdict.state is State.ADMITTED and not (strict and verdict.warnings)


async def check_origin(case: Case, guard: Guard, timeout_seconds: float) -> OriginCheck:
    """A site with no manifest may still sell at its root, so that is asked too, and counts only if it answers 402."""
    origin = case.job.address
    rate = _REQUESTS_A_SECOND_ON_LOOPBACK if is_loopback(origin.host) else _REQUESTS_A_SECOND
    async with checking_access(case, guard, timeout_seconds, Pacer(rate, _AT_ONCE, system_clock)) as network:
        reading, nominations = await _read_manifests(origin, network)
        report = reading.report
        problems = _problems(reading)
        if len(nominations) > limits.CHECKED_ROUTES:
            problems.append(
                f"Only the first {limits.CHECKED_ROUTES:,} of its {len(nominations):,} routes were checked."
            )
        jobs = [
            _job(nomination, guard, internal=network.blocks.internal.vouch_for(origin.url, nomination.address))
            for nomination in nominations[: limits.CHECKED_ROUTES]
        ]
        posted = {job.address for job in jobs if job.method == "POST"}
        jobs = [replace(job, post_reason=ProbeReason.QUEUED) if job.address in posted else job for job in jobs]
        verdicts = await _probe(jobs, network, guard)
        if report.reason == "no_manifest" and not report.fetched:
            root = await _probe([replace(case.job, method="GET")], network, guard)
            if verdicts := [one for one in root if any(step.status == 402 for step in one.steps)]:
                problems = []
    verdicts += [_unprobed(route, why, guard) for route, why in reading.unprobed[: limits.CHECKED_ROUTES]]
    return OriginCheck(origin=origin.origin, problems=problems, verdicts=verdicts)


def _unprobed(route: Nomination, why: str, guard: Guard) -> Verdict:
    reason, message, fix = _UNPROBED[why]
    return verdict_of(_job(route, guard), Outcome(reason, message)).model_copy(update={"fix": fix})


async def _read_manifests(origin: Address, network: NetworkAccess) -> tuple[SourceReading, list[Nomination]]:
    reading, found = SourceReading(Source(origin, "origin"), {}), list[Nomination]()

    async def nominate(batch: Nominations) -> Counter[str]:
        routes = [nomination for nomination in batch.nominations if not nomination.only_lends]
        found.extend(routes)
        return Counter(new=len(routes))

    async def finish(_: SourceReading) -> None:
        pass

    await run_spider(
        ManifestSpider,
        network=network,
        readings=deque([reading]),
        nominate=nominate,
        finish=finish,
        is_stand_in=is_loopback(origin.host),
    )
    return reading, found


def _problems(reading: SourceReading) -> list[str]:
    report = reading.report
    problems = [
        f"{count:,} of its manifests' entries {_SKIPPED.get(why, f'cannot be read ({why})')}."
        + "".join(f" Not asked: {place[:200]!a}." for place in reading.skipped_places[why][:_PLACES_NAMED])
        for why, count in report.skipped.items()
        if why != "free" and why not in _UNPROBED
    ]
    if report.reason == "no_manifest":
        problems.append(
            f"Its routes cannot be found: {report.message}. Publish one of those, as in"
            ' {"resources": ["GET /weather"]}, or check a paid route by its own URL.'
            " In OpenAPI, mark each paid operation with x-payment-info."
        )
    elif report.reason:
        problems.append(f"Its manifests cannot be read ({report.reason}): {report.message}.")
    elif not report.usable and list(report.skipped) == ["free"]:
        problems.append("Its manifests name only free routes.")
    return problems


def _job(nomination: Nomination, guard: Guard, *, internal: bool = False) -> ProbeJob:
    address = nomination.address if internal else guard.upgraded(nomination.address)
    job = ProbeJob(
        address, nomination.method, nomination.mcp_tool, nomination.hints, Trust.ORIGIN, hops=nomination.hops
    )
    return replace(job, internal=internal)


async def _probe(jobs: list[ProbeJob], network: NetworkAccess, guard: Guard) -> list[Verdict]:
    """In the manifests' order, and then what those led to, with the route that did so as its `source`."""
    verdicts: dict[str, Verdict] = {}
    settled: set[tuple[str, str | None]] = set()
    led_from: dict[str, str] = {}
    while jobs:
        probes = list(zip(jobs, await _outcomes(jobs, network), strict=True))
        settled |= {(job.address.url, job.method) for job, outcome in probes if outcome.successor is None}
        later: dict[tuple[str, str | None], ProbeJob] = {}
        for job, outcome in probes:
            if outcome.successor is None:
                verdict = verdict_of(job, outcome)
                verdict.source = led_from.get(job.address.url)
                verdicts.setdefault(verdict.tool_id, verdict)
                continue
            # It has moved, or is one case of a template. A circle of redirects ends at the limit on hops.
            successor = replace(_job(outcome.successor, guard), trust=outcome.successor_trust)
            if (successor.address.url, successor.method) not in settled:
                later[successor.address.url, successor.method] = successor
                led_from.setdefault(successor.address.url, led_from.get(job.address.url, job.address.url))
        jobs = list(later.values())
    return list(verdicts.values())


async def _outcomes(jobs: list[ProbeJob], network: NetworkAccess) -> list[Outcome]:
    ended: dict[int, Outcome] = {}

    async def batches() -> AsyncIterator[list[ProbeJob]]:
        yield [replace(job, target_id=number) for number, job in enumerate(jobs)]

    async def save(probes: list[Probe]) -> None:
        ended.update((probe.target_id, probe.outcome) for probe in probes)

    await run_spider(ProbeSpider, network=network, jobs=batches(), save=save, claims=lambda _: asyncio.sleep(0))
    paused = Outcome(ProbeReason.RATE_LIMITED, "its host asked us to wait, so it was not asked")
    return [ended.get(number, paused) for number in range(len(jobs))]
