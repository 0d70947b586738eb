"""Runs the services of docker-compose.yml as processes, with the commands, variables and health checks that it gives.

A container's own network is the one thing replaced: each address becomes loopback, and each port a free one.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.postgres import run_query
from support.processes import kill_tree, wait_until
from support.server import ACCFORGE
from support.tools import ROOT

_HEALTH_CHECK_INTERVAL = 0.2
_DATABASE_USER = "nobody" if os.geteuid() == 0 else None


def run_compose_config(*flags, **variables):
    """Run `docker compose config` with `variables` as its only configuration variables."""
    command = [*_find_compose_command(), f"--env-file={os.devnull}", *flags, "config", "--format=json"]
    env = {"PATH": os.environ["PATH"], "HOME": str(Path.home()), **variables}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)


def load_services(*flags, **variables):
    result = run_compose_config(*flags, **variables)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.replace("$$", "$"))["services"]


def _find_compose_command():
    if shutil.which("docker") and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0:
        return ["docker", "compose"]
    program = shutil.which("docker-compose", path=f"{ACCFORGE.parent}{os.pathsep}{os.environ['PATH']}")
    return [program] if program else pytest.skip("Docker Compose is not installed")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


class ComposeStack:
    def __init__(self, services, postgres_programs):
        self.services, self.processes = services, {}
        self.directory = Path(tempfile.mkdtemp(prefix="accforge-compose-"))
        if _DATABASE_USER:
            shutil.chown(self.directory, _DATABASE_USER)
        path = os.pathsep.join(map(str, [ACCFORGE.parent, postgres_programs, os.environ["PATH"]]))
        shared = {
            "PATH": path,
            "HOME": str(Path.home()),
            "PGPORT": find_free_port(),
            "PGDATA": str(self.directory / "data"),
        }
        self.env = {
            name: shared | _rewrite_to_loopback(service["environment"], shared) for name, service in services.items()
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes.values()):
            kill_tree(process)
        shutil.rmtree(self.directory)

    def up(self, name):
        """Starts a service after those that it depends on."""
        for other, dependency in self.services[name].get("depends_on", {}).items():
            if other not in self.processes:
                self.up(other)
            if dependency["condition"] == "service_healthy":
                self.wait_for_health(other)
            else:
                assert dependency["condition"] == "service_completed_successfully"
                assert self.processes[other].wait(120) == 0, self.log(other)
        if name == "postgres":
            self._start_postgres()
        else:
            self._start(name, self.services[name]["command"])

    def run(self, name, *command):
        """As `docker compose run`."""
        return subprocess.run(
            command, env=self.env[name], cwd=self.directory, capture_output=True, text=True, timeout=120
        )

    def run_health_check(self, name):
        kind, *command = self.services[name]["healthcheck"]["test"]
        return self.run(name, *(["/bin/sh", "-c", *command] if kind == "CMD-SHELL" else command))

    def wait_for_health(self, name, failure_text=None):
        """Wait until the health check passes or, given `failure_text`, fails with that text."""

        def has_expected_health():
            assert self.processes[name].poll() is None, self.log(name)
            time.sleep(_HEALTH_CHECK_INTERVAL)
            result = self.run_health_check(name)
            return result.returncode != 0 and failure_text in result.stdout if failure_text else result.returncode == 0

        wait_until(has_expected_health)

    def stop(self, name, signal_number=signal.SIGTERM):
        self.processes[name].send_signal(signal_number)
        return self.processes[name].wait(60)

    def log(self, name):
        return (self.directory / f"{name}.log").read_text()

    def _start(self, name, command, user=None):
        with (self.directory / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                command, env=self.env[name], cwd=self.directory, user=user, stdout=log, stderr=log
            )

    def _start_postgres(self):
        """What the entry point of the `postgres` image does with its variables."""
        env, is_new = self.env["postgres"], not (self.directory / "data").exists()
        if is_new:
            (self.directory / "password").write_text(env["POSTGRES_PASSWORD"])
            options = ["--no-sync", "--auth-local=trust", "--auth-host=scram-sha-256", "--pwfile=password", "-EUTF8"]
            self._start("postgres", ["initdb", f"--username={env['POSTGRES_USER']}", *options], _DATABASE_USER)
            assert self.processes["postgres"].wait() == 0, self.log("postgres")
        command = [*self.services["postgres"]["command"], "-F", "-h", "127.0.0.1", "-k", self.directory]
        self._start("postgres", command, _DATABASE_USER)
        self.wait_for_health("postgres")
        if is_new:
            address = f"host={self.directory} port={env['PGPORT']} user={env['POSTGRES_USER']} dbname=postgres"
            run_query(address, f"CREATE DATABASE {env['POSTGRES_DB']}")


def _rewrite_to_loopback(variables, shared):
    def rewrite_value(name, value):
        if name.endswith("_HOST"):
            return "127.0.0.1"
        if name.endswith("_PORT"):
            return find_free_port()
        return value.replace("@postgres:5432/", f"@127.0.0.1:{shared['PGPORT']}/")

    return {name: rewrite_value(name, value) for name, value in variables.items()}
