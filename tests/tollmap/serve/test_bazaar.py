"""Our listing, as the official SDK and another tollmap read it."""

import pytest
from x402.extensions.bazaar import ListDiscoveryResourcesParams, SearchDiscoveryResourcesParams, with_bazaar
from x402.http import FacilitatorConfig, HTTPFacilitatorClientSync

from tests.support.hosts import paywall, reply
from tests.support.offers import SEPOLIA, SEPOLIA_USDC, bazaar, fields, option
from tests.support.world import World


def test_the_official_client_lists_and_searches(world, serve):
    forecast = world.stock("https://a.example/forecast", extensions=bazaar(fields(city="string")))
    test = world.stock("https://b.example/x", option(network=SEPOLIA, asset=SEPOLIA_USDC), description="Translate text")
    world.fail("https://c.example/dead")
    with with_bazaar(HTTPFacilitatorClientSync(FacilitatorConfig(url=str(serve().base_url)))) as client:
        discovery = client.extensions.bazaar
        listed = discovery.list_resources()
        assert ([item.resource for item in listed.items], listed.pagination.total) == ([forecast, test], 2)
        assert listed.items[0].accepts == [option()]
        assert listed.items[0].extensions["tollmap"]["info"]["health"]["probe"]["samples"] == 1
        assert [
            item.resource for item in discovery.list_resources(ListDiscoveryResourcesParams(network=SEPOLIA)).items
        ] == [test]
        assert discovery.list_resources(ListDiscoveryResourcesParams(type="mcp")).items == []
        found = discovery.search(SearchDiscoveryResourcesParams(query="weather"))
        assert [item.resource for item in found.resources] == [forecast]


@pytest.mark.slow
def test_a_second_tollmap_admits_the_same_set(world, host, serve, tmp_path):
    plain = [host.on(f"/{number}", paywall()) for number in range(120)]
    host.on("/city/oslo", paywall(extensions=bazaar(routeTemplate="/city/:name")))
    picky = host.on("POST /order", lambda request: paywall() if request.json == {"size": 3} else reply(400))
    needs_query = host.on("/q", lambda request: paywall() if request.query else reply(400))
    listed = [
        {"resource": picky, "method": "POST", "extensions": bazaar(slot="body", example={"size": 3})},
        {"resource": needs_query, "extensions": bazaar(example={"a": 1})},
    ]
    world.crawl(*plain, host.url("/city/oslo"), host.url("/dead"), host.lists(listed))
    second = World(tmp_path / "second")
    second.crawl(f"{serve().base_url}/discovery/resources")
    ours, theirs = ({(v.method, v.url) for v in side.catalogue.export("admitted")} for side in (world, second))
    assert (ours, len(ours)) == (theirs, 123)
