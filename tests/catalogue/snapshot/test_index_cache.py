"""The index on disk: a start that uses it gives what a start without it would, whatever has happened to either."""

import os
import shutil
import threading
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalogue.base.clock import DAY
from catalogue.intent.compose import compose
from catalogue.intent.intent import parse_intent
from catalogue.model.target.reasons import ProbeReason
from catalogue.query.catalogue import Catalogue
from catalogue.search.arrays import InternTable
from catalogue.search.embedding import Embedder, shared_embedder
from catalogue.search.model_files import ENCODER, WEIGHTS
from catalogue.snapshot import cache, follower
from catalogue.snapshot.snapshot import Snapshot
from catalogue.store.backup import back_up
from catalogue.store.db import search
from catalogue.store.db.database import Database
from catalogue.store.read import capabilities
from tests.support import markets
from tests.support.hosts import paywall
from tests.support.offers import bazaar, fields, option

pytestmark = pytest.mark.slow

JOBS = ("Weather forecast for a city", "Translate text between languages", "Current price of a stock", "Shorten a URL")
NEEDS = ("weather forecast", "translate text", "stock pricce", "https://p1.example/1", "p2")


@pytest.fixture(autouse=True)
def every_change_is_worth_keeping(monkeypatch):
    monkeypatch.setattr(follower, "_CHANGES_WORTH_KEEPING", 1)


@pytest.fixture
def rows_read(monkeypatch):
    read, build = [], capabilities._capability
    monkeypatch.setattr(capabilities, "_capability", lambda row: read.append(row["url"]) or build(row))
    return read


def stock(world):
    takes = bazaar(fields("city", city="string"))
    for number, job in enumerate(JOBS):
        world.stock(f"https://p{number}.example/{number}", option(str(100 + number)), description=job, extensions=takes)
    world.catalogue.refresh()
    return world.catalogue.follower.cache.path


def plans(catalogue):
    return [catalogue.resolve(parse_intent({"need": need, "constraints": {"includeExternal": True}})) for need in NEEDS]


def restarted(world):
    return Catalogue(world.database, world.clock)


def plans_with_no_cache(world, database=None):
    catalogue = Catalogue(database or world.database, world.clock)
    catalogue.follower.cache.load = lambda connection: None
    catalogue.follower.cache.save = lambda frozen, place: None
    return plans(catalogue)


@pytest.mark.storage
def test_a_start_reads_only_what_has_changed_since_the_cache(world, rows_read):
    stock(world)
    world.stock("https://p0.example/0", option("7"), description="Hourly rain radar")
    world.stock("https://new.example/forecast")
    world.fail("https://p1.example/1", ProbeReason.GONE)
    rows_read.clear()
    found = plans(restarted(world))
    assert sorted(rows_read) == ["https://new.example/forecast", "https://p0.example/0"]
    assert found == plans_with_no_cache(world)
    assert found[0].selected.url == "https://new.example/forecast"


def test_a_crawl_leaves_nothing_to_catch_up_with(world, host, rows_read):
    url = host.on("/forecast", paywall())
    world.crawl(url)
    rows_read.clear()
    assert (world.urls(), rows_read) == ([url], [])


def flip_a_bit(path, place):
    content = bytearray(path.read_bytes())
    content[int(place * (len(content) - 1))] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "missing": lambda path: shutil.rmtree(path.parent),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "only its stamp": lambda path: os.truncate(path, 32),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "a file in place of its folder": lambda path: (shutil.rmtree(path.parent), path.parent.touch()),
    **{f"a bit at {place}": lambda path, place=place: flip_a_bit(path, place) for place in (0, 0.01, 0.6, 1)},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_costs_only_time(world, damage, rows_read):
    path, expected = stock(world), plans_with_no_cache(world)
    DAMAGE[damage](path)
    rows_read.clear()
    assert plans(restarted(world)) == expected
    assert len(rows_read) == len(JOBS)


def test_a_file_that_is_written_over_while_it_is_mapped_is_not_read_again(world):
    path, expected = stock(world), plans_with_no_cache(world)
    with world.catalogue.following():
        path.write_bytes(b"junk")
        assert plans(world.catalogue) == expected


@pytest.mark.parametrize(
    "edited", [None, "snapshot/rows.py", "model/networks.toml", "search/weights/topics.safetensors"]
)
def test_a_cache_is_used_only_by_the_code_that_wrote_it(world, monkeypatch, rows_read, tmp_path, edited):
    stock(world)
    copy = shutil.copytree(cache._PACKAGE, tmp_path / "package", ignore=shutil.ignore_patterns("*.onnx", "*.pyc"))
    if edited:
        (copy / edited).write_bytes((copy / edited).read_bytes() + b"# Another version.")
    monkeypatch.setattr(cache, "_PACKAGE", copy)
    rows_read.clear()
    restarted(world).refresh()
    assert len(rows_read) == (len(JOBS) if edited else 0)


@pytest.mark.storage
def test_other_weights_share_a_database_but_neither_its_vectors_nor_its_cache(world, tmp_path, rows_read):
    stock(world)
    expected, other = plans(world.catalogue), restarted(world)
    (tmp_path / ENCODER).write_bytes((WEIGHTS / ENCODER).read_bytes().replace(b"onnx.quantize", b"onnx.quantise"))
    other.embedder = Embedder(weights=tmp_path)
    rows_read.clear()
    other.follower.catch_up()
    assert (len(rows_read), other.follower.snapshot.index.pending_count) == (len(JOBS), len(JOBS))

    other.embedder.embed_all = lambda texts, threads: dict.fromkeys(texts, other.embedder.embed("another text"))
    other.refresh()
    with world.database.write() as connection:
        search.forget_unused_vectors(connection)
        for catalogue in (world.catalogue, other):
            assert search.texts_without_vectors(connection, catalogue.embedder.fingerprint) == []
    assert plans(restarted(world)) == expected != plans(other)


def test_a_restored_database_does_not_inherit_what_was_lost(world, tmp_path):
    """Even once it has been written to for longer than the lost history, and the same target was the last to change."""
    stock(world)
    back_up(world.database, tmp_path / "backup.db")
    world.stock("https://lost.example/forecast", option("1"))
    world.stock("https://p3.example/3", description=JOBS[3])
    world.catalogue.refresh()
    shutil.copytree(world.catalogue.follower.cache.path.parent, tmp_path / "backup.db-index")
    world.database = Database(str(tmp_path / "backup.db"))
    for _ in range(9):
        world.stock("https://p3.example/3", description=JOBS[3])
    found = plans(restarted(world))
    assert found[0].selected.url == "https://p0.example/0"
    assert found == plans_with_no_cache(world)


def test_texts_that_were_embedded_after_the_cache_was_written_are_not_matched_roughly(world, monkeypatch):
    world.stock("https://a.example/forecast")
    world.catalogue.follower.catch_up()
    world.catalogue.follower.keep()
    follower.embed_new_texts(world.database, shared_embedder(), lambda: False, lambda done, total: None)
    later = restarted(world).follower
    later.catch_up()
    assert (world.catalogue.follower.snapshot.index.pending_count, later.snapshot.index.pending_count) == (1, 0)


def test_only_its_owner_can_read_it(world):
    assert stock(world).parent.stat().st_mode & 0o077 == 0


def test_a_snapshot_that_is_frozen_now_and_then_equals_one_that_never_is():
    random, steady, thawed = Random(7), Snapshot(), Snapshot()
    for step in range(120):
        now = markets.NOW + step // 40 * DAY
        numbers = random.sample(range(40), 5)
        changes = {number: markets.capability(random, number) if random.random() < 0.8 else None for number in numbers}
        profile = {"profile": markets.profile(random)} if step % 3 == 0 else {}
        intent = parse_intent({"need": "x", "constraints": markets.constraints(random)} | profile)
        gates, results = compose(intent.constraints, intent.profile).gates, []
        for snapshot in (steady, thawed):
            snapshot.index.set_embeddings({"": shared_embedder().embed("")})
            snapshot.apply(changes.items(), now)
            passing, stopped = snapshot.passing(gates, now)
            words = snapshot.index.lexicon.bm25(
                [one.domain.partition(".")[0] for one in changes.values() if one], passing
            )
            results.append((stopped, {snapshot.rows[row]: words[row] for row in np.flatnonzero(passing)}))
        assert results[0] == results[1]
        assert all(thawed.capability(number) == changes[number] for number in numbers)
        if step % 7 == 0:
            thawed = Snapshot(thawed.freeze(threading.Lock()))
    assert len(thawed.rows) < len(steady.rows) / 4


_VALUES = st.lists(st.text(max_size=3) | st.tuples(st.integers(), st.binary(max_size=2)), unique=True, max_size=20)


@given(_VALUES, st.randoms())
def test_distinct_values_keep_their_order_through_freezing(values, random):
    distinct, expected = InternTable(), []
    for batch in (values[::2], values):
        expected += [value for value in batch if value not in expected]
        assert [distinct.add(value) for value in batch] == [expected.index(value) for value in batch]
        kept = np.array([random.random() < 0.7 for _ in expected], bool)
        distinct, expected = (
            InternTable(distinct.freeze(kept)),
            [v for v, keep in zip(expected, kept, strict=True) if keep],
        )
        assert list(distinct.since(0)) == expected
        assert [value for value in values if distinct.number_of(value) is not None] == sorted(
            expected, key=values.index
        )


def test_values_with_the_same_checksum_stay_apart(monkeypatch):
    monkeypatch.setattr("catalogue.search.arrays.zlib.crc32", len)
    distinct = InternTable()
    assert [distinct.add(word) for word in ("aa", "bb", "cc")] == [0, 1, 2]
    distinct = InternTable(distinct.freeze(np.ones(3, bool)))
    assert [distinct.number_of(word) for word in ("cc", "aa", "dd")] == [2, 0, None]
