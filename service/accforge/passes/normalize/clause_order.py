"""Order the data clauses of a construct so that a parent enters before its components and exits after them."""

from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import get_enclosing_entities, strip_complete_views
from accforge.analysis.visible_clauses import get_data_entry_ops
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.data import get_data_operands
from accforge.ir.dialects.acc.op_groups import DataEntryOp, DataExitOp
from accforge.ir.dialects.acc.segments import set_segment
from accforge.passes.utils.region_utils import move_ops


def order_clauses(construct: Operation) -> None:
    clauses = get_data_entry_ops(get_data_operands(construct))
    if len(clauses) != len(get_data_operands(construct)):
        return
    clauses_by_entity: dict[SSAValue, list[DataEntryOp]] = {}
    for clause in clauses:
        clauses_by_entity.setdefault(strip_complete_views(clause.var), []).append(clause)
    parents = {
        component: [
            parent_clause
            for entity in reversed(get_enclosing_entities(component.var))
            for parent_clause in clauses_by_entity.get(entity, ())
        ]
        for component in clauses
    }
    if not any(parents.values()):
        return
    ordered = list(dict.fromkeys(clause for component in clauses for clause in (*parents[component], component)))
    set_segment(construct, "data_clause_operands", (clause.acc_var for clause in ordered))
    for component in ordered:
        for parent in parents[component]:
            _move_parent_entry_first(parent, component)
    for component in reversed(ordered):
        for parent in reversed(parents[component]):
            _move_parent_exit_last(parent, component)


def _collect_ops_between(first: Operation, last: Operation) -> set[Operation] | None:
    """The ops from `first` up to `last`, without `last`. None unless `last` follows `first` in its block."""
    between: set[Operation] = set()
    current: Operation | None = first
    while current is not None and current is not last:
        between.add(current)
        current = current.next_op
    return None if current is None else between


def _move_parent_entry_first(parent: DataEntryOp, component: DataEntryOp) -> None:
    between = _collect_ops_between(component, parent)
    if between is None:
        return
    if not any(operand.owner in between for operand in parent.operands):
        move_ops([parent], Builder.before(component))
    elif not any(component.acc_var in nested.operands for op in between for nested in op.walk()):
        move_ops([component], Builder.after(parent))


def _get_exit_ops(clause: DataEntryOp) -> list[Operation]:
    return [use.operation for use in clause.acc_var.uses if isinstance(use.operation, DataExitOp) and use.index == 0]


def _move_parent_exit_last(parent: DataEntryOp, component: DataEntryOp) -> None:
    for parent_exit in _get_exit_ops(parent):
        for component_exit in _get_exit_ops(component):
            if _collect_ops_between(parent_exit, component_exit) is not None:
                move_ops([parent_exit], Builder.after(component_exit))
