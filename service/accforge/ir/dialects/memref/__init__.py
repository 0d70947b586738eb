"""The `memref` ops that xDSL lacks, and MLIR's syntax and verifiers for all of them."""

from xdsl.ir import Dialect

from accforge.ir.dialects.memref import access, dma, storage, views  # noqa: F401 (they register overrides)
from accforge.ir.dialects.memref.ops import (
    AtomicYieldOp,
    DistinctObjectsOp,
    GenericAtomicRMWOp,
    PrefetchOp,
    ReallocOp,
    ReshapeOp,
    TransposeOp,
)

__all__ = [
    "DIALECT",
    "AtomicYieldOp",
    "DistinctObjectsOp",
    "GenericAtomicRMWOp",
    "PrefetchOp",
    "ReallocOp",
    "ReshapeOp",
    "TransposeOp",
]

DIALECT = Dialect(
    "memref",
    [AtomicYieldOp, DistinctObjectsOp, GenericAtomicRMWOp, PrefetchOp, ReallocOp, ReshapeOp, TransposeOp],
)
