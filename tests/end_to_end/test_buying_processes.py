"""Buying from the command line, from many processes, and through crashes."""

import asyncio
import base64
import json
import os
import signal
import subprocess
import sys

import pytest
from eth_account import Account
from mcp import Client, StdioServerParameters
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from tests.chain.merchants import PRICE
from tests.chain.playground import playground
from tests.chain.rig import FUNDS
from tests.chain.stalls import JSON, Stall
from tests.support.commands import crashed_after, started, tollmap, tollmap_json, wait_for
from tests.support.hosts import reply
from tests.support.manual import examples

BUYER = """
import os, sys, tollmap
network, _, url = os.environ["TOLLMAP_RPC"].partition("=")
wallet = tollmap.Wallet({network: url}, enable_buying=True, unsafe_allow_networks=["127.0.0.0/8"])
client = tollmap.connect(os.environ["TOLLMAP_DB"], profile=os.environ["TOLLMAP_PROFILE"], wallet=wallet)
print("ready", flush=True)
for key in sys.stdin.readline().split():
    try:
        print(client.do(tool=sys.argv[1], input={"city": "Oslo"}, key=key).payment.state)
    except tollmap.BuyError as error:
        print(error.code)
"""


@pytest.mark.storage
def test_fifty_purchases_from_four_processes_against_a_budget_for_ten(rig):
    call = [sys.executable, "-c", BUYER, rig.crawl().world.verdict(f"{rig.url}/weather/:city").tool_id]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    buyers = [subprocess.Popen(call, env=os.environ | rig.environment(), **pipes) for _ in range(4)]
    assert [buyer.stdout.readline() for buyer in buyers] == ["ready\n"] * 4
    for number, buyer in enumerate(buyers):
        print(*range(number, 50, 4), file=buyer.stdin, flush=True)
    results = sorted(word for buyer in buyers for word in buyer.communicate(timeout=120)[0].split())
    assert (results, rig.earned, rig.books) == (["POLICY_REJECTED"] * 40 + ["paid"] * 10, 10 * PRICE, (10 * PRICE, 0))


@pytest.mark.parametrize("has_key", [True, False], ids=["key", "no key"])
def test_a_sigkill_after_each_journal_step_pays_once_and_the_repeat_gets_the_answer(rig, has_key):
    tool = rig.crawl().world.verdict(f"{rig.url}/translate").tool_id
    environment, steps = rig.environment(budgets={"daily": FUNDS}), []
    purchaser = rig.purchaser({"budgets": {"daily": FUNDS}})
    for write in range(1, 12):
        earned, sent, key = rig.earned, len(rig.merchant.payments), f"key{write}" if has_key else None
        command = ["buy", "--tool", tool, "--enable-buying", *(["--key", key] if key else [])]
        steps.append(crashed_after(f"step:{write}", *command, env=environment))
        if steps[-1] == "collected":  # the answer is out, so a repeat would be a new purchase
            break
        assert json.loads(rig.buy("", tool=tool, key=key, using=purchaser).delivery.body) == {"got": {}}
        assert len(set(rig.merchant.payments[sent:])) == 1
        assert (rig.earned - earned, rig.books) == (PRICE, (rig.earned, 0))
        rig.anvil.send(rig.account.address, rig.anvil.token, "approve(address,uint256)", PERMIT2_ADDRESS, 0)
    service = ["received", "forwarding", "answered", "reconciled"]
    assert steps == ["quoted", "reserved", "allowing", "signed", *service, "answered", "settled", "collected"]


def test_ctrl_c_names_the_key_and_the_repeat_gets_the_answer(rig):
    environment = rig.crawl().environment()
    command = ("buy", "weather forecast", "--input", '{"city": "Oslo", "seconds": 2}', "--enable-buying")
    with started(*command, env=environment) as buying:
        wait_for(lambda: rig.merchant.runs)
        buying.send_signal(signal.SIGINT)
        said = buying.communicate(timeout=60)[1]
    repeat = tollmap_json(*command, env=environment)
    assert (buying.returncode, repeat["key"] in said, repeat["isRepeat"]) == (130, True, True)
    assert (repeat["delivery"]["state"], rig.paid) == ("delivered", PRICE)
    assert (tollmap_json(*command, env=environment)["isRepeat"], rig.paid) == (False, 2 * PRICE)


def test_the_walk_through_in_the_docs(anvil, tmp_path):
    """The playground starts its own chain. The fixture is here to skip the test where none can be started."""
    (program,) = examples("buying.md", "python")
    with playground(tmp_path) as played:
        done = played.shell(examples("buying.md", "sh")[1])
        (tmp_path / "first.py").write_text(program)
        printed = played.shell(". ./env; python first.py").stdout
        route = json.loads(purchase := (tmp_path / "purchase.json").read_text())["route"]
        earned = played.chain.read(route["asset"], "balanceOf(address)", route["payTo"])
    assert ("Valid, and signed by" in done.stdout, "Lisbon" in printed, earned) == (True, True, 2 * PRICE + 3_700)
    assert played.variables["TOLLMAP_PRIVATE_KEY"][2:] not in done.stdout + done.stderr + purchase


def test_a_keystore_and_what_is_refused_by_default(rig, tmp_path):
    environment = rig.crawl().environment(budgets={"daily": PRICE}) | {"TOLLMAP_PRIVATE_KEY": ""}
    (keystore := tmp_path / "key.json").write_text(
        json.dumps(Account.encrypt(rig.account.key, "open sesame", "pbkdf2", 2))
    )
    buy = ("buy", "weather forecast", "--input", '{"city": "Oslo"}', "--keystore", keystore)
    unlocked = environment | {"TOLLMAP_KEYSTORE_PASSWORD": "open sesame"}
    assert tollmap_json(*buy, env=unlocked, exits=1)["error"] == "EXTERNAL_EXECUTION_NOT_CONFIGURED"
    assert "--rpc" in tollmap(*buy, "--enable-buying", env=unlocked | {"TOLLMAP_RPC": ""}, exits=1).stderr
    wrong = tollmap(*buy, "--enable-buying", env=environment | {"TOLLMAP_KEYSTORE_PASSWORD": "hunter2"}, exits=2).stderr
    assert ("password is wrong" in wrong, "hunter2" in wrong) == (True, False)
    assert json.loads(tollmap(*buy, "--enable-buying", env=unlocked).stdout) == {"got": {"city": "Oslo"}}
    assert tollmap_json("resolve", "weather forecast", env=environment)["plan"]["rejectedCounts"] == {
        "BUDGET_EXCEEDED": 1
    }


def test_the_mcp_server_has_a_buy_tool_only_with_a_wallet(rig):
    environment = os.environ | rig.crawl().environment()

    async def converse(*flags):
        server = StdioServerParameters(command=sys.executable, args=["-m", "tollmap", "mcp", *flags], env=environment)
        async with Client(server) as client:
            return await client.call_tool("tollmap_buy", {"need": "weather forecast", "input": {"city": "Oslo"}})

    assert (asyncio.run(converse()).is_error, rig.earned) == (True, 0)
    bought = asyncio.run(converse("--enable-buying")).structured_content
    assert (json.loads(bought["untrusted"]["output"]), rig.earned) == ({"got": {"city": "Oslo"}}, PRICE)


def test_mcp_hands_over_an_image_and_the_body_of_a_failed_delivery(rig, hosts):
    png = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    answers = {"image/png": png, "application/pdf": b"%PDF" + png, "text/html": b"<html>Oops</html>"}
    stalls = [
        Stall(rig, hosts(), reply(200, body, content_type=kind), mime_type=kind.replace("text/html", JSON)).listed()
        for kind, body in answers.items()
    ]
    arguments = ["-m", "tollmap", "mcp", "--enable-buying"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | rig.environment())

    async def converse():
        async with Client(server) as client:
            return [await client.call_tool("tollmap_buy", {"toolId": stall.tool}) for stall in stalls]

    image, document, page = asyncio.run(converse())
    assert (image.content[1].mime_type, base64.b64decode(image.content[1].data)) == ("image/png", png)
    assert base64.b64decode(document.content[1].resource.blob) == b"%PDF" + png
    assert (page.is_error, page.structured_content["untrusted"]["output"]) == (True, "<html>Oops</html>")
    assert rig.paid == 3 * PRICE


def test_an_mcp_call_that_the_client_gave_up_on_is_not_paid_for_again(rig):
    arguments = ["-m", "tollmap", "mcp", "--enable-buying"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | rig.crawl().environment())
    order = {"need": "weather forecast", "input": {"city": "Oslo", "seconds": 2}}

    async def converse():
        async with Client(server) as client:
            first = asyncio.create_task(client.call_tool("tollmap_buy", order))
            await asyncio.to_thread(wait_for, lambda: rig.merchant.runs)
            first.cancel()
            return await client.call_tool("tollmap_buy", order)

    assert (asyncio.run(converse()).structured_content["isRepeat"], rig.paid) == (True, PRICE)
