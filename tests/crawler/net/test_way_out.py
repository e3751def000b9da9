"""The first real run: a proxy, trusted roots, and a contact that merchants can see."""

import asyncio
import ssl
from ipaddress import ip_network

import certifi
import pytest
import trustme

from catalogue.base.errors import InputError
from crawler.net.fetcher import Fetcher, _trusting
from crawler.net.guard import Guard
from crawler.net.messages import FetchRequest
from tests.support.hosts import free_port, paywall, reply

LOOPBACK = [ip_network("127.0.0.0/8")]


def through_a_proxy(url, allowed):
    """The answer, and the first line of each request that the proxy saw."""
    asked = []

    async def pipe(reader, writer):
        while chunk := await reader.read(65_536):
            writer.write(chunk)
        writer.close()

    async def tunnel(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).decode().partition(" HTTP")[0])
        far_reader, far_writer = await asyncio.open_connection(*asked[-1].split()[1].split(":"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    async def fetch():
        proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
        guard = Guard(allowed, f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        async with Fetcher(guard) as fetcher:
            answer = await fetcher.send(FetchRequest("GET", url))
        proxy.close()
        return answer

    return asyncio.run(fetch()), asked


def test_a_proxy_dials_only_the_address_that_the_guard_passed(hosts, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    shop = hosts(tls, "127.0.0.1")
    shop.on("/x", paywall())
    url = f"https://localhost:{shop.port}/x"
    answer, asked = through_a_proxy(url, LOOPBACK)
    assert (answer.status, asked) == (402, [f"CONNECT 127.0.0.1:{shop.port}"])
    assert shop.log[0].headers["host"] == f"localhost:{shop.port}"
    assert through_a_proxy(shop.url("/x"), LOOPBACK)[0].reason == "tls_failure"
    refusal, asked = through_a_proxy(url, [])
    assert (refusal.reason, asked) == ("address_not_public", [])


def test_a_proxy_that_is_down_is_held_against_no_merchant(world, host):
    world.crawl(url := host.on("/x", paywall()))
    report = world.crawl(everything=True, guard=Guard(LOOPBACK, f"http://127.0.0.1:{free_port()}"))
    assert (report.probed, "the proxy cannot be reached" in report.notices[0]) == (0, True)
    assert world.dossier(url).health.probe.success_rate == 1


def test_a_first_crawl_that_reaches_nobody_blames_nobody_and_mentions_the_proxy_variable(world, hosts, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    shops = [hosts() for _ in range(5)]
    for shop in shops:
        shop.stop()
    report = world.crawl(*(shop.url("/x") for shop in shops))
    assert (list(report.catalogue), "--proxy" in report.notices[0]) == (["pending"], True)


def test_roots_are_bundled_for_a_python_that_finds_none(tmp_path, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "missing"))
    bundled = ssl.create_default_context(cafile=certifi.where()).get_ca_certs()
    assert ssl.create_default_context().get_ca_certs() == []
    assert len(_trusting(str(tmp_path / "missing")).get_ca_certs()) == len(bundled) > 0


def test_the_contact_is_in_the_user_agent_and_cannot_add_a_header(world, host):
    world.crawl(host.on("/x", paywall()), guard=Guard(LOOPBACK, contact="https://ops.example/crawler"))
    assert host.probes[0].headers["user-agent"].endswith("; +https://ops.example/crawler)")
    with pytest.raises(InputError, match="--contact"):
        Guard(contact="a@b.example\r\nCookie: x")


def test_a_listing_of_services_with_its_total_beside_them(world, host):
    services = [{"url": host.url(f"/{number}"), "method": "PUT"} for number in range(3)]
    url = host.on("/api/services", reply(200, {"services": services, "total": 3}))
    (source,) = world.crawl(toml=f'[[listing]]\nurl = "{url}?protocol=x402"').sources
    assert (source.status, source.new, source.total, host.probes[0].query["protocol"]) == ("complete", 3, 3, "x402")
