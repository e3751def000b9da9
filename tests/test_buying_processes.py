"""Buying from the command line, from many processes, and through crashes."""

import asyncio
import json
import os
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from eth_account import Account
from mcp import Client, StdioServerParameters
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

from buyer.chain import Networks
from buyer.errors import BuyError
from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.chain.rig import FUNDS
from tests.support.commands import crashed_after, tollmap, tollmap_json
from tests.support.manual import ROOT, examples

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


def test_a_sigkill_after_each_journal_step_never_pays_twice(rig):
    tool = rig.crawl().world.verdict(f"{rig.url}/translate").tool_id
    environment, survived = rig.environment(budgets={"daily": FUNDS}), []
    purchaser = rig.purchaser({"budgets": {"daily": FUNDS}})
    for write in count(1):
        earned, sent, key = rig.earned, len(rig.merchant.payments), f"key{write}"
        if not (
            step := crashed_after(
                f"step:{write}", "buy", "--tool", tool, "--key", key, "--enable-buying", env=environment
            )
        ):
            break
        try:
            outcome = rig.buy("", tool=tool, key=key, using=purchaser).payment.state
        except BuyError as error:
            outcome = error.code
        survived.append((step, outcome))
        assert len(set(rig.merchant.payments[sent:])) == (outcome == "paid")
        assert (rig.earned - earned, rig.books) == (PRICE * (outcome == "paid"), (rig.earned, 0))
        rig.anvil.send(rig.account.address, rig.anvil.token, "approve(address,uint256)", PERMIT2_ADDRESS, 0)
    unsigned = [("reserved", "INTERRUPTED"), ("allowing", "INTERRUPTED")]
    later = ["signed", "received", "forwarding", "answered", "reconciled", "answered", "settled"]
    assert survived == [("quoted", "paid"), *unsigned, *((step, "paid") for step in later)]


def test_the_walk_through_in_the_docs(anvil, tmp_path):
    """The playground starts its own chain. The fixture is here to skip the test where none can be started."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, script = os.environ | {"PATH": path, "XDG_DATA_HOME": str(tmp_path)}, examples("buying.md", "sh")[1]
    start = [sys.executable, "-m", "tests.chain.playground", tmp_path]
    with subprocess.Popen(start, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as playground:
        try:
            assert playground.stdout.readline().startswith("Ready")
            done = subprocess.run(
                ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            told = dict(re.findall(r"(\w+)='(.*)'", (tmp_path / "env").read_text()))
            route = json.loads(purchase := (tmp_path / "purchase.json").read_text())["route"]
            chain = Networks.of({NETWORK: told["TOLLMAP_RPC"].partition("=")[2]}).reading(NETWORK)
            earned = chain.read(route["asset"], "balanceOf(address)", route["payTo"])
        finally:
            playground.terminate()
    assert ("Valid, and signed by" in done.stdout, earned) == (True, PRICE + 3_700)
    assert told["TOLLMAP_PRIVATE_KEY"][2:] not in done.stdout + done.stderr + purchase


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
