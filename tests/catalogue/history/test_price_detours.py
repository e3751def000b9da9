"""A price that goes by way of another token is still compared with the last one."""

import pytest

from catalogue.base.clock import DAY, MINUTE
from tests.support.offers import MEGA, OTHER_TOKEN, option

URL = "https://a.example/forecast"
CENT, FIVE_DOLLARS = option("10000"), option("5000000")


def token(amount=7):
    return option(str(amount), asset=OTHER_TOKEN)


def alerts_of_the_last_change(world, offers, gap):
    for offer in offers:
        world.now += gap
        before = world.catalogue.changes().next_cursor
        world.stock(URL, offer)
    return [event for event in world.catalogue.changes(cursor=before).changes if event.alert]


@pytest.mark.parametrize("gap", [MINUTE, 40 * DAY])
@pytest.mark.parametrize(
    "offers",
    [
        [CENT, token(), FIVE_DOLLARS],
        [CENT, token(), option(str(5 * 10**18), **MEGA)],
        [CENT, *map(token, range(100, 120)), FIVE_DOLLARS],
        [token(10_000), CENT, token(5_000_000)],
    ],
)
def test_a_jump_by_way_of_another_token_is_an_alert(world, offers, gap):
    (alert,) = alerts_of_the_last_change(world, offers, gap)
    assert (alert.kind, alert.before["amount"], alert.after["amount"]) == ("price", "10000", offers[-1]["amount"])


@pytest.mark.parametrize("offers", [[CENT, token(), CENT], [CENT, FIVE_DOLLARS, token(), FIVE_DOLLARS]])
def test_coming_back_at_the_last_price_is_none(world, offers):
    assert alerts_of_the_last_change(world, offers, MINUTE) == []
