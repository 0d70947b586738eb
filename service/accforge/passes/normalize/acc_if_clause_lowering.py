"""Decide at run time where a compute construct runs (OpenACC 3.3, sections 2.5.6 and 2.5.7).

    %d = acc.copyin varPtr(%a)                     scf.if %c {
    acc.parallel dataOperands(%d) if(%c) {           %d = acc.copyin varPtr(%a)
      acc.loop ... { use(%d) }              =>       acc.parallel dataOperands(%d) { ... }
    }                                                acc.copyout accPtr(%d) to varPtr(%a)
    acc.copyout accPtr(%d) to varPtr(%a)           } else {
                                                     scf.for ... { use(%a) }
                                                   }

A true `self` clause counts as a false `if`. The host version keeps its private copies and reductions.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.if_clause import is_conditional, split_on_condition


@dataclass(frozen=True)
class IfClauseLowering(Pass):
    """Split each compute construct with an `if` or `self` clause into a device and a host version."""

    name = "acc-if-clause-lowering"
    anchor = "func.func"

    def run(self, op: Operation, report: PassReport) -> None:
        symbol_tables = SymbolTableCollection()
        for construct in reversed(find_ops(op, ComputeConstruct)):
            if is_conditional(construct):
                split_on_condition(construct, symbol_tables)
