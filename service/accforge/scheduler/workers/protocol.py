"""The server's interface to a worker process. The worker module imports the compiler, so it is referenced by name."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from accforge.jobs.models import PassInfo

WORKER_MODULE = "accforge.scheduler.workers.worker"
OUT_OF_MEMORY_STATUS = 71


@dataclass(frozen=True)
class WorkerInfo:
    pid: int
    toolchain: str
    passes: list[PassInfo]


def call_worker_function(function_name: str, *arguments: object) -> Any:
    """Runs in the worker process. The server can pickle this function without importing `WORKER_MODULE`."""
    return getattr(import_module(WORKER_MODULE), function_name)(*arguments)
