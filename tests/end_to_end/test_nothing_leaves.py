"""No dependency reports to its maker: every connection is recorded as a system call, in every thread and child."""

import os
import re
import subprocess
import sys
from ipaddress import ip_address

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from tests.chain.merchants import PRICE
from tests.support.commands import program
from tests.support.hosts import reply

pytestmark = pytest.mark.slow

SWITCHES = re.compile("TELEMETRY|DO_NOT_TRACK|^HF_|^XDG_|^TOLLMAP_|^CI$|_PROXY$", re.IGNORECASE)
# ONNX Runtime reads the variable once, as it loads.
STATE_AT_IMPORT = (
    "import os, sys, {}; print(os.environ.get('ORT_DISABLE_TELEMETRY'), 'onnxruntime' in sys.modules, end='')"
)
HOST_PROGRAM = """
import asyncio, os, sys, tollmap
from mcp import Client, StdioServerParameters

async def over_mcp():
    arguments = ["-m", "tollmap", "mcp", "--db", sys.argv[1]]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))) as client:
        return (await client.call_tool("tollmap_resolve", {"need": "weather forecast"})).structured_content

assert tollmap.connect(sys.argv[1]).resolve("weather forecast", include_external=True).selected
assert asyncio.run(over_mcp())["selected"]
"""


def as_a_new_user(home):
    """With nothing set that would turn a report off, and an empty home folder."""
    home.mkdir(exist_ok=True)
    return {name: value for name, value in os.environ.items() if not SWITCHES.search(name)} | {"HOME": str(home)}


def state_at_import(package, home):
    call = [sys.executable, "-c", STATE_AT_IMPORT.format(package)]
    return subprocess.run(call, env=as_a_new_user(home), capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("package", ["tollmap", "catalogue", "training"])
def test_every_way_in_turns_telemetry_off_before_the_runtime_loads(package, tmp_path):
    assert state_at_import(package, tmp_path) == "1 False"


def test_the_demo_a_purchase_and_a_host_program_reach_only_loopback_and_leave_nothing_at_home(rig, tmp_path):
    strace = program("strace", "apt-get install strace")
    home, trace = tmp_path / "home", tmp_path / "trace"
    assert state_at_import("tollmap", home) == "1 False", "running on would send a real report"
    assert rig.crawl().world.resolve().selected  # which leaves the model in the cache
    environment = as_a_new_user(home) | {"HF_HUB_CACHE": HF_HUB_CACHE}
    recording = [strace, "-fAqq", "--seccomp-bpf", "-o", trace, "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-s0"]
    buying = ["buy", "weather forecast", "--input", '{"city": "Oslo"}', "--enable-buying"]
    for arguments, settings in (
        (["-m", "tollmap", "demo", "--once"], {}),
        (["-m", "tollmap", *buying], rig.environment()),
        (["-c", HOST_PROGRAM, rig.world.location], {}),
    ):
        call = [*recording, sys.executable, *arguments]
        done = subprocess.run(call, env=environment | settings, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr

    calls = trace.read_text()
    dialled = set(re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', calls))
    assert rig.earned == PRICE
    assert (rig.anvil.url.rpartition(":")[2], "127.0.0.1") in dialled
    assert {address for _, address in dialled if not ip_address(address).is_loopback} == set()
    assert "53" not in {port for port, _ in dialled}, "a name was looked up"
    assert "systemd/resolve" not in calls, "a name was looked up"
    assert [file for file in home.rglob("*") if file.is_file()] == []


@pytest.mark.parametrize("first", ["tollmap", "huggingface_hub.constants"])
def test_the_hub_is_told_neither_the_users_token_nor_what_they_run(first, host, tmp_path):
    host.on("/*", reply(404, b""))
    settings = {"HF_ENDPOINT": host.url(), "HF_TOKEN": "hf_secret", "AI_AGENT": "x", "ORT_DISABLE_TELEMETRY": "1"}
    script = f"import {first}; from catalogue.search.embedding import Embedder; Embedder().sentences"
    subprocess.run([sys.executable, "-c", script], env=as_a_new_user(tmp_path) | settings, check=True, timeout=60)
    (request,) = host.log
    assert request.path.startswith("/Xenova/")
    assert "authorization" not in request.headers
    assert "agent/" not in request.headers["user-agent"]
