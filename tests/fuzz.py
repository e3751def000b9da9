"""Coverage-guided fuzzing, which needs `pip install atheris`: python -m tests.fuzz TARGET -max_total_time=600"""

import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["catalogue", "crawler"]):
    from catalogue.base.jsontext import JsonError, dump, parse_records
    from catalogue.model.address import parse_address
    from catalogue.model.payment.terms import Option, requirements_hash
    from catalogue.schemas.changes import compare
    from catalogue.search.documents import document_of
    from crawler.admission.admit import admit
    from crawler.admission.challenge import NotAdmitted, challenge_of
    from crawler.admission.declared_schemas import usable_schema
    from crawler.inputs import request_for
    from crawler.net.messages import Answer
    from crawler.sanitise import clean_text
    from crawler.sources import openapi, well_known
    from crawler.sources.listing_items import Unusable, envelope, nomination_of

from tests.support.offers import bazaar, challenge, encoded, fields, option

ORIGIN = parse_address("https://a.example/x")
SCHEMA = fields("a", a={"anyOf": [{"$ref": "#/$defs/n"}, {"enum": [1]}]}, b={"items": {"minimum": 1, "pattern": "a"}})
SCHEMA |= {"$defs": {"n": fields(c={"$ref": "#/$defs/n"})}, "oneOf": [{"type": "object"}, {"not": {"multipleOf": 2}}]}
OFFER = challenge(option(), extensions=bazaar(SCHEMA, SCHEMA, "body", {"a": 1}))
FIELD = {"type": "string", "required": True}
ITEM = OFFER | {"accepts": [option(outputSchema={"input": {"queryParams": {"q": FIELD}, "pathParams": {"id": FIELD}}})]}
OPERATION = {"x-payment-info": {"price": "1"}, "parameters": [{"in": "path", "name": "id", "schema": SCHEMA}]}
SOURCE = {
    "items": [ITEM],
    "routes": {"GET /a": {}},
    "servers": [{"url": "/{v}"}],
    "paths": {"/{id}": {"post": OPERATION}},
}
WORDS = sorted(
    {*json.dumps([OFFER, SOURCE]).split('"')[1::2], "allOf", "if", "prefixItems", "const", "exclusiveMinimum"}
)
WORDS += ["#", "patternProperties", "additionalProperties", "dependencies", "maxLength", "array", "integer", "default"]


def value(data, depth=0):
    makers = (
        lambda: data.PickValueInList([None, True, False, 0, -1, 2.5, 1e308, 2**256, "", [], {}]),
        lambda: data.ConsumeUnicode(12),
        lambda: data.PickValueInList(WORDS),
        lambda: [value(data, depth + 1) for _ in range(data.ConsumeIntInRange(1, 3))],
        lambda: {data.PickValueInList(WORDS): value(data, depth + 1) for _ in range(data.ConsumeIntInRange(1, 3))},
    )
    return data.PickValueInList(list(makers[: 5 if depth < 4 else 3]))()


def mutant(data, document):
    """The document as text, with members replaced or added, and sometimes with its bytes cut about too."""
    root = json.loads(json.dumps(document))
    for _ in range(data.ConsumeIntInRange(1, 4)):
        node = root
        while isinstance(node, dict | list) and node:
            key = data.PickValueInList(list(node) if isinstance(node, dict) else list(range(len(node))))
            if not isinstance(node[key], dict | list) or data.ConsumeIntInRange(0, 4) == 1:
                node[
                    data.PickValueInList([key, *WORDS][:: data.PickValueInList([999, 1])])
                    if isinstance(node, dict)
                    else key
                ] = value(data)
                break
            node = node[key]
    text = json.dumps(root)
    cut = data.ConsumeIntInRange(0, len(text))
    return text[:cut] + data.ConsumeUnicodeNoSurrogates(20) + text[cut:] if data.ConsumeIntInRange(0, 5) == 1 else text


def decoder(data):
    text = mutant(data, OFFER)
    answers = Answer(402, {"payment-required": encoded(text)}), Answer(402, body=text.encode())
    for answer in (*answers, Answer(402, {"payment-required": data.ConsumeUnicodeNoSurrogates(40)})):
        with suppress(NotAdmitted):
            terms, warnings = admit(challenge_of(answer), "POST", ORIGIN, {})
            assert all(Option.of(stated).price and requirements_hash(stated) for stated in terms.accepts)
            assert b"\0" not in "".join([*document_of(terms, "/x")[:2], terms.description, dump(warnings)]).encode()


def listing(data):
    with suppress(JsonError):
        document = parse_records(mutant(data, SOURCE))
        readers = [(nomination_of, item) for item in (envelope(document) or ([], {}))[0]]
        readers += [(well_known.entry_mention, entry, document, ORIGIN) for entry in well_known.entries(document)]
        for operation in openapi.operations(document if isinstance(document, dict) else {}):
            readers.append((openapi.operation_mention, operation, document, ORIGIN))
        for read, *arguments in readers:
            with suppress(Unusable):
                found = read(*arguments)
                if read is not nomination_of:
                    found = found.read(found.method)
                for sample in ("sample", "built_sample"):
                    ask = request_for("POST", found.address, json.loads(dump(found.hints)).get(sample, {}))
                    assert ask.url.startswith(found.address.origin + "/")


def sanitiser(data):
    parts = ["<", ">", "</", "script", "<b>", "img ", "x=", "&lt;", "<!--", "\u200d", "👩", "\ufe0f", '"']
    text = "".join(data.PickValueInList(parts) + data.ConsumeUnicode(data.ConsumeIntInRange(0, 4)) for _ in range(25))
    cleaned = clean_text(text, 60)
    assert len(cleaned) <= 60
    assert "<script>" not in cleaned
    assert b"\x1b" not in cleaned.encode()


def schemas(data):
    with suppress(JsonError):
        stated = [parse_records(mutant(data, SCHEMA)) for _ in range(2)]
        old, new = (usable_schema(schema, {}, "input", []) if isinstance(schema, dict) else None for schema in stated)
        if old and new:
            assert all(change.text.encode() for side in ("input", "output") for change in compare(side, old, new))
            assert compare("input", old, old) == []


if __name__ == "__main__":
    target = {"decoder": decoder, "listing": listing, "sanitiser": sanitiser, "schemas": schemas}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, lambda raw: target(atheris.FuzzedDataProvider(raw)))
    atheris.Fuzz()
