"""Report each OpenACC directive that is left, as flang does before it hands a module to LLVM.

acc.parallel { ... }    =>    error: not yet implemented: OpenACC parallel directive

The IR does not change. After `acc-to-runtime-calls` it finds nothing.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.ir.diagnostics import CompileError, create_diagnostic
from accforge.ir.dialects.acc.op_groups import (
    AtomicOp,
    ComputeConstruct,
    DataConstruct,
    DataDirective,
    RuntimeDirective,
)
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport

_NamedAfterDirective = ComputeConstruct | DataConstruct | RuntimeDirective | acc.LoopOp | acc.RoutineOp | acc.CacheOp


@dataclass(frozen=True)
class EmitNotYetImplemented(Pass):
    """Fail with a "not yet implemented" error at each op of the `acc` dialect."""

    name = "acc-emit-nyi-flang"

    def run(self, op: Operation, report: PassReport) -> None:
        acc_ops = (acc_op for acc_op in walk_ops(op) if acc_op.dialect_name() == "acc")
        errors = [
            create_diagnostic(acc_op, "error", f"not yet implemented: OpenACC {_describe_directive(acc_op)}")
            for acc_op in acc_ops
            if not isinstance(acc_op, acc.YieldOp | acc.TerminatorOp)
        ]
        if errors:
            raise CompileError("unsupported", *errors)


def _describe_directive(op: Operation) -> str:
    directive_name = op.name.removeprefix("acc.")
    if isinstance(op, ComputeConstruct) and op.combined:
        directive_name += " loop"
    elif isinstance(op, AtomicOp | acc.DeclareEnterOp | acc.DeclareExitOp):
        directive_name = directive_name.replace(".", "_").partition("_")[0]
    elif isinstance(op, DataDirective):
        directive_name = directive_name.replace("_", " ")
    elif not isinstance(op, _NamedAfterDirective):
        return f"operation {op.name}"
    return f"{directive_name} directive"
