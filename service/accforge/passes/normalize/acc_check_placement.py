"""Reject a compute construct that later passes would not visit or outline to a kernel (OpenACC 3.3, section 2.5).

    acc.parallel {
      acc.serial { ... }    =>    error: not yet implemented: a compute construct inside 'acc.parallel'
    }

The passes of `acc-to-gpu` work on the functions of one module. Elsewhere a construct would silently stay as it is.
"""

from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.ir import Operation

from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, OffloadRegion
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class CheckPlacement(Pass):
    """Check that each compute construct is in the host code of a function of this module."""

    name = "acc-check-placement"
    is_read_only = True

    def run(self, op: Operation, report: PassReport) -> None:
        for construct in find_ops(op, ComputeConstruct):
            if placement := _describe_invalid_placement(construct, op):
                raise create_unsupported_error(construct, f"not yet implemented: a compute construct {placement}")


def _describe_invalid_placement(construct: Operation, module: Operation) -> str | None:
    outermost = construct
    while (parent := outermost.parent_op()) is not None and parent is not module:
        if isinstance(parent, OffloadRegion | gpu.LaunchOp | gpu.ModuleOp):
            return f"inside '{parent.name}'"
        if parent.name == module.name:
            return "in a nested module; nest the pipeline too, as in 'builtin.module(builtin.module(acc-to-gpu))'"
        outermost = parent
    return None if isinstance(outermost, func.FuncOp) else "outside a 'func.func'"
