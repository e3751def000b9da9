"""The guides for operators and merchants reach their goals from their own lines, and give what the pages show."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.commands import program, wait_for
from tests.support.hosts import free_port
from tests.support.manual import ROOT, examples

pytestmark = pytest.mark.slow

_FINISHED = "<finished>"
_VARYING = re.compile(r"\d+%|[\d.]+ s\.")


class Reader:
    """Follows a guide in a stand-in for the checkout, on free ports in place of the guide's own."""

    def __init__(self, page, checkout):
        program("curl", "apt-get install curl")
        self.page, self.checkout = page, checkout
        self.ports = {"4021": str(free_port()), "8000": str(free_port())}
        (checkout / ".venv").symlink_to(Path(sys.prefix))
        (checkout / "docs").symlink_to(ROOT / "docs")

    def blocks(self, language):
        return [re.sub("4021|8000", lambda port: self.ports[port[0]], block) for block in examples(self.page, language)]

    @contextmanager
    def _bash(self, *arguments):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("TOLLMAP_")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(
            ["bash", *arguments], cwd=self.checkout, env=clean, text=True, start_new_session=True, **pipes
        ) as shell:
            try:
                yield shell
            finally:
                os.killpg(shell.pid, signal.SIGKILL)

    @contextmanager
    def shop(self, block):
        """The first terminal. The tests' own environment stands in for `make install`."""
        lines = block.removeprefix("make install\n").rstrip()
        with self._bash("-ec", f"{lines} {self.ports['4021']}") as shell:
            assert shell.stdout.readline().startswith("Selling at")
            yield

    @contextmanager
    def terminal(self):
        """The second terminal. Yields a function that types a block and returns what it printed."""
        with self._bash() as shell:

            def enter(block, exits=0):
                print(f'{block}\necho "{_FINISHED}$?"', file=shell.stdin, flush=True)
                printed = ""
                while _FINISHED not in printed:
                    line = shell.stdout.readline()
                    assert line, printed
                    printed += line
                printed, status = printed.split(_FINISHED)
                assert int(status) == exits, printed
                return printed

            yield enter


def shows(printed, shown):
    """Whether the output holds what the page shows, in which `...` stands for any text."""
    printed, shown = (" ".join(_VARYING.sub("N", text).split()) for text in (printed, shown))
    return re.search(".*".join(re.escape(part.strip()) for part in shown.split("...")), printed)


def test_an_operator_crawls_serves_refreshes_and_backs_up_a_catalogue(tmp_path):
    reader = Reader("run-a-catalogue.md", tmp_path)
    start, name_seeds, *steps, stop = reader.blocks("sh")
    folder = tmp_path / "my-catalogue"
    with reader.shop(start), reader.terminal() as enter:
        # Without its seeds, the crawl would go to the public listings.
        assert enter(name_seeds + "cat tollmap.toml") == 'seeds = "seeds.toml"\n'
        for step, shown in zip(steps, reader.blocks("text"), strict=True):
            assert shows(printed := enter(step), shown), printed
        for line in reader.blocks("cron")[0].splitlines():
            command = line.split(maxsplit=5)[5].replace("/path/to/checkout", str(tmp_path)).replace("\\%", "%")
            enter(f"(cd / && {command})")
        enter(stop)
    assert json.loads((folder / "crawl.log").read_text())["catalogue"]["admitted"] == {"valid_402": 1}
    assert len(list(folder.glob("backup-????-??-??.db"))) == 1


def test_a_merchant_mends_a_route_submits_it_and_sees_it_chosen(tmp_path):
    reader = Reader("get-listed.md", tmp_path)
    start, check, restart, check_again, submit, look_up, ask, stop, _ = reader.blocks("sh")
    faulty, mended, queued, admitted, chosen = reader.blocks("text")
    shop = tmp_path / "my-shop" / "shop.py"
    with reader.terminal() as enter:
        with reader.shop(start):
            assert shows(printed := enter(check, exits=1), faulty), printed
        shop.write_text(shop.read_text().replace('"0.005"', '"5000"'))
        with reader.shop(restart):
            assert shows(printed := enter(check_again), mended), printed
            assert shows(printed := enter(submit), queued), printed
            wait_for(lambda: shows(enter(look_up), admitted))
            wait_for(lambda: shows(enter(ask), chosen))
            enter(stop)
