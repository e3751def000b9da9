"""The docs say what the code does."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from buyer.errors import BuyErrorCode
from catalogue.base import limits
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import parse_intent
from catalogue.intent.policy import Policy
from catalogue.intent.profile import load_profile
from catalogue.model.plan import GateCode
from crawler.seeds.loader import load_seeds
from crawler.seeds.tables import ResourceTable
from docs.generate import regenerated
from tests.support.manual import PAGES, ROOT, examples, text
from tests.support.offers import bazaar, fields


@pytest.mark.parametrize("name", PAGES)
def test_generated_tables_are_current(name):
    assert regenerated(text(name)) == text(name), "run `python -m docs.generate`"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES.values(), ROOT / "CHANGELOG.md", ROOT / "training/README.md", ROOT / "clients/python/README.md"],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_every_relative_link_and_anchor_resolves(page):
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_constraint_code_and_seed_key_is_documented():
    manual = "".join(map(text, PAGES))
    names = [
        *(field.alias for field in Constraints.model_fields.values()),
        *GateCode,
        *BuyErrorCode,
        *(field.alias for field in Policy.model_fields.values()),
        *ResourceTable.model_fields,
    ]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_limits_table_has_every_limit():
    def written(value):
        return f"{value // limits.MIB} MiB" if value >= limits.MIB else f"{value // limits.KIB} KiB"

    stated = {name: value for name, value in vars(limits).items() if name.isupper() and name not in ("KIB", "MIB")}
    expected = {name: written(value) if name.endswith("BYTES") else f"{value:,}" for name, value in stated.items()}
    assert dict(re.findall(r"^\| `(\w+)` \| ([^|]+) \|", text("limits.md"), re.MULTILINE)) == expected


def test_the_example_files_load(tmp_path):
    (tmp_path / "a.txt").write_text(examples("seeds.md", "text")[0])
    (tmp_path / "b.toml").write_text(examples("seeds.md", "toml")[0])
    seeds = load_seeds(tmp_path)
    assert (len(seeds.listings), len(seeds.origins), len(seeds.rules)) == (1, 1, 2)
    (tmp_path / "labels.csv").write_text(examples("seeds.md", "csv")[0])
    (tmp_path / "b.toml").write_text("".join(examples("seeds.md", "toml")[1:]))
    assert [rule.kind for rule in load_seeds(tmp_path).rules] == ["internal"] + ["allow"] * 2 + ["label"] * 3
    (tmp_path / "defaults.toml").write_text(examples("profiles.md", "toml")[-1])
    assert load_profile(tmp_path / "defaults.toml").intent_defaults.max_cost == 10_000
    assert parse_intent(json.loads(examples("intents.md", "json")[0])).constraints.max_cost == 5000
    (tmp_path / "profile.toml").write_text(examples("profiles.md", "toml")[0])
    assert load_profile(tmp_path / "profile.toml").policy.max_per_request == 5000


@pytest.mark.parametrize("page", ["README.md", "python.md"])
def test_the_python_examples_run(world, page, monkeypatch, capsys):
    world.stock("https://a.example/forecast", extensions=bazaar(fields(city="string")))
    world.database.close()
    monkeypatch.chdir(world.folder)
    Path(world.location).rename("tollmap.db")
    on_a_file = [example for example in examples(page, "python") if '("tollmap.db")' in example]
    for example in on_a_file:
        exec(example, {})
        assert "https://a.example/forecast" in capsys.readouterr().out
    assert on_a_file


@pytest.mark.slow
def test_the_curl_examples_run(world, serve):
    world.stock("https://a.example/forecast")
    base = str(serve().base_url)
    lines = [line for block in examples("api.md", "sh") for line in block.replace("\\\n", "").splitlines()]
    for line in lines:
        done = subprocess.run(
            f"{line} --fail".replace("http://127.0.0.1:8000", base), shell=True, capture_output=True, check=True
        )
        assert json.loads(done.stdout)
    assert len(lines) >= 3
