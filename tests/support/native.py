"""Small C++ and CUDA programs for the runtime and the emulator, written by hand."""

import re

import numpy as np
import pytest

from accforge.codegen.manifest import CudaModule, Kernel, LaunchConstraints
from accforge.device.execute import execute
from accforge.device.execution.results import RunError

_CUDA_PRELUDE = """
#ifndef ACCFORGE_EMULATOR
#define ACCFORGE_AT(...) (__VA_ARGS__)
#endif
#define AT(...) (*ACCFORGE_AT(__VA_ARGS__))
#define KERNEL extern "C" __global__ void
#line 1 "kernel.cu"
"""
_HOST_PRELUDE = """
enum { IN = ACCFORGE_TO_DEVICE, OUT = ACCFORGE_TO_HOST, DYNAMIC = ACCFORGE_DYNAMIC, SYNC = ACCFORGE_SYNC };
#define QUOTE(line) #line
#define AT_LINE(line) "host.f90:" QUOTE(line) ":7"
#define HERE AT_LINE(__LINE__)
#define ENTER(flags, variable) accforge_data_enter(flags, &variable, sizeof variable, SYNC, #variable, HERE)
#define EXIT(flags, variable) accforge_data_exit(flags, &variable, sizeof variable, SYNC, #variable, HERE)
#define UPDATE(flags, variable) accforge_update(flags, &variable, sizeof variable, SYNC, #variable, HERE)
#define PASS(variable) accforge_argument_present(0, &variable, 0, #variable, HERE)
#define LAUNCH_ON(queue, kernel, grid, block) accforge_launch("m", #kernel, grid, 1, 1, block, 1, 1, 0, queue, HERE)
#define LAUNCH(kernel, grid, block) LAUNCH_ON(SYNC, kernel, grid, block)
#define SHOW(variable) accforge_output(&variable, sizeof variable)
"""


def create_cuda_module(source):
    """The module "m". Its lines count from 1 in the file kernel.cu."""
    names = re.findall(r"KERNEL (\w+)", source)
    kernels = tuple(Kernel(name, "m", name, None, (), 0, LaunchConstraints(), 0, None) for name in names)
    return CudaModule("m", _CUDA_PRELUDE + source, kernels, ())


def run_host(body, kernels=None, *, declarations="", inputs=(), **options):
    """Runs `body` as the main function. Its lines count from 1 in the file host.f90."""
    source = f'{_HOST_PRELUDE}{declarations}\nvoid accforge_main() {{\n#line 1 "host.f90"\n{body}\n}}\n'
    return execute(source, [create_cuda_module(kernels)] if kernels else [], inputs, **options)


def decode_outputs(execution):
    """Each output as a list of 32-bit integers."""
    return [np.frombuffer(output, np.int32).tolist() for output in execution.outputs]


def run_kernel(source, count, *, grid=(1, 1, 1), block=(1, 1, 1), shared=0, **options):
    """What the kernel `k(int *out)` leaves in `count` integers that start as zero."""
    sizes = ", ".join(map(str, (*grid, *block, shared)))
    body = f"""static int out[{count}]; ENTER(IN, out); PASS(out);
        accforge_launch("m", "k", {sizes}, SYNC, HERE); EXIT(OUT, out); SHOW(out);"""
    return decode_outputs(run_host(body, source, **options))[0]


def capture_run_error(run, *arguments, **options):
    """The kind of the RunError that the call raises, and its text as `file:line:column: message`."""
    with pytest.raises(RunError) as exc_info:
        run(*arguments, **options)
    return exc_info.value.kind, str(exc_info.value)
