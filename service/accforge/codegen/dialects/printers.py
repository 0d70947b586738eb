"""Importing this module registers the printers for the standard dialects."""

from accforge.codegen.cuda import atomics, gpu, workers
from accforge.codegen.dialects import affine, arith, control_flow, functions, math, memref, memref_views

__all__ = [
    "affine",
    "arith",
    "atomics",
    "control_flow",
    "functions",
    "gpu",
    "math",
    "memref",
    "memref_views",
    "workers",
]
