"""A chain, a merchant, a subscription service and a funded wallet: `python -m tests.chain.playground FOLDER`."""

import os
import re
import secrets
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from buyer.evm.chain import Networks
from tests.chain.anvil import NETWORK, Anvil
from tests.chain.rig import Rig
from tests.chain.stalls import JSON, Stall
from tests.chain.subscription import KEY, MONTH, PAY, atomic_payment
from tests.support.hosts import Hosts, free_port, reply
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


class News:
    """The subscription service of docs/mandates.md. Like a real one, it mints a new intent on each fetch."""

    def __init__(self, anvil, host):
        self.token, self.contract, self.origin = anvil.token, anvil.deploy("Shop", anvil.token), host.url()
        extra = atomic_payment(self.token, self.contract, 5_000)
        host.on("/intents/monthly", lambda _: reply(200, self._intent("Subscribe now, pay later", 0, [])))
        host.on("/intents/extra", lambda _: reply(200, self._intent("One extra issue", "0.005", extra)))

    @property
    def registry(self):
        return (
            f'[[service]]\nid = "acme-news"\norigin = "{self.origin}"\nnetwork = "{NETWORK}"\n'
            f'token = "{self.token}"\ncontracts = ["{self.contract}"]\nmerchant_charges = true\n'
        )

    def _intent(self, summary, spend, calls):
        predicates = [{"arg": 2, "op": "lte", "okrw": "0.01"}]
        return {
            "type": "agentpay.intent",
            "version": 1,
            "id": f"int_{secrets.token_hex(8)}",
            "service": "acme-news",
            "action": "mandate",
            "summary": summary,
            "spend_okrw": spend,
            "calls": calls,
            "expires_at": int(time.time()) + 900,
            "mandate": {
                "key": KEY,
                "label": "News, monthly",
                "total_okrw": "0.36",
                "per_okrw": "0.01",
                "approve_cap_okrw": "0.01",
                "calls": 36,
                "days": 360,
                "merchant_charges": True,
                "period": {"seconds": MONTH, "max_runs": 3},
                "permissions": [{"target": self.contract, "signature": PAY, "predicates": predicates}],
            },
        }


def _stalls(rig, hosts):
    """For an agent to practise on: a seller whose answers are useless, its dearer rival, and a long answer."""
    tides = {"harbour": "Bergen", "high": ["04:12", "16:38"], "low": ["10:25", "22:51"]}
    chapters = [
        f"Chapter {number}. " + "The keeper climbed the stairs and lit the lamp. " * 60 for number in range(1, 31)
    ]
    wares = [
        ("/tides", "Tide times for a harbour", {"note": "Coming soon"}, "1000"),
        ("/tide-table", "Times of high and low tide at a harbour", tides, "3000"),
        (
            "/novel",
            "Full text of the novel The Lighthouse",
            {"text": "".join(chapters) + "The ship was the Petrel."},
            "5000",
        ),
    ]
    return [
        Stall(
            rig, hosts(address="127.0.0.1"), reply(200, answer, content_type=JSON), price, route, description=said
        ).url
        for route, said, answer, price in wares
    ]


def _write_files(rig, news, stalls):
    folder = rig.world.folder
    variables = rig.environment() | {
        "XDG_DATA_HOME": folder,
        "TOLLMAP_SERVICES": folder / "services.toml",
        "NEWS": news.origin,
        "NEWS_TOKEN": news.token,
        "NEWS_CONTRACT": news.contract,
        "GATEWAY_PORT": free_port(),
    }
    (folder / "services.toml").write_text(news.registry)
    seeds = [f"{rig.url}/weather/oslo", f"POST {rig.url}/translate", f"POST {rig.url}/chat", *stalls]
    (folder / "seeds.txt").write_text("\n".join(seeds) + "\n")
    (folder / "env").write_text("".join(f"export {name}='{value}'\n" for name, value in variables.items()))


def _main(folder):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Anvil() as anvil, closing(Hosts()) as hosts, suppress(KeyboardInterrupt):
        rig = Rig(anvil, hosts, World(folder))
        _write_files(rig, News(anvil, hosts(address="127.0.0.1")), _stalls(rig, hosts))
        print(f"Ready for an hour. In another terminal: cd {folder}", flush=True)
        time.sleep(3_600)


if __name__ == "__main__":
    _main(Path(sys.argv[1]).resolve())
