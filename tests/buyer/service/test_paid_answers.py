"""What was paid for is never lost or replaced, and its seller is blamed only for what is the seller's."""

import base64
import json
from dataclasses import replace

import pytest

from buyer.service.broker import AnswerLimits
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import FORECAST, JSON, TICKET, Stall, in_turn
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import reply
from tests.support.offers import bazaar, encoded, fields

IDENTIFIED = {"payment-identifier": {"info": {"required": False}}}


def hang_up(request):
    return None


def half_an_answer(request):
    request.writer.write(b'HTTP/1.1 200 -\r\nContent-Length: 99\r\n\r\n{"temp')


def polled(*answers):
    turn = in_turn(*answers)
    return lambda request: answer(request) if callable(answer := turn(request)) else answer


def test_a_failed_poll_is_tried_again(rig, host):
    stall = Stall(rig, host, TICKET, mime_type=JSON).listed()
    for trouble in (reply(522), reply(404), reply(403), reply(402), reply(200, b"<html>"), hang_up, half_an_answer):
        host.on("/jobs/7", polled(trouble, FORECAST))
        delivery = rig.buy().delivery
        assert (json.loads(delivery.body), json.loads(delivery.ticket.body)) == ({"temperature": 4}, {"job": 7})
    assert (rig.paid, len(stall.payments), rig.world.urls()) == (7 * PRICE, 7, [stall.url])


def test_past_the_deadline_the_ticket_is_shown_and_the_key_gets_the_result(rig, host, tmp_path):
    stall = Stall(rig, host, TICKET, mime_type=JSON).listed()
    host.on("/jobs/7", reply(404, {"error": "who?"}))
    buy = ("buy", "--tool", stall.tool, "--key", "k", "--enable-buying", "--answer-timeout", "2")
    waited = tollmap(*buy, env=rig.environment(), exits=1)
    assert json.loads(waited.stdout) == {"job": 7}
    assert [word in waited.stderr for word in ("DELIVERY_PENDING", "key k", host.url("/jobs/7"))] == [True] * 3
    host.on("/jobs/7", FORECAST)
    saved = tollmap_json(*buy, env=rig.environment())
    bodies = [saved["delivery"], saved["delivery"]["ticket"], *saved["delivery"]["others"]]
    kept = [json.loads(base64.b64decode(body["bodyBase64"])) for body in bodies]
    assert (kept, rig.paid) == ([{"temperature": 4}, {"job": 7}, {"error": "who?"}], PRICE)
    (file := tmp_path / "purchase.json").write_text(json.dumps(saved))
    assert tollmap_json("verify", file, env=rig.environment())["valid"]
    saved["delivery"]["ticket"]["bodyBase64"] = "e30="
    file.write_text(json.dumps(saved))
    assert "delivery.others" in tollmap("verify", file, env=rig.environment(), exits=1).stderr


def test_a_result_with_a_status_of_its_own_is_handed_over_and_blames_nobody(rig, host):
    stall = Stall(rig, host, TICKET, mime_type=JSON).listed()
    rig.wait_for_answers(2)
    flight, transfer = {"flight": "BA1", "status": "cancelled"}, {"transfer": "t1", "amount": 5, "status": "pending"}
    host.on("/jobs/7", reply(200, flight))
    assert json.loads(rig.buy().delivery.body) == flight
    host.on("/jobs/7", in_turn(reply(202), reply(200, transfer)))
    assert json.loads(rig.buy().delivery.body) == transfer
    host.on("/jobs/7", reply(200, transfer))
    told = rig.buy_over_mcp(need="weather forecast")
    assert (json.loads(told["untrusted"]["output"]), json.loads(told["untrusted"]["ticket"])) == (transfer, {"job": 7})
    assert (told["error"], rig.world.urls(), rig.paid) == ("DELIVERY_PENDING", [stall.url], 3 * PRICE)


def test_a_result_that_is_the_declared_output_is_not_taken_for_progress(rig, host):
    transfer = {"transfer": "t1", "amount": 5, "status": "pending"}
    declared = {"bazaar": {"info": {"input": {"type": "http"}, "output": {"type": "json", "example": transfer}}}}
    Stall(rig, host, TICKET, extensions=declared).listed()
    rig.wait_for_answers(5)
    host.on("/jobs/7", in_turn(reply(200, {"transfer": "t1", "status": "queued"}), reply(200, transfer)))
    assert (json.loads(rig.buy().delivery.body), rig.paid) == (transfer, PRICE)


def test_a_result_behind_a_credential_is_referred_and_can_be_asked_for_again(rig, host):
    stall = Stall(rig, host, TICKET, mime_type=JSON).listed()
    sign_in = encoded({"x402Version": 2, "accepts": [], "extensions": {"sign-in-with-x": {}}})
    for key, locked in enumerate((reply(401), reply(402, payment_required=sign_in))):
        host.on("/jobs/7", locked)
        delivery = rig.buy(key=str(key)).delivery
        assert (delivery.state, json.loads(delivery.body), rig.world.urls()) == ("referred", {"job": 7}, [stall.url])
    host.on("/jobs/7", FORECAST)
    assert (rig.buy(key="0").delivery.state, rig.paid) == ("delivered", 2 * PRICE)


def test_a_link_that_has_expired_is_got_afresh_from_the_job(rig, host):
    Stall(rig, host, TICKET).listed()
    host.on("/jobs/7", in_turn(reply(303, b"", location="/old"), reply(303, b"", location="/new")))
    host.on("/old", reply(403))
    host.on("/new", FORECAST)
    assert (json.loads(rig.buy().delivery.body), rig.paid) == ({"temperature": 4}, PRICE)


def test_a_result_cut_at_our_limit_blames_nobody_and_comes_whole_once_that_is_raised(rig, host):
    stall, patient = Stall(rig, host, TICKET).listed(), rig.broker
    host.on("/jobs/7", reply(200, b"x" * 6_000))
    rig.broker = replace(patient, answer_limits=AnswerLimits(body_bytes=5_000))
    assert (stopped(rig.buy, key="k").code, rig.world.urls()) == ("EXECUTION_FAILED", [stall.url])
    rig.broker = patient
    assert (len(rig.buy(key="k").delivery.body), rig.paid) == (6_000, PRICE)


def test_any_paid_redirect_on_the_same_origin_is_followed_with_no_payment(rig, host):
    stall = Stall(rig, host).listed()
    host.on("/files/m41", FORECAST)
    for status in (301, 302, 307, 308):
        stall.answer = reply(status, b"", location="/files/m41")
        assert json.loads(rig.buy().delivery.body) == {"temperature": 4}
        assert (host.log[-1].method, "payment-signature" in host.log[-1].headers) == ("GET", False)
    assert (rig.paid, rig.world.urls()) == (4 * PRICE, [stall.url])


def settling_once(stall):
    stall.on_payment = lambda payment: stall.payments.count(payment) > 1 or stall.settle(payment)
    return stall


@pytest.mark.parametrize("loss", [reply(504), hang_up, half_an_answer], ids=["504", "no answer", "half"])
def test_a_lost_answer_is_asked_for_once_more_by_its_payment_identifier(rig, host, loss):
    stall = settling_once(Stall(rig, host, polled(loss, FORECAST), extensions=IDENTIFIED)).listed()
    assert json.loads(rig.buy().delivery.body) == {"temperature": 4}
    first, second = stall.payments
    assert (first, rig.paid, rig.world.urls()) == (second, PRICE, [stall.url])


def test_a_seller_that_settles_after_its_504_is_asked_by_the_same_command_and_only_once(rig, host):
    stall = Stall(rig, host, polled(reply(504, b"late"), reply(409)), extensions=IDENTIFIED).listed()
    stall.on_payment = lambda payment: None
    assert (stopped(rig.buy).code, len(stall.payments)) == ("SETTLEMENT_PENDING", 1)
    stall.settle(stall.payments[0])
    again = stopped(rig.buy).outcome
    assert (again.is_repeat, again.delivery.body, len(stall.payments)) == (True, b"late", 2)
    assert (stopped(rig.buy, key=again.key).code, len(stall.payments), rig.paid) == ("EXECUTION_FAILED", 2, PRICE)


def test_progress_is_read_in_the_words_and_shapes_that_servers_use(rig, host):
    stall = Stall(rig, host, TICKET, amount="1000", mime_type=JSON).listed()
    host.on("/jobs/7/out", FORECAST)
    interim = [{"status": "IN_QUEUE"}, {"status": "starting", "model": "m"}, {"status": "retrying", "error": "busy"}]
    interim += [{"job": {"status": "running"}}, {"done": False}, {"status": "completed", "result_url": "/jobs/7/out"}]
    for document in interim:
        host.on("/jobs/7", in_turn(reply(200, document), FORECAST))
        assert json.loads(rig.buy().delivery.body) == {"temperature": 4}
    host.on("/jobs/7", in_turn(reply(200, {"status": "baking"}), FORECAST))
    assert [rig.buy(key="k").delivery.state for _ in range(2)] == ["referred", "delivered"]
    host.on("/jobs/7", reply(200, {"status": "completed", "data": {"status": "failed"}}))
    assert rig.buy().delivery.state == "delivered"
    for failure in ({"status": "FAILURE"}, {"status": "timed_out"}, {"done": True, "error": {"code": 13}}):
        host.on("/jobs/7", reply(200, failure))
        assert stopped(rig.buy, tool=stall.tool).code == "EXECUTION_FAILED"
    assert rig.paid == 11_000


def test_an_empty_ticket_in_place_of_a_declared_output_is_a_failure(rig, host):
    Stall(rig, host, reply(202), extensions=bazaar(gives=fields(temperature="number"))).listed()
    assert (stopped(rig.buy).code, rig.world.urls(), rig.paid) == ("EXECUTION_FAILED", [], PRICE)
