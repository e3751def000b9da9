"""Checking one route."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from ipaddress import ip_address
from itertools import chain
from typing import NamedTuple

from catalogue.base.clock import moment, system_clock
from catalogue.base.errors import InputError
from catalogue.base.jsontext import JsonError, parse_strict
from catalogue.history.terms import terms_by_name
from catalogue.model.address import concrete, ip_literal, is_loopback, split_address, tool_id
from catalogue.model.target.pasted import Pasted, read_pasted
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.rules import Rule
from catalogue.model.target.targets import Hints, OriginState, Outcome, ProbeJob, Sample, Trust
from catalogue.model.target.verdicts import Verdict, quoted_input, shown_warnings
from catalogue.store.crawl import queue
from catalogue.store.crawl.rules import load_rules
from catalogue.store.db.database import Database
from crawler.net.blocks import Blocks
from crawler.net.engine import NetworkAccess, run_spider
from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard
from crawler.net.origins import Origins
from crawler.net.pacer import Pacer, Unpaced
from crawler.probe.visit import VisitingSpider
from crawler.seeds.loader import Seeds
from crawler.seeds.tables import method_of

_LOCALHOST = ip_address("127.0.0.1")


class Case(NamedTuple):
    """`is_origin` is whether a whole site was named, and not the route at its root."""

    job: ProbeJob
    rules: list[Rule]
    origin: OriginState
    is_origin: bool


def guard_for(url: str, guard: Guard) -> Guard:
    """A loopback URL that the user typed needs no flag, and unlocks only itself."""
    address = read_pasted(url).address
    needs_opening = is_loopback(address.host) and not guard.permits(ip_literal(address.host) or _LOCALHOST, tls=False)
    return guard.also_permitting(address) if needs_opening else guard


def case_for(
    url: str, method: str | None, body: str | None, guard: Guard, seeds: Seeds, database: Database | None
) -> Case:
    """What a crawl would know about the URL, from the seeds or else the catalogue, with what was typed on top."""
    pasted = read_pasted(url)
    named = list(chain.from_iterable(seeds.resources.values()))
    internal = {seed.address.origin for seed in named if seed.labels.get("internal")}
    internal |= {split_address(name).origin for name in seeds.internal.names}
    address = pasted.address if pasted.address.origin in internal else guard.upgraded(pasted.address)
    try:
        method = method_of(method) if method else pasted.method or ("POST" if body else None)
        typed = Hints(sample=Sample(body=parse_strict(body))) if body else Hints()
    except JsonError as error:
        raise InputError(f"--body is not valid JSON: {error}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    known = [
        ProbeJob(address, seed.method, seed.mcp_tool, seed.hints, labelled=bool(seed.labels))
        for seed in named
        if seed.address.url in (address.url, address.url.replace("https:", "http:", 1))
    ]
    rules, origin = list(seeds.rules), OriginState()
    if database:
        with database.read() as connection:
            known += queue.jobs_at(connection, address.url)
            rules += [rule for rule in load_rules(connection) if not seeds.replace(rule)]
            origin.sells = queue.load_origins(connection, [address.origin])[address.origin].sells
    job = next((job for job in known if method in (None, job.method)), ProbeJob(address, method, trust=Trust.ORIGIN))
    trust = max(job.trust, Trust.ORIGIN) if typed else job.trust
    return Case(
        replace(
            job,
            internal=job.internal or address.origin in internal,
            hints=job.hints | typed,
            trust=trust,
            digest="",
            worked=None if typed else job.worked,
        ),
        rules,
        origin,
        is_origin=Pasted(address, method).is_origin,
    )


class _CheckSpider(VisitingSpider):
    """Visits one target, and then the route template or the POST that turns out to be listed in its place."""

    name = "check"

    job: ProbeJob
    verdicts: list[Verdict]

    async def start(self) -> AsyncIterator[Verdict]:
        job = self.job
        outcome = await self.visit(job)
        while (successor := outcome.successor) and (
            outcome.reason is ProbeReason.COLLAPSED or successor.method != job.method
        ):
            job = ProbeJob(
                successor.address,
                successor.method,
                hints=successor.hints,
                trust=outcome.successor_trust,
                hops=successor.hops,
            )
            outcome = await self.visit(job)
        self.verdicts.append(verdict_of(job, outcome))
        yield self.verdicts[-1]
        await self.items_handled()


@asynccontextmanager
async def checking_access(
    case: Case, guard: Guard, timeout_seconds: float, pacer: Pacer
) -> AsyncIterator[NetworkAccess]:
    async def load_origins(names: list[str]) -> dict[str, OriginState]:
        return {name: replace(case.origin) for name in names}

    async with Fetcher(guard, timeout_seconds) as fetcher:
        yield NetworkAccess(fetcher, pacer, Blocks(case.rules), Origins(load_origins), system_clock, asyncio.Event())


async def check(case: Case, guard: Guard, timeout_seconds: float) -> Verdict:
    verdicts: list[Verdict] = []
    async with checking_access(case, guard, timeout_seconds, Unpaced()) as network:
        await run_spider(_CheckSpider, network=network, job=case.job, verdicts=verdicts)
    return verdicts[0]


def verdict_of(job: ProbeJob, outcome: Outcome) -> Verdict:
    method, now, valid = (
        outcome.method or job.method or "GET",
        moment(system_clock()),
        outcome.reason is ProbeReason.VALID,
    )
    return Verdict(
        url=job.address.url,
        method=method,
        state=outcome.reason.state,
        reason=outcome.reason,
        fix=outcome.reason.fix or None,
        warnings=shown_warnings(outcome.warnings),
        tool_id=tool_id(method, job.address, job.mcp_tool),
        mcp_tool=job.mcp_tool or None,
        provider=job.address.domain,
        verified_url=concrete(job.address, outcome.worked or {}).url if valid else None,
        quoted_for=quoted_input(dict(outcome.worked or {})),
        probed_at=now,
        observed_at=now if valid else None,
        **(terms_by_name(outcome.terms) if outcome.terms else {}),
        **outcome.detail,
    )
