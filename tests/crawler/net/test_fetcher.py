import asyncio
import gzip
import ssl
from ipaddress import ip_network

import pytest
import trustme

from crawler.net.fetcher import Fetcher
from crawler.net.guard import Guard
from crawler.net.messages import FetchRequest
from tests.support.hosts import reply
from tests.support.world import LOOPBACK


def fetch(*asks, allowed=(LOOPBACK,), seconds=5):
    async def run():
        async with Fetcher(Guard(map(ip_network, allowed)), seconds) as fetcher:
            return [await fetcher.send(FetchRequest("GET", ask) if isinstance(ask, str) else ask) for ask in asks]

    return asyncio.run(run())[-1]


@pytest.mark.parametrize("written", ["http://127.0.0.1", "https://127.0.0.1", "https://localhost"])
def test_loopback_is_never_dialled_by_default(hosts, written):
    host = hosts(address="127.0.0.1")
    assert fetch(f"{written}:{host.port}/", allowed=()).reason == "address_not_public"
    assert host.connections == 0


def test_a_certificate_must_be_trusted_and_name_the_host(hosts, tmp_path, monkeypatch):
    authority = trustme.CA()

    def serve_as(name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        return hosts(tls=context, address="127.0.0.1").on("/", reply(200))

    right, wrong = serve_as("127.0.0.1"), serve_as("other.example")
    assert fetch(right).reason == "tls_failure"
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert fetch(right).status == 200
    assert fetch(wrong).reason == "tls_failure"


def test_no_redirect_cookie_or_proxy(hosts, monkeypatch):
    host, elsewhere = hosts(), hosts()
    monkeypatch.setenv("HTTP_PROXY", elsewhere.url())
    url = host.on("/", reply(302, location=elsewhere.url("/"), set_cookie="id=1"))
    assert fetch(url, url).status == 302
    assert elsewhere.connections == 0
    assert "cookie" not in host.log[1].headers
    assert host.log[0].headers["user-agent"].startswith("tollmap/")


def test_headers_are_kept_up_to_the_limit(host):
    assert len(fetch(host.on("/a", reply(402, big="x" * 120_000, odd="\xff"))).headers["big"]) == 120_000
    assert fetch(host.on("/b", reply(402, big="x" * 1_000_000))).reason == "headers_too_large"
    assert fetch(host.on("/c", reply(402, **{f"h{n}": "x" * 100_000 for n in range(3)}))).reason == "headers_too_large"
    assert fetch(host.on("/d", reply(402, **{f"h{n}": "x" for n in range(2_000)}))).reason == "headers_too_large"


def test_a_body_is_capped_after_decompression(host):
    assert fetch(host.on("/a", reply(200, gzip.compress(b"hello"), content_encoding="gzip"))).body == b"hello"
    bomb = fetch(host.on("/b", reply(402, gzip.compress(bytes(50_000_000)), content_encoding="gzip", kept="yes")))
    assert (bomb.body_fault, len(bomb.body), bomb.headers["kept"]) == ("body_too_large", 256 * 1024, "yes")
    assert fetch(host.on("/c", reply(402, b"not gzip", content_encoding="gzip"))).body_fault == "broken_answer"


def test_one_deadline_covers_a_slow_drip(host):
    async def drip(request):
        request.writer.write(b"HTTP/1.1 402 -\r\nslow: ")
        while True:
            request.writer.write(b"x")
            await request.writer.drain()
            await asyncio.sleep(0.02)

    assert fetch(host.on("/", drip), seconds=0.3).reason == "timeout"


def test_failures_say_whether_anything_was_sent(hosts):
    closed, rude = hosts(), hosts()
    closed.stop()
    refused, hung_up = fetch(closed.url("/")), fetch(FetchRequest("POST", rude.on("/", lambda _: None), body=b"{}"))
    assert (refused.reason, refused.connected) == ("connection_failed", False)
    assert (hung_up.reason, hung_up.connected, rude.asked) == ("broken_answer", True, ["POST /"])
