"""A temporary PostgreSQL server that listens on a socket in its own directory."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
lazy import psycopg  # The GPU archive lacks it.

from support.processes import kill_tree, wait_until

_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.


class Postgres:
    """Without `fsync`, commits still survive `kill`, because the page cache does."""

    def __init__(self, fsync=False):
        self.programs = _find_programs()
        self.directory = Path(tempfile.mkdtemp(prefix="accforge-postgres-"))
        self._settings = ["-k", self.directory, "-h", "", "-c", "max_connections=200", *([] if fsync else ["-F"])]
        self._numbers = itertools.count()
        if _USER:
            shutil.chown(self.directory, _USER)
        options = ["--no-sync", "--auth=trust", "--username=accforge", "--encoding=UTF8", "--locale=C"]
        assert self._spawn("initdb", *options).wait() == 0, self.log()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)

    def url(self, database="postgres"):
        return f"postgresql://accforge@/{database}?host={self.directory}"

    def create_test_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        run_query(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        """Returns once the server takes connections, which after a kill is once it has replayed its log."""
        self.process = self._spawn("postgres", *self._settings)
        wait_until(self._is_ready)

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def kill(self):
        kill_tree(self.process)

    def log(self):
        return (self.directory / "log").read_text()

    def _spawn(self, program, *arguments):
        command = [self.programs / program, "-D", self.directory / "data", *arguments]
        with (self.directory / "log").open("a") as log:
            return subprocess.Popen(command, user=_USER, cwd=self.directory, stdout=log, stderr=log)

    def _is_ready(self):
        assert self.process.poll() is None, self.log()
        try:
            return run_query(self.url(), "SELECT 1")
        except psycopg.OperationalError:
            return False


def run_query(url, statement, *parameters):
    """Runs one statement on a connection of its own, and returns its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def start_postgres():
    with Postgres() as running:
        yield running.url()


def _find_programs():
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = shutil.which("initdb", path=debian) or shutil.which("initdb")
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    return Path(initdb).resolve().parent
