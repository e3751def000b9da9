"""Probing one URL now, for a person, and storing nothing."""

from itertools import chain

from catalogue.clock import moment, system_clock
from catalogue.errors import InputError
from catalogue.identity import tool_id
from catalogue.jsontext import JsonError, parse_strict
from catalogue.reasons import Reason
from catalogue.targets import Hints, Job, Outcome, Sample
from catalogue.verdicts import Verdict, advice, quoted_input
from crawler.blocks import Blocks
from crawler.fetcher import Fetcher
from crawler.guard import Guard
from crawler.seed_tables import address_of, method_of
from crawler.seeds import Seeds
from crawler.visit import OriginVisit, visit


async def check(
    url: str, method: str | None, body: str | None, seeds: Seeds, guard: Guard, timeout_seconds: float
) -> Verdict:
    job = _job(url, method, body, seeds, guard)
    async with Fetcher(guard, timeout_seconds) as fetcher:
        return _verdict(job, await visit(job, OriginVisit(), Blocks(seeds.rules), fetcher.send, system_clock))


def _job(url: str, method: str | None, body: str | None, seeds: Seeds, guard: Guard) -> Job:
    """What is asked for by hand has the standing of a seed."""
    try:
        address = guard.upgraded(address_of(url if "://" in url else f"https://{url}"))
        method = method_of(method) if method else "POST" if body else None
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        hints = Hints(sample=Sample(body=parse_strict(body))) if body else Hints()
    except JsonError as error:
        raise InputError(f"--body is not valid JSON: {error}") from None
    for seed in chain.from_iterable(seeds.resources.values()):
        if seed.address.url in (address.url, "http" + address.url[5:]) and method in (None, seed.method):
            return Job(address, seed.method, seed.mcp_tool, hints or seed.hints, labelled=bool(seed.labels))
    return Job(address, method, hints=hints)


def _verdict(job: Job, outcome: Outcome) -> Verdict:
    method, now = outcome.method or job.method or "GET", moment(system_clock())
    offered = ("name", "description", "tags", "accepts", "input_schema", "output_schema") if outcome.terms else ()
    return Verdict(
        url=job.address.url,
        method=method,
        state=outcome.reason.state,
        reason=outcome.reason,
        fix=outcome.reason.fix or None,
        warnings=advice(outcome.warnings),
        tool_id=tool_id(method, job.address, job.mcp_tool),
        mcp_tool=job.mcp_tool or None,
        provider=job.address.provider,
        quoted_for=quoted_input(dict(outcome.worked or {})),
        probed_at=now,
        observed_at=now if outcome.reason is Reason.VALID else None,
        **{name: getattr(outcome.terms, name) for name in offered},
        **outcome.detail,
    )
