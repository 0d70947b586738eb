"""Interface implementations of `gpu` ops, and the SSA names that MLIR gives their results."""

from xdsl.ir import Operation

from accforge.ir.dialects.gpu.collective import ShuffleOp, YieldOp
from accforge.ir.dialects.gpu.device import DynamicSharedMemoryOp
from accforge.ir.dialects.gpu.functions import ReturnOp
from accforge.ir.dialects.gpu.host import AllocOp, DeallocOp, MemcpyOp, MemsetOp
from accforge.ir.dialects.gpu.ids import DimensionOp, IdOp
from accforge.ir.dialects.gpu.launch import LaunchOp, TerminatorOp
from accforge.ir.interfaces.memory import NO_EFFECTS, Allocation, MemoryEffects, get_allocation, get_memory_effects
from accforge.ir.overrides import RESULT_NAMES

# Barriers, shuffles, reductions and printing keep the default, unknown effects, so no pass moves or erases them.


@get_memory_effects.register(IdOp | DynamicSharedMemoryOp | LaunchOp | TerminatorOp | ReturnOp | YieldOp)
def _get_no_effects(op: Operation) -> MemoryEffects:
    return NO_EFFECTS


@get_memory_effects.register
def _get_alloc_effects(op: AllocOp) -> MemoryEffects:
    return MemoryEffects(allocates=True)


@get_memory_effects.register
def _get_dealloc_effects(op: DeallocOp) -> MemoryEffects:
    return MemoryEffects(frees=(op.memref,))


@get_memory_effects.register
def _get_memcpy_effects(op: MemcpyOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.src,), writes=(op.dst,))


@get_memory_effects.register
def _get_memset_effects(op: MemsetOp) -> MemoryEffects:
    return MemoryEffects(writes=(op.dst,))


@get_allocation.register
def _get_gpu_allocation(op: AllocOp) -> Allocation:
    return Allocation(on_heap=True)


@RESULT_NAMES.register(*(op.name for op in DimensionOp.__subclasses__()))
def _get_dimension_result_names(op: DimensionOp) -> list[str]:
    return [f"{op.name.removeprefix('gpu.')}_{op.dimension.data}"]


@RESULT_NAMES.register(ShuffleOp.name)
def _get_shuffle_result_names(op: ShuffleOp) -> list[str]:
    return ["shuffleResult", "valid"]


@RESULT_NAMES.register(AllocOp.name)
def _get_alloc_result_names(op: AllocOp) -> list[str]:
    return ["memref", "asyncToken"][: len(op.results)]
