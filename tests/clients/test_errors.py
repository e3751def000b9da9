"""What the thin client makes of refusals and of servers that misbehave, and where its token goes."""

import asyncio
import traceback

import pytest

from tests.support.hosts import reply
from tollmap_client import AsyncClient, BadReply, Client, InputError, RateLimited, Refused, Unauthorized, Unreachable

TOKEN = "s3cret-t0ken"


def problem(status, error, **headers):
    return reply(status, {"error": error, "message": f"It is {error}.", "fields": []}, **headers)


def assert_hides_the_token(error):
    assert TOKEN not in repr(error) + "".join(traceback.format_exception(error))


FAILURES = [
    (problem(401, "unauthorized"), Unauthorized, {"status": 401, "error": "unauthorized"}),
    (reply(401, b"<html>"), Unauthorized, {"error": None}),
    (problem(429, "rate_limited", retry_after=7), RateLimited, {"error": "rate_limited", "retry_after_seconds": 7}),
    (reply(429, b"", retry_after="Wed, 21 Oct 2015 07:28:00 GMT"), RateLimited, {"retry_after_seconds": 0}),
    (reply(429, b"", retry_after="soon"), RateLimited, {"retry_after_seconds": None}),
    (problem(503, "store_unavailable"), Refused, {"status": 503, "error": "store_unavailable"}),
    (reply(502, f"<html>Bearer {TOKEN}".encode()), BadReply, {"status": 502}),
    (reply(200, f"<html>Bearer {TOKEN}".encode()), BadReply, {"status": 200}),
    (reply(200, {"echo": TOKEN}), BadReply, {"status": 200}),
    (reply(200, b"\xff"), BadReply, {"status": 200}),
    (reply(307, location="/elsewhere"), BadReply, {"status": 307}),
    (lambda _: None, Unreachable, {}),
]


def test_each_failure_has_its_own_error(host):
    with Client(host.url(), TOKEN) as client:
        for answer, kind, attributes in FAILURES:
            host.on("/v1/changes", answer)
            with pytest.raises(kind) as caught:
                client.changes()
            assert (type(caught.value), vars(caught.value) | attributes) == (kind, vars(caught.value))
            assert_hides_the_token(caught.value)
    assert host.asked == ["GET /v1/changes"] * len(FAILURES)
    assert {request.headers["authorization"] for request in host.log} == {f"Bearer {TOKEN}"}


def test_the_async_client_fails_alike(host):
    host.on("/v1/changes", reply(307, location="/elsewhere"))

    async def ask():
        async with AsyncClient(host.url(), TOKEN) as client:
            assert repr(client) == f"AsyncClient('{host.url()}')"
            with pytest.raises(BadReply, match="redirect"):
                await client.changes()
            host.stop()
            with pytest.raises(Unreachable, match=host.url()) as caught:
                await client.changes()
            assert_hides_the_token(caught.value)

    asyncio.run(ask())
    assert [request.headers["authorization"] for request in host.log] == [f"Bearer {TOKEN}"]


def test_no_proxy_is_shown_a_token_for_this_machine(hosts, monkeypatch):
    server, proxy = hosts(), hosts()
    server.on("/v1/changes", reply(200, {"changes": [], "nextCursor": "0"}))
    monkeypatch.setenv("http_proxy", proxy.url())
    monkeypatch.setenv("no_proxy", "")
    with Client(server.url(), TOKEN) as client:
        assert (client.changes().changes, proxy.log) == ([], [])


def test_a_password_in_the_url_is_not_shown():
    with Client(f"https://agent:{TOKEN}@tolls.example/tollmap/") as client:
        assert repr(client) == "Client('https://tolls.example/tollmap')"


@pytest.mark.parametrize(
    ("url", "token", "said"),
    [
        ("tolls.example", None, "server's URL"),
        ("http://tolls.example:port", None, "server's URL"),
        (f"https://tolls.example/?token={TOKEN}", None, "no query"),
        ("http://tolls.example", TOKEN, "only over https"),
        ("https://tolls.example", f"{TOKEN}\nmore", "printable"),
        ("https://agent:password@tolls.example", TOKEN, "either"),
    ],
)
def test_a_bad_url_or_token_is_refused_at_once(url, token, said):
    with pytest.raises(InputError, match=said) as caught:
        Client(url, token)
    assert_hides_the_token(caught.value)
