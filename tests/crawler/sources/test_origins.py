"""Discovery from an origin's own manifests."""

import pytest

from catalogue.base.clock import DAY, HOUR
from catalogue.model.address import parse_address
from crawler.inputs import least_value
from crawler.sources.well_known import entries, entry_mention
from tests.support.hosts import paywall, reply
from tests.support.offers import fields, option

PAID = {
    "x-payment-info": {"protocols": [{"x402": {}}], "price": {"mode": "fixed", "currency": "USD", "amount": "0.05"}}
}
X = "https://api.a.example/v1/x"


@pytest.mark.parametrize(
    ("manifest", "method"),
    [
        ({"version": 1, "resources": [X]}, None),
        ([X], None),
        ({"resources": [f"post {X}"]}, "POST"),
        ({"baseUrl": "https://api.a.example/v1/", "endpoints": [{"path": "/x", "method": "POST"}]}, "POST"),
        ({"base_url": "https://api.a.example", "routes": {"GET /v1/x": {"price": "$0.01"}}}, "GET"),
        ({"endpoints": {"lookup": {"url": X}, "free": [{"path": "/health"}]}}, None),
        ({"items": [{"resource": {"url": X}, "method": "GET"}], "freeEndpoints": ["/free"]}, "GET"),
        ({"services": [{"name": "Shop", "url": "https://a.example", "endpoints": [{"endpoint": X}]}]}, None),
        ({"x402Version": 2, "resource": {"url": X}, "accepts": [option()]}, None),
    ],
)
def test_manifest_shapes(manifest, method):
    found = [entry_mention(entry, manifest, parse_address("https://a.example")) for entry in entries(manifest)]
    assert [(mention.address.url, mention.method) for mention in found] == [(X, method)]


def test_a_manifest_nominates_only_its_own_providers_paid_urls(world, hosts):
    host, victim = hosts(), hosts()
    own, tier = host.on("/x", paywall()), host.url("/tier")
    listed = ["/x", tier, victim.url("/reset"), {"path": "/signup", "method": "POST", "price": "free"}]
    host.on("/.well-known/x402.json", reply(200, {"baseUrl": victim.url(), "resources": listed}))
    report = world.crawl(toml=f'[[origin]]\nurl = "{host.url()}"\ncategory = "Weather"')
    assert (report.sources[0].skipped, victim.connections) == ({"other_provider": 1, "free": 1}, 0)
    assert (world.urls(categories=["weather"]), world.standing(tier)) == ([own], ("rejected", "not_found"))


def test_openapi_gives_methods_examples_and_the_least_valid_input(world, host):
    order = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}}
    paths = {
        "/city/{name}": {"parameters": [{"in": "path", "name": "name", "example": "São Paulo"}], "get": PAID},
        "/order": {"post": PAID | {"requestBody": order}, "delete": PAID},
        "/free": {"post": {"responses": {"402": {}}}},
        "/other": {"get": {"x-payment-info": {"protocols": ["mpp"]}}},
    }
    schemas = {"Order": fields("size", size={"type": "integer", "minimum": 3}, note="string")}
    host.on(
        "/openapi.json", reply(200, {"servers": [{"url": "/v2"}], "paths": paths, "components": {"schemas": schemas}})
    )
    host.on("/.well-known/x402", reply(200, {"resources": ["/v2/order"]}))
    filled = host.on("/v2/city/S%C3%A3o%20Paulo", paywall(option("20000")))
    host.on("POST /v2/order", lambda request: paywall() if request.json == {"size": 3} else reply(422))
    world.crawl(host.url())
    city, post, delete = world.catalogue.export()
    assert (city.url, city.verified_url, post.quoted_for) == (host.url("/v2/city/:name"), filled, {"body": {"size": 3}})
    assert "listed at $0.05, but the live price is $0.02" in [warning.message for warning in city.warnings]
    assert delete.reason == "method_needs_seed"


@pytest.mark.slow
def test_a_missing_manifest_is_asked_for_less_and_less(world, host):
    for _ in range(48):
        report = world.crawl(host.url())
        world.now += HOUR
    assert (host.asked.count("GET /.well-known/x402"), report.sources[0].reason) == (5, "no_manifest")
    host.on("/.well-known/x402", reply(301, location="/x402.json"))
    host.on("/x402.json", reply(200, {"resources": [host.on("/x", paywall())]}))
    world.now += 7 * DAY
    assert world.crawl().outcomes == {"valid_402": 1}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (fields("a", "b", a={"enum": ["x"]}, b={"default": 7, "example": 8}, c="string"), {"a": "x", "b": 7}),
        (fields("a", a={"type": "string", "example": "<address>", "format": "date"}), {"a": "2026-01-01"}),
        ({"anyOf": [fields("a", a="boolean"), fields("b")]}, {"a": True}),
        ({"type": "array", "items": {"type": ["null", "number"], "exclusiveMinimum": 4}}, [5]),
        (fields("a", a={"$ref": "#"}), {"a": {"a": {"a": {"a": {"a": {}}}}}}),
    ],
)
def test_the_least_value_of_a_schema(schema, value):
    assert least_value(schema) == value
