import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from catalogue.base.errors import InputError
from tollmap.cli import app
from tollmap.settings.fields import ABOUT, InFoundFile, flag_of
from tollmap.settings.loading import load_settings

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "settings.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def found(tmp_path, monkeypatch):
    """Where a tollmap.toml would be found."""
    monkeypatch.chdir(tmp_path)
    for name in (*ABOUT, "config"):
        monkeypatch.delenv(f"TOLLMAP_{name.upper()}", raising=False)
    return tmp_path / "tollmap.toml"


def load(config=None, **flags):
    return load_settings(ABOUT, flags, config)


def test_the_manuals_example_loads_with_paths_relative_to_the_file(tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    (file := folder / "mine.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    settings = load(file)
    assert (settings.db, settings.seeds) == (str(folder / "data/catalogue.db"), folder / "seeds")
    assert (settings.port, settings.host_rate, settings.daily_budget) == (8402, 1.5, 5000)


def test_every_setting_is_in_the_manual_and_on_a_command():
    commands = (DOCS / "commands.md").read_text(encoding="utf-8")
    assert [name for name in ABOUT if f"`{name}`" not in MANUAL or f"{flag_of(name)} " not in commands] == []


def test_a_flag_beats_a_variable_which_beats_the_file(found, monkeypatch):
    assert load().db is None
    found.write_text('port = 1\nconcurrency = 1\ntimeout = 1\ndb = "postgresql://me@localhost/x"')
    monkeypatch.setenv("TOLLMAP_PORT", "2")
    monkeypatch.setenv("TOLLMAP_CONCURRENCY", "2")
    monkeypatch.setenv("TOLLMAP_TIMEOUT", "")
    monkeypatch.setenv("TOLLMAP_RPC", "a=http://a b=http://b")
    settings = load(port="3")
    assert (settings.port, settings.concurrency, settings.timeout) == (3, 2, 1)
    assert (settings.db, settings.rpc) == ("postgresql://me@localhost/x", ["a=http://a", "b=http://b"])


def test_a_command_is_given_only_the_settings_that_it_names(monkeypatch):
    monkeypatch.setenv("TOLLMAP_ENABLE_BUYING", "1")
    monkeypatch.setenv("TOLLMAP_PORT", "tcp://set-by-a-container")
    assert load_settings(["db"], {}, None).enable_buying is False
    with pytest.raises(InputError, match="TOLLMAP_PORT: must be a valid integer"):
        load()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("host-rate = 1", "host-rate: unknown key; did you mean host_rate"),
        ("accept_changes = true", "unknown key"),
        ('private_key = "0x1"', "unknown key"),
        ('_env_file = ".env"', "unknown key"),
        ("host_rate = 0", "tollmap.toml: host_rate: must be greater than 0"),
        ('seeds = ""', "seeds: is empty"),
        ("concurrency = true", "must be a number"),
    ],
)
def test_a_wrong_file_is_refused_by_name(found, text, said):
    found.write_text(text)
    with pytest.raises(InputError, match=said):
        load(found)


@pytest.mark.parametrize("text", ["enable_buying = true", 'unsafe_allow_network = ["10.0.0.0/8"]', 'host = "0.0.0.0"'])
def test_only_a_named_file_may_spend_or_open_the_machine(found, text):
    found.write_text(text)
    assert ABOUT[name := text.split()[0]].found is InFoundFile.REFUSED
    with pytest.raises(InputError, match="--config"):
        load()
    assert name in load(found).model_fields_set


@pytest.mark.parametrize("call", ["buy weather --enable-buying", "mandates run https://a.example", "mandates serve"])
def test_a_found_file_cannot_choose_the_budget_that_is_spent(found, call):
    found.write_text('session = "fresh"')
    assert "chooses the budget" in str(CliRunner().invoke(app, call).exception)
    for trusting in ("--config tollmap.toml", "--session mine"):
        assert "chooses the budget" not in str(CliRunner().invoke(app, f"{call} {trusting}").exception)
