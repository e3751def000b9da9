"""Prices and inputs in the shapes that sellers write, from whichever document has them."""

import base64
import json

import pytest

from catalogue.base.clock import DAY
from tests.crawler.probe.test_probing import wants
from tests.crawler.test_check import checked, results
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, challenge, fields, option

MANIFEST = "/.well-known/x402"
PLATE = {"type": "string", "example": "AB12"}
CITY = {"type": "string", "example": "Oslo", "required": True}
IN_PATH = [
    {"inputSchema": {"pathParams": {"plate": PLATE}}},
    {"inputSchema": {"pathParams": {"plate": {"example": "AB12"}}}},
    {"input_schema": fields("plate", plate=PLATE)},
    {"parameters": {"plate": {"in": "path", "type": "string", "enum": ["AB12"]}}},
    {"parameters": [{"name": "plate", "in": "path", "schema": PLATE}]},
    {"input": {"path": {"plate": "AB12"}}},
    {"pathParams": {"plate": "AB12"}},
    {"example": {"request": "GET /N/AB12", "response": {"plate": "other"}}},
]
IN_QUERY = [
    {"input": {"query": {"city": "Oslo"}}},
    {"parameters": [{"name": "city"} | CITY]},
    {"params": {"city": CITY}},
    {"inputSchema": {"queryParams": {"city": CITY}}},
    {"inputSchema": fields(query=fields("city", city=CITY))},
    {"exampleInput": {"city": "Oslo"}},
]
IN_BODY = [
    {"input": {"query": {}, "body": {"city": "Oslo"}}},
    {"parameters": {"city": CITY}},
    {"inputSchema": {"bodyFields": {"city": CITY}}},
    {"requestBody": {"content": {"application/json": {"example": {"city": "Oslo"}}}}},
    {"body": {"city": "Oslo"}},
    {"body": '{"city": "Oslo"}'},
    {"example": '{"city": "Oslo"}'},
    {"requestBody": {"content": {"application/json": {"example": '{"city": "Oslo"}'}}}},
    {"parameters": [{"name": "trip", "in": "body", "schema": fields("city", city=PLATE | {"example": "Oslo"})}]},
    {"example": {"request": {"city": "Oslo"}}},
]
FREE = [
    {"x-payment-info": False},
    {"x-payment-info": "none"},
    {"free": "true"},
    *({"price": price} for price in ("$0", "0.00", 0, 0.0, "Free", "$0.000", "0 USDC", "$0 per call", "USD 0")),
    {"price": {"amount": "0", "currency": "USDC", "decimals": 6}},
    {"price": {"mode": "dynamic", "min": "0", "max": "0"}},
    {"price_usd": 0},
    {"priceUsdc": "0"},
    {"pricing": {"type": "free"}},
    {"accepts": [option("0")]},
    {"x-x402-price-usdc": 0},
    {"x-x402": {"price": "$0.00", "network": "eip155:8453"}},
    {"x-payment-info": {"protocols": ["x402"], "price": {"mode": "fixed", "amount": "0"}}},
    {"x-payment-required": False},
    {"isFree": True},
    *({"price": price} for price in (False, "none", "0x0")),
    {"price": {"amount": 0, "per": 1000}},
    {"price": {"amount": "0", "maxTimeoutSeconds": 60, "calls_per_day": 5}},
    {"offers": [{"amount": "0"}]},
    {"payment": {"required": False}},
    {"x-payment-info": {"payment": {"required": False}}},
]
PRICED = [
    {"x-x402-price-usdc": 0.005},
    {"x-price": "$0.005"},
    {"x-x402": {"priceUsd": 0.005, "amount": "5000"}},
    {"x-x402": {"accepts": [option()]}},
    {"x-payment-required": True},
    {"x-price": "$0.005", "price": None},
    {"x-pricing": {"base": 0, "per_token": 0.001}},
    {"x-pricing": "Free for 10 calls, then $0.005"},
    {"x-payment-info": {"price": {"mode": "dynamic", "min": "0", "max": "1"}}},
]


def needs_city(request):
    return paywall() if request.query.get("city") == "Oslo" else reply(400)


def describe(host, paths):
    host.on("/openapi.json", reply(200, {"paths": paths}))


def reasons(world):
    return {f"{one.method} /{one.url.split('/', 3)[3]}": one.reason for one in world.catalogue.export()}


def posting(example):
    return {"post": {"requestBody": {"content": {"application/json": {"example": example}}}}}


@pytest.mark.parametrize("named_by", ["manifest", "listing"])
def test_examples_are_read_in_every_shape(world, hosts, named_by):
    host, entries = hosts(), []
    for number, shape in enumerate(IN_PATH):
        host.on(f"/p{number}/AB12", paywall())
        own = json.loads(json.dumps(shape).replace("/N/", f"/p{number}/"))
        entries.append({"url": host.url(f"/p{number}/{{plate}}")} | own)
    entries += [{"url": host.on(f"GET /q{n}", needs_city)} | shape for n, shape in enumerate(IN_QUERY)]
    for method in ({}, {"method": "POST"}):
        for shape in IN_BODY:
            entries.append({"url": host.on(f"POST /b{len(entries)}", wants(city="Oslo"))} | method | shape)
    if named_by == "manifest":
        host.on(MANIFEST, reply(200, {"endpoints": entries}))
    world.crawl(host.url() if named_by == "manifest" else hosts().lists(entries))
    assert list(reasons(world).values()) == ["valid_402"] * len(entries)


def test_a_field_called_query_is_a_field(world, host):
    host.on("POST /a", wants(query="rain"))
    host.on("POST /b", wants(query="rain"))
    shapes = {"POST /a": {"query": "rain"}, "POST /b": {"query": {"type": "string", "example": "rain"}}}
    host.on(MANIFEST, reply(200, {"routes": {route: {"input": shape} for route, shape in shapes.items()}}))
    assert world.crawl(host.url()).outcomes == {"valid_402": 2}


def test_a_manifests_schema_fills_what_the_402_leaves_blank(world, host):
    url = host.on("/x", paywall())
    host.on(MANIFEST, reply(200, {"routes": {"GET /x": {"parameters": {"city": "string (required)"}}}}))
    world.crawl(host.url())
    assert world.verdict(url).input_schema == fields("city", city="string")


def test_bare_urls_take_their_methods_and_examples_from_openapi(world, host):
    host.on("/car/AB12", paywall())
    host.on("POST /trip", wants(city="Oslo"))
    host.on("POST /signup", reply(201))
    host.on(MANIFEST, reply(200, {"resources": ["/car/:id", "/trip"]}))
    car = {"get": {"parameters": [{"name": "plate", "in": "path", "example": "AB12"}]}}
    describe(host, {"/car/{plate}": car, "/trip": posting({"city": "Oslo"}), "/signup": posting({"name": "x"})})
    world.crawl(host.url())
    assert reasons(world) == {"GET /car/:id": "valid_402", "POST /trip": "valid_402"}
    assert not {"GET /trip", "POST /signup"} & set(host.asked)


def test_a_paid_operation_takes_its_example_from_the_manifest(world, host):
    host.on("/car/AB12", paywall())
    host.on(MANIFEST, reply(200, {"resources": [{"path": "/car/{plate}"} | IN_PATH[0]]}))
    describe(host, {"/car/{plate}": {"get": {"x-payment-info": {}}}})
    assert world.crawl(host.url()).outcomes == {"valid_402": 1}


@pytest.mark.parametrize("document", ["manifest", "openapi"])
def test_a_listed_route_takes_its_example_from_its_origin(world, hosts, document):
    host = hosts()
    host.on("/car/AB12", paywall())
    if document == "manifest":
        host.on(MANIFEST, reply(200, {"resources": [{"path": "/car/{plate}"} | IN_PATH[0]]}))
    else:
        describe(host, {"/car/{plate}": {"get": IN_PATH[4]}})
    world.crawl(hosts().lists([host.url("/car/:plate")]))
    world.crawl()
    assert reasons(world) == {"GET /car/:plate": "valid_402"}


@pytest.mark.storage
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_bare_manifest_does_not_cost_a_route_its_listed_example(world, hosts, order):
    host = hosts()
    host.on("/car/AB12", paywall())
    host.on(MANIFEST, reply(200, {"resources": ["/car/:plate"]}))
    stated = {"resource": host.url("/car/:plate"), "extensions": bazaar(slot="pathParams", example={"plate": "AB12"})}
    sources = [host.url(), hosts().lists([stated])]
    world.crawl(sources[order[0]])
    world.crawl(*sources)
    world.now += DAY
    host.log.clear()
    world.crawl(everything=True)
    assert (reasons(world), "GET /car/:plate" in host.asked) == ({"GET /car/:plate": "valid_402"}, False)


def test_a_lent_body_waits_until_the_origin_has_sold(world, hosts):
    host = hosts()
    url = host.on("POST /send", wants(to="x"))
    host.on(MANIFEST, reply(200, {"resources": ["POST /send"]}))
    sources = host.url(), hosts().lists([{"resource": url, "method": "POST", "body": {"to": "x"}}])
    world.crawl(*sources)
    assert {request.body for request in host.probes if request.method == "POST"} == {b"{}"}
    world.crawl(*sources, host.on("/other", paywall()))
    assert world.verdict(url).state == "admitted"


@pytest.mark.parametrize("document", ["manifest", "openapi", "listing", "both"])
def test_a_zero_price_in_any_shape_is_never_probed(world, hosts, document):
    host = hosts()
    host.on("/free*", reply(201))
    routes = {f"/free{number}": shape for number, shape in enumerate(FREE)}
    entries = [{"url": host.url(path), "method": "POST"} | shape for path, shape in routes.items()]
    if document in ("openapi", "both"):
        marked = {"x-payment-info": {}, "responses": {"402": {}}}
        describe(host, {path: {"post": marked | shape} for path, shape in routes.items()})
    if document in ("manifest", "both"):
        listed = entries if document == "manifest" else list(routes)
        host.on(MANIFEST, reply(200, {"resources": listed, "routes": {"POST /free-a": "free", "POST /free-b": 0}}))
    world.crawl(hosts().lists(entries) if document == "listing" else host.url())
    assert [asked for asked in host.asked if "/free" in asked] == []


def test_a_route_in_a_list_of_free_ones_is_never_probed(world, host):
    host.on(MANIFEST, reply(200, {"resources": ["POST /signup", "/x"], "freeEndpoints": ["/signup"]}))
    world.crawl(host.url())
    assert list(reasons(world)) == ["GET /x"]


def test_check_follows_references_templates_and_loose_entries(host):
    host.on("POST /trip", wants(city="Oslo"))
    host.on("/*", paywall())
    priced = {"price": "$0.005"}
    named = ["POST /item/7", {"path": "bare"} | priced, {"href": "/link"} | priced, {"name": "lost"} | priced]
    routes = {"/keyed": {"POST": {"price": 0}}, "POST /torn": priced}
    host.on(MANIFEST, reply(200, {"resources": named, "endpoints": routes}))
    body = {"content": {"application/json": {"examples": {"a": {"$ref": "#/parts/example"}}}}}
    parts = {
        "trip": {"post": PRICED[0] | {"requestBody": body}},
        "example": {"value": {"city": "Oslo"}},
        "zero": {"price": 0},
        "loop": {"$ref": "#/parts/loop"},
    }
    paths = {
        "/trip": {"$ref": "#/parts/trip"},
        "/item/{id}": {"post": {"x-price": 0}},
        "/item/report": {"post": PRICED[0]},
        "/torn": {"post": {"x-price": 0}},
        **{f"/{name}": {"post": {"x-payment-info": {"$ref": f"#/parts/{name}"}}} for name in ("zero", "loop")},
    }
    host.on("/openapi.json", reply(200, {"paths": paths, "parts": parts}))
    site = checked(host.url())
    admitted = dict.fromkeys(("POST /trip", "POST /item/report", "GET /bare", "GET /link"), "valid_402")
    assert results(site) == admitted | dict.fromkeys(("POST /torn", "POST /loop"), "method_needs_seed")
    assert {asked for asked in host.asked if "POST" in asked} == {"POST /trip", "POST /item/report"}
    assert "'lost'" in site.problems[0]


def test_references_that_multiply_are_refused(host):
    parts = {str(n): {f"x-{key}": {"$ref": f"#/parts/{n + 1}"} for key in range(30)} for n in range(8)}
    host.on("/openapi.json", reply(200, {"paths": {"/x": {"$ref": "#/parts/0"}}, "parts": parts}))
    assert "manifest_too_long" in checked(host.url()).problems[0]


def test_a_second_crawl_retries_a_listing_that_failed_part_way(world, host):
    items = [{"resource": host.on(f"/i{number}", paywall())} for number in range(4)]
    faults = [reply(404)]

    def page(request):
        offset = int(request.query["offset"])
        if offset and faults:
            return faults.pop()
        return reply(200, {"items": items[offset : offset + 2], "pagination": {"total": 4}})

    listing = host.on("/discovery/resources", page)
    world.crawl(listing)
    assert len(reasons(world)) == 2
    world.crawl(listing)
    assert len(reasons(world)) == 4


def test_check_names_an_entry_that_it_cannot_use(host):
    host.on(MANIFEST, reply(200, {"resources": ["weather"]}))
    assert "'weather'" in checked(host.url()).problems[0]


def test_a_post_priced_under_any_key_is_admitted(world, host):
    host.on("POST /paid*", paywall())
    describe(host, {f"/paid{n}": {"post": {"responses": {"402": {}}} | shape} for n, shape in enumerate(PRICED)})
    assert world.crawl(host.url()).outcomes == {"valid_402": len(PRICED)}
    assert "listed_price_differs" not in {w.code for one in world.catalogue.export() for w in one.warnings}


def test_check_names_whatever_looks_paid_and_was_not_asked(host):
    host.on("/*", paywall())
    host.on(MANIFEST, reply(200, {"routes": {"POST /torn": {"price": "$0"}}}))
    paths = {
        "/good": {"get": PRICED[0] | {"responses": {"402": {}}}},
        "/unpriced": {"post": {"responses": {"402": {}}}},
        "/torn": {"post": PRICED[0]},
        "/mpp": {"post": {"x-payment-info": {"protocols": ["mpp"]}}},
        "/health": {"get": {}},
    }
    describe(host, paths)
    host.on("/.well-known/x402.json", reply(404))
    site = checked(host.url())
    assert results(site) == {
        "GET /good": "valid_402",
        "POST /unpriced": "method_needs_seed",
        "POST /torn": "method_needs_seed",
        "POST /mpp": "other_protocol",
    }
    assert (site.passes(strict=False), [asked for asked in host.asked if "POST" in asked]) == (False, [])


def test_a_seeds_body_reaches_a_route_that_breaks_on_an_empty_one(world, host):
    url = host.on("POST /x", lambda request: paywall() if request.json else reply(500))
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nbody = {{city = "Oslo"}}')
    assert ([request.json for request in host.probes], world.verdict(url).state) == ([{"city": "Oslo"}], "admitted")


def test_a_header_in_latin_1_is_admitted_with_a_warning(world, host):
    text = json.dumps(challenge(description="Weather forecast for Málaga"), ensure_ascii=False)
    url = host.on("/x", reply(402, payment_required=base64.b64encode(text.encode("latin-1")).decode()))
    world.crawl(url)
    assert world.verdict(url).state == "admitted"
    assert "header_not_utf8" in [warning.code for warning in world.verdict(url).warnings]
