import base64
import hashlib
import hmac

import pytest
import standardwebhooks

from tests.support.commands import LOCAL, served, tollmap, wait_for
from tests.support.hosts import paywall, reply
from tests.support.offers import option

SECRET = {"TOLLMAP_WEBHOOK_SECRET": "a long enough secret"}


@pytest.mark.slow
def test_events_are_signed_retried_and_resumed_after_a_restart(world, hosts):
    merchant, receiver = hosts(), hosts()
    url, hook = merchant.on("/x", paywall(option("1"))), receiver.on("/hook?token=private", reply(500))
    receiver.on("/hook", reply(500))
    world.crawl(url)
    world.stock(url, option("2"))
    call = ("--db", world.location, "--seeds", world.seeds, "--webhook", hook, *LOCAL)
    assert "TOLLMAP_WEBHOOK_SECRET" in tollmap("crawl", *call, exits=2).stderr

    merchant.on("/x", paywall(option("3")))
    assert "private" not in tollmap("crawl", "--all", *call, env=SECRET).stderr
    world.stock(url, option("4"))
    receiver.on("/hook", reply(204, b""))
    with served("run", *call, env=SECRET):
        wait_for(lambda: len(receiver.log) >= 3)
    assert [request.json["after"]["amount"] for request in receiver.log[:3]] == ["3", "3", "4"]

    last = receiver.log[-1]
    signed = f"{last.headers['webhook-id']}.{last.headers['webhook-timestamp']}.".encode() + last.body
    expected = base64.b64encode(hmac.new(b"a long enough secret", signed, hashlib.sha256).digest()).decode()
    assert last.headers["webhook-signature"] == f"v1,{expected}"
    for secret in (b"a long enough secret", "whsec_" + base64.b64encode(b"a long enough secret").decode()):
        assert standardwebhooks.Webhook(secret).verify(last.body, last.headers) == last.json
