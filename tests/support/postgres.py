"""A throwaway PostgreSQL server."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.commands import program
from tests.support.hosts import free_port

PASSWORD = "hunter2"


class Postgres:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._bin = Path(program("initdb", "apt-get install postgresql", *debian)).parent
        self._folder, self._port, self._numbers = Path(tempfile.mkdtemp()), free_port(), itertools.count()
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)

    def __enter__(self):
        self._run("initdb", "--auth=trust", "--username=tollmap", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        settings = (
            f"-p {self._port} -k {self._folder} -c listen_addresses=127.0.0.1 -c fsync=off -c max_connections=300"
        )
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", settings)

    def stop(self):
        """As in a crash: no client is waited for."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://tollmap:{PASSWORD}@127.0.0.1:{self._port}/{name}"

    def _run(self, name, *arguments):
        call = [self._bin / name, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(call, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
