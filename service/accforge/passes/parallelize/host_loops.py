"""Move a sequential loop around parallel nests, such as a time loop, from the device to the host."""

from xdsl.dialects import acc, scf
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Block, Operation, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.analysis.level_assignment import is_short_loop
from accforge.analysis.loop_tree import find_nested_loops, is_independent
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage
from accforge.analysis.thread_groups import MAX_THREADS_PER_BLOCK
from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds, get_loop_mode
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.dialects.acc.segments import set_segment
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import VariableTypeCategory, get_variable_model
from accforge.ir.op_utils import iter_child_ops
from accforge.passes.parallelize.host_transfer import materialize_operands_on_host
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.region_utils import erase_op, move_ops, replace_op


def is_time_loop(op: Operation, device_type: DeviceType) -> bool:
    """Whether `op` is a sequential loop that can run on the host, around a parallel nest large enough for a launch per
    iteration.
    """
    if isinstance(op, acc.LoopOp):
        has_clauses = (
            op.reduction_operands or op.firstprivate_operands or not all(map(_is_static_private, op.private_operands))
        )
        if has_clauses or len(op.step) != 1 or get_loop_mode(op, device_type) is not LoopParMode.SEQ:
            return False
    elif not isinstance(op, scf.ForOp) or "unsignedCmp" in op.properties:
        return False
    return (
        not op.results
        and len(op.regions[0].blocks) == 1
        and any(
            _has_gang_parallelism(child, device_type) or is_time_loop(child, device_type)
            for child in iter_child_ops(op)
        )
    )


def _has_gang_parallelism(op: Operation, device_type: DeviceType) -> bool:
    if not isinstance(op, acc.LoopOp) or not is_independent(op, device_type):
        return False
    return bool(find_nested_loops(op)) or not is_short_loop(op, MAX_THREADS_PER_BLOCK)


def _is_static_private(private: SSAValue) -> bool:
    model = get_variable_model(private.type)
    return (
        model is not None
        and isinstance(private.owner, acc.PrivateOp)
        and not private.owner.bounds
        and model.get_type_category(private) in (VariableTypeCategory.SCALAR, VariableTypeCategory.ARRAY)
        and model.get_static_bytes(private.type) is not None
    )


def move_loop_to_host(
    loop: Operation, construct: ComputeConstruct, access_analysis: MemoryAccessAnalysis
) -> Operation | None:
    """Turn a `construct` that contains only `loop` into a host loop around the construct.

    Return the host loop, or None on failure.
    """
    if isinstance(loop, acc.LoopOp):
        bounds, is_inclusive = (*loop.lowerbound, *loop.upperbound, *loop.step), get_inclusive_upper_bounds(loop)[0]
    else:
        bounds, is_inclusive = tuple(loop.operands), False
    if (host_bounds := materialize_operands_on_host(loop, bounds, construct, access_analysis)) is None:
        return None
    lower, upper, step = host_bounds
    math, terminator = IndexBuilder(Builder.before(construct)), scf.YieldOp()
    trip_count = math.materialize(math.emit_trip_count(lower, upper, step, inclusive=is_inclusive))
    host_loop = math.builder.insert(
        scf.ForOp(math.materialize(0), trip_count, math.materialize(1), [], Block([terminator], arg_types=[INDEX]))
    )
    host_loop.location = loop.location
    math, body = IndexBuilder(Builder.before(terminator)), loop.regions[0].block
    induction_value = math.materialize(math.add(math.multiply(host_loop.body.block.args[0], step), lower))
    if isinstance(loop, acc.LoopOp):
        _allocate_privates(loop, access_analysis)
    body.args[0].replace_all_uses_with(math.builder.cast_integer(induction_value, body.args[0].type))
    move_ops(list(body.ops)[:-1], Builder.before(loop))
    erase_op(loop)
    move_ops([construct], math.builder)
    return host_loop


def _allocate_privates(loop: acc.LoopOp, access_analysis: MemoryAccessAnalysis) -> None:
    for private in loop.private_operands:
        _forward_induction_variable(loop, private, access_analysis)
    privates = list(dict.fromkeys(loop.private_operands))
    set_segment(loop, "private_operands", ())
    for private in privates:
        model = get_variable_model(private.type)
        assert model is not None and isinstance(private.owner, Operation)
        replace_op(private.owner, [model.allocate_like(Builder.before(loop), private, get_source_name(private))])


def _forward_induction_variable(loop: acc.LoopOp, private: SSAValue, access_analysis: MemoryAccessAnalysis) -> None:
    """Forward the induction variable to its loads. flang keeps it in memory, and that store would need a launch per
    iteration.
    """
    variable, storage = loop.region.block.args[0], find_storage(private)
    accesses = [
        (access.op, memory.get_element_access(access.op))
        for access in access_analysis.get_nested_accesses(loop)
        if access.storage == storage
    ]
    if not accesses or access_analysis.may_escape(private):
        return
    (store, stored), *rest = accesses
    loads = [
        op
        for op, element_access in rest
        if element_access and not element_access.is_store and element_access.value.type == variable.type
    ]
    if stored and stored.value is variable and store.parent_op() is loop and len(loads) == len(rest):
        for load in loads:
            replace_op(load, [variable])
        erase_op(store)
