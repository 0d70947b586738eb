"""Map the clauses of a construct or a loop to GPU dimensions."""

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.device_code import is_offload_region
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.acc import ComputeRegionOp, ParDim
from accforge.ir.dialects.acc.attributes import SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.device_types import NUM_GANGS, NUM_WORKERS, VECTOR_LENGTH, select_device_type
from accforge.ir.dialects.acc.loops import get_loop_levels, get_loop_mode
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.interfaces.memory import get_integer_cast_source

GANG_DIMS = (ParDim.BLOCK_X, ParDim.BLOCK_Y, ParDim.BLOCK_Z)
WORKER_DIM = ParDim.THREAD_Y
VECTOR_DIM = ParDim.THREAD_X

_SIZE_CLAUSES = ((NUM_GANGS, GANG_DIMS), (NUM_WORKERS, (WORKER_DIM,)), (VECTOR_LENGTH, (VECTOR_DIM,)))


def get_constant_through_casts(value: SSAValue) -> int | None:
    while isinstance(value, OpResult) and (source := get_integer_cast_source(value.op)) is not None:
        value = source
    return get_constant_int(value)


def get_launch_sizes(construct: ComputeConstruct, device_type: DeviceType) -> dict[ParDim, SSAValue]:
    """Return the sizes in the clauses of `construct`. Any size for `device_type` overrides all the default ones."""
    matched_type = select_device_type(
        [clause_type for clause, _ in _SIZE_CLAUSES for clause_type in clause.get_all_types(construct)], device_type
    )
    return {
        dim: size
        for clause, dims in _SIZE_CLAUSES
        for dim, size in zip(dims, clause.get_exact_values(construct, matched_type), strict=False)
    }


def _is_device_scope(op: Operation) -> bool:
    return is_offload_region(op) or op.name == "gpu.module" or SPECIALIZED_ROUTINE in op.attributes


def find_device_scope(op: Operation) -> Operation | None:
    """The nearest offloaded region, device routine or `gpu.module` around `op`. None in host code."""
    scope = op.parent_op()
    while scope is not None and not _is_device_scope(scope):
        scope = scope.parent_op()
    return scope


def has_one_thread(scope: Operation, device_type: DeviceType) -> bool:
    """Whether a device scope runs with one gang, one worker and one lane, as `serial` does."""
    if isinstance(scope, acc.ParallelOp | acc.KernelsOp):
        sizes = get_launch_sizes(scope, device_type)
        has_all_sizes = {GANG_DIMS[0], WORKER_DIM, VECTOR_DIM} <= sizes.keys()
        return has_all_sizes and all(get_constant_through_casts(size) == 1 for size in sizes.values())
    if isinstance(scope, ComputeRegionOp):
        return bool(scope.launch_args) and scope.is_effectively_serial()
    routine = scope.attributes.get(SPECIALIZED_ROUTINE)
    if isinstance(routine, acc.SpecializedRoutineAttr):
        return routine.level.data is acc.ParLevel.SEQ
    return isinstance(scope, acc.SerialOp)


def get_loop_dims(loop: acc.LoopOp, device_type: DeviceType) -> list[ParDim]:
    """Return the dimensions that `loop` is distributed over, outermost first. Empty if it has none or is host code."""
    scope = find_device_scope(loop)
    if scope is None:
        return []
    if get_loop_mode(loop, device_type) is LoopParMode.SEQ or has_one_thread(scope, device_type):
        return [ParDim.SEQUENTIAL]
    levels = get_loop_levels(loop, device_type)
    dims = [get_gang_dim(loop, levels.gang_dim)] if levels.gang else []
    return dims + [WORKER_DIM] * levels.worker + [VECTOR_DIM] * levels.vector


def get_gang_dim(loop: acc.LoopOp, dim: SSAValue | None) -> ParDim:
    number = 1 if dim is None else get_constant_through_casts(dim)
    if number is None or not 1 <= number <= len(GANG_DIMS):
        raise create_input_error(loop, "the 'dim' of a gang clause must be the constant 1, 2 or 3")
    return GANG_DIMS[number - 1]
