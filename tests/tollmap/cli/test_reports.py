"""What an operator reads: the spreadsheet, the providers and the week's changes."""

import csv
import io

import pytest

from catalogue.base.clock import DAY
from catalogue.history.events import EventFilter
from catalogue.model.target.reasons import ProbeReason
from catalogue.spreadsheet import write_csv
from tests.support.commands import tollmap, tollmap_json
from tests.support.offers import OTHER_TOKEN, SEPOLIA, SEPOLIA_USDC, option

A, B = "https://a.example/forecast", "https://api.b.example/tides"
TEST_COINS = option("10000", network=SEPOLIA, asset=SEPOLIA_USDC)


def exported(world):
    write_csv(world.catalogue.export_with_labels(), world.catalogue.stored_topics(), file := io.StringIO(newline=""))
    return file.getvalue().removeprefix("\ufeff")


def test_a_row_has_the_price_that_a_plan_would_use_with_labels_and_health(world):
    world.stock(A, TEST_COINS, option("10000000"), labels={"category": "weather"}, latency_ms=70)
    world.pay(A, None)
    world.stock(B, TEST_COINS, method="POST")
    world.stock("https://c.example/x", option(asset=OTHER_TOKEN))
    world.fail("https://d.example/x", ProbeReason.V1)
    columns = (
        "price_usd",
        "network",
        "category",
        "side_effects",
        "p95_ms",
        "paid_calls",
        "paid_calls_delivered",
        "reason",
    )
    assert [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(exported(world)))] == [
        ("10", "Base", "weather", "read", "70", "1", "0", "valid_402"),
        ("", "Base Sepolia", "", "write", "50", "0", "0", "valid_402"),
        ("", "Base", "", "read", "50", "0", "0", "valid_402"),
        ("", "", "", "read", "", "0", "0", "x402_v1"),
    ]


@pytest.mark.parametrize("delimiter", ",;")
def test_a_merchants_text_is_never_a_formula(world, delimiter):
    for number, text in enumerate(('=HYPERLINK("http://x")', "+1+1", "-2", "@SUM(A1)", "a;=1+1;b", 'a;"=1+1"')):
        world.stock(f"https://a.example/{number}", description=text)
    cells = [cell for row in csv.reader(io.StringIO(exported(world)), delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.lstrip(' "').startswith(("=", "+", "-", "@"))] == []
    assert any("HYPERLINK" in cell for cell in cells)


@pytest.mark.slow
def test_the_spreadsheet_is_utf8_whatever_the_locale(world):
    world.stock(A, description="Previsão para São Paulo")
    ascii_locale = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    printed = tollmap("export", "--format", "CSV", "--db", world.location, env=ascii_locale).stdout
    assert printed.startswith("\ufeffurl,") and "São Paulo" in printed


@pytest.fixture
def week(world):
    world.stock(A)
    world.stock(B)
    world.fail("https://c.example/x")
    world.stock(A, option("6000"))
    world.now += DAY
    world.stock(A, option("90000"))
    world.stock(B, option(payTo="0x" + "c3" * 20))
    world.fail(B, ProbeReason.GONE)
    return world


@pytest.mark.storage
def test_the_summary_counts_apis_and_follows_the_filters(week):
    summary = week.catalogue.change_summary(EventFilter())
    assert (summary.events, summary.alerts, summary.providers) == (4, 2, {"a.example": 2, "b.example": 2})
    assert summary.apis == {"payee": 1, "priceJump": 1, "left": 1, "price": 1}
    for wanted, kinds in (
        (EventFilter(alerts_only=True), ["price", "payee"]),
        (EventFilter(providers=["B.example"]), ["payee", "state"]),
        (EventFilter(since=week.now, providers=["api.b.example", "a.example"], kinds=["price"]), ["price"]),
    ):
        assert [event.kind for event in week.catalogue.changes(wanted).changes] == kinds
        assert week.catalogue.change_summary(wanted).events == len(kinds)


def test_the_feed_takes_the_same_filters(week, serve):
    server = serve()
    assert [one["kind"] for one in server.get("/v1/changes?alerts=true&provider=b.example").json()["changes"]] == [
        "payee"
    ]
    assert server.get("/v1/changes/summary?provider=a.example").json()["apis"] == {"priceJump": 1, "price": 1}


@pytest.mark.slow
def test_the_commands(week):
    db = ("--db", week.location)
    assert "1 API changed payee." in tollmap("changes", "--since", "7d", "--summary", *db).stdout
    assert "no provider or host" in tollmap("changes", "--provider", "nobody.example", *db, exits=2).stderr
    assert [one["provider"] for one in tollmap_json("providers", *db)["providers"]] == ["a.example"]
    assert "c.example" in tollmap("providers", "--all", *db).stdout
