"""Mandates from outside: merchants' charges over HTTP, the command line, MCP, and crashes."""

import asyncio
import hashlib
import hmac
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest
from mcp import Client, StdioServerParameters

import tollmap as library
from buyer.mandates.credentials import Credential
from buyer.mandates.gateway import gateway
from buyer.mandates.signing import authorization
from tests.chain.anvil import NETWORK
from tests.chain.subscription import FEE, KEY, UNIT
from tests.support.commands import crashed_after, served, tollmap, tollmap_json
from tests.support.manual import examples
from tests.support.world import LOOPBACK


def post(url, credential, request, path="/merchant/charges", **signing):
    body = json.dumps(request).encode()
    headers = {"authorization": authorization(*credential, body, **{"path": path} | signing)}
    return httpx.post(url + path, content=body, headers=headers, timeout=60)


def test_only_the_mandates_own_fresh_signature_is_taken(news, hosts):
    mandate, _ = news.accept(news.intent({"period": None}))
    other, _ = news.accept(news.intent({"key": "acme-news:other"}))
    url, request = hosts.serve(gateway(news.steward().spender)), news.request(mandate)
    own, body = Credential.of(news.rig.account, mandate.id), json.dumps(request).encode()
    message = f"POST\n/merchant/charges\n{news.now - 300}\n{hashlib.sha256(body).hexdigest()}"
    signed = hmac.new(own.secret.encode(), message.encode(), "sha256").hexdigest()
    by_hand = {"authorization": f"AgentPay-Mandate-HMAC id={own.id},ts={news.now - 300},sig={signed}"}
    refused = [
        httpx.post(f"{url}/merchant/charges", content=body),
        httpx.post(f"{url}/merchant/charges", content=body + b" ", headers=by_hand),
        httpx.post(f"{url}/merchant/releases", content=body, headers=by_hand),
        post(url, own._replace(secret="guess"), request),
        post(url, Credential.of(news.rig.account, other.id), request),
        post(url, own, request, timestamp=news.now - 301),
        post(url, own, request, timestamp=news.now + 301),
    ]
    assert ([answer.status_code for answer in refused], news.earned) == ([401] * 7, 2 * FEE)
    first = httpx.post(f"{url}/merchant/charges", content=body, headers=by_hand)
    replay = post(url, own, request, timestamp=news.now + 300)
    assert (first.json()["status"], replay.json(), news.earned) == ("succeeded", first.json(), 3 * FEE)
    assert post(url, own, request | {"spend_okrw": "1"}).status_code == 400
    assert post(url, own, {"mandate_id": mandate.id}, "/merchant/releases").json()["state"] == "released"
    assert post(url, own, news.request(mandate)).json()["error"] == "MANDATE_RELEASED"


def test_a_merchant_is_not_told_the_owners_policy(news, hosts):
    mandate, _ = news.accept(news.intent({"period": None}))
    url = hosts.serve(gateway(news.steward({"maxPerRequest": 4_321}).spender))
    answer = post(url, Credential.of(news.rig.account, mandate.id), news.request(mandate))
    assert (answer.json()["error"], "4321" in answer.text) == ("POLICY_REJECTED", False)


@pytest.mark.storage
def test_twenty_charges_at_two_gateways_against_one_remaining_run_pay_once(news):
    mandate, _ = news.accept(news.intent({"period": None, "calls": 2}))
    credential, serve = Credential.of(news.rig.account, mandate.id), ("mandates", "serve")
    with (
        served(*serve, env=news.environment()) as (_, one),
        served(*serve, env=news.environment()) as (_, two),
        ThreadPoolExecutor(20) as threads,
    ):
        urls = [str(one.base_url), str(two.base_url)] * 10
        answers = list(threads.map(lambda url: post(url, credential, news.request(mandate)).json(), urls))
    assert sorted(answer.get("error", "paid") for answer in answers) == ["OVER_LIMIT"] * 19 + ["paid"]
    assert (news.earned, news.allowance) == (2 * FEE, 0)


@pytest.mark.parametrize("moment", ["step", "send"])
def test_a_sigkill_after_any_step_or_sending_pays_once(news, moment):
    news.accept(news.intent({"period": None}, spend_okrw=0, calls=[]))
    survived = []
    for nth in count(1):
        url = news.offer(news.intent(calls=news.calls(100, approved=FEE)))
        if not (step := crashed_after(f"{moment}:{nth}", "mandates", "run", url, env=news.environment())):
            break
        survived.append(step)
        mandate, _ = news.steward().accept(url)
        assert (news.earned, news.allowance, news.rig.books) == (100 * nth, 0, (100 * nth * UNIT, 0))
        assert (mandate.used.runs, news.rig.anvil.web3.eth.get_transaction_count(news.rig.account.address)) == (
            nth,
            3 * nth,
        )
    assert survived == (["reserved", "signed", "signed", "clearing", "settled"] if moment == "step" else ["sent"] * 3)


def test_the_commands_and_the_merchants_example(news):
    environment, url = news.environment(), news.offer(news.intent({"period": None}))
    assert tollmap_json("mandates", "run", url, env=environment, exits=1, input="y\n")["error"] == "NOT_APPROVED"
    assert "NOT_APPROVED" in tollmap("mandates", "approve", url, env=environment, exits=1, input="").stderr
    approved = tollmap("mandates", "approve", url, env=environment, input="y\n")
    assert ("118,800 tokens in all" in approved.stderr, "is active" in approved.stdout) == (True, True)
    changed = tollmap_json("mandates", "change", KEY, "--add-calls", 3, env=environment, input="y\n")["mandate"]
    credential = json.loads(tollmap("mandates", "credential", KEY, env=environment).stdout)
    with served("mandates", "serve", env=environment) as (_, client):
        given = {"credential": credential, "calls": news.calls(), "gateway": client.base_url}
        exec(examples("mandates.md", "python")[0], given)
    assert (given["answer"].json()["charged"], changed["calls"]) == (str(FEE * UNIT), 15)
    assert "Month 2" in tollmap("mandates", "show", KEY, env=environment).stdout
    assert "is revoked" in tollmap("mandates", "revoke", changed["id"], env=environment).stdout
    assert "revoked" in tollmap("mandates", "list", env=environment).stdout
    dump = subprocess.run(["grep", "-rl", credential["secret"], news.rig.world.folder], capture_output=True)
    assert (dump.returncode, news.earned) == (1, 2 * FEE)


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
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["tollmap_buy"]
