import pytest
from hypothesis import given

from catalogue.intent.intent import InvalidIntent, intent_from_bytes, parse_intent
from tests.support.offers import BASE, USDC
from tests.support.strategies import damaged


@pytest.mark.parametrize(
    ("constraints", "field", "said"),
    [
        ({"maxCots": "1"}, "maxCots", "did you mean maxCost?"),
        ({"max_cost": "1"}, "max_cost", "did you mean maxCost?"),
        ({"maxCost": 0.5}, "maxCost", "string of digits"),
        ({"maxCost": 5000}, "maxCost", "string of digits"),
        ({"maxCost": "-1"}, "maxCost", "string of digits"),
        ({"maxCost": "0.01"}, "maxCost", "string of digits"),
        ({"maxCost": None}, "maxCost", "not be null"),
        ({"networks": BASE}, "networks", "list"),
        ({"networks": ["base"]}, "networks[0]", BASE),
        ({"schemes": ["exactly"]}, "schemes[0]", "'exact'"),
        ({"asset": "USDC"}, "asset", "address"),
        ({"blockedProviders": ["*.spam.example"]}, "blockedProviders[0]", "only at its end"),
        ({"blockedProviders": ["https://spam.example"]}, "blockedProviders[0]", "not a URL"),
        ({"receiptRequired": "true"}, "receiptRequired", "boolean"),
        ({"evidenceRequired": 1}, "evidenceRequired", "true, false or a list"),
        ({"requiredFreshnessMs": -1}, "requiredFreshnessMs", "0"),
        ({"requiredFreshnessMs": True}, "requiredFreshnessMs", "integer"),
    ],
)
def test_a_wrong_constraint_is_named(constraints, field, said):
    with pytest.raises(InvalidIntent) as caught:
        parse_intent({"need": "x", "constraints": constraints})
    (fault,) = caught.value.faults
    assert fault.field == f"constraints.{field}"
    assert said in fault.message


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b'{"need": "x", "maxCost": "1"}', "did you mean constraints.maxCost?"),
        (b'{"need": "x", "constraints": {"maxCost": "1", "maxCost": "9"}}', "appears twice"),
        (b'{"need": " "}', "must say what is needed"),
        (b'{"need": "x", "limit": 0}', "limit"),
        (b'{"need": "x", "input": {"a": "\\ud800"}}', "input"),
        (b"[]", "must be an object"),
        (b"\xff", "not valid JSON"),
    ],
)
def test_a_wrong_intent_is_explained(body, said):
    with pytest.raises(InvalidIntent) as caught:
        intent_from_bytes(body)
    assert said in str(caught.value)


@given(damaged({"need": "x", "limit": 2, "constraints": {"maxCost": "5", "asset": USDC, "blockedTools": ["a*"]}}))
def test_no_constraint_of_a_damaged_intent_silently_disappears(document):
    try:
        intent = parse_intent(document)
    except InvalidIntent as error:
        assert error.faults
        return
    assert intent.constraints.model_dump(exclude_none=True).keys() == document.get("constraints", {}).keys()
