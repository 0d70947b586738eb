"""Find this machine's GPUs without initializing the CUDA driver in this process, because it is not fork-safe."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PYCUDA_PROCESS = (sys.executable, "-P", "-m", "accforge.device.execution.pycuda_device")
_DRIVER_NODES = ("/dev/nvidiactl", "/dev/dxg")
_STARTUP_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Gpu:
    name: str
    target: str
    memory_bytes: int


@cache
def find_gpus() -> tuple[Gpu, ...]:
    """Return the visible GPUs. Runs use the first, which `CUDA_VISIBLE_DEVICES` selects."""
    return query_pycuda_gpus() if has_driver_device_node() else ()


def has_driver_device_node() -> bool:
    return any(Path(node).exists() for node in _DRIVER_NODES)


def query_pycuda_gpus() -> tuple[Gpu, ...]:
    """Return no GPUs if PyCUDA is missing, or fails or crashes because there is no driver."""
    try:
        result = subprocess.run(
            [*PYCUDA_PROCESS, "--list"], capture_output=True, check=True, timeout=_STARTUP_TIMEOUT_SECONDS
        )
    except subprocess.SubprocessError:
        return ()
    return tuple(Gpu(*fields) for fields in json.loads(result.stdout))
