"""Choose a CUDA compiler."""

import importlib.util
import shutil
from functools import cache
from pathlib import Path
from typing import Literal

from accforge.common.targets import CompilerName
from accforge.device.compilers.base import Compiler
from accforge.device.compilers.nvrtc_compiler import NvrtcCompiler
from accforge.device.compilers.pycuda_compiler import PycudaCompiler


def create_compiler(name: CompilerName | Literal["auto"]) -> Compiler:
    """`auto` is PyCUDA on a GPU node, else NVRTC."""
    if name == "pycuda" or (name == "auto" and is_gpu_node()):
        return PycudaCompiler()
    return NvrtcCompiler()


@cache
def is_gpu_node() -> bool:
    """Decided without initializing the CUDA driver, which is not fork-safe."""
    return Path("/dev/nvidiactl").exists() and bool(importlib.util.find_spec("pycuda") and shutil.which("nvcc"))
