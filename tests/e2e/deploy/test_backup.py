"""The steps for backup and restore, taken from the manual and run beside a live server."""

import os
import re
import shutil
import subprocess

import pytest

from support.jobs import FAST_REQUEST, OPENACC_REQUEST
from support.server import ACCFORGE
from support.tools import ROOT

MANUAL = (ROOT / "docs/operators/operations.md").read_text()


def run_documented_steps(heading, directory, programs="", **variables):
    section = MANUAL.partition(f"### {heading}\n")[2].partition("\n##")[0]
    env = os.environ | variables | {"PATH": f"{ACCFORGE.parent}:{programs}:{os.environ['PATH']}"}
    backup, restore = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    for script in (backup, restore):
        subprocess.run(["sh", "-ec", script], cwd=directory, env=env, check=True, umask=0o022)
    assert [file.stat().st_mode & 0o777 for file in directory.glob("backup.*")] == [0o600]


def assert_restored(restored, original, job):
    assert restored.job(job) == job
    cubin = job["kernels"][0]["artifacts"]["cubin"]
    assert restored.fetch(cubin) == original.fetch(cubin)
    assert job["id"] in restored.list_job_ids(q="scale")
    assert restored.submit(**FAST_REQUEST)["status"] == "succeeded"


@pytest.mark.skipif(shutil.which("sqlite3") is None, reason="the sqlite3 shell is not installed")
def test_sqlite(sqlite_server, start_server, tmp_path):
    job = sqlite_server.submit(**OPENACC_REQUEST)
    run_documented_steps("SQLite", tmp_path, DATA_DIR=str(sqlite_server.data_dir), NEW_DIR=str(tmp_path / "store"))
    assert_restored(start_server(), sqlite_server, job)


def test_postgresql(postgres_server, shared_postgres, database_url, start_server, tmp_path):
    job = postgres_server.submit(**OPENACC_REQUEST)
    [url] = [flag.partition("=")[2] for flag in map(str, postgres_server.process.args) if "--database-url=" in flag]
    run_documented_steps("PostgreSQL", tmp_path, shared_postgres.programs, URL=url, NEW_URL=database_url)
    assert_restored(start_server(f"--database-url={database_url}"), postgres_server, job)
