"""Requests and sources that the service's tests share."""

import importlib.util
import shutil

import pytest

from accforge.jobs import sample

needs_pycuda = pytest.mark.skipif(
    not (importlib.util.find_spec("pycuda") and shutil.which("nvcc")),
    reason="PyCUDA or nvcc is not installed; see scripts/install-pycuda",
)
COMPILERS = ["nvrtc", pytest.param("pycuda", marks=needs_pycuda)]

OPENACC_REQUEST = {"source": sample.SOURCE, "filename": "scale.mlir", "targets": ["sm_90"]}

GPU_MODULE_REQUEST = {
    "source": """\
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @fill(%value: f32, %x: memref<64xf32>) kernel {
      %i = gpu.thread_id x
      memref.store %value, %x[%i] : memref<64xf32>
      gpu.return
    }
  }
}
""",
    "filename": "fill.mlir",
    "pipeline": "",
    "targets": ["sm_90"],
}

UNDEFINED_VALUE = {"source": "func.func @f() -> i32 {\n  return %x : i32\n}\n", "filename": "bad.mlir"}


def generate_addition_chain(count):
    body = "".join(f"  %v{i + 1} = arith.addi %v{i}, %v{i} : i32\n" for i in range(count))
    return f"func.func @f(%v0: i32) -> i32 {{\n{body}  return %v{count} : i32\n}}\n"


FAST_REQUEST = {"source": generate_addition_chain(1), "pipeline": "acc-implicit-data", "options": {"cache": False}}
# The first pass finishes quickly; the whole pipeline takes minutes.
SLOW_REQUEST = {"source": generate_addition_chain(2000), "pipeline": ",".join(["acc-implicit-data"] * 20_000)}
