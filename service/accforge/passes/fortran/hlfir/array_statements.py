"""Lower a `kernels` region that holds array statements, and report the loops that stay sequential."""

from xdsl.dialects import acc, scf
from xdsl.ir import Operation

from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.control_ops import DoLoop
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.ir.dialects.hlfir.intrinsic_ops import Intrinsic
from accforge.ir.dialects.hlfir.ordered_ops import Where
from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.fortran.hlfir.driver import lower_hlfir
from accforge.passes.fortran.hlfir.loops import is_statement_of_kernels
from accforge.passes.manager.base import PassReport


def parallelize_array_statements(construct: acc.KernelsOp, report: PassReport) -> None:
    if not any(map(_is_array_operation, construct.walk())):
        return
    lower_hlfir([construct], SymbolTableCollection(), report, on_device=True)
    for op in construct.walk():
        if isinstance(op, scf.ForOp | scf.WhileOp) and is_statement_of_kernels(op.parent_op(), through_loops=False):
            report.emit_remark(
                op, "Loop stays sequential: it searches an array, or its elements must be computed in order"
            )


def _is_array_operation(op: Operation) -> bool:
    if isinstance(op, hlfir.Assign):
        return bool(t.get_extents(op.lhs.type))
    return isinstance(op, Where | Intrinsic | hlfir.Elemental | DoLoop)
