"""Whatever was paid for reaches the buyer, and only what was promised counts as delivered."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buyer.service.delivery import DeclaredOutput, delivery_of
from catalogue.base.limits import MIB
from crawler.net.messages import Answer
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import JSON, Stall
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import reply
from tests.support.offers import OTHER_TOKEN, bazaar, fields

PAGE = b"<!DOCTYPE html><title>502</title>"
SCHEMA = fields("temperature", temperature="number", days={"type": "array", "items": fields("date", date="string")})
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["object", "array", "#", "a"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["type", "properties", "required", "items", "anyOf", "allOf", "$ref", "a"]), inner
        )
    ),
)


def state_of(body, sent=JSON, status=200, **declared):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return delivery_of(Answer(status, {"content-type": sent}, content), DeclaredOutput(**declared)).state


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ({"temperature": 4.5, "extra": 1}, "delivered"),
        ({"temperature": "4.5", "days": None}, "delivered"),
        ({"ok": True, "data": {"temperature": 4}}, "delivered"),
        ({"temperature": "warm"}, "failed"),
        ({"temperature": None}, "failed"),
        ({"temperature": 4, "days": [{}]}, "failed"),
        ({"error": "upstream failed"}, "failed"),
        ([], "failed"),
        (None, "failed"),
    ],
)
def test_a_sloppy_answer_is_delivered_and_a_wrong_one_is_not(body, state):
    assert state_of(body, output_schema=SCHEMA | {"additionalProperties": False}) == state


def test_an_error_in_place_of_the_example_is_not_delivered():
    assert state_of({"error": "upstream failed"}, output_example={"celsius": 9}) == "failed"
    assert state_of({"error": "stale", "celsius": 4}, output_example={"celsius": 9}) == "delivered"


def test_a_schema_that_the_merchants_own_example_breaks_is_not_held_against_it():
    assert state_of({"celsius": 4}, output_schema=SCHEMA, output_example={"celsius": 9}) == "delivered"
    assert state_of(PAGE, output_schema=SCHEMA, output_example={"celsius": 9}) == "failed"


@pytest.mark.parametrize(
    ("declared", "sent", "body", "state"),
    [
        (JSON, "text/plain", b"{}", "delivered"),
        (JSON, "text/event-stream", b"data: {}\n\n", "delivered"),
        (JSON, JSON, PAGE, "failed"),
        ("image/png", "image/jpeg", b"\xff\xd8", "delivered"),
        ("image/png", "application/octet-stream", b"\x89PNG", "delivered"),
        ("image/png", "image/png", PAGE, "failed"),
        ("application/pdf", JSON, b"{}", "failed"),
        ("text/markdown", "text/html", b"# Title", "delivered"),
        ("text/markdown", "text/html", PAGE, "failed"),
        ("Text/HTML; charset=utf-8", "text/html", PAGE, "delivered"),
        ("", "text/html", PAGE, "delivered"),
    ],
)
def test_the_media_type_must_not_contradict_the_declared_one(declared, sent, body, state):
    assert state_of(body, sent, media_type=declared) == state


@pytest.mark.slow
@given(
    schema=st.dictionaries(st.sampled_from(["type", "properties", "items", "anyOf", "$ref"]), ANY_JSON), value=ANY_JSON
)
def test_an_answer_that_equals_the_example_is_always_delivered(schema, value):
    assert state_of([value], media_type=JSON, output_schema=schema, output_example=[value]) == "delivered"


def test_an_error_page_is_not_a_delivery_and_is_still_handed_over(rig, host):
    page = reply(200, PAGE, content_type="text/html")
    stall = Stall(rig, host, page, extensions=bazaar(gives=SCHEMA)).listed()
    done = tollmap("buy", "--tool", stall.tool, "--enable-buying", env=rig.environment(), exits=1)
    assert (done.stdout, "not JSON" in done.stderr, rig.paid) == (PAGE.decode(), True, PRICE)


@pytest.mark.parametrize("status", [202, 303])
def test_another_origins_location_reaches_the_buyer(rig, hosts, status):
    elsewhere = hosts()
    Stall(rig, hosts(), reply(status, b"", location=elsewhere.url("/7"), retry_after=5), mime_type=JSON).listed()
    assert (rig.buy().delivery.headers, rig.paid) == ({"location": elsewhere.url("/7"), "retry-after": "5"}, PRICE)
    assert elsewhere.log == []


def test_the_start_of_a_stream_that_breaks_is_kept(rig, host):
    def breaks(request):
        request.writer.write(b"HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n")

    Stall(rig, host, breaks).listed()
    error = stopped(rig.buy)
    assert (error.code, error.outcome.delivery.body, rig.paid) == ("EXECUTION_FAILED", b"hello", PRICE)


def test_a_large_answer_goes_to_a_file_and_one_past_the_limit_keeps_its_start(rig, host, tmp_path):
    body = bytes(range(256)) * (9 * MIB // 256)
    buy = ("buy", "--tool", Stall(rig, host, reply(200, body)).listed().tool, "--enable-buying", "--key")
    tollmap(*buy, "whole", "--output", tmp_path / "whole", env=rig.environment())
    tollmap("operations", "whole", "--output", tmp_path / "again", env=rig.environment())
    cut = tollmap(*buy, "cut", "--max-answer-mib", 1, "--output", tmp_path / "cut", env=rig.environment(), exits=1)
    assert [(tmp_path / name).read_bytes() for name in ("whole", "again", "cut")] == [body, body, body[:MIB]]
    assert "--max-answer-mib" in cut.stderr


def test_a_refusal_gives_the_merchants_reason_and_advice_that_works(rig, host):
    stall = Stall(rig, host, reply(400, {"error": "no such city"})).listed()
    stall.on_payment = lambda payment: None
    said = stopped(rig.buy, key="k").message
    assert ("no such city" in said, "new key" in said, "repeat" in said, rig.paid) == (True, True, False, 0)
    stall.on_payment, stall.answer = stall.settle, reply(200)
    assert (rig.buy(key="new").payment.state, rig.paid) == ("paid", PRICE)


def test_an_edited_purchase_file_is_invalid(rig, tmp_path):
    environment = rig.crawl().environment()
    saved = tollmap_json("buy", "weather forecast", "--input", '{"city": "Oslo"}', "--enable-buying", env=environment)
    edits = [
        ("delivery", "bodyBase64", base64.b64encode(b"{}").decode()),
        ("delivery", "headers", {"location": "/elsewhere"}),
        ("payment", "charged", "1"),
        ("route", "payTo", OTHER_TOKEN),
    ]
    (file := tmp_path / "purchase.json").write_text(json.dumps(saved))
    assert tollmap_json("verify", file, env=environment)["valid"]
    for part, name, value in edits:
        file.write_text(json.dumps(saved | {part: saved[part] | {name: value}}))
        assert f"{part}.{name}" in tollmap("verify", file, env=environment, exits=1).stderr
