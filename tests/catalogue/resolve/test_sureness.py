"""What it takes to be selected, and the order among those that are."""

import asyncio

import pytest
from mcp import Client

import tollmap
from catalogue.intent.intent import InvalidIntent, parse_intent
from catalogue.query.catalogue import Catalogue
from catalogue.search.judge import Thresholds
from catalogue.search.names import NameFit, name_fit
from tests.support import commands
from tests.support.offers import SEPOLIA, SEPOLIA_USDC, bazaar, fields, option

NEED = "weather forecast"
TEXTS = ["Weather forecast for a city", "Hourly outlook of rain, wind and temperature", "Ten days of weather ahead"]


class Told:
    """A judge whose confidence in each text the test gives."""

    thresholds = Thresholds(0.8, 0.05)

    def __init__(self, *confidences):
        self.by_text = dict(zip(TEXTS, confidences, strict=False))

    def confidences(self, need, matches):
        return [next(told for text, told in self.by_text.items() if text in one.document.judged) for one in matches]


def stock(world, *options, **more):
    for name, text, stated in zip("abc", TEXTS, options, strict=False):
        world.stock(f"https://{name}.example/x", stated, description=text, **more.get(name, {}))


def planned(world, judge, constraints=None, **intent):
    """The first letters of the candidates' hosts, and then those of the possible matches."""
    document = {"need": NEED, "constraints": {"includeExternal": True} | (constraints or {})} | intent
    plan = Catalogue(world.database, world.clock, judge=judge).resolve(parse_intent(document))
    return tuple("".join(match.provider[0] for match in matches) for matches in (plan.candidates, plan.possible))


@pytest.mark.parametrize(
    ("asked", "profile", "expected"),
    [(None, None, "a"), (0.5, None, "ab"), (0.95, None, ""), (None, 0.5, "ab"), (0.5, 0.7, "a"), (0.7, 0.5, "a")],
)
def test_the_higher_least_confidence_holds_and_the_default_only_if_none_is_stated(world, asked, profile, expected):
    stock(world, option(), option())
    standing = {"profile": {"intentDefaults": {"minConfidence": profile}}} if profile else {}
    candidates, possible = planned(world, Told(0.9, 0.6), asked and {"minConfidence": asked}, **standing)
    assert (candidates, candidates + possible) == (expected, "ab")


def test_no_least_confidence_selects_a_url_for_another_subject(world):
    world.stock("https://a.example/x?city=london", description=TEXTS[0])
    assert planned(world, Told(0.9), {"minConfidence": 0}) == ("", "a")


def test_no_least_confidence_selects_what_is_not_possible_or_cannot_be_read(world):
    stock(world, option())
    assert planned(world, Told(0.04), {"minConfidence": 0}) == ("", "")
    assert planned(world, Told(0.3), {"minConfidence": 0}, need="天气预报") == ("", "a")


def test_the_confidence_that_a_plan_shows_is_the_one_that_counts(world):
    stock(world, option())
    assert planned(world, Told(0.9836), {"minConfidence": 0.984}) == ("a", "")


def test_a_model_may_raise_the_least_confidence_and_never_lower_it(world, serve):
    world.stock("https://a.example/forecast")

    async def in_force(least):
        async with Client(f"{serve().base_url}/mcp") as client:
            told = await client.call_tool("tollmap_resolve", {"need": NEED, "constraints": {"minConfidence": least}})
            return told.structured_content["constraints"].get("minConfidence")

    assert [asyncio.run(in_force(least)) for least in (0.01, 0.999)] == [None, 0.999]


@pytest.mark.parametrize(
    ("cheaper", "confidence", "expected"),
    [
        (option("1000"), 0.96, "ba"),
        (option("1001"), 0.96, "ab"),
        (option("1000"), 0.85, "ab"),
        (option("1000", network=SEPOLIA, asset=SEPOLIA_USDC), 0.96, "ab"),
    ],
)
def test_a_tenth_of_the_price_wins_unless_it_is_clearly_less_sure(world, cheaper, confidence, expected):
    stock(world, option("10000"), cheaper)
    assert planned(world, Told(0.99, confidence))[0] == expected


def test_prefer_orders_the_candidates_and_promotes_no_possible_match(world):
    stock(
        world,
        option("900"),
        option("500"),
        option("1"),
        a={"latency_ms": 90},
        b={"latency_ms": 20},
        c={"latency_ms": 1},
    )
    orders = [planned(world, Told(0.99, 0.9, 0.5), prefer=prefer) for prefer in ("match", "price", "latency")]
    assert orders == [("ab", "c"), ("ba", "c"), ("ba", "c")]


def test_neither_price_nor_input_picks_a_match_that_is_far_less_sure(world):
    needs_a_date = bazaar(fields(date="string") | {"required": ["date"]})
    stock(world, option("900"), option("500"), a={"extensions": needs_a_date})
    assert planned(world, Told(0.99, 0.85), prefer="price") == ("ab", "")
    assert planned(world, Told(0.99, 0.85), input={"city": "Oslo"}) == ("", "b")
    assert planned(world, Told(0.99, 0.9), input={"city": "Oslo"}) == ("b", "")


@pytest.mark.parametrize(("confidence", "expected"), [(0.97, "ba"), (0.85, "ab")])
def test_taking_the_input_counts_only_among_those_as_sure_of_the_job(world, confidence, expected):
    stock(world, option(), option(), b={"extensions": bazaar(fields(city="string"))})
    assert planned(world, Told(0.99, confidence), input={"city": "Oslo"})[0] == expected


def test_an_api_for_another_job_is_not_selected_because_it_takes_the_input(world):
    for name, text, key in (
        ("pdf", "Extract the text from a PDF file", "file"),
        ("page", "Extract the text of a web page", "url"),
    ):
        world.stock(
            f"https://{name}.example/extract", description=text, extensions=bazaar(fields(key, **{key: "string"}))
        )
    plan = world.resolve("extract text from a PDF", {"input": {"url": "https://a.example/a.pdf"}})
    assert (plan.selected, "file" in plan.rejected[0].reasons[0].message) == (None, True)


@pytest.mark.slow
def test_both_are_taken_by_python_and_the_command_line(world):
    stock(world, option("900"))
    world.stock("https://b.example/forecast", option("500"), description="Daily weather forecast for any town")
    with tollmap.connect(world.location) as client:
        plan = client.resolve(NEED, prefer="price", min_confidence=0.3, include_external=True)
        with pytest.raises(InvalidIntent, match="prefer"):
            client.resolve(NEED, prefer="luck")
    flags = "--prefer", "price", "--min-confidence", "0.3", "--db", world.location
    printed = commands.tollmap_json("resolve", NEED, *flags)["plan"]
    assert (plan.selected.provider, printed["selected"]["provider"]) == ("b.example", "b.example")
    assert printed["constraints"]["minConfidence"] == 0.3


@pytest.mark.parametrize(
    ("need", "text", "fit"),
    [
        ("Instagram followers", "Followers of a Twitter account", (0, 1, 0)),
        ("instagarm followers", "Followers on Instagram", (1, 0, 0)),
        ("latest tweets", "Posts on X by a user", (1, 0, 0)),
        ("Binance quotes", "Currency quotes", (0, 0, 1)),
        ("German company register", "Companies in Norway", (0, 1, 0)),
        ("weather in Norway", "Weather forecast", (0, 0, 0)),
        ("help us find a base rate near here", "Solana prices in Japan", (0, 0, 0)),
    ],
)
def test_a_name_in_the_need_is_met_contradicted_or_unmentioned(need, text, fit):
    assert name_fit(need, text) == NameFit(*fit)


@pytest.mark.parametrize("owners", ["wallets", "merchants"])
def test_a_subject_is_fixed_anywhere_in_a_path(world, owners):
    wallet = "0x" + "ee" * 20
    world.stock(f"https://a.example/{owners}/{wallet}/stats", description="Trading statistics for a wallet")
    assert world.resolve("trading statistics for my wallet").selected is None
    assert world.resolve(f"trading statistics for wallet {wallet}").selected.cautions[0].code == "FIXED_ARGUMENT"


@pytest.mark.parametrize("chains", [("solana", "polygon"), ("solana", "polygon", "inkchain", "zora", "plume")])
def test_the_one_name_that_tells_siblings_apart_is_fixed(world, chains):
    for chain in chains:
        world.stock(f"https://a.example/{chain}/gas", description="The current gas price, with slow and fast estimates")
    polygon = world.resolve("gas price on Polygon").selected
    assert (polygon.url, polygon.cautions[0].code) == ("https://a.example/polygon/gas", "FIXED_ARGUMENT")
    for need, blocked in (("gas price on Tezos", []), ("gas price", []), ("gas price on Polygon", [polygon.tool_id])):
        assert world.resolve(need, blockedTools=blocked, minConfidence=0).selected is None
    assert world.resolve("gas price on Ethereum, not Solana", minConfidence=0).selected is None
    assert "fixed subject" in world.resolve("gas price").why_none


def test_siblings_that_differ_by_a_number_or_another_word_for_the_job_fix_nothing(world):
    for path in ("forecast", "outlook", *range(5)):
        world.stock(f"https://a.example/{path}", description=TEXTS[0])
    assert world.resolve().selected


@pytest.mark.parametrize("need", ["is it snowing", "weather in Linz"])
def test_a_rare_word_or_a_short_name_is_not_taken_for_a_slip(world, need):
    world.stock("https://a.example/links", description="A page showing each link")
    assert world.resolve(need).notices == []
