"""One trial: generated records beside a sound one, crawled, changed, crawled again and read back."""

import logging
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from catalogue.base import limits
from catalogue.base.clock import HOUR
from catalogue.model.target.reasons import ProbeReason
from tests.support.loopback import OwnHostsGuard, no_look_ups
from tests.support.whole_path import records, sources
from tests.support.whole_path.readers import read_everything


class Trial:
    """`items` go into one listing, and `seeds` name whole sources. `cases` counts what was generated."""

    def __init__(self, world, hosts):
        self.world, self.hosts, self.shop = world, hosts, hosts()
        self.items, self.seeds, self.cases = [], [], 0
        world.context = replace(world.context, guard=OwnHostsGuard(hosts))

    def add_near_limit(self, name, beyond):
        self.cases += 1
        if name in sources.SOURCES:
            self.seeds.append(sources.near_limit(self.hosts(), name, beyond))
        else:
            self.items.append(records.near_limit(self.shop, f"/{name}{beyond}", name, beyond))

    def add_at_random(self, rng, count):
        """A second call changes the answers of the same routes, which makes events and schema versions."""
        self.cases += count + 1
        self.items += [records.at_random(rng, self.shop, f"/{number}") for number in range(count)]
        self.seeds.append(sources.at_random(rng, self.hosts()))

    def crawl(self):
        """The sound record is new each time, and comes last in the listing."""
        sound = self.shop.on(f"/sound{self.world.now}", records.answer(records.offer()))
        listing = sources.listing(self.shop, [*self.items, sound])
        with no_look_ups(), _no_errors_logged():
            if self.seeds:
                self._crawl_with_lowered_limits()
            self.world.crawl(listing)
        reasons = [verdict.reason for verdict in self.world.catalogue.verdicts(sound).verdicts]
        assert reasons == [ProbeReason.VALID], self.world.catalogue.stats().sources
        self.items, self.seeds = [], []
        self.world.now += 2 * HOUR

    def _crawl_with_lowered_limits(self):
        """The sound record has a crawl after this one, so that no busy machine can time it out."""
        with patch.multiple(limits, **sources.LOWERED):
            settings = {"timeout_seconds": limits.REQUEST_SECONDS, "max_provider_targets": limits.PROVIDER_TARGETS}
            self.world.crawl(*self.seeds, **settings)

    def read(self):
        verdicts = list(self.world.catalogue.export())
        # Targets that were never asked all look alike, so a few stand for the rest.
        unasked = [verdict for verdict in verdicts if verdict.reason == ProbeReason.NOT_PERMITTED]
        asked = [verdict for verdict in verdicts if verdict.reason != ProbeReason.NOT_PERMITTED]
        with _no_errors_logged():
            read_everything(self.hosts.serve(self.world.app()), asked + unasked[:3])
        self.hosts.stop_serving()

    def run_at_random(self, rng, count):
        for _ in range(2):
            self.add_at_random(rng, count)
            self.crawl()
        self.read()


@contextmanager
def _no_errors_logged():
    """A fault that was contained is still a fault, and it leaves an error in the log."""
    errors = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: errors.append(handler.format(record))
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        assert not errors, errors[0]
