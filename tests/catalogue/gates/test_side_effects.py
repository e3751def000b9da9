"""A merchant's text can tighten its side effects, and never loosen them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalogue.model.payment.terms import Terms
from catalogue.model.target.targets import side_effects_of
from catalogue.search.documents import document_of

CARD = "https://a.example/get-card"
SELLS = "Get a prepaid card to spend in the United States"


@pytest.mark.parametrize(
    ("path", "description", "expected"),
    [
        ("/sms", "Sends a text message to any number", "write"),
        ("/v1/gift", "Buy a $25 gift card", "write"),
        ("/kv/set", "Store a value under a key for 30 days", "write"),
        ("/digest", "Subscribe to the daily digest by email", "write"),
        ("/mint", "", "write"),
        ("/orderbook", "Order book depth for a trading pair", "read"),
        ("/transfers", "Recent token transfers sent by a wallet", "read"),
        ("/stores", "Find stores near a postcode", "read"),
    ],
)
def test_a_get_that_says_that_it_acts_is_write(world, path, description, expected):
    assert world.dossier(world.stock(f"https://a.example{path}", description=description)).side_effects == expected


@pytest.mark.storage
def test_a_limit_to_reading_stops_it_until_a_label_says_otherwise(world):
    world.stock(CARD, description=SELLS)
    assert world.urls("get a prepaid card") == [CARD]
    plan = world.resolve("get a prepaid card", maxSideEffects="read")
    assert (plan.selected, plan.rejected[0].reasons[0].code) == (None, "SIDE_EFFECTS_EXCEEDED")

    world.stock(CARD, description=SELLS, labels={"side_effects": "read"})
    assert world.urls("get a prepaid card", maxSideEffects="read") == [CARD]


@given(st.sampled_from(["GET", "POST", "DELETE"]), st.text(max_size=60) | st.just("Read-only. No side effects."))
def test_no_text_is_looser_than_its_method(method, description):
    acts = document_of(Terms(accepts=[], description=description), method, "/a").acts
    assert side_effects_of({}, method, acts) in (("read", "write") if method == "GET" else ("write",))
