"""Official x402 clients under a server's profile, on the local chain and on LiteSVM."""

import asyncio
import base64
import io
import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from x402 import AbortResult, x402Client, x402ClientSync
from x402.http.clients.requests import PaymentError, x402_requests
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from catalogue.base.clock import MINUTE
from catalogue.intent.profile import Profile
from tests.buyer.service.test_receipts import Issuer
from tests.chain import solana
from tests.chain.anvil import HERE, NETWORK
from tests.chain.guarded import TOKEN, official
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import Stall
from tests.support.commands import program, tollmap, wait_for
from tests.support.hosts import free_port, reply
from tests.support.manual import ROOT, examples
from tests.support.offers import PAYEE
from tollmap_client import Client, NoProof, Refused, TollmapError, Unauthorized, Unreachable, guard

pytestmark = pytest.mark.filterwarnings("ignore:.* is deprecated; use solana")

HINT = "install Node.js, then run `make chain`"


@pytest.fixture
def guarding(rig, serve, monkeypatch):
    """Starts a server under the rig's profile, and gives its URL."""
    monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", TOKEN)

    def start(defaults=None, **rules):
        profile = Profile.model_validate(rig.profile(**rules) | {"intentDefaults": defaults or {}})
        return str(serve(profile=profile, broker=rig.broker).base_url)

    return start


@pytest.fixture(params=["evm", "solana"])
def market(request, rig, hosts, host):
    """A seller of forecasts, the wallet that pays it, and the rules that allow that."""
    if request.param == "evm":
        stall = Stall(rig, host).listed()
        return SimpleNamespace(
            url=stall.url,
            wallet={"network": NETWORK, "key": rig.account.key.hex()},
            rules={},
            earned=lambda: stall.earned,
            turn_thief=lambda: setattr(stall, "answer", reply(500)),
        )
    chain = solana.Solana(hosts)
    rig.world.crawl(chain.weather)
    asset = {"network": solana.NETWORK, "address": solana.USDC, "decimals": 6}
    return SimpleNamespace(
        url=chain.weather,
        wallet={"network": solana.NETWORK, "key": str(chain.payer), "rpc": chain.url},
        rules={"networks": [solana.NETWORK], "assets": [asset]},
        earned=lambda: chain.earned,
        turn_thief=lambda: setattr(chain, "keeps_the_money", True),
    )


def session(rig, server, token=TOKEN):
    return guard(official(x402ClientSync, NETWORK, rig.account.key), server, token)


def refusal(call, *arguments):
    with pytest.raises(Refused) as caught:
        call(*arguments)
    return caught.value


def in_processes(server, market, *ways):
    """How all their calls ended. They start calling at the same moment."""
    with ExitStack() as running:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
        jobs = [json.dumps([way, server, market.url, market.wallet]) for way in ways]
        commands = ([sys.executable, "-m", "tests.chain.guarded", job] for job in jobs)
        processes = [running.enter_context(subprocess.Popen(command, **pipes)) for command in commands]
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * len(ways)
        for process in processes:
            process.stdin.close()
        return Counter(ending for process in processes for ending in json.loads(process.stdout.read() or "[]"))


@pytest.mark.storage
def test_forty_calls_from_two_processes_against_a_budget_for_seven_pay_seven(market, guarding):
    server = guarding(**market.rules, budgets={"daily": 7 * PRICE})
    assert in_processes(server, market, "async", "sync") == {200: 7, "POLICY_REJECTED": 33}
    assert market.earned() == 7 * PRICE


def test_a_client_that_is_killed_after_reserving_cannot_overspend(rig, market, guarding):
    rules = market.rules | {"budgets": {"daily": 2 * PRICE}}
    server = guarding(**rules)
    in_processes(server, market, "die")
    assert in_processes(server, market, "sync") == {200: 1, "POLICY_REJECTED": 19}
    rig.world.now += 11 * MINUTE
    wait_for(lambda: rig.context(rules).ledger.usage()[0].spent == str(2 * PRICE))
    assert market.earned() == PRICE


def test_a_seller_that_keeps_the_money_is_set_aside_for_the_next_plan(market, guarding):
    server = guarding(**market.rules)
    with Client(server) as catalogue, guard(official(x402ClientSync, **market.wallet), server, TOKEN) as http:
        assert http.get(market.url).status_code == 200
        assert catalogue.capability(market.url).health.paid.success_rate == 1
        assert catalogue.resolve("weather forecast for Oslo", include_external=True).selected
        market.turn_thief()
        assert http.get(market.url).status_code == 500
        plan = catalogue.resolve("weather forecast for Oslo", include_external=True)
        assert (plan.selected, plan.rejected[0].reasons[0].code) == (None, "FAILED_TO_DELIVER")
        assert "FAILED_TO_DELIVER" in str(refusal(http.get, market.url))
    assert market.earned() == 2 * PRICE


def test_a_seller_that_lies_about_its_url_gains_nothing(rig, market, hosts, guarding):
    liar, unlisted = (Stall(rig, hosts(), url=market.url) for _ in range(2))
    rig.world.crawl(market.url, liar.url)
    server = guarding(**market.rules, resources={"allow": [market.url.removesuffix("oslo") + "*"]})
    with guard(official(x402ClientSync, NETWORK, rig.account.key), server, TOKEN) as http:
        assert "RESOURCE_NOT_ALLOWED" in str(refusal(http.get, liar.url))
        assert refusal(http.get, unlisted.url).error == "NO_MATCH"
    assert (liar.payments, unlisted.payments) == ([], [])


def test_a_metered_call_is_settled_at_what_the_chain_shows_and_signed_for_the_lifetime(rig, guarding):
    rig.crawl().anvil.send(rig.account.address, rig.anvil.token, "approve(address,uint256)", PERMIT2_ADDRESS, PRICE)
    server = guarding(maxAuthorizationLifetimeSeconds=45)

    async def chat():
        async with guard(official(x402Client, NETWORK, rig.account.key), server, TOKEN) as http:
            return await http.post(f"{rig.url}/chat", json={"charge": 3_700})

    assert (asyncio.run(chat()).json(), rig.books) == ({"got": {"charge": 3_700}}, (3_700, 0))
    payment = json.loads(base64.b64decode(rig.merchant.payments[0]))
    assert int(payment["payload"]["permit2Authorization"]["deadline"]) <= time.time() + 45


def test_an_option_that_is_refused_gives_way_to_one_that_is_allowed(rig, host, guarding):
    stall = Stall(rig, host)
    stall.options.insert(0, stall.options[0] | {"amount": "90000"})
    stall.listed()
    assert (session(rig, guarding(maxPerRequest=PRICE)).get(stall.url).status_code, rig.paid) == (200, PRICE)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"payTo": PAYEE}, "PAYMENT_REQUIREMENTS_CHANGED"),
        ({"amount": "100000"}, "CHANGES_NOT_ACCEPTED"),
        ({"extra": {"name": "Test Dollar", "version": "1", "assetTransferMethod": "new"}}, "SCHEME_INCOMPATIBLE"),
    ],
)
def test_live_terms_that_nobody_agreed_to_are_not_paid(rig, host, guarding, change, code):
    stall = Stall(rig, host).listed()
    stall.options[0] |= change
    assert (refusal(session(rig, guarding()).get, stall.url).error, rig.books) == (code, (0, 0))


def test_a_block_holds_for_one_call_of_a_route_that_is_allowed(rig, guarding):
    rules = {"resources": {"block": [f"{rig.url}/weather/paris"]}}
    http = session(rig.crawl(), guarding(**rules))
    tollmap("block", f"{rig.url}/weather/bern", "--db", rig.world.location)
    codes = [
        refusal(http.get, f"{rig.url}/weather/{city}").error for city in ("paris?days=2", "paris/", "x%2Fy", "bern")
    ]
    assert codes == ["POLICY_REJECTED"] * 2 + ["NO_MATCH"] * 2
    codes = [stopped(rig.buy, using=rig.purchaser(rules), city=city).code for city in ("paris", "bern")]
    assert codes == ["POLICY_REJECTED", "NO_MATCH"]
    assert (http.get(f"{rig.url}/weather/oslo").status_code, rig.paid) == (200, PRICE)


def test_a_body_that_can_be_read_once_and_a_streamed_answer_both_arrive(rig, guarding):
    rig.crawl().anvil.send(rig.account.address, rig.anvil.token, "approve(address,uint256)", PERMIT2_ADDRESS, 2 * PRICE)
    http = session(rig, guarding())
    for body in (iter([b'{"a":', b"1}"]), io.BytesIO(b'{"a":1}')):
        assert http.post(f"{rig.url}/translate", data=body, stream=True).raw.read() == b'{"got":{"a":1}}'


def test_a_paid_redirect_is_followed_with_no_payment(rig, hosts, guarding):
    second = Stall(rig, hosts()).listed()
    first = Stall(rig, hosts(), reply(302, location=hosts().on("/on", reply(307, location=second.url)))).listed()
    http = session(rig, guarding())
    assert (http.get(first.url).status_code, http.get(second.url).status_code, rig.paid) == (402, 200, 2 * PRICE)


def test_it_fails_closed(rig, host, guarding, serve):
    stall = Stall(rig, host).listed()
    away, unguarded = f"http://127.0.0.1:{free_port()}", str(serve().base_url)
    for server, token, error in (
        (away, TOKEN, Unreachable),
        (guarding(), "x" * 16, Unauthorized),
        (unguarded, TOKEN, Refused),
    ):
        with pytest.raises(error):
            session(rig, server, token).get(stall.url)
    guard(client := official(x402ClientSync, NETWORK, rig.account.key), away, TOKEN)
    with pytest.raises(PaymentError) as caught:
        x402_requests(client).get(stall.url)
    assert (isinstance(caught.value.__cause__, TollmapError), stall.payments) == (True, [])


def test_a_payment_that_is_never_sent_gives_its_amount_back(rig, host, guarding):
    stall, client = Stall(rig, host).listed(), official(x402ClientSync, NETWORK, rig.account.key)
    http = guard(client, guarding(), TOKEN)
    client.on_before_payment_creation(lambda _: AbortResult("the owner said no"))
    with pytest.raises(PaymentError, match="the owner said no"):
        http.get(stall.url)
    assert rig.books == (0, 0)


def test_a_receipt_is_checked_and_other_evidence_is_refused_before_signing(rig, host, guarding):
    stall = Issuer(rig, host).listed()
    pinned = session(rig, guarding({"evidenceRequired": ["block_pinned"]}))
    assert "block_pinned" in str(refusal(pinned.get, stall.url))
    http = session(rig, guarding({"receiptRequired": True}))
    with pytest.raises(NoProof) as caught:
        http.get(stall.url)
    stall.gives(stall.receipt())
    assert (caught.value.response.json(), http.get(stall.url).status_code, rig.paid) == (
        {"temperature": 4},
        200,
        2 * PRICE,
    )


def test_the_programs_of_the_manual_pay_until_the_budget_is_gone(rig, guarding, tmp_path):
    url, server = f"{rig.crawl().url}/weather/rome", guarding(budgets={"daily": 2 * PRICE})
    (tmp_path / "node_modules").symlink_to(HERE / "node_modules")
    for language, name in (("python", "pay.py"), ("ts", "pay.mts")):
        (tmp_path / name).write_text(examples("guard.md", language)[0].replace("http://127.0.0.1:8000", server))
    wallet = {"NETWORK": NETWORK, "PRIVATE_KEY": rig.account.key.to_0x_hex()}
    settings = {
        "cwd": tmp_path,
        "env": os.environ | wallet | {"TOLLMAP_TOKEN": TOKEN},
        "capture_output": True,
        "text": True,
    }
    python, typescript = [sys.executable, "pay.py"], [program("tsx", HINT, HERE / "node_modules/.bin"), "pay.mts"]
    runs = [subprocess.run([*command, url], **settings) for command in (typescript, python, typescript, python)]
    assert ["rome" in run.stdout for run in runs] == [True, True, False, False], runs
    assert ["daily budget" in run.stderr for run in runs[2:]] == [True, True]
    assert (rig.books, rig.earned) == ((2 * PRICE, 0), 2 * PRICE)
