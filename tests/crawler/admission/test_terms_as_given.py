"""Options are judged as the official clients would judge them, and terms are kept as merchants give them."""

import itertools
import json

import pytest
from sqlalchemy import update

from catalogue.base.clock import HOUR
from catalogue.model.address import provider_of
from catalogue.store.db.tables import terms
from tests.support.hosts import paywall, reply
from tests.support.offers import SOLANA, SOLANA_USDC, USDC, bazaar, challenge, encoded, fields, option, policy

URL = "https://a.example/forecast"
ZERO = "0x" + "0" * 40
GATEWAY = {"name": "GatewayWalletBatched", "version": "1", "verifyingContract": "0x" + "77" * 20}
DOMAIN = {"name": "USD Coin", "version": "2"}
ALGORAND = "algorand:wGHE2Pwdvd7S12BL5FaOP20EGYesN73k"


def payee(number):
    return f"0x{number + 1:040x}"


def capability(world, url):
    return world.catalogue.capability(world.verdict(url).tool_id)


def cautions(world):
    return [caution.code for caution in world.resolve().selected.cautions]


def crawl_often(world, url, times):
    for _ in range(times):
        world.crawl(url, everything=True)
        world.now += HOUR


@pytest.mark.parametrize(
    ("changes", "field", "fix"),
    [
        ({"payTo": ZERO}, "payTo", "zero address"),
        ({"extra": {}}, "extra.name", '{"name":"USD Coin","version":"2"}'),
        ({"extra": DOMAIN | {"name": "USDC"}}, "extra.name", '"USD Coin"'),
        ({"extra": DOMAIN | {"version": 2}}, "extra.version", '"2"'),
        ({"extra": {"name": "GatewayWalletBatched"}}, "extra.verifyingContract", "Gateway"),
    ],
)
def test_an_option_that_cannot_be_paid_is_bad_and_the_merchant_is_told_the_fix(world, changes, field, fix):
    world.stock(URL, option("1", **changes), option())
    (warning,) = [warning for warning in world.verdict(URL).warnings if warning.code == "bad_option"]
    assert (warning.field, fix in warning.message) == (f"accepts[0].{field}", True)
    assert world.resolve().selected.route.max_cost == "5000"


@pytest.mark.parametrize(("others", "costs"), [([option()], ["5000"]), ([], [])])
def test_a_bad_option_that_is_already_stored_is_not_planned(world, others, costs):
    world.stock(URL)
    with world.database.write() as connection:
        connection.execute(update(terms).values(accepts=[option("1", payTo=ZERO), *others]))
    assert [candidate.route.max_cost for candidate in world.resolve().candidates] == costs


def test_gateway_is_the_route_only_when_no_plain_option_passes_and_is_never_bought(world):
    world.stock(URL, option("100", extra=GATEWAY), option("1000"))
    assert world.resolve().selected.route.max_cost == "1000"
    assert world.resolve(maxCost="500").selected.route.preconditions == [
        {"type": "GATEWAY_DEPOSIT", "contract": GATEWAY["verifyingContract"], "token": USDC, "amount": "100"}
    ]
    only = world.stock("https://b.example/forecast", option("100", extra=GATEWAY))
    misses = world.resolve(intent={"profile": {"policy": policy()}}).rejected
    assert [(miss.url, "Gateway" in miss.reasons[0].note) for miss in misses] == [(only, True)]


def test_a_plain_option_beside_a_gateway_one_is_no_price_jump(world):
    world.stock(URL, option("100", extra=GATEWAY), option("1000"))
    world.stock(URL, option("100", extra=GATEWAY), option("1001"))
    assert cautions(world) == []


@pytest.mark.storage
@pytest.mark.parametrize("field", ["payTo", "extra.memo"])
def test_a_field_that_differs_in_every_answer_is_per_request(world, host, field):
    def answer(_, numbers=itertools.count()):  # noqa: B008
        number = next(numbers)
        return paywall(option(payTo=payee(number)) if field == "payTo" else option(extra=DOMAIN | {"memo": number}))

    crawl_often(world, url := host.on("/x", answer), 5)
    told = ["PAYEE_VARIES"] if field == "payTo" else []
    assert (world.events(), cautions(world), len(host.probes)) == ([], told, 6)
    assert (capability(world, url).per_request, capability(world, url).valid_answers) == ({field}, 3)


@pytest.mark.parametrize("first", [[0, 0, 1], [0, 1, 1], [0, 1, 0], [0, 0, 0]])
def test_a_steady_payee_that_starts_to_rotate_is_a_changed_payee(world, first):
    for number in [*first, 4, 5, 6, 7]:
        world.stock(URL, option(payTo=payee(number)))
    assert (capability(world, URL).per_request, cautions(world)) == (set(), ["PAYEE_CHANGED"])
    assert payee(7) in world.events()[-1][1]


def test_per_request_covers_neither_the_amount_nor_the_payee_on_another_network(world):
    def stock(number, amount="5000", steady="2" * 32):
        world.stock(URL, option(amount, payTo=payee(number)), option(network=SOLANA, asset=SOLANA_USDC, payTo=steady))

    stock(0)
    assert capability(world, URL).valid_answers == 1
    stock(1)
    stock(2)
    known = len(world.events())
    stock(3)
    stock(4, "6000")
    stock(5, "6000", "3" * 32)
    assert [kind for kind, _ in world.events()[known:]] == ["price", "payee"]
    found = capability(world, URL)
    assert [[change.code for change in found.changes(route, world.now)] for route in found.options] == [
        [],
        ["PAYEE_CHANGED"],
    ]


def test_algorands_two_ids_are_one_network_and_the_stated_one_is_echoed(world):
    long_id = ALGORAND + "tiC1qzkkit8="
    world.stock(URL, option(network=long_id, asset="31566704", payTo="A" * 58))
    for asked in (ALGORAND, long_id):
        route = world.resolve(networks=[asked], maxCost="5000").selected.route
        assert (route.network, route.price) == (long_id, "0.005 USDC on Algorand")


def test_an_issued_currency_on_xrpl_is_counted_in_whole_units(world):
    for amount in ("0.02", "0.25"):
        world.stock(URL, option(amount, network="xrpl:0", asset="USD", payTo="rMerchant"))
    route = world.resolve().selected.route
    assert (route.max_cost, route.price) == ("250000000000000", "0.25 USD on XRP Ledger")
    assert "0.02 USD" in world.resolve().selected.cautions[0].message


def test_cloudflares_option_needs_no_timeout(world, serve):
    stated = {
        "scheme": "batch-settlement",
        "network": "cloudflare:402",
        "amount": "1",
        "asset": "USD",
        "payTo": "merchant",
    }
    world.stock(URL, stated)
    assert serve().get(f"/capabilities/{world.resolve().selected.tool_id}").status_code == 200


def test_unpadded_base64_is_admitted_with_a_warning(world, host):
    padded = next(text for n in range(3) if (text := encoded(challenge(description="x" * n))).endswith("="))
    world.crawl(url := host.on("/x", reply(402, payment_required=padded.rstrip("="))))
    assert world.verdict(url).state == "admitted"
    assert "unpadded_header" in [warning.code for warning in world.verdict(url).warnings]


@pytest.mark.parametrize("data", [challenge(), {"x402": challenge()}])
def test_an_mcp_challenge_in_error_32042_is_admitted_with_a_warning(world, host, data):
    def answer(request):
        error = {"error": {"code": -32042, "message": "Payment required", "data": data}}
        said = error if request.json["method"] == "tools/call" else {"result": {}}
        return reply(200, {"jsonrpc": "2.0", "id": request.json.get("id")} | said)

    url = host.on("/mcp", answer)
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nmcp_tool = "forecast"')
    assert world.verdict(url).state == "admitted"
    assert "mcp_error_code" in [warning.code for warning in world.verdict(url).warnings]


@pytest.mark.parametrize(
    "tenant", ["a.up.railway.app", "a.koyeb.app", "a--b.modal.run", "192.0.2.7.nip.io", "192-0-2-7.sslip.io"]
)
def test_a_hosting_platforms_tenant_is_a_provider(tenant):
    assert provider_of(tenant) == provider_of(f"api.{tenant}") == tenant


def test_an_origins_openapi_fills_only_a_blank_schema(world, host):
    city = {"$ref": "#/components/schemas/City"}
    paid = {
        "x-payment-info": {},
        "parameters": [{"name": "units", "in": "query", "schema": {"type": "string"}}],
        "requestBody": {"content": {"application/json": {"schema": city}}},
        "responses": {"200": {"content": {"application/json": {"schema": fields(tempC="number")}}}},
    }
    components = {"schemas": {"City": fields("city", city="string", near=city)}}
    paths = {"/blank": {"post": paid}, "/own": {"post": paid}}
    host.on("/openapi.json", reply(200, {"paths": paths, "components": components}))
    blank = host.on("/blank", paywall())
    own = host.on("/own", paywall(extensions=bazaar(fields(town="string"), fields(rain="number"), "body")))
    world.crawl(toml=f'[[origin]]\nurl = "{host.url()}"')
    filled = world.verdict(blank)
    assert filled.input_schema == fields("city", city="string", near={}, units="string")
    assert (filled.output_schema, filled.schema_source) == (fields(tempC="number"), "openapi")
    assert (world.verdict(own).input_schema, world.verdict(own).schema_source) == (fields(town="string"), None)


def test_a_listings_metadata_input_fills_a_blank_schema(world, host):
    stated = {"type": "http", "method": "GET", "queryParams": fields("pool", pool="string")}
    url = host.on("/pool", paywall())
    world.crawl(host.lists([{"resource": url, "metadata": {"input": stated}}]))
    assert (world.verdict(url).input_schema, world.verdict(url).schema_source) == (stated["queryParams"], "listing")


def test_the_listing_can_be_filtered_by_a_declared_extension(world, serve):
    world.stock("https://b.example/forecast")
    world.stock(
        URL,
        extensions={"offer-receipt": {"info": {"offers": [{"format": "jws", "signature": "signed for one answer"}]}}},
    )
    items = serve().get("/discovery/resources?extensions=offer-receipt").json()["items"]
    assert [(item["resource"], "offer-receipt" in item["extensions"]) for item in items] == [(URL, True)]
    assert "signed for one answer" not in json.dumps(items)


def test_an_unknown_token_needs_a_signing_domain_too(world):
    unknown = option(asset="0x" + "12" * 20)
    url = world.stock("https://a.example/forecast", unknown | {"amount": "5", "extra": {}}, unknown)
    assert world.verdict(url).accepts == [unknown]
