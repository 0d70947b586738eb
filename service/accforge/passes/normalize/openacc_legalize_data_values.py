"""Make device code use the result of a data clause in place of its variable (OpenACC 3.3, section 2.7).

%d = acc.copyin varPtr(%a)              %d = acc.copyin varPtr(%a)
acc.parallel dataOperands(%d) {   =>    acc.parallel dataOperands(%d) {
  memref.load %a[%i]                      memref.load %d[%i]
}                                       }
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.analysis.visible_clauses import (
    collect_enclosing_entry_ops,
    find_active_declare_clauses,
    get_data_entry_ops,
    get_privatizing_entry_ops,
)
from accforge.ir.dialects.acc.data import get_data_operands
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp
from accforge.ir.dominance import DominanceInfo
from accforge.ir.walk import filter_ops, walk_postorder
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.clause_values import use_clause_results, use_clause_variables


@dataclass(frozen=True)
class OpenaccLegalizeDataValues(Pass):
    """Replace variables in compute regions by the results of their data clauses."""

    name = "openacc-legalize-data-values"
    anchor = "func.func"

    host_to_device: bool = define_option(True, "Replace variables by clause results. If false, do the reverse.")
    apply_to_acc_data_construct: bool = define_option(True, "Use the clauses of enclosing data constructs too.")

    def run(self, op: Operation, report: PassReport) -> None:
        rewrite = use_clause_results if self.host_to_device else use_clause_variables
        ops = walk_postorder(op)
        declares = filter_ops(ops, acc.DeclareEnterOp)
        dominance = DominanceInfo()
        for nested in filter_ops(ops, acc.LoopOp | ComputeConstruct | acc.HostDataOp):
            if isinstance(nested, acc.LoopOp):
                rewrite(nested, get_privatizing_entry_ops(nested))
            elif isinstance(nested, ComputeConstruct):
                rewrite(
                    nested, self._collect_clauses(nested) + find_active_declare_clauses(nested, declares, dominance)
                )
            elif isinstance(nested, acc.HostDataOp) and self.apply_to_acc_data_construct:
                rewrite(nested, get_data_entry_ops(get_data_operands(nested)))

    def _collect_clauses(self, construct: ComputeConstruct) -> list[DataEntryOp]:
        mapped = (
            collect_enclosing_entry_ops(construct)
            if self.apply_to_acc_data_construct
            else get_data_entry_ops(get_data_operands(construct))
        )
        return get_privatizing_entry_ops(construct) + mapped
