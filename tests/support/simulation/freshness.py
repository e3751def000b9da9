"""A market shaped like the public one, under the real schedule and store, with its answers made up in place of HTTP.

Its rates are from the first page of Coinbase's listing, day by day from January to August 2026: 3% of routes changed in
a day, two thirds of them beside a sibling, and such a group held four fifths of its host's routes. No listing tells of
a change.
"""

import random
from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import mean

from sqlalchemy import select

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.model.address import parse_address
from catalogue.model.payment.terms import Terms
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Nomination, Outcome, Probe, Trust
from catalogue.store.crawl import demand, origins, queue
from catalogue.store.crawl.intake import Intake
from catalogue.store.db.tables import targets
from scheduler.cadence import Cadence
from scheduler.probes.due import due_targets, shorten_gaps
from scheduler.probes.verdicts import alert_siblings, record, record_origin_health
from tests.support.offers import option

# How many origins of the wide market have about that many routes.
ORIGINS_BY_SIZE = {325: 2, 160: 4, 110: 3, 60: 4, 25: 12, 13: 52, 9: 38, 5: 30, 2: 32, 1: 80}
CHANGES_A_DAY, GROUPED, SHARE_IN_A_GROUP = 0.03, 2 / 3, 0.8
# A few routes make most of the lone changes.
FICKLE, TIMES_AS_OFTEN = 0.02, 30
DEATHS_AN_ORIGIN_A_DAY, PASSING_FAULTS = 0.005, 0.002
PLANS_A_ROUTE_A_DAY, MATCHES_IN_A_PLAN = 0.6, 3
_MOST_ROUNDS = 8


@dataclass
class Hourly(Cadence):
    """The schedule of format 0003: hourly, and every five minutes for an hour after a plan or a change."""

    planned_at: dict = field(default_factory=dict)

    def healthy_gap(self, target, now):
        latest = max(self.planned_at.get(target.id, 0), target.activity.changed_at)
        return 5 * MINUTE if now - latest < HOUR else HOUR

    def next_origin_check(self, standing, routes):
        return super().next_origin_check(standing, routes) if standing.failing_since else standing.probed_at + 2 * HOUR

    def calls_for_sweep(self, update):
        return False

    def calls_for_a_look_around(self, update):
        return False


class Freshness:
    """The same seed gives every schedule the same changes, deaths and plans. `scale` is the share of origins kept."""

    def __init__(self, database, cadence, seed, began, scale=1.0):
        self.database, self.cadence, self.now, self.began = database, cadence, began, began
        self._world, self._luck = random.Random(seed), random.Random(seed)
        random.seed(seed)  # for the cadence's jitter
        sizes = [size for size, count in ORIGINS_BY_SIZE.items() for _ in range(max(1, round(count * scale)))]
        self._admit([f"https://seller{one}.example/route{n}" for one, size in enumerate(sizes) for n in range(size)])
        ids = list(self.origin_of)
        self.price, self.known = dict.fromkeys(ids, 1_000), {}
        self._by_fame = self._world.sample(ids, len(ids))
        self._fame = list(accumulate(1 / rank for rank in range(1, len(ids) + 1)))
        self._ids = ids
        self._fickleness = list(accumulate(TIMES_AS_OFTEN if self._world.random() < FICKLE else 1 for _ in ids))
        self.dead_until, self.planned, self.counts = {}, set(), Counter()
        self._unseen, self._dying, self.delays = [], {}, defaultdict(list)

    def run(self, days, step_ms):
        """Nothing is counted on the first day, while the catalogue fills."""
        while self.now < self.began + (days + 1) * DAY:
            self._probe_what_is_due()
            self._note_what_was_seen()
            if self.now < self.began + DAY:
                self.counts.clear()
                self.delays.clear()
            plans = Counter()
            for _ in range(step_ms // MINUTE):
                self.now += MINUTE
                self._live_a_minute(plans)
            with self.database.write() as connection:
                demand.note_plans(connection, plans, self.now)

    def figures(self, days):
        told = {"requests_a_day": self.counts["requests"] // days, "changes_a_day": self.counts["changes"] // days}
        told["outdated_plans"] = f"{self.counts['outdated']}/{self.counts['plans']}"
        for name, minutes in sorted(self.delays.items()):
            told[f"{name}_minutes"] = {"count": len(minutes), "mean": round(mean(minutes)), "most": max(minutes)}
        return told

    def _admit(self, urls):
        with self.database.write() as connection:
            nominations = [Nomination(parse_address(url), "GET") for url in urls]
            Intake().nominate(connection, nominations, "listing", Trust.LISTING, self.now)
            rows = connection.execute(select(*targets.c["id", "origin", "tool_id"]).order_by("id")).all()
        self.origin_of, self.tool_of = {row.id: row.origin for row in rows}, {row.id: row.tool_id for row in rows}
        self.routes = defaultdict(list)
        for row in rows:
            self.routes[row.origin].append(row.id)
        self._sellers = [routes for routes in self.routes.values() if len(routes) > 1]

    def _times(self, a_day):
        """How often something with that daily rate happens in this minute."""
        whole, part = divmod(a_day * MINUTE / DAY, 1)
        return range(int(whole) + (self._world.random() < part))

    def _live_a_minute(self, plans):
        world, size = self._world, len(self._ids)
        for _ in self._times(size * CHANGES_A_DAY * (1 - GROUPED)):
            route = self._ids[bisect(self._fickleness, world.random() * self._fickleness[-1])]
            self._change("lone_change" if route in self.planned else "lone_change_never_planned", [route])
        for _ in self._times(len(self._sellers) * CHANGES_A_DAY * GROUPED / SHARE_IN_A_GROUP):
            routes = world.choice(self._sellers)
            if world.random() < 0.6:
                self._change("repricing", routes)
            else:
                self._change("part_repricing", world.sample(routes, len(routes) // 2))
        for _ in self._times(len(self.routes) * DEATHS_AN_ORIGIN_A_DAY):
            origin, until = world.choice(list(self.routes)), self.now + world.randint(6, 72) * HOUR
            if not self._is_dead(origin):
                self.dead_until[origin], self._dying[origin] = until, self.now
        for _ in self._times(size * PLANS_A_ROUTE_A_DAY):
            rank = bisect(self._fame, world.random() * self._fame[-1])
            matches = self._by_fame[rank : rank + MATCHES_IN_A_PLAN]
            plans.update(self.tool_of[route] for route in matches)
            self.planned.update(matches)
            getattr(self.cadence, "planned_at", {}).update(dict.fromkeys(matches, self.now))
            if not self._is_dead(self.origin_of[matches[0]]):
                self.counts.update(plans=1, outdated=self.known.get(matches[0]) != self.price[matches[0]])

    def _change(self, kind, routes):
        for route in routes:
            self.price[route] += 1
        self.counts["changes"] += len(routes)
        self._unseen.append((kind, self.now, {route: self.price[route] for route in routes}))

    def _is_dead(self, origin):
        return self.dead_until.get(origin, 0) > self.now

    def _probe_what_is_due(self):
        """As one pass does, with all of it at one instant."""
        cadence, now = self.cadence, self.now
        cadence.pass_started = now
        with self.database.write() as connection:
            shorten_gaps(connection, cadence, now)
            sentinels = origins.due_sentinels(connection, now, None)
            queue.make_targets_due(connection, [one.target_id for one in sentinels if one.target_id], now)
            for _ in range(_MOST_ROUNDS):
                if not (due := due_targets(connection, now, now, cadence.daily_budget).target_ids):
                    break
                probes = [Probe(job, now, self._answer(job)) for job in queue.load_jobs(connection, due)]
                updates = record(connection, probes, cadence)
                record_origin_health(connection, probes, cadence)
                alert_siblings(connection, updates, cadence, now)
                self.counts["requests"] += len(probes)

    def _answer(self, job):
        route, step = job.target_id, {"method": "GET", "url": job.address.url}
        if self._is_dead(job.address.origin) or self._luck.random() < PASSING_FAULTS:
            return Outcome(ProbeReason.TIMEOUT, steps=[step])
        price, digest = self.price[route], str(self.price[route])
        terms = None if job.digest == digest else Terms([option(str(price))])
        self.known[route] = price
        return Outcome(ProbeReason.VALID, terms=terms, digest=digest, steps=[step | {"status": 402}], latency_ms=50)

    def _note_what_was_seen(self):
        """A change is seen when every route that it touched has been. One on a dead origin is not counted."""
        waiting = []
        for kind, at, prices in self._unseen:
            if all(self.known.get(route, 0) >= price for route, price in prices.items()):
                self.delays[kind].append((self.now - at) // MINUTE)
            elif not self._is_dead(self.origin_of[next(iter(prices))]):
                waiting.append((kind, at, prices))
        self._unseen = waiting
        with self.database.read() as connection:
            for origin in list(self._dying):
                listed = (
                    select(targets.c.id).where(targets.c.id.in_(self.routes[origin])).filter_by(state=State.ADMITTED)
                )
                if connection.scalar(listed.limit(1)) is None or not self._is_dead(origin):
                    self.delays["dead_origin"].append((self.now - self._dying.pop(origin)) // MINUTE)
