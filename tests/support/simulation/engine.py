"""Stepping the scripts, the jobs and the referees through simulated time."""

import asyncio
import random
from collections import Counter
from contextlib import closing

from catalogue.base.clock import DAY, HOUR, MINUTE
from tests.support.loopback import no_look_ups
from tests.support.simulation.machine import Machine
from tests.support.simulation.market import Market
from tests.support.simulation.referees import Cautions, Evidence, Feed, Listings, SideEffects
from tests.support.simulation.scripts import Scripts

# The jobs really run every two seconds. Longer steps can only make the catalogue slower to notice.
_LONGEST_STEP, _SHORTEST_STEP = HOUR, 30 * MINUTE


class Simulation:
    """`rows_by_day` holds the size of each table at the end of each day."""

    def __init__(self, world, hosts, seed, pace=1):
        self.world, self.happened, self.rows_by_day, self.steps = world, Counter(), [], 0
        self.feed = Feed(world.catalogue)
        self.market = Market(hosts, self.feed.note_quote)
        self.machine = Machine(world, hosts)
        self.listings = Listings(self.market.shops)
        self.side_effects = SideEffects(self.market.runs)
        self.evidence, self.cautions = Evidence(world.database), Cautions(world.catalogue)
        self._seed = seed
        self._wakes_at = dict.fromkeys(Scripts(self, random.Random(seed), pace).all(), world.now)
        world.seed(self.market.listing)

    def run(self, days):
        random.seed(self._seed)  # for the cadence's jitter
        with no_look_ups(), closing(self.machine.database):
            asyncio.run(self._run(days))

    async def _run(self, days):
        began = self.world.now
        for day in range(1, days + 1):
            while self.world.now < began + day * DAY:
                self._play_scripts()
                await self._step()
            self.rows_by_day.append(self.machine.rows())
        # Whatever was seen just as the disk filled gets its chance to be written.
        self.machine.database.is_full = False
        self.market.on_run = lambda _: None
        await self._step()

    def _play_scripts(self):
        for script, wakes_at in self._wakes_at.items():
            if wakes_at <= self.world.now:
                self._wakes_at[script] = self.world.now + next(script)

    async def _step(self):
        self.market.set_reachable(self.machine.is_online)
        await self.machine.run_jobs()
        self.feed.follow()
        self.evidence.judge(self.world.now)
        self.cautions.judge(self.world.now, self.machine.clock_error, can_write=not self.machine.database.is_full)
        if not self.machine.database.is_full:
            self.feed.settle()
        until_next = min(self._wakes_at.values()) - self.world.now
        step = until_next if _SHORTEST_STEP <= until_next < _LONGEST_STEP else _LONGEST_STEP
        self.listings.judge(self.machine.standings(), step if self.machine.is_able else 0)
        self.world.now += step
        self.steps += 1

    def figures(self):
        repeats = self.side_effects.repeats()
        return {
            "live_routes_blamed": len(self.listings.blamed),
            "most_hours_dead_and_listed": self.listings.longest["dead"] / HOUR,
            "most_hours_alive_and_unlisted": self.listings.longest["alive"] / HOUR,
            "posts_that_ran": len(+self.market.runs),
            **{f"posts_repeated_{cause}": count for cause, count in repeats.items()},
            "changes_seen": self.feed.shown,
            "changes_missed": len(self.feed.missed),
            "changes_hidden_by_restore": self.feed.hidden_by_restore,
            "changes_lost_unwritten": self.feed.lost_unwritten,
            "event_ids_repeated": self.feed.repeated_ids,
            "observations_written": self.evidence.written,
            "records_changed_or_removed": len(self.evidence.harmed),
            "cautions_owed": len(self.cautions.owed),
            "cautions_ended_early": len(self.cautions.ended_early),
        }

    def broken_promises(self):
        figures = self.figures()
        most = dict.fromkeys(["live_routes_blamed", "posts_repeated_unexplained", "changes_missed"], 0)
        most |= {"event_ids_repeated": 0, "most_hours_dead_and_listed": 6, "most_hours_alive_and_unlisted": 6}
        most |= {"records_changed_or_removed": 0, "cautions_ended_early": 0}
        return {name: figures[name] for name in most if figures[name] > most[name]}
