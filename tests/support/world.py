"""A catalogue, a seeds folder and a clock that a test moves by hand."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from ipaddress import ip_network

from catalogue.base.clock import DAY, HOUR, system_clock
from catalogue.intent.intent import parse_intent
from catalogue.model.address import parse_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Nomination, Outcome, Probe, ProbeJob, Trust
from catalogue.query.catalogue import Catalogue
from catalogue.store.crawl.intake import Intake
from catalogue.store.crawl.outcomes import record_paid
from catalogue.store.db.database import Database
from catalogue.store.db.tables import targets
from catalogue.store.read.filters import targets_at
from crawler.admission.admit import admit
from crawler.net.guard import Guard
from crawler.seeds.loader import load_seeds
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.crawl import crawl
from scheduler.probes.verdicts import record
from tests.support.offers import challenge
from tollmap.serve.daemon import Serving

LOOPBACK = "127.0.0.0/8"
# Three days ago, so that a command on the real clock finds what a test stocked neither stale nor in the future.
START = (system_clock() // DAY - 3) * DAY + 6 * HOUR


class World:
    def __init__(self, folder, location=None):
        self.folder, self.now = folder, START
        self.location = location or str(folder / "test.db")
        self.seeds = folder / "seeds"
        self.seeds.mkdir(parents=True)
        self.database = Database(self.location, create=True)
        self.catalogue = Catalogue(self.database, self.clock)
        self.context = Context(self.database, Guard([ip_network(LOOPBACK)]), self.clock, host_rate=10_000)

    def clock(self):
        return self.now

    def seed(self, *lines, toml=None):
        if lines:
            (self.seeds / "seeds.txt").write_text("\n".join(lines))
        if toml is not None:
            (self.seeds / "seeds.toml").write_text(toml)

    def crawl(self, *lines, toml=None, everything=False, max_seconds=None, **settings):
        self.seed(*lines, toml=toml)
        context = replace(self.context, **settings)
        job = crawl(context, load_seeds(self.seeds), everything=everything, max_seconds=max_seconds)
        with ThreadPoolExecutor(1) as thread:  # the browser's driver has a loop running in this one
            return thread.submit(asyncio.run, job).result()

    def app(self, **settings):
        return Serving(self.catalogue, "127.0.0.1", guard=self.context.guard, **settings).app()

    def verdict(self, url):
        (verdict,) = self.catalogue.verdicts(url, for_operator=True).verdicts
        return verdict

    def standing(self, url):
        verdict = self.verdict(url)
        return verdict.state, verdict.reason

    def resolve(self, need="weather forecast", intent=None, **constraints):
        document = {"need": need, "constraints": {"includeExternal": True} | constraints} | (intent or {})
        return self.catalogue.resolve(parse_intent(document))

    def urls(self, need="weather forecast", intent=None, **constraints):
        return [candidate.url for candidate in self.resolve(need, intent, **constraints).candidates]

    def stock(self, url, *options, method="GET", labels=None, latency_ms=50, **more):
        """Admit a capability as a probe would, with no server behind it."""
        terms, warnings = admit(challenge(*options, url=url, **more), method, parse_address(url), {})
        outcome = Outcome(ProbeReason.VALID, warnings=warnings, terms=terms, latency_ms=latency_ms)
        self.observe(url, outcome, method, labels)
        return url

    def observe(self, url, outcome, method="GET", labels=None):
        outcome.steps = [{"method": method, "url": url}]
        with self.database.write() as connection:
            nomination = Nomination(parse_address(url), method, labels=labels or {})
            Intake().nominate(connection, [nomination], "test", Trust.SEED if labels else Trust.LISTING, self.now)
            (target,) = connection.execute(targets.select().where(targets_at(url), targets.c.method == method))
            job = ProbeJob(nomination.address, target_id=target.id)
            record(connection, [Probe(job, self.now, outcome)], Cadence())

    def fail(self, url, reason=ProbeReason.TIMEOUT):
        self.observe(url, Outcome(reason))

    def pay(self, url, latency_ms):
        with self.database.write() as connection:
            (target,) = connection.execute(targets.select().where(targets_at(url)))
            record_paid(connection, target.id, self.now, "test", 200, latency_ms)

    def dossier(self, url):
        (dossier,) = self.catalogue.dossiers(url)
        return dossier

    def events(self):
        return [(event.kind, event.summary) for event in self.catalogue.changes().changes]
