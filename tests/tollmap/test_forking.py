"""A program that plans and then forks, as a pre-forking web server or a process pool does."""

import subprocess
import sys

import pytest

pytestmark = [pytest.mark.storage, pytest.mark.slow]

URL, LATER = "https://a.example/forecast", "https://b.example/forecast"
# A child that hangs is ended by its alarm.
FORKING = """
import os, signal, traceback

def in_child(work):
    if pid := os.fork():
        return pid
    signal.alarm(40)
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)

def succeeds(pid):
    return os.waitpid(pid, 0)[1] == 0
"""
TOGETHER = """
import sys, tollmap
client = tollmap.connect(sys.argv[1])

def plan():
    for _ in range(20):
        assert client.resolve("weather forecast", include_external=True).selected.url == sys.argv[2]
        assert client.capability(sys.argv[2]).url == sys.argv[2]

plan()
children = [in_child(plan) for _ in range(3)]
plan()
assert all([succeeds(child) for child in children])
plan()
"""
FOLLOWED = """
import sys
from pathlib import Path
from tests.support.commands import wait_for
from tests.support.world import World
world = World(Path(sys.argv[3]), sys.argv[1])

def sees_a_newcomer():
    world.stock(sys.argv[2], description="Weather forecast for a city, by the hour")
    assert world.resolve(allowedProviders=["b.example"]).selected.url == sys.argv[2]

with world.catalogue.following():
    assert world.resolve().selected
    assert succeeds(in_child(sees_a_newcomer))
    wait_for(lambda: world.catalogue.size == 2)
"""


def run(script, *arguments):
    call = [sys.executable, "-c", FORKING + script, *arguments]
    done = subprocess.run(call, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr


def test_a_parent_and_its_children_all_plan_at_once(world):
    run(TOGETHER, world.location, world.stock(URL))


def test_a_child_keeps_up_with_the_store_without_its_parents_thread(world, tmp_path):
    world.stock(URL)
    run(FOLLOWED, world.location, LATER, tmp_path / "other")
