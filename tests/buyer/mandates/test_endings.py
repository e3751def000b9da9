"""However a mandate ends or a run stops, no allowance is left, or the owner is told that one may be."""

import json

import pytest

from buyer.errors import BuyError
from buyer.mandates.credentials import Credential
from tests.chain.subscription import FEE, KEY, MONTH, UNIT, post
from tests.support.commands import crashed_after, tollmap
from tollmap.serve.api.mandates import gateway

# The moments of a run of two calls, approve and pay.
APPROVE_SIGNED, APPROVE_SENT, PAY_SIGNED = ("step", 2), ("send", 1), ("step", 3)


@pytest.fixture
def mandate(news):
    return news.accept(news.intent({"period": None}, spend_okrw=0, calls=[])).mandate


def interrupt(news, moment):
    with news.interrupted_after(*moment):
        news.accept(news.intent())


def test_revoking_after_a_kill_zeroes_the_allowance(news, mandate):
    environment = news.environment()
    assert crashed_after("send:1", "mandates", "run", news.offer(news.intent()), env=environment)
    assert news.allowance == FEE * UNIT
    assert "is revoked" in tollmap("mandates", "revoke", KEY, env=environment).stdout
    assert (news.allowance, news.earned, news.rig.books) == (0, 0, (0, 0))


@pytest.mark.parametrize("missing", ["TOLLMAP_RPC", "TOLLMAP_PRIVATE_KEY"])
def test_a_revocation_that_cannot_zero_the_allowance_holds_and_says_what_to_run(news, mandate, missing):
    interrupt(news, APPROVE_SENT)
    done = tollmap("mandates", "revoke", KEY, "--json", env=news.environment() | {missing: ""}, exits=1)
    assert json.loads(done.stdout)["error"] == "ALLOWANCE_REMAINS"
    assert f"tollmap mandates revoke {mandate.id}" in done.stderr
    assert (news.approver().book.named(KEY).ended, news.allowance) == ("revoked", FEE * UNIT)
    news.end("revoked")
    assert (news.allowance, news.earned) == (0, 0)


def test_a_services_release_zeroes_the_allowance(news, hosts, mandate, monkeypatch):
    spender = news.approver().spender
    monkeypatch.setattr(spender, "watch", lambda: None)
    url = hosts.serve(gateway(spender))
    interrupt(news, APPROVE_SENT)
    answer = post(url, Credential.of(news.rig.signer, mandate), {"mandate_id": mandate.id}, "/merchant/releases")
    assert (answer.json()["state"], news.allowance, news.earned) == ("released", 0, 0)


@pytest.mark.parametrize("moment", [APPROVE_SIGNED, PAY_SIGNED])
@pytest.mark.parametrize("ending", ["revoked", "expired", "intent expired"])
def test_a_signed_call_is_never_sent_after_the_end(news, mandate, moment, ending):
    interrupt(news, moment)
    if ending == "revoked":
        news.approver().book.end(KEY, "revoked")
    else:
        news.wait(13 * MONTH if ending == "expired" else 901)
    news.approver().spender.watch()
    (run,) = news.approver().book.runs(mandate)
    assert (run.status, run.sent[-1].state) == ("failed", "replaced")
    assert (news.earned, news.allowance, news.rig.books) == (0, 0, (0, 0))


@pytest.mark.parametrize("winner", ["the zeroing", "the approve"])
def test_revoking_while_the_approve_is_in_the_mempool(news, mandate, winner):
    anvil = news.rig.anvil
    anvil.ask("evm_setAutomine", False)
    interrupt(news, APPROVE_SENT)
    with pytest.raises(BuyError, match="ALLOWANCE_REMAINS"):
        news.end("revoked")
    if winner == "the approve":
        anvil.ask("anvil_dropAllTransactions")
        anvil.web3.eth.send_raw_transaction(news.approver().book.runs(mandate)[0].sent[0].raw)
    anvil.ask("evm_mine")
    anvil.ask("evm_setAutomine", True)
    taken = FEE if winner == "the approve" else 0
    assert news.allowance == taken * UNIT
    anvil.send(anvil.account().address, news.shop, "draw(address,uint256)", news.rig.account.address, taken * UNIT)
    news.end("revoked")
    assert (news.allowance, news.earned, news.rig.books) == (0, taken, (taken * UNIT, 0))


def test_revoking_zeroes_an_allowance_that_no_run_accounts_for(news, mandate):
    news.rig.anvil.send(news.rig.account.address, news.token, "approve(address,uint256)", news.shop, 10**12)
    assert (news.end("revoked").used.runs, news.allowance) == (0, 0)


def test_an_expired_mandate_with_an_unfinished_run_says_so_until_it_is_cleared(news, mandate):
    interrupt(news, APPROVE_SENT)
    news.wait(13 * MONTH)
    assert f"tollmap mandates revoke {mandate.id}" in tollmap("mandates", "list", env=news.environment()).stderr
    assert news.approver().book.shown(mandate)["has_unfinished_run"]
    news.end("revoked")
    assert (news.allowance, news.earned, news.approver().book.shown(mandate)["has_unfinished_run"]) == (0, 0, False)
