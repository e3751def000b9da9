"""Runs the command line, and is killed just after the journal's Nth write: python -m tests.chain.crashing N ARGS..."""

import os
import signal
import sys
from contextlib import contextmanager
from itertools import count

from buyer.journal import Journal
from tollmap.cli import main

fatal, writes, step = int(sys.argv.pop(1)), count(1), Journal.step


@contextmanager
def step_then_die(journal, record, name):
    with step(journal, record, name) as connection:
        yield connection
    if next(writes) == fatal:
        print(name, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


Journal.step = step_then_die
main()
