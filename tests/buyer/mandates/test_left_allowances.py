"""A killed run leaves an allowance. Once the run cannot go on, whatever reconciles with the key withdraws it."""

import pytest

from tests.chain.subscription import FEE, KEY, MONTH, UNIT
from tests.support.commands import tollmap


def interrupt(news, seconds_ago):
    """The commands run by the wall clock, so the run is set in the past."""
    news.wait(-seconds_ago)
    with news.interrupted_after("send", 1):
        news.accept(news.intent())
    news.wait(seconds_ago)
    assert news.allowance == FEE * UNIT


@pytest.mark.parametrize(
    ("command", "seconds_ago"),
    [
        (["spend"], 13 * MONTH),
        (["operations"], 1_000),
        (["mandates", "list"], 13 * MONTH),
        (["mandates", "show", KEY], 1_000),
    ],
)
def test_reconciling_withdraws_the_allowance_of_a_run_that_cannot_go_on(news, command, seconds_ago):
    interrupt(news, seconds_ago)
    tollmap(*command, env=news.environment())
    assert (news.allowance, news.earned, news.rig.books) == (0, 0, (0, 0))


def test_buying_withdraws_it_too(news):
    interrupt(news, 13 * MONTH)
    news.rig.crawl()
    tollmap("buy", "weather forecast", "--input", '{"city": "Oslo"}', "--enable-buying", env=news.environment())
    assert (news.allowance, news.earned) == (0, 0)


def test_looking_never_pays_for_a_run_that_could_still_go_on(news):
    interrupt(news, 0)
    tollmap("spend", env=news.environment())
    assert (news.transactions, news.earned) == (1, 0)


def test_without_the_key_the_owner_is_told_what_to_run(news):
    interrupt(news, 13 * MONTH)
    done = tollmap("spend", env=news.environment() | {"TOLLMAP_PRIVATE_KEY": ""})
    assert "tollmap mandates revoke" in done.stderr
    assert news.allowance == FEE * UNIT
