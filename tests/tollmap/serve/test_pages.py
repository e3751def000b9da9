"""The pages, in a real browser."""

import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from catalogue.base.clock import HOUR, MINUTE
from tests.support.commands import program
from tests.support.hosts import paywall, reply
from tests.support.manual import ROOT
from tests.support.offers import bazaar, fields, option

pytestmark = pytest.mark.slow

AXE = ROOT / "tests/chain/node_modules/axe-core/axe.min.js"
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
    tab.locator(".limits summary").press("Enter")
    tab.get_by_label("Most to pay").fill("0.01")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert tab.locator(".offer").count() == 1
    assert "It costs $0.05 and your limit is $0.01." in tab.locator(".rows").inner_text()
    with tab.expect_navigation():
        tab.locator(".offer h3 a").press("Enter")
    assert "input.city is now required" in tab.inner_text("main")
    assert tab.locator("svg.chart").count() == 3


def test_on_a_phone_a_topic_leads_to_a_cheaper_rival_and_results_come_first(world, serve, tab):
    world.stock("https://cheap.example/weather", option("1000"), description="Daily weather forecast for any city")
    world.stock("https://dear.example/forecast", option("9000"), description="Seven-day weather forecast for a city")
    base = str(serve().base_url)
    tab.goto(base)
    for name in ("Weather, environment and energy", "Seven-day weather forecast"):
        with tab.expect_navigation():
            tab.get_by_role("link", name=name).first.click()
    assert tab.title().startswith("Seven-day weather forecast for a city")
    expect(tab.locator("#standing")).to_contain_text("from $0.001")
    expect(tab.locator("#rivals")).to_contain_text("cheap.example")
    require_usable(tab)
    tab.goto(f"{base}/?q=weather+forecast")
    expect(tab.locator(".offer h3").first).to_be_in_viewport(ratio=1)


def require_usable(tab):
    """No serious finding by axe, in either colour scheme, and nothing wider than the window."""
    program("npm", "install Node.js, and run `make chain`")
    tab.evaluate(AXE.read_text())
    for scheme in ("dark", "light"):
        tab.emulate_media(color_scheme=scheme)
        found = tab.evaluate("axe.run({preload: false})")["violations"]
        serious = [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]
        assert serious == [], tab.url
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"], tab.url


@pytest.mark.parametrize("width", [360, 1280])
def test_a_merchants_whole_path(world, hosts, serve, tab, width):
    def click(name):
        with tab.expect_navigation():
            tab.get_by_role("button", name=name, exact=True).click()
        require_usable(tab)

    def crawl():
        world.now += MINUTE
        world.crawl(is_scheduled=True)

    host = hosts()
    url = host.on("POST /forecast", paywall(option(network="base")))
    world.crawl(hosts().on("/forecast", paywall(option("10"))), is_scheduled=True)
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(f"{serve().base_url}/why")
    tab.get_by_label("Your URL or host").fill(f"curl -X POST '{url}'")
    click("Look up")
    assert tab.get_by_label("Method").input_value() == "POST"
    click("Submit it")
    expect(tab.get_by_role("status")).to_contain_text("It is queued")
    crawl()
    expect(tab.locator("section")).to_contain_text("accepts[0].network must be", timeout=30_000)  # it reloads itself

    host.on("POST /forecast", paywall())
    world.now += MINUTE
    click("Probe it again")
    crawl()
    with tab.expect_navigation():
        tab.get_by_role("link", name="Look again").click()
    expect(tab.locator("section")).to_contain_text("It is listed at $0.005")
    world.catalogue.follower.catch_up()
    tab.get_by_label("A need that it should meet").fill("weather forecast")
    click("Would it be chosen?")
    expect(tab.locator(".placing")).to_contain_text("is cheaper")


@pytest.mark.parametrize("width", [360, 1280])
def test_an_outage_is_the_first_thing_on_the_overview_and_every_page_is_usable(world, hosts, serve, tab, width):
    merchants = [hosts() for _ in range(4)]
    for price, said in (("10", "Weather forecast"), ("900", "Weather forecast for a city")):
        answer = paywall(option(price), description=said, extensions=bazaar(fields(**{f"city{price}": "string"})))
        world.crawl(*(host.on("/forecast", answer) for host in merchants), merchants[0].url("/gone"), everything=True)
    base = serve().base_url
    tab.set_viewport_size({"width": width, "height": 800})
    capability = f"capabilities/{world.verdict(merchants[0].url('/forecast')).tool_id}"
    lists = ("providers", f"providers/{merchants[0].address}", f"why?url={merchants[0].url()}", "changes", "targets")
    browsing = ("", "?price=0&success=99", "topics/weather?sort=price", capability, f"{capability}/copies")
    for path in (*browsing, "?q=weather+forecast", "?q=weather+forecast&price=0", *lists, "overview"):
        assert tab.goto(f"{base}/{path}").ok
        tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        require_usable(tab)
    expect(tab.locator("main h2").first).to_have_text("Healthy")

    for host in merchants:
        host.stop()
    world.now += HOUR
    world.crawl()
    tab.reload()
    expect(tab.locator("main h2").first).to_have_text("Our network is down")
    require_usable(tab)
    tab.get_by_role("link", name="1 target", exact=True).click()
    expect(tab.locator(".rows")).to_contain_text("/gone")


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
    paths = [
        "",
        "?q=weather+forecast",
        "topics/weather",
        "changes",
        "overview",
        "providers",
        f"providers/{host.address}",
    ]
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
