"""Report the `private` and `firstprivate` variables of each construct (OpenACC 3.3, sections 2.5.13, 2.5.14, 2.9.10).

%p = acc.private ... {implicit = true, name = "t"}
acc.loop private(%p) ...                             =>    remark: Generating implicit private(t)

The IR does not change.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.ir.dialects.acc.data import is_implicit
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import filter_ops, walk_postorder
from accforge.passes.manager.base import PassReport, define_option
from accforge.passes.manager.symbol_pass import SymbolPass

_FORTRAN_OPERATORS = {
    "add": "+",
    "mul": "*",
    "xor": "ieor",
    "land": ".and.",
    "lor": ".or.",
    "eqv": ".eqv.",
    "neqv": ".neqv.",
}


@dataclass(frozen=True)
class EmitRemarksPrivate(SymbolPass):
    """Emit a remark for the private and firstprivate variables of each compute construct and loop."""

    name = "acc-emit-remarks-private"
    anchor = "func.func"
    is_read_only = True

    reductions: bool = define_option(False, "Report each `reduction` too.")

    def run_with_symbols(self, op: Operation, tables: SymbolTableCollection, report: PassReport) -> None:
        for construct in filter_ops(walk_postorder(op), ComputeConstruct | acc.LoopOp):
            _report_clause(construct, "firstprivate", report)
            _report_clause(construct, "private", report)
            if self.reductions:
                _report_reductions(construct, tables, report)


def _report_clause(construct: Operation, clause: str, report: PassReport) -> None:
    variables = get_segment(construct, f"{clause}_operands")
    for implicit in (True, False):
        if names := [get_source_name(value) or "<unknown>" for value in variables if _is_implicit(value) == implicit]:
            report.emit_remark(construct, f"Generating {'implicit ' if implicit else ''}{clause}({','.join(names)})")


def _report_reductions(construct: Operation, tables: SymbolTableCollection, report: PassReport) -> None:
    for variable in get_segment(construct, "reduction_operands"):
        clause = variable.owner
        recipe = clause.recipe and tables.lookup(clause, clause.recipe) if isinstance(clause, acc.ReductionOp) else None
        if isinstance(recipe, acc.ReductionRecipeOp):
            kind = recipe.reduction_operator.data.value
            origin = "implicit " if _is_implicit(variable) else ""
            name = get_source_name(variable) or "<unknown>"
            report.emit_remark(construct, f"Generating {origin}reduction({_FORTRAN_OPERATORS.get(kind, kind)}:{name})")


def _is_implicit(variable: SSAValue) -> bool:
    return isinstance(variable.owner, DataEntryOp) and is_implicit(variable.owner)
