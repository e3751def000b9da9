"""An API that declares no input is known by its paid calls, its refusals or the operator's schema."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buyer.service.refusals import names_asked_for
from catalogue.base.errors import InputError
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import FORECAST, JSON, Stall, in_turn
from tests.support.hosts import paywall, reply


@pytest.mark.parametrize(
    ("said", "names"),
    [
        ({"error": "Missing required parameter: symbol"}, ["symbol"]),
        ({"error": "lat and lon are required"}, ["lat", "lon"]),
        ({"message": "'url' query parameter is required"}, ["url"]),
        ({"error": "Missing required fields: to, subject"}, ["to", "subject"]),
        ({"detail": [{"loc": ["query", "q"], "msg": "Field required", "input": {"x": "text is required"}}]}, ["q"]),
        ({"issues": [{"path": ["prompt"], "message": "Required"}]}, ["prompt"]),
        ({"required": ["address"]}, ["address"]),
        ("Please provide a domain", ["domain"]),
        ({"error": "Payment required"}, []),
        ({"error": "Hemmelig is missing from our records"}, []),
    ],
)
def test_a_refusal_names_the_inputs_that_it_lacks_and_never_a_value(said, names):
    body = said if isinstance(said, str) else json.dumps(said)
    assert names_asked_for(body.encode(), '["hemmelig"]') == names


@given(st.binary() | st.text().map(str.encode))
def test_no_refusal_raises(body):
    assert all(isinstance(name, str) for name in names_asked_for(body, ""))


def test_names_are_learned_from_a_refusal_and_a_delivery_and_values_never_are(rig, host, serve):
    refusal = reply(400, {"error": "place is required; Hemmelig is missing"}, content_type=JSON)
    stall = Stall(rig, host, in_turn(refusal, FORECAST)).listed()
    assert rig.world.resolve().selected.inputs == "none declared"
    stopped(rig.buy, "forecast", tool=stall.tool, town="Hemmelig")
    assert rig.world.resolve().selected.inputs == "none declared; it has asked for place"
    rig.buy("forecast", tool=stall.tool, **{"place": "Hemmelig", "ola@example.com": 1, "sk-live-aBcDeF": 2})
    assert rig.world.resolve().selected.observed_inputs == ["place"]
    shown = [serve().get(f"{path}/capabilities/{stall.tool}").text for path in ("", "/v1")]
    assert [("place" in text, "Hemmelig" in text or "ola@" in text) for text in shown] == [(True, False)] * 2


def test_a_refusal_before_the_payment_teaches_for_nothing(rig, host):
    url = host.on("/forecast", paywall(rig.option()))
    rig.world.crawl(url)
    host.on("/forecast", reply(400, {"error": "Missing parameter: place"}, content_type=JSON))
    assert 'names these inputs: ["place"].' in stopped(rig.buy).message
    assert (rig.world.verdict(url).asked_inputs, rig.paid) == (["place"], 0)


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ({"success": False}, "failed"),
        ({"success": False, "data": None, "error": "no such city"}, "failed"),
        ({"ok": False, "error": "upstream"}, "failed"),
        ({"status": "error", "message": "upstream"}, "failed"),
        ({"ok": False, "url": "https://down.example", "error": "timeout"}, "delivered"),
        ({"success": True, "valid": False}, "delivered"),
    ],
)
def test_an_answer_that_says_it_failed_is_not_delivered_and_is_forgiven_once(rig, host, body, state):
    stall = Stall(rig, host, reply(200, body, content_type=JSON)).listed()
    told = rig.buy_over_mcp(need="weather forecast")
    assert (told["delivery"], json.loads(told["untrusted"]["output"]), rig.paid) == (state, body, PRICE)
    assert rig.world.urls() == [stall.url]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_operator_gives_a_schema_in_a_seed_and_its_sample_stays_private(world, host, method):
    url = host.on("/forecast", paywall())
    seed = f'[[resource]]\nurl = "{url}"\nmethod = "{method}"\nquery = {{ key = "secret" }}\ninput_schema = '
    world.crawl(toml=seed + '{ properties = { city = { type = "string" } }, required = ["city"] }')
    selected = world.resolve().selected
    assert (selected.inputs, selected.schema_source, "secret" in selected.model_dump_json()) == ("city*", "seed", False)
    with pytest.raises(InputError, match="input_schema"):
        world.crawl(toml=seed + '{ city = "string" }')
