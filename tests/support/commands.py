"""Running the installed command as a user would."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.support.hosts import free_port
from tests.support.world import LOOPBACK

LOCAL = ("--unsafe-allow-network", LOOPBACK, "--host-rate", "1000")


def _call(arguments, env):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TOLLMAP_")}
    return {"args": [sys.executable, "-m", "tollmap", *map(str, arguments)], "env": clean | (env or {}), "text": True}


def tollmap(*arguments, exits=0, env=None, cwd=None, input=None):
    done = subprocess.run(**_call(arguments, env), capture_output=True, timeout=120, cwd=cwd, input=input)
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def tollmap_json(*arguments, **more):
    return json.loads(tollmap(*arguments, "--json", **more).stdout)


@contextmanager
def started(*arguments, env=None):
    with subprocess.Popen(**_call(arguments, env), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def served(*arguments, env=None):
    """Yields the process, and a client once it is ready."""
    port = free_port()
    with (
        started(*arguments, "--port", port, env=env) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30) as client,
    ):

        def is_ready():
            assert process.poll() is None, process.stderr.read()
            try:
                return client.get("/ready").status_code == 200
            except httpx.TransportError:
                return False

        wait_for(is_ready)
        yield process, client


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def program(name, install_hint, *more_places):
    """Skips the test if the program is missing, except in CI, where that is a failure."""
    if found := shutil.which(name, path=os.pathsep.join([*map(str, more_places), os.environ["PATH"]])):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing: {install_hint}")
    return None


def crashed_after(moment, *arguments, env=None):
    """The step after which the command was killed, or None if it ended first."""
    call = _call([moment, *arguments], env)
    call["args"][2] = "tests.chain.crashing"
    done = subprocess.run(**call, capture_output=True, timeout=120)
    assert done.returncode in (0, -9), done.stderr
    return done.stdout.split()[-1] if done.returncode else None
