"""A passing fault of an RPC never becomes a lasting verdict, and a lasting one is named."""

import pytest

from buyer.evm.chain import TRANSFER, Networks
from buyer.mandates.ending import withdraw_left_allowances
from tests.chain.anvil import NETWORK
from tests.chain.faulty_rpc import HTML, NULL, FaultyRpc, answer, behind, refusal
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import Stall
from tests.chain.subscription import FEE, MONTH, UNIT
from tests.support.hosts import reply

DAY = 86_400
SEND, RECEIPT = "eth_sendRawTransaction", "eth_getTransactionReceipt"
INTERNAL = refusal(-32603, "internal error")


@pytest.fixture
def rpc(anvil, hosts):
    return FaultyRpc(anvil, hosts())


def only(method, fault):
    return lambda call: call["method"] == method and fault


def charging_37(rig, host):
    stall = Stall(rig, host).metered().listed()
    stall.on_payment = lambda payment: stall.settle(payment, 37)


def span(call):
    return int(call["params"][0]["toBlock"], 16) - int(call["params"][0]["fromBlock"], 16) + 1


def spans_of_a_search(rpc, chain):
    """The search must find every transfer that the chain has."""
    transfers = rpc.anvil.web3.eth.get_logs({"address": rpc.anvil.token, "fromBlock": 0})
    before = len(rpc.calls("eth_getLogs"))
    assert len(list(chain.logs(rpc.anvil.token, [TRANSFER], 0, chain.head()))) == len(transfers) > 0
    return [span(request.json) for request in rpc.calls("eth_getLogs")[before:]]


def test_a_chain_with_long_block_headers_settles(rig, news, rpc):
    def lengthened(call):
        if call["method"] == "eth_getBlockByNumber":
            block = rig.anvil.web3.provider.make_request(call["method"], call["params"])["result"]
            return answer(block | {"extraData": "0x" + "ab" * 97})
        return None

    rpc.fault = lengthened
    rig.crawl().buy(using=rig.purchaser(networks=rpc.networks))
    assert (rig.paid, rig.books) == (PRICE, (PRICE, 0))
    news.accept(news.intent(), news.approver(networks=rpc.networks))
    assert (news.earned, news.allowance) == (FEE, 0)


@pytest.mark.parametrize(
    ("method", "fault"),
    [
        ("eth_getLogs", INTERNAL),
        ("eth_getLogs", refusal(-32602, "block range extends beyond current head block")),
        ("eth_getLogs", refusal(-32000, "eth_getLogs is temporarily disabled")),
        ("eth_getLogs", answer([])),
        ("eth_getLogs", HTML),
        (RECEIPT, NULL),
        ("eth_getTransactionByHash", NULL),
    ],
    ids=["internal", "beyond the head", "for a while", "empty", "html", "no receipt", "no transaction"],
)
def test_a_charge_is_pending_during_a_fault_even_past_its_deadline_and_then_right(rig, host, rpc, method, fault):
    charging_37(rig, host)
    rpc.fault = lambda call: call["method"] == method and rig.paid and fault
    purchaser = rig.purchaser(networks=rpc.networks)
    rig.buy(using=purchaser)
    rig.anvil.pass_time(4_000)
    purchaser.watch()
    assert rig.books == (0, PRICE)
    rpc.fault = lambda call: None
    purchaser.watch()
    assert (rig.paid, rig.books) == (37, (37, 0))


@pytest.mark.parametrize("code", [-32601, -32603])
def test_a_moments_fault_days_later_does_not_decide_the_charge(rig, host, rpc, code):
    charging_37(rig, host)
    rpc.fail(method="eth_getLogs")
    purchaser = rig.purchaser(networks=rpc.networks)
    rig.buy(using=purchaser)
    rig.anvil.pass_time(3 * DAY)
    rpc.recover()
    rpc.fail(4, method="eth_getLogs", code=code)
    purchaser.watch()
    assert (rig.paid, rig.books) == (37, (37, 0))


@pytest.mark.parametrize("fault", [refusal(-32005, "limit exceeded"), answer([])], ids=["refused", "empty"])
def test_an_rpc_that_never_gives_logs_ends_as_unproven(rig, host, rpc, fault):
    charging_37(rig, host)
    rpc.fault, purchaser = only("eth_getLogs", fault), rig.purchaser(networks=rpc.networks)
    purchase = rig.buy(using=purchaser)
    rig.anvil.pass_time(DAY)
    purchaser.watch()
    assert (purchaser.purchase(purchase.id).payment.state, rig.books) == ("unproven", (PRICE, 0))


def test_a_fault_in_reading_old_state_does_not_decide_a_disguised_charge(rig, host, rpc):
    def is_old(call):
        return call["method"] == "eth_call" and call["params"][1] not in (
            "latest",
            hex(rig.anvil.web3.eth.block_number),
        )

    disguise = rig.anvil.deploy("Disguise")
    stall = Stall(rig, host).metered(disguise).listed()
    stall.on_payment = lambda payment: stall.settle_in_disguise(disguise, payment, 37)
    rpc.fault = lambda call: is_old(call) and INTERNAL
    rig.buy(using=rig.purchaser(networks=rpc.networks))
    rig.purchaser().watch()
    assert (rig.paid, rig.books) == (37, (37, 0))


def test_errors_do_not_narrow_the_span(rig, rpc):
    rig.anvil.ask("anvil_mine", 100)
    chain = rpc.networks.reading(NETWORK)
    rpc.fail(1, method="eth_getLogs")
    assert spans_of_a_search(rpc, chain)[-1] == chain.head() + 1
    rpc.fail(method="eth_getLogs")
    stopped(spans_of_a_search, rpc, chain)
    rpc.recover()
    assert spans_of_a_search(rpc, chain) == [chain.head() + 1]


@pytest.mark.parametrize("wording", ["block range is too wide", "invalid params", "such ranges are not supported"])
def test_a_span_narrows_to_the_limit_and_grows_back(rig, rpc, wording):
    rig.anvil.ask("anvil_mine", 60)
    chain = rpc.networks.reading(NETWORK)
    rpc.fault = lambda call: call["method"] == "eth_getLogs" and span(call) > 20 and refusal(-32602, wording)
    assert len(spans_of_a_search(rpc, chain)) < 20
    rpc.fault = lambda call: None
    assert [spans_of_a_search(rpc, chain) for _ in range(5)][-1] == [chain.head() + 1]


@pytest.mark.parametrize(
    "fault",
    [
        INTERNAL,
        refusal(-32005, "limit exceeded"),
        refusal(-32007, "request limit reached"),
        refusal(-32000, "header not found"),
        reply(200, {"error": "no backend"}),
        answer("busy"),
    ],
    ids=["-32603", "-32005", "-32007", "-32000", "bare error", "wrong shape"],
)
def test_the_next_rpc_is_asked_after_an_error(rig, rpc, fault):
    rpc.fault = lambda call: call["method"] != "eth_chainId" and fault
    rig.crawl().buy(using=rig.purchaser(networks=Networks.of({NETWORK: [rpc.url, rig.anvil.url]})))
    assert (rig.paid, rig.books) == (PRICE, (PRICE, 0))


def test_a_revert_is_not_taken_to_the_next_rpc(anvil, rpc):
    chain = Networks.of({NETWORK: [anvil.url, rpc.url]}).reading(NETWORK)
    assert "revert" in stopped(chain.read, anvil.token, "noSuchFunction()").message
    assert rpc.host.log == []


@pytest.mark.parametrize("method", ["eth_chainId", "eth_blockNumber"])
def test_the_cause_is_shown_without_the_key_and_passes(anvil, rpc, method):
    url = f"{rpc.url}?apikey=s3cr3t-Key"
    rpc.fail(1, method=method, message=f"quota used up for S3CR3T-KEY at {url}\x1b[2J")
    chain = Networks.of({NETWORK: url}).reading(NETWORK)
    said = stopped(chain.head).message
    assert "quota used up" in said
    assert [part for part in ("s3cr3t", "127.0.0.1", "\x1b") if part in said.lower()] == []
    assert chain.head() == anvil.web3.eth.block_number


@pytest.mark.parametrize("failing", ["eth_getLogs", "eth_call", "eth_estimateGas", "eth_getTransactionCount"])
def test_a_fallback_that_is_behind_decides_nothing_of_a_run(news, rpc, hosts, failing):
    anvil = news.rig.anvil
    stale = FaultyRpc(anvil, hosts(), behind(anvil, anvil.web3.eth.block_number))
    rpc.fault = lambda call: call["method"] == failing and bool(rpc.calls(RECEIPT)) and news.transactions and HTML
    url = news.offer(news.intent({"approve_cap_okrw": FEE}, calls=news.calls(100, approved=FEE)))
    error = stopped(news.approver(networks=Networks.of({NETWORK: [rpc.url, stale.url]})).accept, url)
    assert error.code == "SETTLEMENT_PENDING"
    news.approver().accept(url)
    assert (news.earned, news.allowance, news.rig.books) == (100, 0, (100 * UNIT, 0))


@pytest.mark.parametrize(("method", "fault"), [("eth_getLogs", answer([])), (RECEIPT, NULL)], ids=["logs", "receipt"])
def test_a_node_whose_index_lags_does_not_make_a_paid_run_free(news, rpc, method, fault):
    rpc.fault = lambda call: call["method"] == method and news.earned and fault
    url = news.offer(news.intent())
    with news.approver(networks=rpc.networks).accepting(url):
        news.approver().spender.watch()
    assert (news.earned, news.rig.books) == (FEE, (FEE * UNIT, 0))


@pytest.mark.parametrize(("recovers", "counted"), [(True, 100), (False, FEE)])
def test_a_run_that_used_part_of_its_approval_waits_for_logs_but_not_for_ever(news, rpc, recovers, counted):
    rpc.fault = only("eth_getLogs", answer([]))
    approver = news.approver(networks=rpc.networks)
    assert stopped(news.accept, news.intent(calls=news.calls(100, approved=FEE)), approver).code == "SETTLEMENT_PENDING"
    news.wait(DAY)
    (news.approver() if recovers else approver).spender.watch()
    assert (news.earned, news.allowance, news.rig.books) == (100, 0, (counted * UNIT, 0))


def test_a_run_ends_on_an_rpc_without_logs(news, rpc):
    rpc.fail(method="eth_getLogs", code=-32601)
    news.accept(news.intent(), news.approver(networks=rpc.networks))
    assert (news.earned, news.rig.books) == (FEE, (FEE * UNIT, 0))


REFUSALS = ["insufficient funds for gas * price + value", "transaction underpriced", "nonce too low", "txpool is full"]


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refused_approval_gives_its_cause_and_holds_nothing(rig, host, rpc, cause):
    charging_37(rig, host)
    rpc.fail(method=SEND, code=-32000, message=cause)
    purchaser = rig.purchaser(networks=rpc.networks)
    error = stopped(rig.buy, using=purchaser)
    assert (cause in error.message, rig.books) == (True, (0, 0))
    assert (error.code == "INSUFFICIENT_FUNDS") == ("funds" in cause)
    rpc.recover()
    rig.buy(using=purchaser)
    assert (rig.paid, rig.books) == (37, (37, 0))


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refused_call_gives_its_cause_and_the_repeat_pays_once(news, rpc, cause):
    rpc.fail(method=SEND, code=-32000, message=cause)
    url, approver = news.offer(news.intent()), news.approver(networks=rpc.networks)
    assert cause in stopped(approver.accept, url).message
    rpc.recover()
    approver.accept(url)
    assert (news.earned, news.allowance, news.rig.books) == (FEE, 0, (FEE * UNIT, 0))


@pytest.mark.parametrize("said", ["already known", "nonce too low", "insufficient funds"])
def test_a_refusal_of_what_the_chain_has_is_no_failure(news, rpc, said):
    def sent_twice(call):
        if call["method"] != SEND:
            return None
        news.rig.anvil.web3.eth.wait_for_transaction_receipt(news.rig.anvil.ask(SEND, *call["params"]))
        return refusal(-32000, said)

    rpc.fault = sent_twice
    news.accept(news.intent(), news.approver(networks=rpc.networks))
    assert (news.earned, news.allowance) == (FEE, 0)


def test_a_zero_approval_that_the_base_fee_overtook_is_outbid(news, rpc):
    with news.interrupted_after("send", 1):
        news.accept(news.intent())
    news.wait(13 * MONTH)
    rpc.fail(method=SEND, code=-32000, message="transaction underpriced")
    withdraw_left_allowances(news.approver(networks=rpc.networks).context)
    news.rig.anvil.ask("anvil_setNextBlockBaseFeePerGas", hex(40 * 10**9))
    news.rig.anvil.ask("evm_mine")
    withdraw_left_allowances(news.approver().context)
    assert (news.allowance, news.earned, news.rig.books) == (0, 0, (0, 0))
