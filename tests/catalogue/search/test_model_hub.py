"""A hub that is away for a while, played by a server on loopback."""

import hashlib
import itertools
import os
import subprocess
import sys

import pytest

from catalogue.search.model_files import MODEL_FILES, REVISION, locate
from tests.support.commands import LOCAL, served, tollmap, tollmap_json, wait_for
from tests.support.hosts import paywall, reply

pytestmark = pytest.mark.slow

URL = "https://a.example/forecast"
INTENT = {"need": "weather forecast", "constraints": {"includeExternal": True}}
CLIENT = """
import sys, tollmap
client = tollmap.connect(sys.argv[1])
for _ in sys.stdin:
    plan = client.resolve("weather forecast", include_external=True)
    print(plan.selected and plan.selected.url, flush=True)
"""


class Hub:
    """It answers 503 while `outage` yields true."""

    def __init__(self, host, folder):
        self.outage = itertools.repeat(True)
        self.settings = {"HF_ENDPOINT": host.url(), "HF_HOME": str(folder), "HF_HUB_CACHE": str(folder)}
        self.settings["HF_HUB_OFFLINE"] = "0"
        self._files = {name: locate(name, None).read_bytes() for name in MODEL_FILES}
        host.on("/Xenova/*", self._answer)

    def come_back(self):
        self.outage = iter(())

    def _answer(self, request):
        if next(self.outage, False):
            return reply(503, b"")
        content = self._files[request.path.partition(f"{REVISION}/")[2]]
        whole = reply(200, content, etag=hashlib.sha256(content).hexdigest(), x_repo_commit=REVISION)
        return whole.removesuffix(content) if request.method == "HEAD" else whole


@pytest.fixture
def hub(hosts, tmp_path):
    return Hub(hosts(), tmp_path / "hub")


def test_one_503_costs_a_single_command_nothing(world, hub):
    world.stock(URL)
    hub.outage = iter([True])
    answer = tollmap_json("resolve", "weather forecast", "--db", world.location, env=hub.settings)
    assert answer["plan"]["selected"]["url"] == URL


def test_one_503_costs_a_crawl_nothing(world, hub, host):
    world.seed(host.on("/forecast", paywall()))
    hub.outage = iter([True])
    done = tollmap("crawl", "--db", world.location, "--seeds", world.seeds, *LOCAL, env=hub.settings)
    world.catalogue.follower.catch_up()
    assert (world.catalogue.size, world.catalogue.follower.snapshot.index.pending_count) == (1, 0), done.stderr


def test_a_server_recovers_with_nobody_asking(world, hub):
    world.stock(URL)
    assert world.resolve().selected  # so that no text is waiting for the model
    with served("serve", "--db", world.location, env=hub.settings) as (_, client):
        assert client.post("/v1/resolve", json=INTENT).json()["plan"]["degraded"]
        hub.come_back()
        wait_for(lambda: any(hub_file.is_file() for hub_file in (world.folder / "hub").rglob("tokenizer.json")))
        assert wait_for(lambda: client.post("/v1/resolve", json=INTENT).json()["plan"]["selected"])["url"] == URL
        assert "tollmap_ranking_degraded 0" in client.get("/metrics").text


def test_a_client_recovers_and_does_not_ask_the_hub_for_every_plan(world, hub, hosts):
    world.stock(URL)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", CLIENT, world.location], env=os.environ | hub.settings, **pipes
    ) as run:

        def selected():
            print(file=run.stdin, flush=True)
            return run.stdout.readline().strip()

        assert {selected() for _ in range(30)} == {"None"}
        assert len(hosts.all[0].log) < 15
        hub.come_back()
        wait_for(lambda: selected() == URL)
