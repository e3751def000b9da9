import itertools

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalogue.schemas.changes import compare
from tests.support.offers import fields
from tests.support.strategies import damaged

STRING, NUMBER, NULL = ({"type": kind} for kind in ("string", "number", "null"))
CLOSED = {"additionalProperties": False}


def tree(value):
    node = fields(value=value, children={"type": "array", "items": {"$ref": "#/$defs/node"}})
    return {"$defs": {"node": node}, "$ref": "#/$defs/node"}


def tagged(tag, **more):
    return fields("kind", kind={"const": tag}, **more)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (fields("a", "b", a="string", b="number"), fields("b", "a", b="number", a="string")),
        (fields(a=STRING | {"description": "x", "examples": ["y"]}), fields(a=STRING | {"default": "z", "x-ui": 1})),
        (fields(a={"enum": [1, 2]}), fields(a={"enum": [2.0, 1]})),
        (fields(a={"const": "x"}), fields(a={"type": "string", "enum": ["x"]})),
        (fields(a="string"), {"$defs": {"s": STRING}, **fields(a={"$ref": "#/$defs/s"})}),
        (fields(a={"type": ["string", "null"]}), fields(a={"anyOf": [NULL, STRING]})),
        (fields("a", a="string", b="number"), {"allOf": [fields("a", a="string"), fields(b="number")]}),
        (fields(a="string"), fields(a=STRING | {"minLength": 0}) | {"additionalProperties": True}),
        (fields(a="string"), fields(a="string") | {"$schema": "http://json-schema.org/draft-07/schema#"}),
    ],
)
def test_no_change_in_meaning(old, new):
    assert compare("input", old, new) == compare("output", old, new) == []


@pytest.mark.parametrize(
    ("wide", "narrow", "said"),
    [
        (fields(city="string"), fields("city", city="string"), "input.city is now required"),
        (fields(a=fields(b="number")), fields(a=fields(b="integer")), "input.a.b is now integer, no longer number"),
        ({"items": {"enum": ["c", "f"]}}, {"items": {"enum": ["c"]}}, 'input[] can no longer be "f"'),
        (fields(a="string"), fields(a={"enum": ["x"]}), 'input.a is now limited to "x"'),
        (fields(n={"maximum": 100}), fields(n={"maximum": 10}), "input.n has maximum 10 (was 100)"),
        ({"minimum": 0}, {"exclusiveMinimum": 0}, "input has minimum 0 exclusive (was 0)"),
        ({"type": "array"}, {"type": "array", "minItems": 1}, "input has minItems 1 (was none)"),
        ({"multipleOf": 0.1}, {"multipleOf": 0.3}, "input has multipleOf 0.3 (was 0.1)"),
        (fields(a="string"), fields(a="string") | CLOSED, "other properties of input are no longer allowed"),
        (STRING, STRING | {"pattern": "^a"}, 'input has pattern "^a" (was none)'),
        (tree("number"), tree("integer"), "input.value is now integer, no longer number"),
        ({"anyOf": [STRING, NULL]}, STRING, "input is now string, no longer null"),
        (
            {"oneOf": [tagged("a", n="number"), tagged("b")]},
            {"oneOf": [tagged("b"), tagged("a", n="integer")]},
            "input.n is now integer, no longer number",
        ),
    ],
)
def test_narrowing_breaks_an_input_and_widening_an_output(wide, narrow, said):
    def breaks(*arguments):
        changes = compare(*arguments)
        assert changes
        return any(change.breaking for change in changes)

    assert compare("input", wide, narrow)[0] == (said, True)
    assert (breaks("input", narrow, wide), breaks("output", narrow, wide)) == (False, True)
    assert not breaks("output", wide, narrow)


@pytest.mark.parametrize("closed", [{}, CLOSED])
def test_properties_that_come_and_go(closed):
    one, two = fields(a="string") | closed, fields(a="string", b="number") | closed
    assert compare("input", one, two) == [("input.b was added", False)]
    assert compare("output", one, two) == [("output.b was added", False)]
    assert compare("output", two, one) == [("output.b was removed", True)]
    assert compare("input", two, one) == [("input.b was removed", bool(closed))]
    assert compare("input", one, two | {"required": ["b"]})[0] == ("input.b is now required", True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"pattern": "^a"}, {"pattern": "^[ab]"}),
        ({"not": STRING}, {"not": NUMBER}),
        ({"oneOf": [{"maximum": 1}, {"minimum": 5}]}, {"oneOf": [{"maximum": 9}, {"minimum": 5}]}),
        (fields(a="string") | {"unevaluatedProperties": False}, fields() | {"unevaluatedProperties": False}),
    ],
)
def test_what_cannot_be_proved_compatible_is_breaking(old, new):
    assert compare("input", old, new)[0].breaking
    assert compare("output", old, new)[0].breaking


def test_a_comparison_that_would_explode_gives_up_as_breaking():
    def choices(limit):
        return {"allOf": [{"anyOf": [{"minimum": n}, {"maximum": limit - n}]} for n in range(40)]}

    assert "cannot be shown" in compare("input", choices(0), choices(1))[0].text


ATOMS = [None, True, 0, 1, 2.5, "", "a", "bb"]
VALUES = [*ATOMS, [], *([atom] for atom in ATOMS), [0, "a"], [1, 1], {}, {"a": {"a": 1}}, {"a": {}}, {"b": [0]}]
VALUES += [
    dict(zip(keys, pair, strict=False))
    for keys in ("a", "b", "c", "ab")
    for pair in itertools.product(ATOMS[2:7:2], ATOMS[3:7:3])
]
TYPES = st.sampled_from(["null", "boolean", "integer", "number", "string", "array", "object"])
PLAIN_KEYWORDS = {
    "type": TYPES | st.lists(TYPES, min_size=1, max_size=3, unique=True),
    "enum": st.lists(st.sampled_from(ATOMS), min_size=1, max_size=4, unique_by=repr),
    "required": st.lists(st.sampled_from("ab"), unique=True),
    "uniqueItems": st.booleans(),
    "multipleOf": st.sampled_from([0.5, 1, 2]),
    "pattern": st.sampled_from(["a", "b"]),
} | dict.fromkeys(
    ["minimum", "exclusiveMaximum", "minLength", "maxLength", "maxItems", "minProperties"], st.integers(0, 2)
)


def keywords(depth):
    if not depth:
        return PLAIN_KEYWORDS
    inner = schemas(depth - 1) | st.booleans()
    below = inner | st.just({"$ref": "#"})
    nested = {
        "properties": st.dictionaries(st.sampled_from("ab"), below),
        "patternProperties": st.dictionaries(st.just("a"), below),
    }
    nested |= dict.fromkeys(["items", "additionalProperties"], below) | {"not": inner}
    return (
        PLAIN_KEYWORDS
        | nested
        | dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], st.lists(inner, min_size=1, max_size=2))
    )


def schemas(depth):
    choices = keywords(depth)
    names = st.lists(st.sampled_from(sorted(choices)), max_size=3, unique=True)
    return names.flatmap(lambda chosen: st.fixed_dictionaries({name: choices[name] for name in chosen}))


@st.composite
def edited(draw, schema):
    """The schema with one keyword, at any depth, set or dropped."""
    copy = dict(schema)
    holders = [
        key
        for key, value in schema.items()
        if value and key not in PLAIN_KEYWORDS and key != "$ref" and value is not True
    ]
    if holders and draw(st.integers(0, 3)):
        key = draw(st.sampled_from(holders))
        if key in ("items", "additionalProperties", "not"):
            copy[key] = draw(edited(schema[key]))
        else:
            members = copy[key] = schema[key].copy()
            at = draw(st.sampled_from(sorted(members) if isinstance(members, dict) else range(len(members))))
            members[at] = draw(edited(members[at]) if isinstance(members[at], dict) else schemas(0))
    elif copy and draw(st.booleans()):
        del copy[draw(st.sampled_from(sorted(copy)))]
    else:
        copy |= draw(schemas(1))
    return copy


versions = schemas(2).flatmap(lambda old: st.tuples(st.just(old), edited(old)))


def keys_in(value):
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set(value if isinstance(value, dict) else ()).union(*map(keys_in, members))


def check_soundness(old, new):
    changes = compare("input", old, new)
    was, now = jsonschema_rs.validator_for(old), jsonschema_rs.validator_for(new)
    added = {change.text.removesuffix(" was added")[-1] for change in changes if change.text.endswith(" was added")}
    for value in VALUES:
        if not changes:
            assert was.is_valid(value) == now.is_valid(value), value
        elif not any(change.breaking for change in changes) and was.is_valid(value) and not added & keys_in(value):
            assert now.is_valid(value), value


@pytest.mark.slow
@settings(max_examples=400)
@given(versions)
def test_a_compatible_change_never_rejects_an_input_that_was_valid(pair):
    check_soundness(*pair)
    check_soundness(*reversed(pair))


@given(schemas(2).flatmap(lambda old: st.tuples(st.just(old), damaged(old).filter(lambda new: isinstance(new, dict)))))
def test_even_a_malformed_schema_is_compared_in_plain_words(pair):
    assert all(change.text.isprintable() for change in compare("output", *pair))
