"""What is counted against a budget is never less than what the chain shows was taken."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from buyer.evm.chain import Networks
from tests.chain.anvil import NETWORK
from tests.chain.faulty_rpc import HTML, NULL, FaultyRpc, refusal
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import Stall
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import reply

TOKEN = "a-token-0123456789"
BUY = ("buy", "weather forecast", "--input", '{"city": "Oslo"}')


def test_a_disguised_settlement_and_a_decoy_cannot_hide_the_charge(rig, host):
    disguise = rig.anvil.deploy("Disguise")
    stall = Stall(rig, host).metered(disguise).listed()
    stall.on_payment = lambda payment: (stall.settle_in_disguise(disguise, payment), stall.send_decoy(payment))
    purchaser = rig.purchaser({"budgets": {"daily": PRICE}})
    assert rig.buy(using=purchaser).payment.charged == str(PRICE)
    assert (stopped(rig.buy, using=purchaser).fields, rig.paid) == (["BUDGET_EXCEEDED"], PRICE)


@pytest.mark.parametrize(("keeps_old_state", "counted"), [(True, 700), (False, PRICE)])
def test_a_charge_through_another_contract_is_its_own_only_if_the_chain_shows_it(rig, hosts, keeps_old_state, counted):
    def forgets(call):
        is_old = call["method"] == "eth_call" and call["params"][1] not in (
            "latest",
            hex(rig.anvil.web3.eth.block_number),
        )
        return refusal(-32000, "missing trie node") if is_old and not keeps_old_state else None

    disguise, rpc = rig.anvil.deploy("Disguise"), FaultyRpc(rig.anvil, hosts(), forgets)
    stall = Stall(rig, hosts()).metered(disguise).listed()
    stall.on_payment = lambda payment: (stall.settle_in_disguise(disguise, payment, 700), stall.send_decoy(payment))
    rig.buy(using=rig.purchaser(networks=rpc.networks))
    assert (rig.paid, rig.books) == (700, (counted, 0))


def test_another_purchases_small_charge_is_not_taken_for_this_ones(rig, host):
    disguise = rig.anvil.deploy("Disguise")
    stall = Stall(rig, host).metered(disguise).listed()
    stall.on_payment = lambda payment: None
    first, second = rig.buy(key="1"), rig.buy(key="2")
    stall.settle_in_disguise(disguise, stall.payments[0], 1)
    stall.settle_in_disguise(disguise, stall.payments[1], 9_000)
    purchaser = rig.purchaser()
    purchaser.watch()
    assert [purchaser.purchase(bought.id).payment.charged for bought in (first, second)] == ["1", "9000"]


@pytest.mark.parametrize("garbage", [HTML, NULL, reply(200, [1]), reply(200, {"result": {"a": 1}}), reply(502)])
def test_an_rpc_that_fails_after_payment_loses_no_output(rig, hosts, garbage):
    stall = Stall(rig, hosts()).listed()
    rpc = FaultyRpc(rig.anvil, hosts(), lambda call: garbage if stall.payments else None)
    purchaser = rig.purchaser(service=replace(rig.broker, networks=rpc.networks), networks=rpc.networks)
    purchase = rig.buy(using=purchaser)
    assert (json.loads(purchase.delivery.body), rig.books) == ({"temperature": 4}, (0, PRICE))
    assert stopped(rig.buy, using=purchaser).outcome.delivery.body == purchase.delivery.body
    rig.purchaser().watch()
    assert (rig.paid, rig.books) == (PRICE, (PRICE, 0))


def test_without_logs_a_used_authorization_is_spent_and_an_unused_one_is_released(rig, hosts):
    rpc = FaultyRpc(rig.anvil, hosts(), lambda call: call["method"] == "eth_getLogs" and refusal(-32601, "unknown"))
    purchaser = rig.crawl().purchaser(networks=rpc.networks)
    rig.buy(using=purchaser)
    stopped(rig.buy, using=purchaser, status=500)
    rig.anvil.pass_time(400)
    purchaser.watch()
    assert (rig.paid, rig.books) == (PRICE, (PRICE, 0))


def test_a_throttled_rpc_is_asked_less_and_less_often(rig, hosts):
    rpc = FaultyRpc(rig.anvil, hosts())
    rpc.fault = lambda call: call["method"] == "eth_getLogs" and len(rpc.calls("eth_getLogs")) < 3 and reply(429)
    assert rig.crawl().buy(using=rig.purchaser(networks=rpc.networks)).payment.state == "paid"
    first, second = (later.at - earlier.at for earlier, later in pairwise(rpc.calls("eth_getLogs")))
    assert (first >= 0.5, second >= 1, rig.books) == (True, True, (rig.paid, 0))


def test_a_providers_block_range_is_remembered(rig, hosts):
    def too_wide(call):
        wanted = call["params"][0] if call["method"] == "eth_getLogs" else None
        return bool(wanted) and int(wanted["toBlock"], 16) - int(wanted["fromBlock"], 16) >= 10

    rpc = FaultyRpc(rig.anvil, hosts(), lambda call: too_wide(call) and reply(400, b"at most 10 blocks"))
    stall, purchaser = Stall(rig, hosts()).listed(), rig.purchaser(networks=rpc.networks)
    stall.on_payment = lambda payment: None
    for key in "abc":
        rig.buy(key=key, using=purchaser)
    for payment in stall.payments:
        stall.settle(payment)
    rig.anvil.ask("anvil_mine", 200)
    purchaser.watch()
    assert (rig.paid, rig.books) == (3 * PRICE, (3 * PRICE, 0))
    assert sum(too_wide(request.json) for request in rpc.calls("eth_getLogs")) <= 5
    assert len(rpc.calls("eth_getLogs")) <= 10


def test_a_second_rpc_is_a_fallback(rig, hosts):
    broken, spare = FaultyRpc(rig.anvil, hosts(), lambda call: HTML), FaultyRpc(rig.anvil, hosts())
    environment = rig.crawl().environment()
    for order in ([broken.url, rig.anvil.url], [rig.anvil.url, spare.url]):
        flags = [word for url in order for word in ("--rpc", f"{NETWORK}={url}")]
        assert tollmap_json(*BUY, "--enable-buying", *flags, env=environment)["payment"]["state"] == "paid"
    assert (rig.paid, bool(broken.host.log), spare.host.log) == (2 * PRICE, True, [])


def test_each_network_has_its_own_confirmation_depth():
    urls = dict.fromkeys(["eip155:8453", "eip155:42161", "eip155:999999", NETWORK], "http://127.0.0.1:9")
    assert [chain.confirmations for chain in Networks.of(urls).chains.values()] == [3, 24, 12, 1]
    assert [chain.confirmations for chain in Networks.of(urls, (), {NETWORK: 5}).chains.values()] == [3, 24, 12, 5]


def test_a_policy_with_no_spending_limit_buys_nothing(rig):
    error = stopped(rig.crawl().buy, using=rig.purchaser({"budgets": None}))
    assert (error.code, "maxPerRequest" in error.message, rig.paid) == ("POLICY_REJECTED", True, 0)


def test_a_spent_budget_refuses_and_does_not_buy_a_cheaper_lookalike(rig, hosts):
    Stall(rig, hosts(), description="Weather forecast for a city").listed()
    Stall(rig, hosts(), amount="1000", route="/history", description="Historical weather records for a city").listed()
    purchaser = rig.purchaser({"budgets": {"daily": 15_000}})
    rig.buy("weather forecast for a city", using=purchaser)
    assert stopped(rig.buy, "weather forecast for a city", using=purchaser).fields == ["BUDGET_EXCEEDED"]
    assert rig.paid == PRICE


@pytest.fixture
def remote(rig, serve, monkeypatch):
    """The variables of someone who buys through a server and names no database."""
    monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", TOKEN)
    environment = rig.crawl().environment() | {"TOLLMAP_TOKEN": TOKEN}
    del environment["TOLLMAP_DB"]
    return environment | {"TOLLMAP_SERVER": str(serve(broker=rig.broker).base_url)}


def test_a_server_buys_nothing_for_a_client_that_has_not_enabled_buying(rig, remote, tmp_path):
    refused = tollmap_json(*BUY, env=remote, cwd=tmp_path, exits=1)
    assert (refused["error"], rig.paid) == ("EXTERNAL_EXECUTION_NOT_CONFIGURED", 0)


def test_one_ledger_serves_every_folder(rig, remote, tmp_path):
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
        tollmap(*BUY, "--enable-buying", "--key", "once", env=remote, cwd=tmp_path / name)
    assert (rig.paid, list(tmp_path.glob("*/tollmap.db"))) == (PRICE, [])


def test_a_ledger_in_the_folder_joins_the_users_own_and_is_in_its_backup(rig, remote, tmp_path):
    (project := tmp_path / "project").mkdir()
    tollmap("backup", project / "tollmap.db", "--db", rig.world.location)
    local = {name: value for name, value in remote.items() if name != "TOLLMAP_SERVER"}
    tollmap(*BUY, "--enable-buying", "--key", "old", "--db", "tollmap.db", env=local, cwd=project)
    tollmap(*BUY, "--enable-buying", "--key", "new", env=local, cwd=project)
    assert tollmap_json(*BUY, "--enable-buying", "--key", "old", env=remote, cwd=tmp_path)["isRepeat"]

    def spent(*flags, cwd=project):
        return int(tollmap_json("spend", *flags, env=local, cwd=cwd)["budgets"][0]["spent"])

    assert (rig.paid, spent(cwd=tmp_path), spent("--db", "tollmap.db")) == (2 * PRICE,) * 3
    tollmap("backup", "saved.db", env=local, cwd=project)
    shutil.rmtree(Path(local["XDG_DATA_HOME"], "tollmap"))
    assert spent("--db", "saved.db") == 2 * PRICE
