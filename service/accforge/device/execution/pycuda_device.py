"""The process that drives a GPU for one run, through PyCUDA. It takes the runner's options, or `--list`.

Each run gets a new process and so a new context: neither a fault nor the last run's allocations carry over.
"""

import ctypes
import json
import mmap
import os
import resource
import signal
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pycuda import driver

from accforge.device.execution.protocol import DeviceError, LaunchRequest, serve_requests
from accforge.device.execution.records import encode_record

# The driver's defaults are 8 MiB and 1 KiB, too little for private arrays and for recursion.
_MAX_HEAP_BYTES = 1 << 30
_THREAD_STACK_BYTES = 8 << 10


class PycudaDevice:
    def __init__(self, cubins: Mapping[str, bytes], memory_bytes: int) -> None:
        driver.init()
        self._context = driver.Device(0).make_context()
        driver.Context.set_limit(driver.limit.MALLOC_HEAP_SIZE, min(memory_bytes // 2, _MAX_HEAP_BYTES))
        driver.Context.set_limit(driver.limit.STACK_SIZE, _THREAD_STACK_BYTES)
        self._modules = {name: driver.module_from_buffer(cubin) for name, cubin in cubins.items()}
        self._allocations: dict[int, tuple[Any, int]] = {}
        self._remaining_bytes = memory_bytes
        self._start_event, self._end_event = driver.Event(), driver.Event()
        self._libc = ctypes.CDLL(None)

    def allocate(self, size: int) -> int:
        if size > self._remaining_bytes:
            return 0
        try:
            allocation = driver.mem_alloc(max(size, 1))
        except driver.MemoryError:
            return 0
        self._remaining_bytes -= size
        self._allocations[int(allocation)] = (allocation, size)
        return int(allocation)

    def free(self, address: int) -> None:
        if address not in self._allocations:
            raise DeviceError(f"this pointer is not a live device allocation: {address:#x}")
        allocation, size = self._allocations.pop(address)
        allocation.free()
        self._remaining_bytes += size

    def copy_to_device(self, address: int, data: memoryview) -> None:
        driver.memcpy_htod(address, data)
        self.synchronize()  # For pageable host memory, memcpy_htod returns once the data is in a staging buffer.

    def copy_to_host(self, data: memoryview, address: int) -> None:
        driver.memcpy_dtoh(data, address)

    def launch(self, request: LaunchRequest) -> float:
        try:
            function = self._get_module(request.module).get_function(request.kernel)
            if request.shared_bytes:
                function.set_attribute(driver.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, request.shared_bytes)
            self._start_event.record()
            function(
                *as_arguments(request.parameters), grid=request.grid, block=request.block, shared=request.shared_bytes
            )
            self._end_event.record()
            self.synchronize()
        except driver.Error as error:
            raise DeviceError(f"kernel '{request.kernel}' failed on the GPU: {error}") from error
        finally:
            self._libc.fflush(None)  # the driver prints a kernel's output through C's stdout
        return float(self._end_event.time_since(self._start_event)) / 1000

    def synchronize(self) -> None:
        self._context.synchronize()

    def find_global(self, module: str, symbol: str) -> tuple[int, int]:
        try:
            address, size = self._get_module(module).get_global(symbol)
        except driver.LogicError:
            return 0, 0
        return int(address), int(size)

    def _get_module(self, name: str) -> Any:
        if name not in self._modules:
            raise DeviceError(f"there is no device module '{name}'")
        return self._modules[name]


def as_arguments(parameters: bytes) -> list[np.void]:
    """`parameters` is already packed, so PyCUDA gets it as one opaque value."""
    return [np.void(parameters)] if parameters else []


def _list_gpus() -> None:
    driver.init()
    devices = map(driver.Device, range(driver.Device.count()))
    print(
        json.dumps([(gpu.name(), "sm_{}{}".format(*gpu.compute_capability()), gpu.total_memory()) for gpu in devices])
    )


def _serve_one_run(arguments: Sequence[str]) -> None:
    options = defaultdict(list)
    for name, value in zip(arguments[::2], arguments[1::2], strict=True):
        options[name].append(value)

    def get_int_option(name: str) -> int:
        return int(options[name][0])

    signal.alarm(get_int_option("--seconds"))  # ends the process even inside a kernel that never returns
    cubins = {name: Path(path).read_bytes() for name, path in zip(options["--module"], options["--image"], strict=True)}
    incoming, outgoing = os.fdopen(get_int_option("--incoming"), "rb"), os.fdopen(get_int_option("--outgoing"), "wb")
    try:
        serve_requests(
            PycudaDevice(cubins, get_int_option("--memory")),
            incoming,
            outgoing,
            mmap.mmap(get_int_option("--window"), 0),
        )
        record = [b"finished"]
    except BrokenPipeError:
        record = [b"finished"]  # the host has exited, and reports its own error
    except (DeviceError, driver.Error) as error:
        record = [b"failure", b"runtime", str(error).encode(), b""]
    os.write(get_int_option("--report"), encode_record(record))
    # PyCUDA's own clean-up aborts on a context that has faulted. The driver releases everything when the process ends.
    os._exit(0)


if __name__ == "__main__":
    # A worker's soft limit is for its own heap. The driver maps far more than it uses.
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (ceiling, ceiling))
    if sys.argv[1:] == ["--list"]:
        _list_gpus()
    else:
        _serve_one_run(sys.argv[1:])
