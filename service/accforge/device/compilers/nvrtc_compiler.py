"""Compile with NVRTC, from NVIDIA's wheel. It needs no driver and no toolkit."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from cuda.bindings import nvrtc

from accforge.device.compilers.base import COMMON_OPTIONS, Compiler, DeviceBinary, create_compile_error

# `--minimal` halves the time. `--no-cache` prevents hits in the driver's cache, which lack ptxas's report.
_OPTIONS = (*COMMON_OPTIONS, "--minimal", "--no-cache")
# Concurrent compilations share the job's memory limit, so large sources are compiled sequentially.
_MAX_THREADS = 4
_MAX_PARALLEL_SOURCE_BYTES = 64 << 10


class NvrtcCompiler(Compiler):
    name = "nvrtc"

    def compile_for_targets(self, source: str, targets: Sequence[str]) -> Iterator[DeviceBinary]:
        """Compile in parallel threads, because NVRTC releases the GIL."""
        thread_count = min(len(targets), os.cpu_count() or 1, _MAX_THREADS)
        if thread_count < 2 or len(source) > _MAX_PARALLEL_SOURCE_BYTES:
            yield from super().compile_for_targets(source, targets)
            return
        with ThreadPoolExecutor(thread_count) as pool:
            yield from pool.map(partial(self.compile, source), targets)

    def _run_compiler(self, source: str, target: str) -> tuple[str, bytes, str]:
        [program] = _check_status(*nvrtc.nvrtcCreateProgram(source.encode(), b"/kernels.cu", 0, [], []))
        try:
            options = [option.encode() for option in (f"-arch={target}", *_OPTIONS)]
            [status] = nvrtc.nvrtcCompileProgram(program, len(options), options)
            log = _decode_c_string(_fetch_output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog))
            if status == nvrtc.nvrtcResult.NVRTC_ERROR_COMPILATION:
                raise create_compile_error(log)
            _check_status(status)
            ptx = _decode_c_string(_fetch_output(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX))
            return ptx, _fetch_output(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN), log
        finally:
            nvrtc.nvrtcDestroyProgram(program)


def _check_status(status: Any, *values: Any) -> tuple[Any, ...]:
    if status == nvrtc.nvrtcResult.NVRTC_ERROR_OUT_OF_MEMORY:
        raise MemoryError
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC failed with {status!r}")
    return values


def _fetch_output(program: Any, get_size: Callable[..., Any], get_data: Callable[..., Any]) -> bytes:
    [size] = _check_status(*get_size(program))
    data = bytearray(size)
    _check_status(*get_data(program, data))
    return bytes(data)


def _decode_c_string(data: bytes) -> str:
    return data.rstrip(b"\0").decode(errors="replace")
