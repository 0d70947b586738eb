"""Report what the data clauses do (OpenACC 3.3, section 2.7).

%y = acc.copyin ... {name = "y"}
%x = acc.copyin ... {name = "x"}       =>    remark: Generating copyin(x, y) [if not already present]
acc.data dataOperands(%y, %x) ...

The IR does not change. A compute construct's clauses are reported once `acc-compute-lowering` has put them on an
`acc.kernel_environment`. A variable without a name is left out. `at-constructs` changes both.
"""

from dataclasses import dataclass
from itertools import groupby

from xdsl.dialects import acc
from xdsl.dialects.acc import DataClause
from xdsl.ir import Operation

from accforge.analysis.entities import get_source_name
from accforge.ir.dialects.acc import KernelEnvironmentOp
from accforge.ir.dialects.acc.attributes import FROM_DEFAULT
from accforge.ir.dialects.acc.data import get_data_clause, get_data_operands, is_implicit, is_synthetic
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp
from accforge.ir.dialects.acc.verifiers.common import format_attribute
from accforge.ir.walk import filter_ops, walk_postorder
from accforge.passes.manager.base import Pass, PassReport, define_option

_CLAUSE_ORDER = {clause: rank for rank, clause in enumerate(DataClause)}
_MODIFIERS = ("readonly", "zero")
_SKIPPED_IF_PRESENT = ("copy", "copyin", "copyout", "create", "no_create")

_MayHaveRemarks = (
    ComputeConstruct
    | acc.EnterDataOp
    | acc.ExitDataOp
    | acc.DataOp
    | KernelEnvironmentOp
    | acc.UpdateOp
    | acc.DeclareEnterOp
)


@dataclass(frozen=True)
class EmitRemarksData(Pass):
    """Emit a remark for the data clauses of each data construct, data directive and kernel environment."""

    name = "acc-emit-remarks-data"
    anchor = "func.func"
    is_read_only = True

    at_constructs: bool = define_option(
        False, "Report the clauses of compute constructs too, and call a variable without a name by its type."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        for directive in filter_ops(walk_postorder(op), _MayHaveRemarks):
            label = (
                ""
                if self.at_constructs and isinstance(directive, ComputeConstruct)
                else _get_directive_label(directive)
            )
            if label is None:
                continue
            owners = (value.owner for value in get_data_operands(directive))
            entries = [entry for entry in owners if isinstance(entry, DataEntryOp) and self._is_reported(entry)]
            entries.sort(key=lambda entry: (_get_group_key(entry), _get_variable_name(entry)))
            for _, group in groupby(entries, _get_group_key):
                group_entries = list(group)
                report.emit_remark(group_entries[0], f"Generating {label}{_format_clause(group_entries)}")

    def _is_reported(self, entry: DataEntryOp) -> bool:
        is_named = self.at_constructs or bool(get_source_name(entry.acc_var))
        return is_named and not is_synthetic(entry) and get_data_clause(entry) is not DataClause.ACC_GETDEVICEPTR


def _get_directive_label(op: Operation) -> str | None:
    """Return the directive's name in a remark, or None if `op` gets no remark."""
    match op:
        case acc.EnterDataOp():
            return "enter data "
        case acc.ExitDataOp():
            return "exit data "
        case acc.DataOp() | KernelEnvironmentOp() | acc.UpdateOp():
            return ""
        # A `declare_enter` whose token no `declare_exit` uses registers a global.
        case acc.DeclareEnterOp() if op.results[0].first_use is not None:
            return ""
    return None


def _get_variable_name(entry: DataEntryOp) -> str:
    return get_source_name(entry.acc_var) or format_attribute(entry.var.type)


def _get_group_key(entry: DataEntryOp) -> tuple[int, bool]:
    return _CLAUSE_ORDER[get_data_clause(entry)], is_implicit(entry)


def _format_clause(entries: list[DataEntryOp]) -> str:
    first = entries[0]
    origin = "default " if FROM_DEFAULT in first.attributes else "implicit " if is_implicit(first) else ""
    clause, modifier = _split_clause_name(first)
    names = ", ".join(map(_get_variable_name, entries))
    condition = " [if not already present]" if clause in _SKIPPED_IF_PRESENT else ""
    return f"{origin}{clause}({modifier}{names}){condition}"


def _split_clause_name(entry: DataEntryOp) -> tuple[str, str]:
    """Return the clause and its modifier, such as `("copyin", "readonly:")` for `acc_copyin_readonly`."""
    clause = get_data_clause(entry)
    if clause is DataClause.ACC_REDUCTION and isinstance(entry, acc.CopyinOp):
        return "copy", ""
    clause_name = clause.value.removeprefix("acc_").removeprefix("declare_")
    stem, _, suffix = clause_name.rpartition("_")
    return (stem, f"{suffix}:") if suffix in _MODIFIERS else (clause_name, "")
