"""Split a compute construct with an `if` or `self` clause into a device version and a host version."""

from collections.abc import Callable, Collection

from xdsl.dialects import acc, arith, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc.clauses import get_wait_clause
from accforge.ir.dialects.acc.data import get_data_operands
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataExitOp, MappingOp, PrivatizingOp
from accforge.ir.dialects.acc.segments import set_segment
from accforge.ir.interfaces.conversions import load_condition
from accforge.ir.interfaces.memory import NO_EFFECTS, get_memory_effects
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.utils.host_code import lower_all_to_host
from accforge.passes.utils.recipes import erase_clause_if_unused, get_privatizing_operands
from accforge.passes.utils.region_utils import move_ops, remap_operands


def is_conditional(construct: ComputeConstruct) -> bool:
    return construct.if_cond is not None or construct.self_cond is not None or construct.self_attr is not None


def split_on_condition(construct: ComputeConstruct, symbols: SymbolTableCollection) -> None:
    entries = _find_exclusive_entry_ops(construct)
    exit_ops = {use.operation for entry in entries for use in entry.results[0].uses}
    exits = _sort_in_walk_order({op for op in exit_ops if isinstance(op, DataExitOp)}, construct, lambda op: op.next_op)
    _hoist_operands(exits, construct)

    builder = Builder.before(construct)
    condition = _emit_offload_condition(construct, builder)
    device_end, host_end = scf.YieldOp(), scf.YieldOp()
    builder.insert(scf.IfOp(condition, [], Region(Block([device_end])), Region(Block([host_end]))))
    set_segment(construct, "if_cond", ())
    set_segment(construct, "self_cond", ())
    construct.properties.pop("selfAttr", None)
    _add_host_version(construct, Builder.before(host_end), symbols)

    device = Builder.before(device_end)
    move_ops([*entries, construct, *exits], device)
    clauses = _get_privatizing_ops(construct)
    _clone_privatizing_ops(construct)
    for clause in clauses:
        erase_clause_if_unused(clause)


def _emit_offload_condition(construct: ComputeConstruct, builder: Builder) -> SSAValue:
    if construct.self_attr is not None:
        return builder.emit_constant(0, i1)
    conditions = [] if construct.if_cond is None else [construct.if_cond]
    if construct.self_cond is not None:
        conditions.append(
            builder.emit_value(
                arith.XOrIOp(_fix_self_condition(construct.self_cond, builder), builder.emit_constant(1, i1))
            )
        )
    return conditions[0] if len(conditions) == 1 else builder.emit_value(arith.AndIOp(conditions[0], conditions[1]))


def _fix_self_condition(condition: SSAValue, builder: Builder) -> SSAValue:
    """For `self(variable)`, flang 22 converts the variable's address in place of its value."""
    loaded = load_condition(condition.op, builder) if isinstance(condition, OpResult) else None
    return condition if loaded is None else loaded


def _get_privatizing_ops(construct: ComputeConstruct) -> list[PrivatizingOp]:
    owners = dict.fromkeys(operand.owner for operand in get_privatizing_operands(construct))
    return [op for op in owners if isinstance(op, PrivatizingOp)]


def _clone_privatizing_ops(construct: ComputeConstruct) -> list[Operation]:
    """Clone the privatizing ops of `construct` directly before it, and make it use the clones."""
    builder = Builder.before(construct)
    copies: dict[SSAValue, SSAValue] = {}
    added: list[Operation] = [builder.insert(clause.clone(copies)) for clause in _get_privatizing_ops(construct)]
    remap_operands(walk_ops(construct), copies)
    return added


def _add_host_version(construct: ComputeConstruct, builder: Builder, symbols: SymbolTableCollection) -> None:
    if (wait := get_wait_clause(construct)) is not None:
        builder.insert(acc.WaitOp(wait_operands=wait.queues, wait_devnum=wait.devnum))
    copy = builder.insert(construct.clone())
    ops = [*_clone_privatizing_ops(copy), *walk_ops(copy)]
    inside = set(ops)
    live_ins = (operand for op in ops for operand in op.operands if operand.owner not in inside)
    remap_operands(ops, {value: _get_host_variable(value) for value in live_ins})
    lower_all_to_host(copy, symbols)


def _get_host_variable(value: SSAValue) -> SSAValue:
    # `use_device` is how a program asks for the device's address in host code.
    while isinstance(value.owner, MappingOp) and not isinstance(value.owner, acc.UseDeviceOp):
        value = value.owner.var
    return value


def _find_exclusive_entry_ops(construct: ComputeConstruct) -> list[Operation]:
    """Return the data entry ops that only `construct` uses, in program order."""
    clauses: set[Operation] = set(_get_privatizing_ops(construct))

    def is_construct_user(user: Operation) -> bool:
        is_exit_op = isinstance(user, DataExitOp) and user.parent is construct.parent
        return is_exit_op or user in clauses or construct.is_ancestor(user)

    exclusive_entries: set[Operation] = {
        operand.op
        for operand in get_data_operands(construct)
        if isinstance(operand, OpResult)
        and isinstance(operand.op, MappingOp)
        and operand.op.parent is construct.parent
        and all(is_construct_user(use.operation) for use in operand.uses)
    }
    return _sort_in_walk_order(exclusive_entries, construct, lambda op: op.prev_op)[::-1]


def _sort_in_walk_order(
    ops: Collection[Operation], start: Operation, get_next: Callable[[Operation], Operation | None]
) -> list[Operation]:
    """Return `ops` in the order in which a walk from `start` visits them."""
    ordered: list[Operation] = []
    op = get_next(start)
    while op is not None and len(ordered) < len(ops):
        if op in ops:
            ordered.append(op)
        op = get_next(op)
    if len(ordered) < len(ops):
        raise create_unsupported_error(
            start, "not yet implemented: a data clause that ends before its conditional construct"
        )
    return ordered


def _hoist_operands(exits: list[Operation], construct: ComputeConstruct) -> None:
    """Hoist above `construct` the ops after it that compute operands of `exits`."""
    needed = {operand.owner for op in exits for operand in op.operands}
    hoisted = []
    op = exits[-1] if exits else None
    while op is not None and op is not construct:
        if op in needed:
            if op.regions or not (isinstance(op, acc.DataBoundsOp) or get_memory_effects(op) == NO_EFFECTS):
                raise create_unsupported_error(
                    op, "not yet implemented: a data clause that depends on code after its construct"
                )
            needed.update(operand.owner for operand in op.operands)
            hoisted.append(op)
        op = op.prev_op
    move_ops(reversed(hoisted), Builder.before(construct))
