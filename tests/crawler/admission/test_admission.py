import json

import pytest
from hypothesis import given
from x402.extensions.bazaar import OutputConfig, declare_discovery_extension

from catalogue.base.jsontext import dump
from catalogue.model.address import parse_address
from catalogue.model.payment.terms import Option, requirements_hash
from crawler.admission.admit import admit
from crawler.admission.challenge import NotAdmitted, challenge_of
from crawler.net.messages import Answer
from tests.support.offers import SOLANA, SOLANA_USDC, bazaar, challenge, encoded, fields, option
from tests.support.strategies import damaged

ASKED = parse_address("https://a.example/x")


def answer(document):
    return Answer(402, {"payment-required": encoded(document)})


def judge(received, method="GET", hints=None):
    return admit(
        challenge_of(received if isinstance(received, Answer) else answer(received)), method, ASKED, hints or {}
    )


def refusal(received):
    with pytest.raises(NotAdmitted) as caught:
        judge(received)
    return caught.value


def without(document, key):
    return {name: value for name, value in document.items() if name != key}


@pytest.mark.parametrize(
    ("received", "reason"),
    [
        (Answer(402, body=b'{"x402Version": 1, "accepts": []}'), "x402_v1"),
        (challenge(x402Version=1), "x402_v1"),
        (Answer(402, body=json.dumps(challenge()).encode()), "body_only_v2"),
        (Answer(402, {"www-authenticate": 'L402 macaroon="a", invoice="b"'}), "other_protocol"),
        (Answer(402, {"www-authenticate": 'Bearer x, Payment id="1"'}, b'{"x402Version": 2}'), "other_protocol"),
        (Answer(402, body=b"<h1>Deployment disabled</h1>"), "missing_header"),
        (Answer(402, {"payment-required": "not base64!"}), "undecodable_header"),
        (Answer(402, {"payment-required": "/w=="}), "undecodable_header"),
        ("[2]", "undecodable_header"),
        ('{"x402Version": NaN}', "undecodable_header"),
        ('{"x402Version": 2, "x402Version": 2}', "duplicate_key"),
        ('{"a":' * 100 + "1" + "}" * 100, "json_too_deep"),
        (challenge(x402Version="2"), "unsupported_version"),
        (challenge(x402Version=3), "unsupported_version"),
        (challenge(x402Version=True), "unsupported_version"),
        (without(challenge(), "x402Version"), "unsupported_version"),
        (without(challenge(), "resource"), "missing_resource"),
        (challenge(resource="https://a.example/x"), "missing_resource"),
        (challenge(accepts=[]), "no_valid_option"),
        (challenge(accepts=[], extensions={"sign-in-with-x": {}}), "wallet_login_only"),
        (challenge(accepts=[option()] * 65), "too_many_options"),
        (challenge(option(discoverable=False)), "opted_out"),
    ],
)
def test_each_kind_of_402_has_its_own_reason(received, reason):
    assert refusal(received).reason == reason


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        (option(network="base"), "network"),
        (option(network="eip155:0x2105"), "network"),
        (option("0.01"), "amount"),
        (option(1000), "amount"),
        (option(str(2**256)), "amount"),
        (without(option(), "amount"), "amount"),
        (option(asset="USDC"), "asset"),
        (option(payTo="0x123"), "payTo"),
        (option(network=SOLANA, asset=SOLANA_USDC), "payTo"),
        (option(maxTimeoutSeconds=0), "maxTimeoutSeconds"),
        (option(maxTimeoutSeconds="60"), "maxTimeoutSeconds"),
        (option(maxTimeoutSeconds=True), "maxTimeoutSeconds"),
        (option(extra=[]), "extra"),
    ],
)
def test_a_bad_option_is_named_and_costs_only_itself(bad, field):
    assert refusal(challenge(bad)).field == f"accepts[0].{field}"
    terms, warnings = judge(challenge(option(), bad))
    assert terms.accepts == [option()]
    assert (warnings[0]["code"], warnings[0]["field"]) == ("bad_option", f"accepts[1].{field}")


def test_options_are_kept_exactly_as_stated():
    stated = [option("007", vendor={"b": 1, "a": "\x00"}), option(network="new:chain", asset="USD", payTo="merchant")]
    assert dump(judge(challenge(*stated))[0].accepts) == dump(stated)


def test_the_sdks_schemas_are_lifted_out_of_the_extension():
    takes = {"$defs": {"name": {"type": "string"}}, "properties": {"city": {"$ref": "#/$defs/name"}}}
    gives = fields("tempC", tempC="number")
    extension = declare_discovery_extension(
        {"city": "Oslo"}, takes, fields(id="string"), "json", OutputConfig({"tempC": 3}, gives)
    )
    terms, warnings = judge(challenge(extensions=extension), "POST")
    assert terms.input_schema["properties"] == {"city": {"$ref": "#/$defs/name"}, "id": {"type": "string"}}
    assert terms.input_schema["required"] == ["id"]
    assert (terms.output_schema, terms.input_example, terms.output_example) == (gives, {"city": "Oslo"}, {"tempC": 3})
    assert warnings == []


def test_placeholder_schemas_mean_undeclared():
    terms, warnings = judge(challenge(extensions=declare_discovery_extension(output=OutputConfig({"a": 1}))))
    assert (terms.input_schema, terms.output_schema) == (None, None)
    assert [warning["code"] for warning in warnings] == ["no_input_schema"]


def test_listing_text_fills_only_a_blank_description():
    hints = {"description": "Listed"}
    assert judge(challenge(description=""), hints=hints)[0].description == "Listed"
    assert judge(challenge(description="Live"), hints=hints)[0].description == "Live"


@given(damaged(challenge(option(), option("1"), extensions=bazaar(fields("a", a="string"), fields(b="number")))))
def test_a_damaged_challenge_is_refused_or_gives_usable_terms(document):
    try:
        terms, _ = judge(answer(json.dumps(document)))
    except NotAdmitted as refused:
        assert refused.message.isprintable()
        return
    assert terms.accepts
    for stated in terms.accepts:
        assert Option.of(stated).amount >= 0
        assert len(requirements_hash(stated)) == 64
