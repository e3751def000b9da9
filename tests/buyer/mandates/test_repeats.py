"""A repeat gets the outcome that nobody received, although the service mints a new intent id on each fetch."""

import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest

from buyer.errors import BuyError
from buyer.evm.chain import Networks
from buyer.mandates.book import Book
from tests.chain.anvil import NETWORK
from tests.chain.subscription import FEE, KEY, UNIT
from tests.support.commands import crashed_after, started, tollmap_json, wait_for
from tests.support.hosts import reply

PRICE = 100


@pytest.fixture
def url(news):
    """Each run sends three transactions: approve, pay, and one that zeroes the rest of the allowance."""
    news.accept(news.intent({"period": None, "calls": 1_000}, spend_okrw=0, calls=[]))
    return news.mint(lambda: news.intent(calls=news.calls(PRICE, approved=FEE)))


@pytest.mark.parametrize("moment", ["step", "send"])
def test_a_sigkill_after_any_step_or_sending_pays_once(news, url, moment):
    survived = []
    for nth in count(1):
        if not (step := crashed_after(f"{moment}:{nth}", "mandates", "run", url, env=news.environment())):
            break
        survived.append(step)
        mandate, _ = news.approver().accept(url)
        assert (news.earned, news.allowance, news.rig.books) == (PRICE * nth, 0, (PRICE * nth * UNIT, 0))
        assert (mandate.used.runs, news.transactions) == (nth, 3 * nth)
    assert survived == (["reserved", "signed", "signed", "clearing", "settled"] if moment == "step" else ["sent"] * 3)
    news.approver().accept(url)
    assert news.earned == PRICE * (nth + 1), "the last command printed its outcome, so this is a new run"


def test_ctrl_c_says_what_to_do_and_the_repeat_pays_once(news, url):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on that it ignores SIGINT
    news.rig.anvil.ask("evm_setAutomine", False)
    with started("mandates", "run", url, env=news.environment()) as process:
        wait_for(lambda: news.transactions)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=30)[1]
    assert (process.returncode, said.count("\n"), "same command again" in said) == (130, 1, True)
    news.rig.anvil.ask("evm_mine")
    news.rig.anvil.ask("evm_setAutomine", True)
    assert tollmap_json("mandates", "run", url, env=news.environment())["run"]["charged"] == str(PRICE * UNIT)
    assert (news.earned, news.allowance) == (PRICE, 0)


@pytest.mark.filterwarnings("ignore:There was an issue with the method eth_maxPriorityFeePerGas")
def test_an_rpc_fault_at_any_request_pays_once(news, url, hosts):
    left, proxy = 0, hosts()

    def relay(request):
        nonlocal left
        left -= 1
        answer = node.post(news.rig.anvil.url, json=request.json).json()
        fault = {"jsonrpc": "2.0", "id": answer["id"], "error": {"code": -32603, "message": "internal error"}}
        return reply(200, answer if left >= 0 else fault)

    with httpx.Client() as node:
        for nth in count(1):
            left = nth
            try:
                news.approver(networks=Networks.of({NETWORK: proxy.on("/", relay)})).accept(url)
            except BuyError:
                news.approver().accept(url)
            assert (news.earned, news.allowance) == (PRICE * nth, 0)
            if left >= 0:
                break
    assert [run.status for run in news.approver().book.runs(news.approver().book.named(KEY))] == ["succeeded"] * nth


def test_a_run_that_serve_finished_is_reported_even_when_the_service_is_down(news, url):
    with news.interrupted_after("send", 1):
        news.approver().accept(url)
    news.approver().spender.watch()
    news.host.stop()
    assert (news.approver().accept(url).run.status, news.earned) == ("succeeded", PRICE)


def test_a_failure_is_reported_once_and_then_a_repeat_is_a_new_run(news, url):
    with news.interrupted_after("send", 1):
        news.approver().accept(url)
    news.wait(901)
    with pytest.raises(BuyError, match="INTENT_EXPIRED"):
        news.approver().accept(url)
    assert (news.earned, news.allowance) == (0, 0)
    assert (news.approver().accept(url).run.status, news.earned) == ("succeeded", PRICE)


def test_a_repeated_approval_asks_once_and_pays_once(news):
    url = news.mint(lambda: news.intent({"period": None}))
    with news.interrupted_after("send", 2):
        news.approver().accept(url)
    assert (news.approver().accept(url).run.status, news.earned, len(news.asked)) == ("succeeded", FEE, 1)


def test_a_repeated_update_raises_the_limits_once(news, monkeypatch):
    news.accept(news.intent())
    url = news.mint(lambda: news.update(add_calls=3))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Book, "mark_reported", interrupt)
        news.approver().accept(url)
    assert [news.approver().accept(url).mandate.calls for _ in range(2)] == [15, 18]


@pytest.mark.storage
def test_commands_that_overlap_are_each_a_run(news, url):
    with ThreadPoolExecutor(3) as threads:
        runs = set(threads.map(lambda _: news.approver().accept(url).run.id, range(3)))
    assert (len(runs), news.earned) == (3, 3 * PRICE)
