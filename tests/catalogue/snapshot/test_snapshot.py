import json
from collections import Counter
from random import Random

import numpy as np
import pytest

from catalogue.base.clock import DAY
from catalogue.intent.compose import compose
from catalogue.intent.intent import parse_intent
from catalogue.model.target.reasons import ProbeReason
from catalogue.search.embedding import Embedder, shared_embedder
from catalogue.snapshot import follower
from catalogue.snapshot.snapshot import Snapshot
from catalogue.store.db import search
from tests.support import markets, plain
from tests.support.commands import wait_for
from tests.support.hosts import paywall
from tests.support.offers import option

pytestmark = pytest.mark.storage

URL = "https://a.example/forecast"


def test_the_column_gates_equal_the_plain_checker_as_rows_change_and_time_passes():
    random, snapshot, current, passed = Random(4), Snapshot(), {}, 0
    snapshot.index.set_embeddings({"": shared_embedder().embed("")})
    for step in range(300):
        now = markets.NOW + (step > 100) + (step > 200) * DAY
        changes = {
            n: markets.capability(random, n) if random.random() < 0.9 else None for n in random.sample(range(60), 6)
        }
        snapshot.apply(changes.items(), now)
        current = {number: capability for number, capability in (current | changes).items() if capability}
        request, profile = markets.constraints(random), markets.profile(random) if step % 3 == 0 else None
        intent = parse_intent({"need": "x", "constraints": request} | ({"profile": profile} if profile else {}))
        gates = compose(intent.constraints, intent.profile).gates

        passing, stopped = snapshot.passing(gates, now)
        expected = {
            n: options for n, c in current.items() if (options := plain.passing_options(c, request, profile, now))
        }
        assert {snapshot.rows[row].target_id for row in np.flatnonzero(passing)} == expected.keys()
        judged = {number: gates.check(capability, now) for number, capability in current.items()}
        assert stopped == Counter(judgement.objections[0].code for judgement in judged.values() if judgement.objections)
        assert all(json.loads(current[n].accepts_json)[judged[n].route] in options for n, options in expected.items())
        passed += len(expected)
    assert passed > 1_000


def test_a_followed_catalogue_takes_in_changes_without_a_rebuild(world):
    world.stock(URL)
    with world.catalogue.following():
        snapshot = world.catalogue.follower.snapshot
        world.stock(URL, option("7"))
        wait_for(lambda: world.resolve().selected.route.max_cost == "7")
        world.fail(URL, ProbeReason.GONE)
        wait_for(lambda: world.resolve().selected is None)
        assert world.catalogue.follower.snapshot is snapshot


def test_replaced_rows_do_not_pile_up(world, monkeypatch):
    monkeypatch.setattr(follower, "_CHANGES_WORTH_KEEPING", 3)
    for price in range(1, 21):
        world.stock(URL, option(str(price)))
        assert world.resolve().selected.route.max_cost == str(price)
    assert len(world.catalogue.follower.snapshot.rows) <= 5


def test_a_crawl_embeds_each_distinct_text_once(world, host, monkeypatch):
    embedded, embed = Counter(), Embedder.embed

    def counting(self, text, **how):
        embedded[text] += 1
        return embed(self, text, **how)

    monkeypatch.setattr(Embedder, "embed", counting)
    world.crawl(*(host.on(f"/forecast/{number}", paywall()) for number in range(5)))
    world.crawl(everything=True)
    world.catalogue.refresh()
    assert (world.catalogue.size, list(embedded.values())) == (5, [1])
    with world.database.read() as connection:
        assert search.texts_without_vectors(connection, shared_embedder().fingerprint) == []
        assert len(connection.execute(search.vectors.select()).all()) == 1
