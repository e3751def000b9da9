"""The lines of the guide for agents run, and give what the page shows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.chain.playground import playground
from tests.support.commands import served
from tests.support.manual import examples

PAGE = "build-an-agent.md"
DEMO = "http://127.0.0.1:8000"


def outline(value):
    """The keys at every level, without the values, which differ from run to run."""
    if isinstance(value, dict):
        return {key: outline(member) for key, member in value.items()}
    return [outline(member) for member in value] if isinstance(value, list) else None


def without_ports(printed):
    return re.sub(r":\d+/", "/", printed)


@pytest.mark.slow
def test_the_demo_gives_the_plan_the_402_and_the_mcp_answer_that_are_shown(tmp_path):
    start, ask, _, _ = examples(PAGE, "sh")
    call, over_mcp = examples(PAGE, "python")
    (tmp_path / ".venv").symlink_to(Path(sys.prefix))
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TOLLMAP_")}
    assert start == "make demo\n"
    with served("demo") as (_, client):
        url = str(client.base_url).rstrip("/")
        (tmp_path / "call.py").write_text(call.replace(DEMO, url))
        (tmp_path / "ask.py").write_text(over_mcp.replace(DEMO, url))
        script = ask.replace(DEMO, url) + "python call.py > called\npython ask.py > asked\n"
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=clean, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    plan, shown = json.loads(done.stdout)["plan"], json.loads(examples(PAGE, "json")[0])["plan"]
    assert plan["candidates"] == [plan["selected"]]
    assert outline(plan | {name: ["..."] * len(plan[name]) for name in ("candidates", "possible")}) == outline(shown)
    assert plan["selected"]["route"] | {"requirementsHash": "..."} == shown["selected"]["route"]
    assert plan["rejected"][0]["reasons"] == shown["rejected"][0]["reasons"]
    assert (tmp_path / "called").read_text() == examples(PAGE, "text")[0]
    assert without_ports((tmp_path / "asked").read_text()) == without_ports(examples(PAGE, "text")[1])


def test_the_playground_sells_the_answer_that_is_shown(anvil, tmp_path):
    """The playground starts its own chain. The fixture is here to skip the test where none can be started."""
    _, _, start, buy = examples(PAGE, "sh")
    assert start == "make playground\n"
    with playground(tmp_path) as played:
        printed = played.shell(buy).stdout
    assert examples(PAGE, "text")[2].strip() in printed
    assert re.search(r"daily +100000 +10000 ", printed)
