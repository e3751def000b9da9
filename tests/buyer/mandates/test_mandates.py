"""The life of a mandate on a local chain."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buyer.errors import BuyError
from buyer.evm.chain import Networks
from buyer.evm.transactions import GasCap, Sender
from catalogue.base.errors import InputError
from tests.chain.subscription import FEE, KEY, MONTH, UNIT, call
from tests.support.hosts import reply
from tests.support.offers import BASE, OTHER_TOKEN

ANYTIME = {"period": None}


def refusal(action, *arguments, **more):
    with pytest.raises(BuyError) as caught:
        action(*arguments, **more)
    return caught.value.code


def permitting(news, signature):
    return ANYTIME | {"permissions": [{"target": news.shop, "signature": signature}]}


@pytest.mark.parametrize("renewed", [False, True])
def test_a_year_of_monthly_charges(news, renewed):
    mandate, _ = news.accept(news.intent())
    for month in range(2, 16 if renewed else 13):
        assert refusal(news.charge, mandate) == "PERIOD_LIMIT"
        news.wait(MONTH)
        assert news.charge(mandate).charged == FEE * UNIT
        if renewed and month == 12:
            assert refusal(news.charge, mandate) == "OVER_LIMIT"
            update = news.update(add_total_okrw=29_700, add_calls=3, add_days=90)
            assert news.accept(update) == news.accept(update)
    news.wait(MONTH)
    assert refusal(news.charge, mandate) == "MANDATE_EXPIRED"
    assert (news.earned, news.allowance) == (FEE * (15 if renewed else 12), 0)
    assert [request.kind for request in news.asked] == ["mandate", "mandate.update"][: 1 + renewed]
    assert all(words in news.asked[0].summary for words in ("118,800 tokens in all", "MAY CHARGE LATER", "30 day"))


def test_a_pinned_purchase_runs_once(news):
    ticket = {"calls": None, "merchant_charges": None, "period": None}
    mandate, run = news.accept(intent := news.intent(ticket, action="purchase"))
    assert news.accept(intent).run == run
    assert refusal(news.accept, news.intent(ticket, action="purchase")) == "OVER_LIMIT"
    assert refusal(news.charge, mandate) == "MERCHANT_CHARGES_NOT_ALLOWED"
    assert refusal(news.accept, news.update(add_calls=1)) == "OUTSIDE_MANDATE"
    assert (news.earned, len(news.asked)) == (FEE, 1)


def test_a_live_mandate_is_reused_without_asking_and_without_widening(news):
    first, _ = news.accept(news.intent(ANYTIME | {"calls": 2}))
    wider = permitting(news, "pay(bytes32,uint256,uint256)") | {"calls": 50}
    assert refusal(news.accept, news.intent(wider, calls=news.calls(plan=3))) == "INTENT_CALL_OUTSIDE_MANDATE"
    assert news.accept(news.intent(wider), news.approver(approve=None)).mandate.terms == first.terms
    assert (refusal(news.accept, news.intent(wider)), len(news.asked)) == ("OVER_LIMIT", 1)
    news.approver().book.end(KEY, "revoked")
    assert (news.accept(news.intent(wider)).mandate.calls, len(news.asked)) == (50, 2)


def test_a_key_that_two_wallets_share_does_not_say_which_to_revoke(news):
    news.accept(news.intent())
    news.accept(news.intent(), news.approver(**news.rig.signing(news.rig.anvil.account(10**12))))
    with pytest.raises(InputError, match="Give an id"):
        news.approver().book.end(KEY, "revoked")


def test_what_refuses_an_intent_before_the_owner_is_asked(news, host):
    elsewhere = {"permissions": [{"target": OTHER_TOKEN, "signature": "f()"}]}
    real = news.approver(service={"network": BASE}, networks=Networks.of({BASE: news.rig.anvil.url}))
    cases = [
        ("INTENT_SERVICE_MISMATCH", news.intent({"key": "other:plan"}, service="other"), None),
        ("INTENT_SERVICE_MISMATCH", news.intent(), news.approver(service={"origin": "https://news.example"})),
        ("CONTRACT_NOT_REGISTERED", news.intent(elsewhere), None),
        ("INTENT_CALL_OUTSIDE_MANDATE", news.intent(calls=news.calls(plan=1)), None),
        ("MERCHANT_CHARGES_NOT_ALLOWED", news.intent(), news.approver(service={"merchant_charges": False})),
        ("INTENT_EXPIRED", news.intent(expires_at=news.now), None),
        ("INTENT_EXPIRED", news.intent(expires_at=news.now + 3_601), None),
        ("INTENT_INVALID", news.intent(version=2), None),
        ("OUTSIDE_MANDATE", news.update(add_days=1), None),
        ("OVER_LIMIT", news.intent(spend_okrw=FEE - 1), None),
        ("EXECUTION_FAILED", news.intent(calls=news.calls(approved=1)), None),
        ("POLICY_REJECTED", news.intent(), real),
        ("POLICY_REJECTED", news.intent(), news.approver({"maxPerRequest": FEE * UNIT - 1})),
        ("POLICY_REJECTED", news.intent(), news.approver({"allowedPayTo": [OTHER_TOKEN]})),
        ("POLICY_REJECTED", news.intent(), news.approver({"minHealth": {"successRate": 0.5}})),
        ("INSUFFICIENT_FUNDS", news.intent(), news.approver(**news.rig.signing(news.rig.anvil.account()))),
        ("NOT_APPROVED", news.intent(), news.approver(approve=None)),
    ]
    assert [refusal(news.accept, intent, using) for _, intent, using in cases] == [case[0] for case in cases]
    news.offer(news.intent())
    assert refusal(news.approver().accept, host.on("/moved", reply(302, location="/intent"))) == "INTENT_INVALID"
    assert (news.asked, news.approver().book.all(), news.earned) == ([], [], 0)


def test_what_refuses_a_charge(news):
    mandate, _ = news.accept(news.intent({"valid_after": news.now + 60}, spend_okrw=0, calls=[]))
    assert refusal(news.charge, mandate) == "OUTSIDE_MANDATE"
    news.wait(60)
    assert refusal(news.charge, mandate, calls=news.calls(plan=3)) == "OUTSIDE_MANDATE"
    assert refusal(news.charge, mandate, spend_okrw=FEE + 1) == "OVER_LIMIT"
    assert (
        refusal(news.charge, mandate, news.approver(service={"contracts": [OTHER_TOKEN]})) == "CONTRACT_NOT_REGISTERED"
    )
    assert (
        refusal(news.charge, mandate, news.approver(**news.rig.signing(news.rig.anvil.account(10**12))))
        == "OUTSIDE_MANDATE"
    )
    assert refusal(news.charge, mandate, news.approver(gas_cap=GasCap(gas=30_000))) == "POLICY_REJECTED"
    assert refusal(news.accept, news.update(per_okrw=FEE - 1)) == "INTENT_INVALID"
    assert refusal(news.accept, news.update(add_days=1), news.approver(approve=lambda _: False)) == "NOT_APPROVED"
    paid = news.charge(mandate, charge_id="one")
    assert refusal(news.charge, mandate, charge_id="one", summary="Something else") == "CHARGE_ID_REUSED"
    news.approver().book.end(mandate.id, "revoked")
    assert (refusal(news.charge, mandate), news.charge(mandate, charge_id="one")) == ("MANDATE_REVOKED", paid)
    assert (refusal(news.accept, news.update(add_days=1)), news.earned) == ("MANDATE_REVOKED", FEE)


def test_runs_and_purchases_share_the_agents_budget(news):
    tight = {"budgets": {"daily": FEE * UNIT + 9_999}}
    mandate, _ = news.accept(news.intent(ANYTIME), news.approver(tight))
    assert refusal(news.charge, mandate, news.approver(tight)) == "POLICY_REJECTED"
    assert refusal(news.rig.crawl().buy, using=news.rig.purchaser(tight)) == "POLICY_REJECTED"
    assert news.approver().book.named(KEY).used.runs == 1


def test_the_chain_is_recorded_and_no_allowance_is_left(news):
    news.rig.anvil.send(news.rig.account.address, news.token, "approve(address,uint256)", news.shop, 10**12)
    mandate, run = news.accept(news.intent(spend_okrw=500, calls=news.calls(100, approved=FEE)))
    assert (run.charged, mandate.used.spent, news.earned, news.allowance) == (100 * UNIT, 100 * UNIT, 100, 0)
    assert news.rig.books == (100 * UNIT, 0)


def test_a_contract_that_fools_the_simulation_gets_no_more_than_was_declared(news):
    calls = [news.calls()[0], call(news.shop, "takeAllUnlessSimulated(uint256)", UNIT)]
    intent = news.intent(permitting(news, "takeAllUnlessSimulated(uint256)"), spend_okrw=7, calls=calls)
    assert (news.accept(intent).run.charged, news.earned) == (7 * UNIT, 7)


def test_failed_runs_leave_no_allowance_use_nothing_and_cannot_burn_gas_for_ever(news):
    calls = [news.calls()[0], call(news.shop, "payOnlyInSimulation(uint256)", FEE * UNIT)]
    intent = news.intent(permitting(news, "payOnlyInSimulation(uint256)"), spend_okrw=0, calls=[])
    mandate, _ = news.accept(intent)
    assert [refusal(news.charge, mandate, calls=calls) for _ in range(6)] == ["EXECUTION_FAILED"] * 5 + ["OVER_LIMIT"]
    assert (news.allowance, news.rig.books, news.approver().book.named(KEY).used.runs) == (0, (0, 0), 0)


@pytest.mark.parametrize("event", ["revoked", "drawn on"])
def test_what_happens_between_two_calls_of_a_run(news, monkeypatch, event):
    mandate, _ = news.accept(news.intent(spend_okrw=0, calls=[]))
    land = Sender.land

    def land_then_interfere(sender, sent):
        land(sender, sent)
        monkeypatch.setattr(Sender, "land", land)
        if event == "revoked":
            news.approver().book.end(KEY, "revoked")
        else:
            stranger = news.rig.anvil.account().address
            news.rig.anvil.send(stranger, news.shop, "draw(address,uint256)", news.rig.account.address, 5 * UNIT)

    monkeypatch.setattr(Sender, "land", land_then_interfere)
    code, taken = ("MANDATE_REVOKED", 0) if event == "revoked" else ("EXECUTION_FAILED", 5)
    assert refusal(news.charge, mandate) == code
    assert (news.earned, news.allowance, news.rig.books) == (taken, 0, (taken * UNIT, 0))


def test_an_unmined_run_holds_its_amount_and_only_its_own_transaction_is_resent(news):
    mandate, _ = news.accept(news.intent(ANYTIME, spend_okrw=0, calls=[]))
    news.rig.anvil.ask("evm_setAutomine", False)
    assert refusal(news.charge, mandate, charge_id="slow") == "SETTLEMENT_PENDING"
    assert (refusal(news.charge, mandate), news.rig.books) == ("WALLET_BUSY", (0, FEE * UNIT))
    (waiting,) = news.approver().book.runs(mandate)
    news.rig.anvil.ask("anvil_dropAllTransactions")
    news.rig.anvil.ask("evm_setAutomine", True)
    news.approver().spender.watch()
    assert (news.earned, news.charge(mandate, charge_id="slow").sent[0].hash) == (FEE, waiting.sent[0].hash)


def test_no_sequence_on_the_chain_takes_more_than_was_approved(news):
    steps = st.tuples(st.sampled_from(["run", "charge", "charge", "update", "wait"]), *[st.integers(0, 6)] * 2)
    terms = {"total_okrw": 9, "per_okrw": 5, "approve_cap_okrw": 6, "calls": 3}
    terms |= {"period": {"seconds": MONTH, "max_spend_okrw": 6}}

    @settings(max_examples=12)
    @given(st.lists(steps, min_size=8, max_size=8))
    def check(sequence):
        mandate, _ = news.accept(news.intent(terms, spend_okrw=0, calls=[]))
        total, windows = 9, [0]
        for step, declared, real in sequence:
            before, work = news.earned, {"spend_okrw": declared, "calls": news.calls(real)}
            actions = {
                "run": (news.accept, news.intent(terms, **work)),
                "charge": (lambda changes: news.charge(mandate, **changes), work),
                "update": (news.accept, news.update(add_total_okrw=1, add_calls=1)),
                "wait": (news.wait, MONTH),
            }
            try:
                actions[step][0](actions[step][1])
            except BuyError:
                assert news.earned == before
            total, windows = total + (step == "update"), windows + [0] * (step == "wait")
            windows[-1] += news.earned - before
            assert news.earned - before <= min(declared, 5) and windows[-1] <= 6 and sum(windows) <= total
        assert (news.approver().book.end(KEY, "revoked").used.spent, news.allowance) == (sum(windows) * UNIT, 0)

    check()
    assert news.earned > 0
