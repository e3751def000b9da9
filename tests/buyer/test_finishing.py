"""A purchase finishes the job: it moves on to the next candidate, and follows a paid 202 to its result."""

import json

import pytest

from buyer.client.purchases import Purchase
from buyer.evidence import digest
from buyer.service.forwards import Forward
from catalogue.base.clock import DAY, system_clock
from catalogue.store.db.tables import operations
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import FORECAST, JSON, TICKET, Stall, in_turn
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import reply


def paid_health(rig, stall):
    paid = rig.world.dossier(stall.url).health.paid
    return paid.samples, paid.success_rate


def test_a_candidate_that_fails_before_signing_gives_way_to_the_next(rig, hosts):
    down, busy, dearer, good = (Stall(rig, hosts(), amount=str(1_000 * n)).listed() for n in (1, 2, 3, 4))
    down.host.stop()
    busy.host.on("/forecast", reply(429))
    dearer.options = [dearer.options[0] | {"amount": "3500"}]
    for stall in (down, busy, dearer):  # or the one that delivers first would lead from then on
        rig.world.pay(stall.url, 50)
    passed = [(other.tool_id, other.error) for other in rig.buy().passed_over]
    codes = ["MERCHANT_UNREACHABLE", "NOT_PAYABLE", "PAYMENT_REQUIREMENTS_CHANGED"]
    assert passed == list(zip([down.tool, busy.tool, dearer.tool], codes, strict=True))
    assert (good.earned, rig.paid, rig.books) == (4_000, 4_000, (4_000, 0))
    assert down.tool in tollmap("buy", "weather forecast", "--enable-buying", env=rig.environment()).stderr
    assert rig.buy_over_mcp(need="weather forecast")["passedOver"][0] == {"toolId": down.tool, "error": codes[0]}
    good.host.stop()
    error = stopped(rig.buy)
    assert (error.code, len(error.shown()["passedOver"]), rig.paid) == ("MERCHANT_UNREACHABLE", 4, 12_000)


def test_a_no_a_limit_a_named_tool_or_a_signature_ends_the_search(rig, hosts):
    first, rival = Stall(rig, hosts(), reply(500), amount="1000").listed(), Stall(rig, hosts()).listed()
    rival.host.log.clear()
    assert stopped(rig.buy, using=rig.purchaser(approve=lambda request: False)).code == "NOT_APPROVED"
    listed, first.options = first.options, [first.options[0] | {"amount": "200000"}]
    assert stopped(rig.buy, requote=True).code == "POLICY_REJECTED"
    assert stopped(rig.buy, tool=first.tool).code == "PAYMENT_REQUIREMENTS_CHANGED"
    first.options = listed
    assert stopped(rig.buy).code == "EXECUTION_FAILED"
    assert (rival.host.log, rig.paid) == ([], 1_000)


def test_a_paid_202_is_followed_to_its_result_with_no_second_payment(rig, host):
    stall = Stall(rig, host, reply(202, b"", location="/jobs/7", retry_after=1), mime_type=JSON).listed()
    host.on("/jobs/7", in_turn(reply(503), reply(200, {"status": "running"}), reply(303, b"", location="done")))
    host.on("/jobs/done", FORECAST)
    purchase = rig.buy()
    paid, *polls = host.log[-5:]
    assert (json.loads(purchase.delivery.body), rig.paid, len(stall.payments)) == ({"temperature": 4}, PRICE, 1)
    assert polls[0].at - paid.at >= 0.99
    assert [(poll.method, "payment-signature" in poll.headers) for poll in polls] == [("GET", False)] * 4
    assert purchase.evidence.body["fields"]["responseHash"]["value"] == digest(purchase.delivery.body)
    assert paid_health(rig, stall) == (1, 1)


@pytest.mark.parametrize("key", ["k", None])
def test_a_job_past_the_deadline_counts_against_its_merchant_until_it_is_resumed(rig, host, key):
    stall = Stall(rig, host, TICKET, mime_type=JSON).listed()
    host.on("/jobs/7", reply(202))
    rig.wait_for_answers(2)
    assert (stopped(rig.buy, key=key).code, rig.world.urls(), rig.books) == ("DELIVERY_PENDING", [], (PRICE, 0))
    host.on("/jobs/7", FORECAST)
    rig.wait_for_answers(60)
    purchase = rig.buy(key=key)
    assert (purchase.is_repeat, purchase.evidence.body["fields"]["delivery"]["value"]) == (True, "delivered")
    assert (rig.paid, len(stall.payments), rig.world.urls()) == (PRICE, 1, [stall.url])


def test_a_purchase_journaled_before_jobs_and_receipts_is_repeated_as_it_was(rig, host):
    Stall(rig, host).listed()
    first = rig.buy(key="k")
    added = {
        Purchase.KIND: ("passedOver", "receipt", "requiredReceiptVersion"),
        Forward.KIND: ("job", "promise", "receipt", "receiptJson", "isOwnExample", "publicUrl"),
    }
    with rig.world.database.write() as connection:
        for row in connection.execute(operations.select()).all():
            older = {name: value for name, value in json.loads(row.record).items() if name not in added[row.kind]}
            connection.execute(operations.update().filter_by(id=row.id).values(record=json.dumps(older)))
    again = rig.buy(key="k")
    assert (again.delivery, rig.broker.operation(first.quote_id).evidence) == (first.delivery, first.evidence)
    assert rig.paid == PRICE


def test_a_job_that_never_ends_fails_after_a_day(rig, host, monkeypatch):
    Stall(rig, host, TICKET).listed()
    host.on("/jobs/7", reply(202, retry_after=3_000))
    assert stopped(rig.buy).code == "DELIVERY_PENDING"
    assert (stopped(rig.buy).code, host.asked.count("GET /jobs/7")) == ("DELIVERY_PENDING", 1)
    monkeypatch.setattr("buyer.service.jobs.system_clock", lambda: system_clock() + DAY)
    assert (stopped(rig.buy).code, rig.paid) == ("EXECUTION_FAILED", PRICE)


def test_a_job_that_ends_badly_is_not_delivered(rig, hosts):
    for ending in (reply(200, b""), reply(200, b"<html>"), reply(200, {"status": "failed"})):
        stall = Stall(rig, hosts(), TICKET, mime_type=JSON).listed()
        stall.host.on("/jobs/7", ending)
        assert (stopped(rig.buy).code, stall.earned, rig.world.urls()) == ("EXECUTION_FAILED", PRICE, [])


def test_a_ticket_that_we_cannot_follow_is_handed_over_and_is_no_delivery(rig, hosts, tmp_path):
    elsewhere = hosts()
    stall = Stall(rig, hosts(), TICKET, mime_type=JSON).listed()
    stall.host.on("/jobs/7", reply(303, b"", location=elsewhere.url("/7")))
    saved = tollmap_json("buy", "--tool", stall.tool, "--enable-buying", env=rig.environment())
    assert (saved["delivery"]["state"], saved["delivery"]["headers"]) == ("referred", {"location": elsewhere.url("/7")})
    (file := tmp_path / "purchase.json").write_text(json.dumps(saved))
    assert tollmap_json("verify", file, env=rig.environment())["valid"]
    stall.answer = reply(202, {"job": 7})
    assert rig.buy().delivery.state == "referred"
    assert (elsewhere.log, paid_health(rig, stall), rig.paid) == ([], (0, None), 2 * PRICE)


def test_a_pending_job_is_not_paid_for_again_under_another_name(rig, host):
    stall = Stall(rig, host, reply(202, location="/jobs/7", retry_after=600)).listed()
    rig.wait_for_answers(2)
    key = stopped(rig.buy).outcome.key
    again = stopped(rig.buy, tool=stall.tool)
    assert (again.code, key in again.message, rig.paid, rig.books) == ("DELIVERY_PENDING", True, PRICE, (PRICE, 0))
