"""A plan is enough to make the call, and says what is odd about it."""

import html
import re
import shlex
import subprocess
from email import message_from_bytes

import httpx
import pytest

from buyer.service.quoting import request_with
from catalogue.base.clock import HOUR
from catalogue.intent.intent import StandingProfile
from catalogue.model.call.request import broken_files, build_request
from catalogue.query.storefront import Storefront
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, fields, option
from tollmap.mcp.looking import catalogue_tools
from tollmap.mcp.sources import LocalSource
from tollmap.serve.pages.curl import curl_line

URL = "https://a.example/forecast"
CITY = fields("city", city="string", days="integer")


def declaring(body_type=None, examples=None, **schemas):
    stated = {"type": "http"} | ({"bodyType": body_type} if body_type else {}) | (examples or {})
    info = {"input": stated, "output": {"type": "json", "example": {"tempC": 3}}}
    return {"bazaar": {"info": info, "schema": {"properties": {"input": {"properties": schemas}}}}}


def offer(world, given=None, need="weather forecast"):
    (candidate,) = world.resolve(need, {"input": given} if given else None).candidates
    return candidate


def capability(world, url):
    return world.catalogue.capability(world.verdict(url).tool_id)


def cautions(world, url, given=None):
    found = capability(world, url)
    return {caution.code: caution.message for caution in found.cautions(found.options[0], world.now, given)}


def parts_of(content_type, body):
    message = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    named = ((part.get_param("name", header="content-disposition"), part) for part in message.get_payload())
    return {name: (part.get_filename(), part.get_payload(decode=True)) for name, part in named}


def ask(world, tool, **arguments):
    (found,) = [
        t for t in catalogue_tools(LocalSource(Storefront(world.catalogue, StandingProfile())), None) if t.name == tool
    ]
    return found.run(found.arguments.model_validate(arguments)).model_dump(mode="json", exclude_none=True)


def test_an_offer_has_the_request_and_the_merchants_example(world):
    world.stock(URL, extensions=bazaar(CITY, example={"city": "Oslo"}))
    assert (offer(world).request.missing, offer(world).input_example) == (["city"], {"city": "Oslo"})
    assert offer(world, {"city": "São Paulo", "days": 2}).request.model_dump() == {
        "method": "GET",
        "url": f"{URL}?city=S%C3%A3o+Paulo&days=2",
        "bodyType": None,
        "body": None,
        "missing": [],
    }


def test_a_path_parameter_that_the_schema_omits_joins_it(world, host):
    strict = fields(days="integer") | {"additionalProperties": False}
    host.on("/stock/*", paywall(extensions=declaring(queryParams=strict, pathParams={"type": "object"})))
    world.crawl(host.url("/stock/:ticker/history"))
    assert offer(world, {"ticker": "AAPL", "days": 2}).request.url == host.url("/stock/AAPL/history?days=2")
    assert offer(world).request.missing == ["ticker"]
    assert capability(world, host.url("/stock/:ticker/history")).request({"ticker": "../x"}).missing == ["ticker"]


def test_a_seeds_sample_is_in_no_offer_and_the_page_says_that_one_is_needed(world, host, serve):
    url = host.on(
        "POST /x", lambda r: paywall() if r.headers.get("accept-language") and r.query and r.json else reply(400)
    )
    private = 'headers = {accept-language = "SECRET"}\nquery = {token = "SECRET"}\nbody = {account = "SECRET"}'
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nmethod = "POST"\n{private}')
    page = serve().get(f"/capabilities/{offer(world).tool_id}").text
    assert "SECRET" not in offer(world).model_dump_json() + page
    assert "private header" in page
    sent = request_with(capability(world, url), {"city": "Oslo"}, "id")
    assert (sent.url, sent.headers["accept-language"], sent.body) == (
        f"{url}?token=SECRET",
        "SECRET",
        b'{"city":"Oslo"}',
    )


def test_a_post_keeps_its_query_schema(world, serve):
    world.stock(
        URL, method="POST", extensions=declaring("json", body=CITY, queryParams=fields("units", units="string"))
    )
    assert offer(world).input_schema["required"] == ["city", "units"]
    request = offer(world, {"city": "Oslo", "units": "si"}).request
    assert (request.url, request.body) == (f"{URL}?units=si", {"city": "Oslo"})
    (item,) = serve().get("/discovery/resources").json()["items"]
    parts = item["extensions"]["bazaar"]["schema"]["properties"]["input"]["properties"]
    assert parts == {"queryParams": fields("units", units="string"), "body": CITY}


def test_a_form_with_a_file_is_kept_republished_and_sent_as_one(world, serve):
    form = fields("image", image="file", note="string")
    world.stock(URL, method="POST", extensions=declaring("form-data", body=form))
    (item,) = serve().get("/discovery/resources").json()["items"]
    assert item["extensions"]["bazaar"]["info"]["input"]["bodyType"] == "form-data"
    given = {"image": "data:image/png;base64,/wA=", "note": "@/etc/hostname"}
    assert offer(world, given).input_checked
    sent = request_with(capability(world, URL), given, "id")
    assert parts_of(sent.headers["content-type"], sent.body) == {
        "image": ("file.png", b"\xff\x00"),
        "note": (None, b"@/etc/hostname"),
    }


def test_a_text_body_is_the_input_named_body(world):
    world.stock(URL, method="POST", extensions=declaring("text", {"body": "Oslo"}, body={"type": "string"}))
    assert (offer(world).input_example, offer(world).request.missing) == ({"body": "Oslo"}, ["body"])
    sent = request_with(capability(world, URL), {"body": "Tromsø"}, "id")
    assert (sent.headers["content-type"], sent.body) == ("text/plain; charset=utf-8", "Tromsø".encode())


@pytest.mark.parametrize(
    ("body_type", "body", "media"), [("form-data", {"city": "Oslo"}, "multipart/"), ("text", "Oslo", "text/plain")]
)
def test_a_probe_is_encoded_as_its_listing_declared(world, host, body_type, body, media):
    def validates(request):
        return (
            paywall() if request.headers["content-type"].startswith(media) and b"Oslo" in request.body else reply(400)
        )

    item = {"resource": host.on("POST /x", validates), "method": "POST"}
    listing = host.lists([host.on("/ok", paywall()), item | {"extensions": declaring(body_type, {"body": body})}])
    world.crawl(listing)
    world.crawl(listing, everything=True)
    assert world.verdict(item["resource"]).state == "admitted"
    assert capability(world, item["resource"]).request({}).body_type == body_type


def test_a_plain_client_that_knows_only_the_request_gets_each_402(world, host):
    def route(path, is_right, **declared):
        answer = paywall(description=f"Weather forecast {path}", extensions=declaring(**declared))
        method = "POST" if "body_type" in declared else "GET"
        host.on(f"{method} {path.replace(':city', '*')}", lambda r: answer if is_lax or is_right(r) else reply(400))
        return f"{method} {host.url(path)}"

    is_lax = True
    world.crawl(
        route("/query", lambda r: r.query == {"city": "Oslo"}, queryParams=CITY),
        route("/path/:city", lambda r: r.path == "/path/Oslo", pathParams=fields(city="string")),
        route("/json", lambda r: r.json == {"city": "Oslo"}, body_type="json", body=CITY),
        route("/form", lambda r: b'name="city"\r\n\r\nOslo' in r.body, body_type="form-data", body=CITY),
        route("/text", lambda r: r.body == b"Oslo", body_type="text"),
    )
    is_lax, statuses = False, []
    for verdict in world.catalogue.export():
        given = {"body" if verdict.url.endswith("text") else "city": "Oslo"}
        request = world.resolve(verdict.tool_id, intent={"input": given}).selected.request
        form = {name: (None, value) for name, value in request.body.items()} if request.body_type == "form-data" else {}
        body = {"json": {"json": request.body}, "text": {"content": request.body}, "form-data": {"files": form}}
        answer = httpx.request(request.method, request.url, trust_env=False, **body.get(request.body_type, {}))
        statuses.append(answer.status_code)
    assert statuses == [402] * 5


def test_the_page_shows_examples_and_a_curl_line_that_reads_no_file(world, serve):
    example = {"body": {"note": "@/etc/hostname", "a=@/etc/hostname;b": "x", "image": "y"}}
    form = fields(note="string", image="file", **{"a=@/etc/hostname;b": "file"})
    world.stock(URL, method="POST", extensions=declaring("form-data", example, body=form))
    page = serve().get(f"/capabilities/{world.verdict(URL).tool_id}").text
    words = shlex.split(html.unescape(re.search(r'id="curl"[^>]*>(.*?)</pre>', page)[1]))
    assert words[5:] == ["--form-string", "note=@/etc/hostname", "--form", "image=example;filename=example.txt", URL]
    assert "tempC" in page


def test_an_input_key_that_the_schema_does_not_know_is_named(world):
    world.stock(URL, extensions=bazaar(fields(city="string", days="integer")))
    assert '"town"' in cautions(world, URL, {"town": "Lisbon"})["UNKNOWN_INPUT"]
    assert cautions(world, URL, {"city": "Lisbon"}) == {}


@pytest.mark.parametrize(
    ("place", "need", "given", "unmet"),
    [
        ("/screen/ACME", "screen Initech for sanctions", None, ["ACME"]),
        ("/screen/ACME", "screen Acme for sanctions", None, []),
        ("/screen/ACME", "sanctions", {"name": "Initech"}, ["ACME"]),
        ("/candles/BTCUSDT", "BTC/USDT candles", None, []),
        ("/weather?city=london", "weather in Oslo", None, ["london"]),
        ("/weather?city=london", "weather in London", None, []),
        ("/weather?city=london", "weather", {"city": "Oslo"}, []),
        ("/score/0x" + "ab" * 20, "wallet score", None, ["0x" + "ab" * 20]),
        ("/agent/0x" + "ab" * 20, "wallet score", None, []),
        ("/v1/rates/USD?format=json", "exchange rates", None, []),
        ("/api/v1", "anything", None, []),
        ("/videos/veo3.1", "make a video", None, []),
    ],
)
def test_a_fixed_argument_is_unmet_unless_named_or_replaced(world, place, need, given, unmet):
    url = world.stock(f"https://a.example{place}")
    assert capability(world, url).unmet_fixed_arguments(need, given) == unmet
    assert all(value in cautions(world, url, given)["FIXED_ARGUMENT"] for value in unmet)


def test_a_segment_that_the_merchant_calls_a_parameter_is_a_fixed_argument(world, host):
    declared = declaring(None, {"pathParams": {"city": "london"}}, pathParams=fields(city="string"))
    world.crawl(url := host.on("/weather/london/today", paywall(extensions=declared)))
    assert capability(world, url).unmet_fixed_arguments("weather in Oslo", {"city": "Oslo"}) == ["london"]


def test_one_that_names_another_listed_provider_carries_a_caution(world):
    copy = world.stock("https://copy.example/forecast", option("4999"), resource={"url": URL, "description": "Weather"})
    assert offer(world).cautions == []
    world.now += HOUR
    world.stock(URL)
    assert "a.example" in cautions(world, copy)["LIKELY_COPY"]
    assert (cautions(world, URL), capability(world, URL).first_seen) == ({}, world.now)
    world.catalogue.refresh()
    assert {c.copied_provider for c in world.catalogue.follower.snapshot.capabilities()} == {"a.example", None}


def test_a_model_is_shown_all_that_it_needs_to_fill_the_input(world):
    world.stock(URL, extensions=declaring(None, {"queryParams": {"city": "Oslo"}}, queryParams=CITY))
    plan = ask(world, "tollmap_resolve", need="weather forecast")
    said = plan["candidates"][0]["untrusted"]
    assert (said["inputs"], said["inputExample"], said["request"]["missing"]) == (
        "city*, days:integer",
        {"city": "Oslo"},
        ["city"],
    )
    assert ask(world, "tollmap_inspect", toolId=plan["selected"])["untrusted"]["outputExample"] == {"tempC": 3}


def test_a_near_miss_over_mcp_says_what_to_fix(world):
    world.stock(URL, extensions=bazaar(CITY))
    (miss,) = ask(world, "tollmap_resolve", need="weather forecast", input={"town": "Oslo"})["nearMisses"]
    assert miss["untrusted"]["fix"] == ["It refuses the input: input.city is required."]


@pytest.mark.slow
@pytest.mark.parametrize("body_type", ["json", "form-data", "text"])
def test_the_curl_line_sends_the_example_and_runs_nothing_else(world, host, tmp_path, body_type):
    said = "@x '$(touch ran)'"
    declared = declaring(body_type, {"body": said if body_type == "text" else {"note": said}})
    url = world.stock(host.on("POST /x", paywall()), method="POST", extensions=declared)
    verdict = world.verdict(url)
    line = curl_line(build_request(verdict.endpoint, verdict.sample_input))
    subprocess.run(line, shell=True, capture_output=True, cwd=tmp_path, check=True, timeout=20)
    assert (said.encode() in host.log[0].body, (tmp_path / "ran").exists()) == (True, False)


def test_a_file_whose_base64_is_broken_is_named():
    given = {"photo": "data:image/png;base64,@@@", "scan": "data:image/png;base64,AAAA", "note": "plain text"}
    assert broken_files(given, given) == ["photo"]
