"""The pages, in a real browser."""

import subprocess

import pytest
from playwright.sync_api import sync_playwright

from tests.support.commands import program
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, fields, option

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
NASTY = """"'><x-evil>&lt;b&gt;{{7*7}} $(touch pwned) `touch pwned`; touch pwned"""


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser):
    page, complaints = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    page.close()
    assert complaints == []


def test_search_filter_and_open_by_keyboard(world, serve, tab):
    world.stock("https://a.example/forecast", option("9000"), extensions=bazaar(fields(city="string")))
    world.stock("https://a.example/forecast", extensions=bazaar(fields("city", city="string")))
    world.stock("https://b.example/marine", option("50000"), description="Marine weather forecast")
    assert "default-src 'none'" in tab.goto(str(serve().base_url)).headers["content-security-policy"]
    tab.get_by_label("What do you need?").fill("weather forecast")
    tab.get_by_label("Most to pay").fill("0.01")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert tab.locator(".offer").count() == 1
    assert "costs 0.05 USDC on Base" in tab.locator(".rows").inner_text()
    with tab.expect_navigation():
        tab.locator(".offer a").press("Enter")
    assert "input.city is now required" in tab.inner_text("main")
    assert tab.locator("svg.chart").count() == 3


def test_a_merchant_finds_out_why_and_asks_again(world, host, serve, tab):
    world.crawl(url := host.on("/x", paywall(option(network="base"))))
    tab.goto(f"{serve().base_url}/why")
    tab.get_by_label("Your URL or host").fill(url)
    tab.get_by_role("button", name="Look up").click()
    assert "accepts[0].network must be" in tab.inner_text("section")
    tab.get_by_role("button", name="Probe it again").click()
    assert "queued" in tab.get_by_role("status").inner_text()


def test_a_merchants_every_field_stays_text_and_its_curl_line_is_safe(world, host, serve, tab, tmp_path):
    def offer(suffix):
        resource = {
            "url": NASTY,
            "description": f"Weather forecast {NASTY}{suffix}",
            "serviceName": NASTY,
            "tags": [NASTY],
        }
        schema = fields(**{NASTY + suffix: {"enum": ["<script>alert(1)</script>"], "description": NASTY}})
        stated = option(network="odd:chain", asset="<x-evil>", payTo=f"<x-evil{suffix}>", extra={NASTY: NASTY})
        answer = paywall(stated, resource=resource, extensions=bazaar(schema, schema, "body"))
        host.on("POST /a*", lambda request: answer if request.json else reply(400))
        world.crawl(
            host.lists([host.on("/ok", paywall()), item, host.on("/bad", reply(403, NASTY.encode()))]), everything=True
        )

    url = host.url("/a';touch$IFS'pwned'$(touch$IFS'pwned')?q=[1-3]`x`")
    item = {"resource": url, "method": "POST", "extensions": bazaar(slot="body", example={"@" + NASTY: NASTY})}
    for suffix in "12":
        offer(suffix)
    base, tool = serve().base_url, world.verdict(url).tool_id
    paths = ["", "?q=weather+forecast", "changes", "overview", "providers", f"providers/{host.address}"]
    for path in [*paths, f"why?url={host.address}", f"capabilities/{tool}"]:
        assert tab.goto(f"{base}/{path}").ok
        assert tab.locator("x-evil, script").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert NASTY in tab.inner_text("h1")
    host.log.clear()
    pasted = subprocess.run(
        tab.inner_text("#curl"), shell=True, capture_output=True, text=True, cwd=tmp_path, check=True
    )
    assert (pasted.stdout.split()[1], [request.json for request in host.log]) == ("402", [{"@" + NASTY: NASTY}])
    assert not (tmp_path / "pwned").exists()
