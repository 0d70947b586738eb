"""The `scf` ops that xDSL lacks, and MLIR's syntax and verifiers for all of them."""

from xdsl.ir import Dialect

from accforge.ir.dialects.scf import checks, syntax  # noqa: F401 (they register overrides)
from accforge.ir.dialects.scf.forall import ForallOp, InParallelOp

__all__ = ["DIALECT", "ForallOp", "InParallelOp"]

DIALECT = Dialect("scf", [ForallOp, InParallelOp])
