"""Real host names over TLS from a test authority, all resolved to loopback."""

import html
import re
import socket
import ssl
import subprocess

import pytest
import trustme

from catalogue.base.clock import MINUTE
from tests.support.commands import program
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, fields
from tests.support.pages import link, words

NAMES = ("www.example.com", "api.example.com", "one.vercel.app", "two.vercel.app")


@pytest.fixture
def sites(hosts, tmp_path, monkeypatch):
    """Each name's host and origin. No other name resolves."""
    authority, made = trustme.CA(), {}
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    for name in NAMES:
        authority.issue_cert(name).configure_cert(tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))
        made[name] = hosts(tls=tls)
    look_up = socket.getaddrinfo

    def only_ours(name, *arguments, **options):
        if name not in made and not name.startswith("127."):
            raise socket.gaierror(socket.EAI_NONAME, "a test looks no name up")
        return look_up(made[name].address if name in made else name, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_ours)
    return {name: (host, f"https://{name}:{host.port}") for name, host in made.items()}


@pytest.mark.slow
def test_look_up_submission_grouping_and_the_curl_line(world, sites, serve, tmp_path):
    (www, www_origin), (api, api_origin), (one, one_origin), (two, two_origin) = sites.values()
    takes_a_city = bazaar(fields("city", city="string"), slot="body", example={"city": "São Paulo"})
    api.on("POST /forecast", lambda request: paywall(extensions=takes_a_city, url=f"{api_origin}/forecast"))
    www.on("/tides", paywall(description="Tide tables"))
    www.on("/.well-known/x402", reply(200, ["/tides", f"POST {api_origin}/forecast", f"{one_origin}/theirs"]))
    one.on("/quote", paywall(description="Stock quotes"))
    one.on("/.well-known/x402", reply(200, ["/quote", f"{two_origin}/stolen"]))
    two.on("/news", paywall(description="News headlines"))
    client = serve()
    client.follow_redirects = True

    for pasted in (www_origin.removeprefix("https://"), one_origin, f"curl {two_origin.replace('https', 'http')}/news"):
        assert client.post("/why", data={"url": pasted}).status_code == 200
    world.now += MINUTE
    world.crawl(toml='[[block]]\nhost = "spam.example"')

    providers = client.get("/v1/providers").json()["providers"]
    counts = {provider["provider"]: provider["admitted"] for provider in providers}
    assert counts == {"example.com": 2, "one.vercel.app": 1, "two.vercel.app": 1}
    assert ("GET /theirs" in one.asked, "GET /stolen" in two.asked) == (False, False)

    def looked_up(pasted):
        return words(client.get("/why", params={"url": pasted}))

    assert "2 routes that we know on example.com" in looked_up("example.com")
    assert "2 routes that we know on example.com" in looked_up("https://docs.example.com/forecast")
    assert "1 route that we know on api.example.com" in looked_up("API.example.com")
    assert "It is listed" in looked_up(f"{two_origin}/news/?utm_source=x")
    assert "that we know" not in looked_up("three.vercel.app") + looked_up("vercel.app")

    page = client.get(link(client.get("/providers/example.com"), "/forecast"))
    line = html.unescape(re.search(r'id="curl"[^>]*>(.*?)</pre>', page.text)[1])
    (tmp_path / ".curlrc").write_text(
        f"resolve = api.example.com:{api.port}:{api.address}\ncacert = {tmp_path / 'authority.pem'}\nnoproxy = *"
    )
    program("curl", "apt-get install curl")
    api.log.clear()
    only_this_setup = {"CURL_HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    done = subprocess.run(line, shell=True, capture_output=True, text=True, env=only_this_setup, check=True)
    assert (done.stdout.split()[1], [request.json for request in api.log]) == ("402", [{"city": "São Paulo"}])
