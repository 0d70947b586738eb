"""The data clauses that are visible at a compute construct (OpenACC 3.3, section 2.6.2)."""

from collections.abc import Iterable, Iterator

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.ir.dialects.acc.clauses import get_default_clause
from accforge.ir.dialects.acc.data import get_data_operands
from accforge.ir.dialects.acc.op_groups import DataEntryOp
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.dominance import DominanceInfo

PRIVATIZING_SEGMENTS = ("reduction_operands", "private_operands", "firstprivate_operands")


def get_data_entry_ops(operands: Iterable[SSAValue]) -> list[DataEntryOp]:
    """The clause ops behind a construct's operands."""
    return [value.owner for value in operands if isinstance(value.owner, DataEntryOp)]


def get_privatizing_entry_ops(construct: Operation) -> list[DataEntryOp]:
    return get_data_entry_ops(value for name in PRIVATIZING_SEGMENTS for value in get_segment(construct, name))


def iter_ancestors(op: Operation) -> Iterator[Operation]:
    while (parent := op.parent_op()) is not None:
        yield parent
        op = parent


def find_visible_default(construct: Operation) -> acc.ClauseDefaultValue | None:
    return next(filter(None, map(get_default_clause, (construct, *iter_ancestors(construct)))), None)


def find_active_declare_clauses(
    op: Operation, declares: Iterable[acc.DeclareEnterOp], dominance: DominanceInfo
) -> list[DataEntryOp]:
    """The clauses of those `declare` directives whose implicit data region holds `op`."""
    clauses: list[DataEntryOp] = []
    for declare in declares:
        exits = [use.operation for use in declare.token.uses if isinstance(use.operation, acc.DeclareExitOp)]
        if (
            exits
            and dominance.dominates(declare, op)
            and not any(dominance.dominates(exit_op, op) for exit_op in exits)
        ):
            clauses += get_data_entry_ops(get_data_operands(declare))
    return clauses


def collect_enclosing_entry_ops(construct: Operation) -> list[DataEntryOp]:
    """The data clauses of the construct and of the data constructs around it, the nearest first."""
    data_constructs = (op for op in iter_ancestors(construct) if isinstance(op, acc.DataOp | acc.DeclareOp))
    return get_data_entry_ops(value for op in (construct, *data_constructs) for value in get_data_operands(op))
