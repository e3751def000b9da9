"""A chain, a merchant and a funded wallet to try the manual on: `python -m tests.chain.playground FOLDER`."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from buyer.chain import Networks
from tests.chain.anvil import NETWORK, Anvil
from tests.chain.rig import Rig
from tests.support.hosts import Hosts
from tests.support.world import World

_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Playground:
    """A running playground. `environment` is a new terminal's, and `variables` is what `. ./env` adds to it."""

    folder: Path
    environment: dict

    @property
    def variables(self):
        return dict(re.findall(r"export (\w+)='(.*)'", (self.folder / "env").read_text()))

    @property
    def chain(self):
        return Networks.of({NETWORK: self.variables["TOLLMAP_RPC"].partition("=")[2]}).reading(NETWORK)

    def shell(self, script, typed=""):
        """Runs a script in the playground's folder, as a reader would. Every command in it must succeed."""
        done = subprocess.run(
            ["bash", "-ec", script], cwd=self.folder, env=self.environment, input=typed, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@contextmanager
def playground(folder):
    """Starts the playground as a process, as `make playground` does, and stops it afterwards."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "XDG_DATA_HOME": str(folder)}
    start = [sys.executable, "-m", "tests.chain.playground", folder]
    with subprocess.Popen(start, cwd=_ROOT, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Ready")
            yield Playground(folder, environment)
        finally:
            process.terminate()


def _write_files(rig):
    folder = rig.world.folder
    variables = rig.environment() | {"XDG_DATA_HOME": str(folder)}
    (folder / "seeds.txt").write_text(f"{rig.url}/weather/oslo\nPOST {rig.url}/translate\nPOST {rig.url}/chat\n")
    (folder / "env").write_text("".join(f"export {name}='{value}'\n" for name, value in variables.items()))


def _main(folder):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Anvil() as anvil, closing(Hosts()) as hosts, suppress(KeyboardInterrupt):
        _write_files(Rig(anvil, hosts, World(folder)))
        print(f"Ready for an hour. In another terminal: cd {folder}", flush=True)
        time.sleep(3_600)


if __name__ == "__main__":
    _main(Path(sys.argv[1]).resolve())
