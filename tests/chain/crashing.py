"""Runs the command line, and is killed after the Nth journal write or transaction: step:N or send:N, then ARGS."""

import os
import signal
import sys
from contextlib import contextmanager
from itertools import count

from web3.eth import Eth

from buyer.journal import Journal
from tollmap.cli import main

fatal, step, send = sys.argv.pop(1), Journal.step, Eth.send_raw_transaction
counts = {"step": count(1), "send": count(1)}


def perhaps_die(moment, name):
    if f"{moment}:{next(counts[moment])}" == fatal:
        print("", name, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def step_then_die(journal, record, name):
    with step(journal, record, name) as connection:
        yield connection
    perhaps_die("step", name)


def send_then_die(eth, raw):
    send(eth, raw)
    perhaps_die("send", "sent")


Journal.step, Eth.send_raw_transaction = step_then_die, send_then_die
main()
