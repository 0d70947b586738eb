"""Remove the directives that have no effect when code and data share one address space."""

from collections.abc import Sequence

from xdsl.ir import Operation

from accforge.ir.dialects.acc import KernelEnvironmentOp
from accforge.ir.dialects.acc.op_groups import (
    ComputeConstruct,
    DataConstruct,
    DataDirective,
    DataExitOp,
    MappingOp,
    RuntimeDirective,
)
from accforge.passes.utils.region_utils import erase_op, inline_construct, replace_op


def strip_directives(ops: Sequence[Operation]) -> None:
    """Remove the data, runtime and compute directives among `ops`, which are in program order.

    The recipes of the compute constructs must have been inlined.
    """
    for op in reversed(ops):
        if isinstance(op, MappingOp):
            replace_op(op, [op.var])
        elif isinstance(op, DataExitOp | DataDirective | RuntimeDirective):
            erase_op(op)
        elif isinstance(op, ComputeConstruct | DataConstruct | KernelEnvironmentOp):
            inline_construct(op)
