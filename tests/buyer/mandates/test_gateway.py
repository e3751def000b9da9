"""Mandates from outside: merchants' charges over HTTP, the command line, MCP, and the manual."""

import asyncio
import hashlib
import hmac
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from eth_account import Account
from mcp import Client, StdioServerParameters

import tollmap as library
from buyer.mandates.credentials import Credential
from buyer.mandates.wire import parse_intent
from tests.chain.anvil import NETWORK
from tests.chain.playground import playground
from tests.chain.subscription import FEE, KEY, UNIT, post
from tests.support.commands import served, tollmap, tollmap_json
from tests.support.manual import examples
from tests.support.world import LOOPBACK
from tollmap.serve.api.mandates import gateway


def test_only_the_mandates_own_fresh_signature_is_taken(news, hosts):
    mandate, _ = news.accept(news.intent({"period": None}))
    other, _ = news.accept(news.intent({"key": "acme-news:other"}))
    url, request = hosts.serve(gateway(news.approver().spender)), news.request(mandate)
    own, body = Credential.of(news.rig.signer, mandate), json.dumps(request).encode()
    message = f"POST\n/merchant/charges\n{news.now - 300}\n{hashlib.sha256(body).hexdigest()}"
    signed = hmac.new(own.secret.encode(), message.encode(), "sha256").hexdigest()
    by_hand = {"authorization": f"AgentPay-Mandate-HMAC id={own.id},ts={news.now - 300},sig={signed}"}
    refused = [
        httpx.post(f"{url}/merchant/charges", content=body),
        httpx.post(f"{url}/merchant/charges", content=body + b" ", headers=by_hand),
        httpx.post(f"{url}/merchant/releases", content=body, headers=by_hand),
        post(url, own._replace(secret="guess"), request),
        post(url, Credential.of(news.rig.signer, other), request),
        post(url, own, request, timestamp=news.now - 301),
        post(url, own, request, timestamp=news.now + 301),
    ]
    assert ([answer.status_code for answer in refused], news.earned) == ([401] * 7, 2 * FEE)
    first = httpx.post(f"{url}/merchant/charges", content=body, headers=by_hand)
    replay = post(url, own, request, timestamp=news.now + 300)
    assert (first.json()["status"], replay.json(), news.earned) == ("succeeded", first.json(), 3 * FEE)
    assert post(url, own, request | {"spend_okrw": 1.5}).status_code == 400
    assert post(url, own, {"mandate_id": mandate.id}, "/merchant/releases").json()["state"] == "released"
    assert post(url, own, news.request(mandate)).json()["error"] == "MANDATE_RELEASED"


def test_a_merchant_is_not_told_the_owners_policy(news, hosts):
    mandate, _ = news.accept(news.intent({"period": None}))
    url = hosts.serve(gateway(news.approver({"maxPerRequest": 4_321}).spender))
    answer = post(url, Credential.of(news.rig.signer, mandate), news.request(mandate))
    assert (answer.json()["error"], "4321" in answer.text) == ("POLICY_REJECTED", False)


@pytest.mark.storage
def test_twenty_charges_at_two_gateways_against_one_remaining_run_pay_once(news):
    mandate, _ = news.accept(news.intent({"period": None, "calls": 2}))
    credential, serve = Credential.of(news.rig.signer, mandate), ("mandates", "serve")
    with (
        served(*serve, env=news.environment()) as (_, one),
        served(*serve, env=news.environment()) as (_, two),
        ThreadPoolExecutor(20) as threads,
    ):
        urls = [str(one.base_url), str(two.base_url)] * 10
        answers = list(threads.map(lambda url: post(url, credential, news.request(mandate)).json(), urls))
    assert sorted(answer.get("error", "paid") for answer in answers) == ["OVER_LIMIT"] * 19 + ["paid"]
    assert (news.earned, news.allowance) == (2 * FEE, 0)


def test_the_commands(news):
    environment, url = news.environment(), news.offer(news.intent({"period": None}))
    assert tollmap_json("mandates", "run", url, env=environment, exits=1, input="y\n")["error"] == "NOT_APPROVED"
    assert "NOT_APPROVED" in tollmap("mandates", "approve", url, env=environment, exits=1, input="").stderr
    approved = tollmap("mandates", "approve", url, env=environment, input="y\n")
    assert ("118,800 tokens in all" in approved.stderr, "is active" in approved.stdout) == (True, True)
    changed = tollmap_json("mandates", "change", KEY, "--add-calls", 3, env=environment, input="y\n")["mandate"]
    credential = json.loads(tollmap("mandates", "credential", KEY, env=environment).stdout)
    with served("mandates", "serve", env=environment) as (_, client):
        signer = Credential(credential["id"], credential["secret"])
        answer = post(str(client.base_url), signer, news.request(news.approver().book.named(KEY), summary="Month 2"))
    assert (answer.json()["charged"], changed["calls"]) == (str(FEE * UNIT), 15)
    assert "Month 2" in tollmap("mandates", "show", KEY, env=environment).stdout
    assert "is revoked" in tollmap("mandates", "revoke", changed["id"], env=environment).stdout
    assert "revoked" in tollmap("mandates", "list", env=environment).stdout
    dump = subprocess.run(["grep", "-rl", credential["secret"], news.rig.world.folder], capture_output=True)
    assert (dump.returncode, news.earned) == (1, 2 * FEE)


def test_the_walk_through_in_the_docs(anvil, tmp_path):
    """The playground starts its own chain. The fixture is here to skip the test where none can be started."""
    start, *commands = examples("mandates.md", "sh")
    with playground(tmp_path) as played:
        for name, code in zip(["intent.py", "charge.py"], examples("mandates.md", "python"), strict=True):
            (tmp_path / name).write_text(code)
        stop_the_gateway = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
        # Whichever command asks first takes a whole buffer of the answers.
        done = played.shell(stop_the_gateway + "".join(commands), typed="y\n" * 20_000)
        token, shop = played.variables["NEWS_TOKEN"], played.variables["NEWS_CONTRACT"]
        wallet = Account.from_key(played.variables["TOLLMAP_PRIVATE_KEY"]).address
        earned = played.chain.read(token, "balanceOf(address)", shop)
        allowance = played.chain.read(token, "allowance(address,address)", wallet, shop)
        offered = httpx.get(played.variables["NEWS"] + "/intents/monthly").json()
    assert (start, earned, allowance) == ("make playground\n", 5_000 + 10_000, 0)
    assert "is revoked. Used: 0.015 of 0.39 tokens, in 2 of 39 run(s)" in done.stdout
    assert "WARNING" not in done.stderr
    fresh = {"id": None, "expires_at": None}
    assert json.loads((tmp_path / "intent.json").read_text()) | fresh == offered | fresh
    assert parse_intent((tmp_path / "intent.json").read_bytes()).expires_at > time.time()


def test_from_python(news, monkeypatch):
    environment = news.environment()
    monkeypatch.setenv("TOLLMAP_PRIVATE_KEY", environment["TOLLMAP_PRIVATE_KEY"])
    wallet = library.Wallet({NETWORK: news.rig.anvil.url}, approve=lambda _: True, unsafe_allow_networks=[LOOPBACK])
    with library.connect(environment["TOLLMAP_DB"], profile=environment["TOLLMAP_PROFILE"], wallet=wallet) as client:
        accepted = client.accept(news.offer(news.intent()), services=environment["TOLLMAP_SERVICES"])
    assert (accepted.run.status, news.earned) == ("succeeded", FEE)


def test_a_model_can_read_mandates_and_has_no_tool_to_change_one(news):
    news.accept(news.intent())

    async def converse():
        arguments = ["-m", "tollmap", "mcp", "--enable-buying"]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | news.environment())
        async with Client(server) as client:
            return (await client.list_tools()).tools, await client.call_tool("tollmap_mandates", {})

    tools, answer = asyncio.run(converse())
    (shown,) = answer.structured_content["mandates"]
    assert (shown["state"], shown["used"]["runs"], shown["untrusted"]["label"]) == ("active", 1, "News, monthly")
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["tollmap_buy", "tollmap_report"]
