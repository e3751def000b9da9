"""What a merchant or a source sends costs a bounded amount of work, and breaks no reply."""

import sys
from contextlib import contextmanager

import pytest

from catalogue.base.jsontext import dump
from catalogue.schemas.changes import compare
from catalogue.schemas.safety import check_input
from catalogue.store.db.tables import targets
from crawler.inputs import sample_of
from crawler.net.messages import Answer
from crawler.sources.documents import document_in
from crawler.sources.reading import SourceFailed
from tests.support.offers import bazaar, challenge, fields

CONSTANTS = [{"const": number} for number in range(1_500)]
NAMES = [f"n{number}" for number in range(2_000)]
INTRICATE = {
    "constants": ({"anyOf": CONSTANTS}, {"oneOf": [*CONSTANTS, CONSTANTS[-1]]}),
    "one long list behind many references": tuple(
        {"$defs": {"e": {"enum": NAMES}}, key: [{"$ref": "#/$defs/e"} for _ in range(1_500)]}
        for key in ("anyOf", "oneOf")
    ),
    "multiples": tuple({"allOf": [{"multipleOf": first + n} for n in range(1_500)]} for first in (2, 5_000)),
}


@contextmanager
def at_most_calls(most):
    calls = 0

    def count(_frame, event, _argument):
        nonlocal calls
        calls += event == "call"
        assert calls <= most, "too much work"

    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("kind", INTRICATE)
def test_an_intricate_comparison_is_given_up(kind):
    with at_most_calls(1_000_000):
        (change,) = compare("input", *INTRICATE[kind])
    assert change == ("input changed in a way that cannot be shown to be compatible", True)


def test_a_large_plain_schema_is_still_compared():
    plain = dict.fromkeys(NAMES, "string")
    assert compare("input", fields(**plain), fields(**plain, more="string")) == [("input.more was added", False)]


@pytest.mark.parametrize("each", [{"anyOf": CONSTANTS * 2}, {"enum": [[number] for number in range(3_000)]}])
def test_a_long_input_is_not_checked_against_a_wide_schema(each):
    schema = dump(fields(rows={"items": each}))
    assert check_input(schema, {"rows": [-1] * 80_000}) is None
    assert check_input(schema, {"rows": [-1] * 10}) is False
    assert check_input(dump(fields(rows={"items": {"type": "string"}})), {"rows": [-1] * 80_000}) is False


def test_a_page_of_tiny_values_is_refused_and_a_full_real_one_is_read():
    def answer(body):
        return Answer(status=200, headers={}, body=body, latency_ms=1)

    with pytest.raises(SourceFailed, match="values"):
        document_in(answer(b"[" + b"0," * 3_000_000 + b"0]"))
    item = challenge(extensions=bazaar(fields(**dict.fromkeys(NAMES[:300], "string"))))
    assert len(document_in(answer(dump([item] * 1_000).encode()))) == 1_000


def test_a_listed_example_is_cleaned():
    sample = sample_of({"id": "a\ud83d"}, {"sky": "Sunny \ud83d"}, {"sky\udc00": ["Sunny \ud83d", "\U0001f600"]})
    assert sample == {"path": {"id": "a"}, "query": {"sky": "Sunny "}, "body": {"sky": ["Sunny ", "\U0001f600"]}}


def test_a_stored_lone_surrogate_breaks_no_reply(world, serve):
    url = world.stock("https://a.example/forecast", method="POST")
    sample = {"body": {"sky": "Sunny \ud83d", "face": "\U0001f600"}}
    with world.database.write() as connection:
        connection.execute(targets.update().values(worked=sample, detail={"message": "\udc00"}))
    client, tool = serve(), world.verdict(url).tool_id
    plan = client.post("/v1/resolve", json={"need": "weather forecast", "constraints": {"includeExternal": True}})
    assert plan.json()["plan"]["selected"]["quotedFor"] == {"body": {"sky": "Sunny ", "face": "\U0001f600"}}
    paths = ["/v1/capabilities", f"/v1/capabilities/{tool}", f"/capabilities/{tool}", "/discovery/resources"]
    assert {client.get(path).status_code for path in [*paths, f"/v1/verdicts?url={url}", f"/why?url={url}"]} == {200}
