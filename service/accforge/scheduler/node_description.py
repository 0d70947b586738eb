"""Describe the local node: its compilers, GPUs and toolchain."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec

from accforge.common.version import get_build_version
from accforge.device.execution.gpus import find_gpus
from accforge.jobs.models import PassInfo
from accforge.jobs.nodes import Device, NodeInfo, QueueName
from accforge.scheduler.workers.protocol import WorkerInfo

_PROBE_TIMEOUT_SECONDS = 60


class LocalNode:
    """The node of a server that runs its own jobs. It queries PyCUDA on the first call of `describe`."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._started_at = datetime.now(UTC)

    def describe(self, running: int, draining: bool) -> NodeInfo:
        state = {"started_at": self._started_at, "running": running, "draining": draining}
        return describe_local_node(("cpu", "gpu"), self._workers).model_copy(update=state)


def describe_local_node(queues: Collection[QueueName], workers: int) -> NodeInfo:
    """If `queues` includes `gpu`, this blocks while it queries PyCUDA."""
    now, serves_gpu = datetime.now(UTC), "gpu" in queues
    return NodeInfo(
        id="local",
        host=socket.gethostname(),
        pid=os.getpid(),
        version=get_build_version(),
        queues=sorted(set(queues)),
        workers=workers,
        compilers=["nvrtc", "pycuda"] if serves_gpu and _can_compile_with_pycuda() else ["nvrtc"],
        devices=[Device(**vars(gpu)) for gpu in find_gpus()] if serves_gpu else [],
        started_at=now,
        heartbeat_at=now,
    )


def query_worker_info() -> WorkerInfo:
    """Query a subprocess, for a process that has no workers and must not import the compiler. This blocks."""
    process = subprocess.run(
        [sys.executable, "-P", "-m", "accforge.scheduler.workers.preload"], stdout=subprocess.PIPE, check=True
    )
    toolchain, passes = json.loads(process.stdout)
    return WorkerInfo(os.getpid(), toolchain, list(map(PassInfo.model_validate, passes)))


@cache
def _can_compile_with_pycuda() -> bool:
    """An installed PyCUDA fails to import without libcuda. A subprocess probes it, to keep libcuda out of this one."""
    if not (find_spec("pycuda") and shutil.which("nvcc")):
        return False
    try:
        probe = [sys.executable, "-P", "-c", "import pycuda.compiler, pycuda.driver"]
        subprocess.run(probe, capture_output=True, check=True, timeout=_PROBE_TIMEOUT_SECONDS)
    except subprocess.SubprocessError:
        return False
    return True
