import gzip
import json

import pytest
from hypothesis import given

from crawler.sources.listing_items import Unusable, nomination_of
from tests.support.hosts import reply
from tests.support.offers import bazaar, option
from tests.support.strategies import damaged

URL = "https://a.example/x"
V1_INPUT = {"method": "post", "bodyFields": {"q": {"type": "string", "example": "hi"}, "n": {"type": "number"}}}
SHAPES = [
    {"resource": URL, "accepts": [{"description": "Said", "outputSchema": {"input": V1_INPUT}}]},
    {"resource": URL, "description": "Said", "method": "POST", "extensions": bazaar(slot="body", example={"q": "hi"})},
    {"url": URL, "metadata": {"method": "POST", "description": "Said", "input": {"body": {"q": "hi"}}}, "accepts": []},
    {"resource": {"url": URL, "description": "Said"}, "method": "POST", "metadata": {"input": {"body": {"q": "hi"}}}},
]


@pytest.mark.parametrize("item", SHAPES)
def test_item_shapes(item):
    nomination = nomination_of(item)
    assert (nomination.address.url, nomination.method) == (URL, "POST")
    assert nomination.hints == {"description": "Said", "sample": {"body": {"q": "hi"}}}


@given(damaged(SHAPES[0] | SHAPES[1] | {"accepts": [option(outputSchema={"input": V1_INPUT})]}))
def test_a_damaged_item_is_skipped_or_read(item):
    try:
        assert nomination_of(item).address.url.startswith("http")
    except Unusable as why:
        assert str(why) in ("no_url", "invalid_url")


def rows(host, count):
    """PUT is never sent on a listing's word, so these cost no probe."""
    return [{"resource": host.url(f"/{number}"), "method": "PUT"} for number in range(count)]


def page(items, limit, offset, total):
    return reply(200, {"items": items, "pagination": {"limit": limit, "offset": offset, "total": total}})


def read(world, host, answer):
    (source,) = world.crawl(host.on("/discovery/resources", lambda r: answer(int(r.query["offset"])))).sources
    return source


def test_a_listing_that_rounds_limits_and_snaps_offsets(world, host):
    items = rows(host, 95)
    source = read(world, host, lambda offset: page(items[offset // 30 * 30 :][:30], 30, offset // 30 * 30, 95))
    assert (source.status, source.fetched, source.total, source.new) == ("complete", 95, 95, 95)


def test_a_listing_that_caps_pages_without_saying_so(world, host):
    items = rows(host, 70)
    assert read(world, host, lambda offset: page(items[offset:][:20], 100, offset, 70)).new == 70


def test_a_listing_that_leaves_rows_out_of_its_pages(world, host):
    items = rows(host, 300)
    source = read(world, host, lambda offset: page(items[offset // 100 * 100 :][:97], 100, offset // 100 * 100, 300))
    assert (source.new, source.status) == (291, "partial")


def test_a_listing_with_no_pagination_and_a_wrapped_envelope(world, host):
    items = rows(host, 45)
    assert read(world, host, lambda offset: reply(200, {"data": {"items": items[offset:][:20]}})).new == 45


@pytest.mark.parametrize("shift", ["grows", "shrinks"])
def test_no_standing_row_is_missed_when_the_total_shifts(world, host, shift):
    items = rows(host, 400)
    current, standing = items[20:], items[60:]

    def answer(offset):
        if len(host.probes) == 2:
            current[:] = items if shift == "grows" else standing
        return page(current[offset:][:100], 100, offset, len(current))

    read(world, host, answer)
    assert {item["resource"] for item in standing} <= {verdict.url for verdict in world.catalogue.export()}


def test_a_page_repeated_once_is_asked_for_again(world, host):
    items = rows(host, 250)
    source = read(
        world, host, lambda offset: page(items[0 if len(host.probes) == 2 else offset :][:100], 100, offset, 250)
    )
    assert (source.status, source.new) == ("complete", 250)


def test_a_listing_that_ignores_the_offset_ends_as_partial(world, host):
    source = read(world, host, lambda _: page(rows(host, 100), 100, 0, 5_000))
    assert (source.status, source.reason, source.fetched, source.total) == ("partial", "repeated_pages", 100, 5_000)


@pytest.mark.slow
def test_429_and_5xx_are_waited_out(world, host):
    items, troubles = rows(host, 150), {2: reply(429, retry_after=1), 3: reply(502)}
    source = read(
        world, host, lambda offset: troubles.get(len(host.probes)) or page(items[offset:][:100], 100, offset, 150)
    )
    assert (source.status, source.new) == ("complete", 150)
    assert host.probes[2].at - host.probes[1].at >= 1


def test_one_bad_item_costs_one_item(world, host):
    good = json.dumps(rows(host, 1)[0])
    bad = ["null", '{"url": "monopoly://x"}', "[" * 5_000 + "]" * 5_000, f'{{"n": {"9" * 5_000}, "x": NaN}}']
    source = read(world, host, lambda _: reply(200, f'{{"items": [{", ".join([*bad, good])}]}}'.encode()))
    assert (source.fetched, source.new, source.skipped) == (5, 1, {"no_url": 3, "invalid_url": 1})


def test_a_failed_source_costs_no_other(world, hosts):
    good, bad = hosts(), hosts()
    report = world.crawl(good.lists(rows(good, 3)), bad.on("/discovery/resources", reply(200, b"<html>")))
    assert [(source.status, source.reason) for source in report.sources] == [("complete", None), ("failed", "not_json")]
    assert not report.every_source_failed


@pytest.mark.parametrize("name", ["page.json", "list.json", "lines.jsonl", "lines.jsonl.gz"])
def test_saved_listings(world, host, name):
    items = rows(host, 3)
    text = {"page.json": json.dumps({"items": items}, indent=1), "list.json": json.dumps(items)}.get(name)
    content = ("\ufeff" + (text or "A title\n" + "\r\n\r\n".join(map(json.dumps, items)))).encode()
    (world.seeds / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    assert world.crawl(toml=f'[[listing]]\nfile = "{name}"').sources[0].new == 3
