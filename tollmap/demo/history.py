"""A simulated month for the demo's merchants, written through the real store so that the charts have data."""

from dataclasses import replace
from random import Random

from catalogue.base.clock import DAY, HOUR
from catalogue.model.address import parse_address
from catalogue.model.payment.terms import Terms
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Nomination, Outcome, Probe, StoredExchange, Trust
from catalogue.model.target.verdicts import Verdict
from catalogue.store.crawl import queue
from catalogue.store.crawl.intake import Intake
from catalogue.store.db import counters
from catalogue.store.db.database import Database
from scheduler.cadence import Cadence
from scheduler.probes.verdicts import record

_DAYS = 30
_EVERY_MS = 4 * HOUR


def simulate(database: Database, today: list[Verdict], now: int) -> None:
    """Each merchant's past leads up to the terms that it has `today`."""
    random, began = Random(402), now - _DAYS * DAY
    admitted = [verdict for verdict in today if verdict.state is State.ADMITTED]
    with database.write() as connection:
        counters.set_counter(connection, counters.SIMULATED, 1)
        nominations = [Nomination(parse_address(verdict.url), verdict.method) for verdict in admitted]
        Intake().nominate(connection, nominations, "simulated", Trust.UNCLAIMED, began)
        jobs = [queue.jobs_at(connection, verdict.url)[0] for verdict in admitted]
        for at in range(began, now, _EVERY_MS):
            days_ago = (now - at) / DAY
            outcomes = [_outcome(verdict, number, days_ago, random) for number, verdict in enumerate(admitted)]
            probes = [
                Probe(job, at - 60_000 * (job.target_id % 60), outcome)
                for job, outcome in zip(jobs, outcomes, strict=True)
            ]
            record(connection, probes, Cadence())


def _outcome(verdict: Verdict, number: int, days_ago: float, random: Random) -> Outcome:
    is_down = number % 7 == 0 and 0 < days_ago - 6 - number / 2 < 0.6
    steps = [StoredExchange(method=verdict.method, url=verdict.url, status=503 if is_down else 402)]
    if is_down:
        return Outcome(ProbeReason.SERVER_ERROR, steps=steps)
    latency_ms = round((70 + 37 * (number % 9)) * random.lognormvariate(0, 0.22))
    return Outcome(ProbeReason.VALID, terms=_terms_then(verdict, number, days_ago), steps=steps, latency_ms=latency_ms)


def _terms_then(verdict: Verdict, number: int, days_ago: float) -> Terms:
    accepts, schema, age = verdict.accepts, verdict.input_schema, days_ago - number / 3
    if number % 5 == 0 and age > 3:
        accepts = [option | {"amount": str(int(option["amount"]) * (4 if age > 18 else 3) // 2)} for option in accepts]
    if number == 8 and age > 1:
        accepts = [option | {"payTo": "0x" + "5a" * 20} for option in accepts]
    if number % 6 == 0 and age > 11 and schema:
        schema = schema | {"required": []}
    terms = Terms(
        accepts, verdict.description, verdict.name, verdict.tags, verdict.mime_type, schema, verdict.output_schema
    )
    return replace(terms, description=f"{terms.description} (beta)") if number == 10 and age > 4 else terms
