"""Move storage and values of a compute construct to the host, so that several launches can share them."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import acc
from xdsl.dialects.acc import DataClause
from xdsl.ir import Attribute, Block, Operation, SSAValue

from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import may_overlap
from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.acc.data import create_data_entry, create_data_exit
from accforge.ir.dialects.acc.device_types import ASYNC, set_device_types
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, PrivatizingOp
from accforge.ir.dialects.acc.segments import extend_segment, get_segment, set_segment
from accforge.ir.interfaces.types import VariableModel, get_address_type, get_variable_model
from accforge.ir.walk import walk_ops
from accforge.passes.parallelize.host_values import HostValueEvaluator
from accforge.passes.utils.recipes import PRIVATIZING_SEGMENTS, get_privatizing_operands


def compute_backward_slice(ops: Iterable[Operation], block: Block) -> set[Operation]:
    """Return `ops` and the ops of `block` that they transitively depend on."""
    slice_ops = set(ops)
    pending = list(slice_ops)
    while pending:
        used = {operand.owner for nested in walk_ops(pending.pop()) for operand in nested.operands}
        new_ops = [op for op in used if isinstance(op, Operation) and op.parent is block and op not in slice_ops]
        slice_ops.update(new_ops)
        pending += new_ops
    return slice_ops


def clone_construct_with_ops(
    construct: ComputeConstruct, ops: Sequence[Operation], copies: dict[SSAValue, SSAValue]
) -> ComputeConstruct:
    """Insert before `construct` a construct with the same clauses, whose body holds clones of `ops`."""
    builder, terminator = Builder.before(construct), construct.region.block.last_op
    assert terminator is not None
    used = {operand for op in ops for nested in walk_ops(op) for operand in nested.operands}
    for clause in dict.fromkeys(private.owner for private in get_privatizing_operands(construct)):
        if isinstance(clause, PrivatizingOp) and clause.acc_var in used:
            builder.insert(clause.clone(copies))
    new_construct = construct.clone_without_regions()
    for name in PRIVATIZING_SEGMENTS:
        set_segment(
            new_construct, name, (copies[private] for private in get_segment(construct, name) if private in copies)
        )
    new_construct.region.add_block(Block([op.clone(copies) for op in (*ops, terminator)]))
    return builder.insert(new_construct)


def allocate_variable(builder: Builder, type_: Attribute) -> tuple[SSAValue, VariableModel]:
    """Allocate storage for one value of `type_`."""
    prototype = Block(arg_types=[get_address_type(type_)]).args[0]
    model = get_variable_model(prototype.type)
    assert model is not None
    return model.allocate_like(builder, prototype), model


def create_on_device(
    variable: SSAValue, construct: ComputeConstruct, enclosed_op: Operation, *, copy_out: bool
) -> SSAValue:
    """Map the host `variable` for `construct` for the duration of `enclosed_op`. Return its device address."""
    builder, model = Builder.before(enclosed_op), get_variable_model(variable.type)
    assert model is not None
    clause = DataClause.ACC_COPYOUT if copy_out else DataClause.ACC_CREATE
    bounds = model.emit_implicit_bounds(builder, variable)
    entry = builder.insert(create_data_entry(acc.CreateOp, variable, clause=clause, implicit=True, bounds=bounds))
    ASYNC.set_groups(entry, ASYNC.get_groups(construct))
    set_device_types(entry, "asyncOnly", ASYNC.get_keyword_only_types(construct))
    Builder.after(enclosed_op).insert(
        create_data_exit(acc.CopyoutOp, entry) if copy_out else create_data_exit(acc.DeleteOp, entry)
    )
    extend_segment(construct, "data_clause_operands", [entry.acc_var])
    return entry.acc_var


def materialize_operands_on_host(
    user: Operation, values: Sequence[SSAValue], construct: ComputeConstruct, access_analysis: MemoryAccessAnalysis
) -> list[SSAValue] | None:
    """Compute before `construct` the exact `values` that `user` will read. Return None if that is impossible.

    Values that depend on device memory need a separate kernel launch.
    """
    block = construct.region.block
    backward_slice = compute_backward_slice(
        (op for value in values if isinstance(op := value.owner, Operation) and op.parent is block), block
    )
    slice_accesses = [access for op in backward_slice for access in access_analysis.get_all_accesses(op)]
    host = HostValueEvaluator(construct, access_analysis)
    if not slice_accesses and all(map(host.can_compute, values)):
        return [*map(host.compute, values)]
    ops = list(block.ops)
    earlier_writes = (
        access for op in ops[: ops.index(user)] for access in access_analysis.get_all_accesses(op) if access.is_write
    )
    is_stale = any(may_overlap(write.storage, access.storage) for write in earlier_writes for access in slice_accesses)
    if is_stale or ASYNC.get_all_types(construct) or any(access.is_write for access in slice_accesses):
        return None
    copies: dict[SSAValue, SSAValue] = {}
    new_construct, host_values = (
        clone_construct_with_ops(construct, [op for op in ops if op in backward_slice], copies),
        list[SSAValue](),
    )
    terminator = new_construct.region.block.last_op
    assert terminator is not None
    for value in values:
        if value not in copies or get_constant_int(value) is not None:
            host_values.append(host.compute(value))
            continue
        variable, model = allocate_variable(Builder.before(new_construct), value.type)
        model.emit_store(
            Builder.before(terminator),
            copies[value],
            create_on_device(variable, new_construct, new_construct, copy_out=True),
        )
        host_values.append(model.emit_load(Builder.before(construct), variable))
    return host_values
