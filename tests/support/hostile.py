"""Merchants at their worst, each with the reason or warning that it must get."""

import asyncio
import gzip
import json

from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, challenge, encoded, fields, option


def _trickle(head, chunk, pause):
    async def answer(request):
        request.writer.write(head)
        while True:
            request.writer.write(chunk)
            await request.writer.drain()
            await asyncio.sleep(pause)

    return answer


def _spliced(member):
    return reply(402, payment_required=encoded(json.dumps(challenge())[:-1] + f", {member}}}"))


def refused():
    return {
        "drip-head": (_trickle(b"HTTP/1.1 402 -\r\nslow: ", b"x", 0.1), "timeout"),
        "drip-body": (_trickle(b"HTTP/1.1 402 -\r\n\r\n", b" ", 0.1), "timeout"),
        "endless": (_trickle(b"HTTP/1.1 402 -\r\n\r\n", bytes(65_536), 0), "body_too_large"),
        "bomb": (reply(402, gzip.compress(bytes(100_000_000), 1), content_encoding="gzip"), "body_too_large"),
        "huge-header": (reply(402, payment_required="A" * 1_000_000), "headers_too_large"),
        "deep": (_spliced('"a": ' + "[" * 20_000 + "]" * 20_000), "json_too_deep"),
        "twice": (_spliced('"accepts": []'), "duplicate_key"),
        "nan": (_spliced('"a": NaN'), "undecodable_header"),
        "long-number": (_spliced('"a": ' + "9" * 50_000), "undecodable_header"),
        "nul-payee": (paywall(option(payTo="0x\x00")), "no_valid_option"),
        "surrogate": (paywall(option(extra={"name": "\ud800"})), "no_valid_option"),
        "78-digits": (paywall(option("9" * 78)), "no_valid_option"),
        "arabic-digits": (paywall(option("\u0665\u0660")), "no_valid_option"),
        "not-http": (b"\x00\xff garbage\r\n\r\n", "broken_answer"),
        "to-itself": (reply(302, location="/to-itself"), "bad_redirect"),
        "to-a-file": (reply(302, location="file:///etc/hostname"), "bad_redirect"),
        "ping": (reply(302, location="/pong"), "moved"),
        "pong": (reply(302, location="/ping"), "moved"),
    }


def admitted_with_warning(reference):
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {
        "d40": {"type": "string"}
    }
    nested = {}
    for _ in range(25):
        nested = {"allOf": [nested], "unevaluatedProperties": False}
    schemas = {
        "ref": ({"$ref": reference}, "schema_remote_reference"),
        "dynamic-ref": (fields(city={"$dynamicRef": reference}), "schema_remote_reference"),
        "dialect": (fields(city="string") | {"$schema": reference}, "schema_remote_reference"),
        "doubling": ({"$defs": doubling, "$ref": "#/$defs/d0"}, "schema_too_large"),
        "circular": ({"allOf": [{"$ref": "#"}]}, "schema_too_large"),
        "unevaluated": (nested, "schema_too_large"),
        "giant-pattern": (fields(city={"pattern": "((a{999}){999}){999}"}), "schema_invalid"),
        "heavy-patterns": (
            fields(city={"allOf": [{"pattern": f"^\\p{{L}}{{1,{n + 100}}}x"} for n in range(60)]}),
            "schema_too_large",
        ),
        "catastrophic": (fields(city={"pattern": "^(a+)+\\1(?=b)$"}), None),
        "looking-ahead": (fields(city={"allOf": [{"pattern": f"(?=.*{n})a|!"} for n in range(60)]}), None),
        "fanning": ({"allOf": [{"additionalProperties": {"$ref": "#"}} for _ in range(500)]}, None),
    }
    return {name: (paywall(extensions=bazaar(schema)), warning) for name, (schema, warning) in schemas.items()} | {
        "nul-text": (paywall(description="Weather\x00 forecast \ud800"), "text_cleaned")
    }


def endless_listing(host):
    def page(request):
        rows = [{"resource": host.url(f"/{request.query['offset']}/{n}"), "method": "PUT"} for n in range(100)]
        return reply(200, {"items": rows, "pagination": {"total": 200}})

    return host.on("/discovery/resources", page)


def endless_redirects(host):
    host.on("/hop*", lambda request: reply(302, location=request.path + "x"))
    return host.url("/hop")
