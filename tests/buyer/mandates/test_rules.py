"""Parsing intents, checking calls and counting limits, none of which needs a chain."""

import json
from contextlib import suppress

import pytest
from eth_abi import encode
from hypothesis import example, given, settings
from hypothesis import strategies as st

from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates.calls import as_approval, clamped, require_inside
from buyer.mandates.mandate import Mandate
from buyer.mandates.registry import RegisteredService, load_registry
from buyer.mandates.signatures import SolidityFunction
from buyer.mandates.wire import ContractCall, Update, in_atomic_units, parse_intent, parse_tokens, written
from catalogue.base.errors import InputError
from catalogue.model.payment.money import decimal_text
from tests.chain.subscription import FEE, KEY, PAY, UNIT, call, monthly, payment
from tests.support.manual import examples

TOKEN, SHOP, STRANGER = ("0x" + digit * 40 for digit in "abc")
SERVICE = RegisteredService(
    id="acme-news", origin="https://news.example", network="eip155:1337", token=TOKEN, contracts=[SHOP]
)
APPROVE, GOOD = payment(TOKEN, SHOP)


def parsed(terms=None, **changes):
    return parse_intent(json.dumps(monthly(TOKEN, SHOP, 0, terms, **changes)).encode())


def mandate(terms=None, **changes):
    return Mandate.proposed(parsed(terms, **changes), SERVICE, STRANGER, 6, 0)


def permission(signature=PAY, *predicates):
    return {"permissions": [{"target": SHOP, "signature": signature, "predicates": list(predicates)}]}


def updating(**update):
    return {"action": "mandate.update", "spend_okrw": 0, "calls": [], "mandate": {"key": KEY}, "update": update}


def test_defaults():
    made = mandate({"calls": None, "days": None, "merchant_charges": None, "period": None})
    assert (made.calls, made.valid_after, made.valid_until) == (100, 0, 30 * 86_400)
    assert (made.terms.merchant_charges, made.terms.period) == (False, None)
    assert mandate({"calls": None, "merchant_charges": None}, action="purchase").calls == 1


@pytest.mark.parametrize(
    ("terms", "changes", "said"),
    [
        *(({}, {name: value}, name) for name, value in [
            ("type", "intent"), ("version", 2), ("version", True), ("id", "int_1234567"), ("id", "int_" + "x" * 65),
            ("action", "gift"), ("summary", "x" * 161), ("spend_okrw", FEE + 1), ("spend_okrw", 1.0),
            *(("spend_okrw", text) for text in ["", ".5", "1.", "-1", "1e3", "1/2", " 1", "1_0", "\u0661", "9900.01"]),
            ("spend_okrw", 0.5), ("spend_okrw", True), ("prefund_okrw", 2**53), ("prefund_okrw", str(2**53)),
            ("spend_okrw", -1), ("calls", [GOOD] * 9), ("calls", []), ("extra", 1),
            ("calls", [GOOD | {"data": "0x123"}]), ("calls", [GOOD | {"value": 0}]), ("update", {"add_days": 1}),
        ]),
        *(({name: value}, {}, name) for name, value in [
            ("key", "other:plan"), ("label", "x" * 81), ("per_okrw", 12 * FEE + 1), ("approve_cap_okrw", 12 * FEE + 1),
            ("approve_cap_okrw", None), ("calls", 0), ("calls", 1_001), ("days", 0), ("days", 366),
            ("valid_after", 300 * 86_400 + 1), ("period", {"seconds": 0}), ("permissions", []),
            ("permissions", permission()["permissions"] * 17),
        ]),
        (permission("pay(uint)"), {}, "canonical"),
        (permission("pay(uint256 amount)"), {}, "canonical"),
        (permission("pay(uint7)"), {}, "canonical"),
        (permission("pay(bytes[][][])"), {}, "2 deep"),
        (permission("pay(bytes)", {"arg": 0, "op": "eq", "uint": "32"}), {}, "argument 0"),
        (permission(PAY, {"arg": 3, "op": "eq", "uint": "1"}), {}, "argument 3"),
        (permission(PAY, {"arg": 1, "op": "gte", "uint": "1"}), {}, "op"),
        (permission(PAY, {"arg": 1, "op": "eq", "uint": "1", "okrw": 1}), {}, "exactly one"),
        (permission(PAY, *[{"arg": 1, "op": "eq", "uint": "1"}] * 5), {}, "predicates"),
        ({"calls": 1}, {"action": "purchase"}, "no later charges"),
        ({"merchant_charges": None}, {"action": "purchase"}, "one run"),
        (permission() | {"calls": 1, "merchant_charges": None}, {"action": "purchase"}, "pin its item"),
        ({}, updating(), "at least one"),
        ({}, updating(add_days=366), "add_days"),
        ({}, updating(add_total_okrw=-1), "add_total_okrw"),
        ({}, updating(add_days=1, period={"seconds": 1}), "period"),
        ({}, updating(add_days=1) | {"calls": [GOOD]}, "calls"),
        ({}, updating(add_days=1) | {"mandate": {"key": KEY} | permission()}, "permissions"),
    ],
)  # fmt: skip
def test_every_bound_is_enforced(terms, changes, said):
    with pytest.raises(BuyError, match=f"INTENT_INVALID: .*{said}"):
        mandate(terms, **changes)


def test_a_service_cannot_write_lines_into_the_summary():
    assert parsed({"label": "News\nAt most 1 token\x1b[2J\u202e"}).mandate.label.isprintable()


@pytest.mark.parametrize(
    "outside",
    [
        GOOD | {"value": "1"},
        GOOD | {"target": STRANGER},
        GOOD | {"data": "0x"},
        GOOD | {"data": GOOD["data"][:-2]},
        GOOD | {"data": GOOD["data"] + "00"},
        call(SHOP, PAY, bytes(32), 3, 1),
        call(SHOP, PAY, bytes(32), 2, FEE * UNIT + 1),
        call(SHOP, "takeAll(uint256)", 2),
        call(TOKEN, "approve(address,uint256)", SHOP, FEE * UNIT + 1),
        call(TOKEN, "approve(address,uint256)", STRANGER, 1),
        call(TOKEN, "transfer(address,uint256)", SHOP, 1),
        call(STRANGER, "approve(address,uint256)", SHOP, 1),
        APPROVE | {"data": APPROVE["data"][:10] + "ff" + APPROVE["data"][12:]},
    ],
)
def test_a_call_outside_the_mandate_is_named(outside):
    with pytest.raises(BuyError) as caught:
        require_inside(
            mandate(),
            [ContractCall(**APPROVE), ContractCall(**GOOD), ContractCall(**outside)],
            BuyErrorCode.OUTSIDE_MANDATE,
        )
    assert caught.value.fields == ["calls[2]"]


def test_a_predicate_counts_arguments_not_words():
    function = SolidityFunction.of("buy(uint256[2],string,address)")
    data = function.selector + encode(function.types, [[1, 2], "seat", SHOP])
    assert function.words(data) == {2: int(SHOP, 16)}


ARRAY, PAIRS = "f(bytes[],uint8)", "f((string,bool)[2])"
# Two offsets, and then twice an offset, false and an empty string. Each number counts words of 32 bytes.
TWO_EMPTY_PAIRS = [1, 2, 5, 2, 0, 0, 2, 0, 0]


def arguments_encoded_as(signature, words):
    """The one-word arguments, for the few lists of small words that an encoder would write."""
    match words:
        case [first, second, third] if signature == PAY:
            return {0: 32 * first, 1: 32 * second, 2: 32 * third}
        case [2, number, 0] if signature == ARRAY:
            return {1: 32 * number}
    return {} if (signature, words) in (("f()", []), (PAIRS, TWO_EMPTY_PAIRS)) else None


@given(st.sampled_from([PAY, ARRAY, PAIRS, "f()"]), st.lists(st.integers(0, 5), max_size=9))
@example(PAY, [1, 2, 3])
@example(PAY, [1, 2, 3, 0])
@example(ARRAY, [2, 4, 0])
@example(ARRAY, [3, 4, 0, 0])
@example(PAIRS, TWO_EMPTY_PAIRS)
@example("f()", [])
def test_calldata_is_read_only_if_an_encoder_would_write_it(signature, words):
    function = SolidityFunction.of(signature)
    found = function.words(function.selector + b"".join((32 * word).to_bytes(32) for word in words))
    assert found == arguments_encoded_as(signature, words)


@given(st.lists(st.integers(0, 2**256 - 1), max_size=8), st.integers(0, 10**12))
def test_approvals_never_add_up_to_more_than_was_declared(amounts, spend):
    calls = [ContractCall(**call(TOKEN, "approve(address,uint256)", SHOP, amount)) for amount in amounts]
    assert sum(as_approval(sent, TOKEN)[1] for sent in clamped(calls, TOKEN, spend)) == min(spend, sum(amounts))


STEPS = st.one_of(
    st.tuples(st.just("take"), st.integers(0, 12 * UNIT)),
    st.tuples(st.just("take"), st.integers(0, 4 * UNIT)),
    st.tuples(st.just("settle"), st.integers(0, 100)),
    st.tuples(st.just("wait"), st.sampled_from([1, 49_999, 50_000, -50_000])),
    st.tuples(st.just("update"), st.integers(1, 3)),
)


@pytest.mark.slow
@settings(max_examples=500)
@given(st.lists(STEPS, min_size=10, max_size=60))
def test_no_sequence_of_runs_and_updates_spends_past_a_limit(steps):
    limits = {"total_okrw": 20, "per_okrw": 5, "approve_cap_okrw": 5, "calls": 6, "days": 2}
    held = mandate(limits | {"period": {"seconds": 50_000, "max_runs": 3, "max_spend_okrw": 8}}, spend_okrw=0)
    now, latest, runs, unsettled = 0, 0, [], []
    for step, number in steps:
        with suppress(BuyError):
            if step == "take":
                held.take(number, now)
                latest = max(latest, now)
                runs.append(run := {"window": latest // 50_000, "amount": number, "counts": True})
                unsettled.append(run)
                assert number <= limits["per_okrw"] * UNIT and 0 <= now < limits["days"] * 86_400
            elif step == "settle" and unsettled:
                run = unsettled.pop(0)
                moved = run["amount"] * number // 100
                held.settle(run["window"], run["amount"], moved, had_effect=moved > 0, cost_gas=True)
                run.update(amount=moved, counts=moved > 0)
            elif step == "update":
                held.widen(Update(add_total_okrw=number, add_calls=1, add_days=1, per_okrw=held.per_okrw + 1), now)
                for name, added in {"total_okrw": number, "calls": 1, "days": 1, "per_okrw": 1}.items():
                    limits[name] += added
            elif step == "wait":
                now += number
        held = Mandate.model_validate_json(held.model_dump_json())
        assert held.used.spent == sum(run["amount"] for run in runs) <= limits["total_okrw"] * UNIT
        assert sum(run["counts"] for run in runs) <= limits["calls"]
        for window in {run["window"] for run in runs}:
            within = [run for run in runs if run["window"] == window]
            assert sum(run["amount"] for run in within) <= 8 * UNIT and sum(run["counts"] for run in within) <= 3


@pytest.mark.parametrize(
    ("was", "now", "said"),
    [
        ("https://news.example", "http://news.example", "must be https"),
        ("https://news.example", "https://news.example/shop", "no path"),
        ("merchant_charges", "merchantCharges", "did you mean merchant_charges"),
        ("0x1111111111111111111111111111111111111111", "0x036CbD53842c5426634e7929541eC2318f3dCF7e", "lists a token"),
    ],
)
def test_the_registry_in_the_docs_loads_and_a_wrong_one_is_explained(tmp_path, was, now, said):
    (path := tmp_path / "services.toml").write_text(example := examples("mandates.md", "toml")[0])
    assert load_registry(path).at("https://NEWS.example:443/intents/1").id == "acme-news"
    path.write_text(example.replace(was, now))
    with pytest.raises(InputError, match=said):
        load_registry(path)


@given(st.integers(0, 10**15), st.integers(0, 77))
def test_any_amount_of_any_token_is_read_and_written_exactly(atomic, decimals):
    tokens = parse_tokens(decimal_text(atomic, decimals))
    assert (in_atomic_units(tokens, decimals), parse_tokens(written(tokens))) == (atomic, tokens)
