"""Decimal amounts, what the policy makes of a mandate's amounts, and records that are already stored."""

import json
from pathlib import Path

import pytest

from buyer.errors import BuyError
from buyer.mandates.mandate import Mandate
from buyer.mandates.runs import Run
from buyer.mandates.wire import MerchantCharge, validated
from tests.chain.subscription import FEE, KEY, MONTH, PAY, UNIT, atomic_payment
from tests.support.commands import tollmap, tollmap_json

# A mandate after one charge and one update, and that charge's run, as commit 5685afb stored and showed them.
STORED = json.loads((Path(__file__).parents[2] / "chain/stored_mandate.json").read_text())


def in_cents(news, **changes):
    permission = {"target": news.shop, "signature": PAY, "predicates": [{"arg": 2, "op": "lte", "okrw": "0.29"}]}
    terms = {"total_okrw": "0.58", "per_okrw": "0.29", "approve_cap_okrw": "0.290", "permissions": [permission]}
    terms |= {"period": {"seconds": MONTH, "max_spend_okrw": "0.580001"}}
    return news.intent(terms | changes, prefund_okrw="1.5", **paying(news, "0.29", 290_000))


def paying(news, stated, atomic):
    return {"spend_okrw": stated, "calls": atomic_payment(news.token, news.shop, atomic)}


def test_decimal_amounts_are_exact_to_the_last_unit(news):
    mandate, _ = news.accept(in_cents(news))
    assert "At most 0.58 tokens in all, and 0.29 tokens a run" in news.asked[0].summary
    with pytest.raises(BuyError, match="OUTSIDE_MANDATE"):
        news.charge(mandate, **paying(news, "0.29", 290_001))
    news.charge(mandate, **paying(news, "0.29", 290_000))
    with pytest.raises(BuyError, match="OVER_LIMIT"):
        news.charge(mandate, **paying(news, "0.000001", 1))
    change = ("mandates", "change", KEY, "--add-total", "0.1", "--per-run", "0.3")
    changed = tollmap_json(*change, env=news.environment(), input="y\n")["mandate"]
    assert (changed["total_okrw"], changed["per_okrw"]) == ("0.68", "0.3")
    news.charge(mandate, **paying(news, "0.000001", 1))
    with pytest.raises(BuyError, match="PERIOD_LIMIT"):
        news.charge(mandate, **paying(news, "0.000001", 1))
    assert (news.rig.anvil.balance(news.shop), news.allowance) == (580_001, 0)


def test_an_amount_finer_than_the_token_is_refused_and_never_rounded(news):
    fine = "0.2900001"
    rule = {"target": news.shop, "signature": PAY, "predicates": [{"arg": 2, "op": "lte", "okrw": fine}]}
    wrong = [{"per_okrw": fine}, {"approve_cap_okrw": fine}, {"total_okrw": fine}, {"permissions": [rule]}]
    for terms in [*wrong, {"period": {"seconds": 1, "max_spend_okrw": fine}}]:
        with pytest.raises(BuyError, match=r"INTENT_INVALID: .*6 decimal places"):
            news.accept(in_cents(news, **terms) | {"spend_okrw": 0, "calls": []})
    assert news.asked == []
    mandate, _ = news.accept(in_cents(news))
    with pytest.raises(BuyError, match="6 decimal places"):
        news.charge(mandate, **paying(news, "0.0000011", 1))
    with pytest.raises(BuyError, match="6 decimal places"):
        news.accept(news.update(add_total_okrw=fine))
    wrong_flag = tollmap("mandates", "change", KEY, "--add-total", "1e3", env=news.environment(), exits=2)
    assert ("--add-total" in wrong_flag.stderr, news.rig.anvil.balance(news.shop)) == (True, 290_000)


@pytest.mark.parametrize(
    "rules",
    [
        {"maxPerRequest": 5 * UNIT},
        {"maxActualSettlement": 5 * UNIT},
        {"budgets": {"daily": 5 * UNIT}},
        {"budgets": {"perMerchant": {"hourly": 5 * UNIT}}},
    ],
)
def test_the_owner_is_told_before_approving_that_the_policy_will_refuse_the_charges(news, rules):
    mandate, _ = news.accept(news.intent(spend_okrw=0, calls=[]), news.approver(rules))
    (warning,) = news.asked[0].details["warnings"]
    assert warning in news.asked[0].summary
    assert all(words in warning for words in ("refuse every charge above 5 tokens", "9,900 tokens"))
    with pytest.raises(BuyError, match="POLICY_REJECTED"):
        news.charge(mandate, news.approver(rules))
    assert news.earned == 0


def test_a_mandate_that_fits_has_no_warning_until_a_change_outgrows_the_policy(news):
    approver = news.approver({"maxPerRequest": FEE * UNIT})
    news.accept(news.intent(), approver)
    news.accept(news.update(per_okrw=FEE + 1), approver)
    assert ["refuse every charge" in request.summary for request in news.asked] == [False, True]


def test_a_first_run_that_the_budget_cannot_cover_is_refused_before_the_owner_is_asked(news):
    approver = news.approver({"budgets": {"daily": (FEE + 1) * UNIT}})
    news.accept(news.intent(), approver)
    with pytest.raises(BuyError, match="POLICY_REJECTED"):
        news.accept(news.intent({"key": "acme-news:other"}), approver)
    assert (len(news.asked), len(approver.book.all()), news.earned) == (1, 1, FEE)


def test_stored_records_open_whole_and_mean_the_same():
    mandate, run, now = Mandate.model_validate(STORED["mandate"]), Run.model_validate(STORED["run"]), STORED["now"]
    assert json.loads(mandate.model_dump_json()) == STORED["mandate"] | {
        "unreported": {},
        "has_credential_from_key": True,
    }
    assert (run.model_dump(mode="json"), mandate.shown(now)) == (STORED["run"], STORED["shown"])
    assert validated(MerchantCharge, STORED["charge"]).content_hash == run.content_hash
    assert mandate.atomic(mandate.total_okrw) == 148_500 * UNIT
    for amount, when, code in [(FEE * UNIT, now, "PERIOD_LIMIT"), (10_000 * UNIT, now + MONTH, "OVER_LIMIT")]:
        mandate.require_room(amount, when)
        with pytest.raises(BuyError, match=code):
            mandate.require_room(amount + 1, when)
