"""The programs in the recipes, the MCP client and the thin client's examples run as they are written."""

import base64
import json
import os
import re
import subprocess

import pytest

from tests.chain.anvil import HERE, NETWORK
from tests.chain.merchants import PRICE
from tests.support.commands import program
from tests.support.hosts import paywall, reply
from tests.support.manual import ROOT, examples
from tests.support.offers import bazaar, fields, option

SERVER = "http://127.0.0.1:8000"
HINT = "install Node.js, then run `make chain`"


def python_examples():
    readme = (ROOT / "clients/python/README.md").read_text(encoding="utf-8")
    _, mcp = examples("build-an-agent.md", "python")
    (agent,) = examples("recipes.md", "python")
    (thin,) = (example for example in examples("python.md", "python") if "tollmap_client" in example)
    return {
        "mcp": mcp,
        "agent": agent,
        "thin client": thin,
        "README": re.search(r"```python\n(.*?)```", readme, re.S)[1],
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", python_examples())
def test_a_python_program_finds_the_call_that_is_within_its_limit(world, serve, capsys, name):
    world.stock("https://a.example/forecast", extensions=bazaar(fields(city="string")))
    world.stock("https://dear.example/forecast", option("10001"), extensions=bazaar(fields(city="string")))
    exec(python_examples()[name].replace(SERVER, str(serve().base_url)), {"__name__": "__main__"})
    assert "https://a.example/forecast?city=Lisbon" in capsys.readouterr().out


@pytest.fixture
def pay(rig, tmp_path):
    """Runs the TypeScript recipe with the rig's wallet, against what has been crawled by then."""
    program("node", HINT)
    tsx = program("tsx", HINT, HERE / "node_modules/.bin")
    (tmp_path / "node_modules").symlink_to(HERE / "node_modules")
    wallet = {"NETWORK": NETWORK, "ASSET": rig.anvil.token, "PRIVATE_KEY": rig.account.key.to_0x_hex()}

    def pay(server, need, **given):
        (source,) = examples("recipes.md", "ts")
        (tmp_path / "pay.mts").write_text(source.replace(SERVER, str(server.base_url)))
        command = [tsx, "pay.mts", need, json.dumps(given)]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | wallet, capture_output=True, text=True, timeout=120
        )

    return pay


def test_typescript_pays_the_request_of_a_plan(rig, serve, pay):
    rig.crawl()
    done = pay(serve(), "weather forecast", city="São Paulo")
    assert done.stdout == '200 {"got":{"city":"São Paulo"}}\n', done.stderr
    assert (rig.paid, rig.earned) == (PRICE, PRICE)


def test_typescript_signs_for_no_option_but_the_planned_one(rig, serve, pay, host):
    planned, stranger = rig.option("5000"), rig.anvil.account().address
    others = [
        planned | {"amount": "5001"},
        planned | {"payTo": stranger},
        planned | {"asset": stranger},
        planned | {"network": "eip155:84532"},
        planned | {"scheme": "upto"},
        planned | {"maxTimeoutSeconds": 10**9},
        planned | {"extra": planned["extra"] | {"assetTransferMethod": "permit2"}},
        planned | {"extra": {"name": "GatewayWalletBatched", "version": "1", "verifyingContract": stranger}},
    ]
    url, live = host.url("/forecast"), [planned]

    def merchant(request):
        return reply(200) if "payment-signature" in request.headers else paywall(*live, url=url)

    def payments():
        return [request for request in host.log if "payment-signature" in request.headers]

    host.on("POST /forecast", merchant)
    rig.world.crawl(f"POST {url}")
    server = serve()
    live[:] = others
    done = pay(server, "weather forecast", city="Oslo")
    assert (done.returncode, "Failed to create payment payload" in done.stderr, payments()) == (1, True, []), (
        done.stderr
    )
    live.append(planned)
    done = pay(server, "weather forecast", city="Oslo")
    assert done.returncode == 0, done.stderr
    (paid,) = payments()
    assert json.loads(base64.b64decode(paid.headers["payment-signature"]))["accepted"] == planned
    assert paid.json == {"city": "Oslo"}
