"""Tokens, other origins, the rate limit and a sub-path; and the manual's proxy setup, with a real nginx."""

import os
import re
import shlex
import ssl
import subprocess

import httpx
import pytest
import trustme

import tollmap
from catalogue.base.errors import InputError
from tests.support.commands import program, served, wait_for
from tests.support.hosts import free_port
from tests.support.manual import examples
from tollmap.serve.base_path import base_path_of
from tollmap.serve.exposure import Exposure, cors_origin_of
from tollmap.serve.tokens import Tokens, tokens_in

pytestmark = pytest.mark.slow

API, METRICS = "a" * 16, "m" * 16
INTENT = {"need": "weather forecast", "constraints": {"includeExternal": True}}
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
MCP_ACCEPTS = {"accept": "application/json, text/event-stream"}
URL = "https://a.example/forecast"


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def open_paths(client, **more):
    paths = ("/", "/providers", "/v1/stats", "/discovery/resources", "/metrics", "/ready", "/static/site.css")
    opened = {path for path in paths if client.get(path, **more).status_code != 401}
    return opened | ({"/mcp"} if client.post("/mcp", json=LIST_TOOLS, **more).status_code != 401 else set())


def test_api_tokens_close_all_that_shows_the_catalogue(serve):
    always, everything = {"/ready", "/static/site.css"}, open_paths(serve())
    client = serve(exposure=Exposure(tokens=Tokens(api=["b" * 16, API])))
    for wrong in ({}, bearer(API[:-1]), bearer(""), {"authorization": "Basic !"}, {"authorization": b"Bearer \xff"}):
        assert open_paths(client, headers={name: value.strip() for name, value in wrong.items()}) == always
    assert open_paths(client, headers=bearer(API)) == open_paths(client, auth=("me", API)) == everything
    assert client.get("/", headers={"accept": "text/html"}).headers["www-authenticate"].startswith("Basic")
    assert client.get("/static/%2e%2e/v1/stats").status_code == 404
    assert open_paths(serve(exposure=Exposure(tokens=Tokens([API], public_pages=True)))) == always | {"/", "/providers"}


def test_metrics_have_tokens_of_their_own(serve):
    client = serve(exposure=Exposure(tokens=Tokens(metrics=[METRICS])))
    assert open_paths(client, headers=bearer(METRICS)) - open_paths(client) == {"/metrics"}
    both = serve(exposure=Exposure(tokens=Tokens([API], [METRICS])))
    assert "/metrics" not in open_paths(both, headers=bearer(API))
    assert open_paths(both, headers=bearer(METRICS)) - open_paths(both) == {"/metrics"}


@pytest.mark.parametrize("value", ["", " , ", "short", f"{API},short"])
def test_a_variable_that_would_not_close_anything_is_refused(monkeypatch, value):
    monkeypatch.setenv("TOLLMAP_API_TOKENS", value)
    with pytest.raises(InputError, match="16 or more"):
        tokens_in("TOLLMAP_API_TOKENS")


def test_only_a_named_origin_may_call_and_it_can_read_a_refusal(serve):
    app = "https://app.example"
    client = serve(exposure=Exposure(cors_origins=[cors_origin_of("HTTPS://App.example:443/")], tokens=Tokens([API])))
    asking = {"origin": app, "access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    for answer, status in (
        (client.options("/v1/resolve", headers=asking), 200),
        (client.post("/v1/resolve", json=INTENT, headers={"origin": app}), 401),
        (client.post("/v1/resolve", json=INTENT, headers={"origin": app} | bearer(API)), 200),
    ):
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (status, app)
    assert client.get("/v1/stats", headers={"origin": "https://other.example"} | bearer(API)).status_code == 403


def test_any_origin_may_read_under_a_star_and_none_may_submit(serve):
    client, page = serve(exposure=Exposure(cors_origins=["*"])), {"origin": "https://other.example"}
    assert client.get("/v1/stats", headers=page).headers["access-control-allow-origin"] == "*"
    assert client.post("/v1/submissions", json={"url": URL}, headers=page).json()["error"] == "cross_site"


def test_every_way_to_rank_shares_one_limit_which_spares_this_machine(serve):
    client = serve(exposure=Exposure(resolve_limit=23))

    def statuses(**headers):
        searches = ("/?q=x", "/v1/capabilities?q=x", "/discovery/search?query=x")
        replies = [client.get(path, headers=headers) for path in searches]
        replies += [client.post("/v1/resolve", json=INTENT, headers=headers)]
        return {
            one.status_code for one in (*replies, client.post("/mcp", json=LIST_TOOLS, headers=headers | MCP_ACCEPTS))
        }

    stranger = {"x-forwarded-for": "203.0.113.9"}
    assert [statuses(**stranger), statuses(), statuses()] == [{200}, {200}, {200}]
    assert statuses(**{"x-forwarded-for": "203.0.113.10"}) == {200}
    refused = client.post("/v1/resolve", json=INTENT, headers=stranger)
    assert (refused.json()["error"], 0 < int(refused.headers["retry-after"]) <= 60) == ("rate_limited", True)
    assert client.get("/?q=x", headers=stranger).status_code == 429


@pytest.mark.parametrize(
    ("read", "typed"), [(base_path_of, "/a/../b"), (base_path_of, "/a?b"), (cors_origin_of, "app.example")]
)
def test_a_malformed_setting_says_what_to_write(read, typed):
    with pytest.raises(InputError, match="such as"):
        read(typed)


def test_under_a_sub_path_every_link_leads_somewhere(world, serve):
    world.stock(URL)
    client, seen, waiting = serve(exposure=Exposure(base_path=base_path_of("a/b/"))), set(), ["/a/b", "/?q=weather"]
    while waiting:
        seen.add(path := waiting.pop())
        answer = client.get(path)
        assert answer.status_code == 200, path
        links = re.findall(r'(?:href|src|action)="(/[^"#]*)', answer.text) + re.findall(r"\]\((/[^)]+)", answer.text)
        assert all(link.startswith("/a/b/") for link in links), path
        waiting += {link.replace("&amp;", "&") for link in links if link not in ("/a/b/mcp", "/a/b/why/look-up")} - seen
    assert {"/a/b/static/site.css", "/a/b/v1/capabilities", "/a/b/providers/a.example"} <= seen
    assert client.get("/a/b/openapi.json").json()["servers"] == [{"url": "/a/b"}]


def test_the_manuals_proxy_setup(world, tmp_path, monkeypatch):
    nginx = program("nginx", "apt-get install nginx-light", "/usr/sbin")
    world.stock(URL)
    authority, port, name = trustme.CA(), free_port(), "tolls.example.com"
    authority.issue_cert(name, "127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "tolls.pem")
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    flags = shlex.split(examples("serving.md", "sh")[0])[2:]
    more = ("--db", world.location, "--resolve-limit", 48, "--public-pages", "--public-submissions")
    with served("serve", *flags, *more, env={"TOLLMAP_API_TOKENS": API}) as (_, direct):
        block = examples("serving.md", "nginx")[0].replace("443", f"127.0.0.1:{port}").replace("tolls.key", "tolls.pem")
        block = block.replace("/etc/ssl", str(tmp_path)).replace("http://127.0.0.1:8000", str(direct.base_url))
        folders = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        setup = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {block} }}"
        (tmp_path / "nginx.conf").write_text(setup)
        trusting = ssl.create_default_context(cafile=tmp_path / "authority.pem")
        base, host = f"https://127.0.0.1:{port}/tollmap", f"{name}:{port}"
        with (
            subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", os.devnull]) as proxy,
            httpx.Client(base_url=base, headers={"host": host}, verify=trusting) as client,
        ):
            try:
                wait_for(lambda: answers(client, proxy))
                through_the_proxy(client, host)
                monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
                with tollmap.connect(base, token=API) as remote:
                    assert remote.resolve("weather forecast", include_external=True).selected.url == URL
                forged = ({"x-forwarded-for": f"10.0.0.{number}"} for number in range(7))
                assert [client.get("/?q=x", headers=one).status_code for one in forged] == [200] * 6 + [429]
                assert direct.get("/?q=x").status_code == 200
            finally:
                proxy.terminate()


def answers(client, proxy):
    assert proxy.poll() is None
    try:
        return client.get("/ready").is_success
    except httpx.TransportError:
        return False


def through_the_proxy(client, host):
    assert client.post("/v1/resolve", json=INTENT).status_code == 401
    assert client.post("/v1/resolve", json=INTENT, headers=bearer(API)).json()["plan"]["selected"]["url"] == URL
    assert "tollmap_resolve" in client.post("/mcp", json=LIST_TOOLS, headers=bearer(API) | MCP_ACCEPTS).text
    assert 'href="/tollmap/static/site.css"' in client.get("/").text
    assert client.get("/static/site.css").status_code == 200
    assert client.get("/changes/").headers["location"] == f"https://{host}/tollmap/changes"
    submitted = client.post("/why", data={"url": URL}, headers={"origin": f"https://{host}"})
    assert submitted.headers["location"].startswith("/tollmap/why?")
