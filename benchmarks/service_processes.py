"""A running service, and what its processes use."""

import mmap
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from load_generator import CLIENT_COUNT, JobSubmitter, build_tiny_request, run_load

from support.postgres import Postgres
from support.processes import list_children
from support.server import Node, Server


@dataclass(frozen=True)
class Deployment:
    post: JobSubmitter
    database_url: str
    pids: dict[str, int]


@contextmanager
def start_deployment(postgres: Postgres | None, workers: int) -> Iterator[Deployment]:
    """One server on SQLite, or an API process and a node on PostgreSQL. All else is as by default, the log too."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context(_open_log(directory))
        url = postgres.create_test_database() if postgres else f"sqlite:///{directory}/jobs.db"
        flags = f"--database-url={url}", f"--workers={0 if postgres else workers}"
        server = host = stack.enter_context(Server(directory, *flags, stderr=log))
        pids = {"API": server.process.pid}
        if postgres:
            host = stack.enter_context(Node(url, f"--workers={workers}", stderr=log))
            pids["Node"] = host.process.pid
        pids |= {f"Worker {number}": pid for number, pid in enumerate(host.workers(), 1)}
        post = JobSubmitter(server.url)
        run_load(post, build_tiny_request, CLIENT_COUNT)
        yield Deployment(post, url, pids)


@contextmanager
def _open_log(directory: Path) -> Iterator[TextIO]:
    with (directory / "log").open("a+") as log:
        try:
            yield log
        except BaseException:
            log.seek(0)
            sys.stderr.writelines(line for line in log if "info" not in line.lower())
            raise


def read_resident_mebibytes(pid: int) -> float:
    """Fails for a worker that has been replaced, which would hide a leak."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / (1 << 20)


def read_cpu_seconds(pid: int) -> float:
    """Of a process and all below it, whether running or ended."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    except OSError:
        return 0  # It has just ended, and counts for its parent from now on.
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(read_cpu_seconds, list_children(pid)))
