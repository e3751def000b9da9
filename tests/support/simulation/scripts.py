"""What happens, and when. A script is a generator that acts and then yields how long to wait.

The scripts run side by side, so a merchant's trouble often falls within ours, and a wrong clock within both.
"""

from itertools import cycle

from catalogue.base.clock import DAY, HOUR, MINUTE

_WRONG_CLOCKS = (365 * DAY, -10 * DAY, -3 * HOUR, 3 * DAY, -365 * DAY)


class Scripts:
    """`pace` stretches the quiet times and the longest troubles, so that a short run still meets every kind."""

    def __init__(self, simulation, rng, pace):
        self._rng, self._pace, self._happened = rng, pace, simulation.happened
        self._market, self._machine = simulation.market, simulation.machine
        self._feed, self._side_effects = simulation.feed, simulation.side_effects
        self._evidence, self._cautions = simulation.evidence, simulation.cautions

    def all(self):
        shops = self._market.shops
        return [
            self._deaths(shops["mortal"], [("refuses", 10), (503, 10), (404, 10)]),
            self._deaths(shops["frail"], [(503, 10), ("refuses", 70)]),
            self._flaps(shops["flapping"]),
            self._changes_of_terms([shops["fickle"], shops["fickle"], shops["mortal"], shops["moving"]]),
            self._moves(shops["moving"]),
            self._wrong_clocks(),
            self._own_troubles(),
        ]

    def _hours(self, least, most):
        return round(self._rng.uniform(least, most) * HOUR)

    def _quiet(self):
        return self._hours(4, 9) * self._pace

    def _deaths(self, shop, ailments):
        for ailment, hours in cycle(ailments):
            yield self._quiet() + 6 * HOUR
            shop.ailment = ailment
            self._happened["deaths"] += 1
            yield self._hours(0.8 * hours, hours) * self._pace
            shop.ailment = None

    def _flaps(self, shop):
        while True:
            yield self._quiet() * 2
            for _ in range(3):
                shop.ailment = self._rng.choice(["refuses", 502])
                self._happened["flaps"] += 1
                yield self._rng.randint(10, 90) * MINUTE
                shop.ailment = None
                yield self._rng.randint(10, 90) * MINUTE

    def _changes_of_terms(self, shops):
        """Never so often as to use up a target's allowance of events for a day."""
        while True:
            yield self._hours(2.5, 5)
            self._rng.choice(shops).change(self._rng, self._rng.choice(["price", "price", "payee"]))

    def _moves(self, shop):
        while True:
            yield self._quiet() * 4
            shop.move_a_route()
            self._happened["redirects"] += 1

    def _wrong_clocks(self):
        for error in cycle(_WRONG_CLOCKS):
            yield self._quiet() * 2
            self._machine.clock_error = error
            self._happened["clock_jumps"] += 1
            yield self._hours(2, 5)
            self._machine.clock_error = 0

    def _own_troubles(self):
        troubles = [self._outage, self._full_disk, self._restart, self._restore, self._restart_with_a_full_disk]
        while True:
            self._rng.shuffle(troubles)
            for trouble in troubles:
                yield self._quiet()
                yield from trouble()

    def _outage(self):
        self._machine.is_online = False
        self._happened["outages"] += 1
        yield self._hours(4, 6 * self._pace)
        self._machine.is_online = True

    def _restart(self):
        self._market.list_a_post_that_runs()
        yield self._hours(1, 3)
        self._machine.restart()
        self._happened["restarts"] += 1

    def _fill_the_disk(self):
        """At the worst moment: a POST has run, and its result is not yet written."""
        database, url = self._machine.database, self._market.list_a_post_that_runs()

        def fill(ran):
            database.is_full |= ran == url

        self._market.on_run = fill
        while not database.is_full:
            yield HOUR
        self._market.on_run = lambda _: None
        self._happened["full_disks"] += 1
        return url

    def _full_disk(self):
        yield from self._fill_the_disk()
        yield self._hours(3, 5 * self._pace)
        self._machine.database.is_full = False

    def _restart_with_a_full_disk(self):
        url = yield from self._fill_the_disk()
        yield self._hours(1, 2)
        self._machine.restart()
        self._side_effects.note_unrecorded(url)
        self._feed.note_restart_with_a_full_disk()
        self._happened["restarts"] += 1
        yield self._hours(1, 2)
        self._machine.database.is_full = False

    def _restore(self):
        for keeper in (self._feed, self._side_effects, self._cautions):
            keeper.note_backup()
        self._machine.back_up()
        self._market.list_a_post_that_runs()
        yield self._hours(4, 6 * self._pace)
        self._machine.restore()
        for keeper in (self._feed, self._side_effects, self._cautions, self._evidence):
            keeper.note_restore()
        self._happened["restores"] += 1
