"""Memory interface implementations of `acc` ops."""

from xdsl.dialects import acc

from accforge.ir.dialects.acc import compute_ops, reduction_ops
from accforge.ir.dialects.acc.compute_ops import KernelEnvironmentOp
from accforge.ir.dialects.acc.data import get_var_name
from accforge.ir.dialects.acc.op_groups import CopyBackOp, DataConstruct, DataEntryOp, MappingOp, OffloadRegion
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.memory import NO_EFFECTS, AddressDerivation, MemoryEffects

# Ops that change runtime state, such as `acc.create` and `acc.wait`, are not registered: their effects are unknown.
_EffectFreeOp = (
    OffloadRegion
    | acc.LoopOp
    | acc.AtomicCaptureOp
    | acc.YieldOp
    | acc.TerminatorOp
    | acc.DataBoundsOp
    | acc.GetLowerboundOp
    | acc.GetUpperboundOp
    | acc.GetStrideOp
    | acc.GetExtentOp
    | acc.CacheOp
    | KernelEnvironmentOp
    | DataConstruct
    | compute_ops.OnDeviceOp
    | compute_ops.ParWidthOp
    | compute_ops.PredicateRegionOp
    | compute_ops.PrivateLocalOp
    | compute_ops.UnwrapPrivateOp
    | reduction_ops.ReductionInitOp
    | reduction_ops.ReductionCombineRegionOp
)


@memory.get_memory_effects.register
def _(op: _EffectFreeOp) -> MemoryEffects:
    return NO_EFFECTS


@memory.get_memory_effects.register
def _(op: acc.PrivateOp | compute_ops.PrivatizeOp | compute_ops.GpuSharedMemoryOp) -> MemoryEffects:
    return MemoryEffects(allocates=True)


@memory.get_memory_effects.register
def _(op: acc.FirstprivateOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.var,), allocates=True)


@memory.get_memory_effects.register
def _(op: acc.ReductionOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.var,), writes=(op.var,), allocates=True)


@memory.get_memory_effects.register
def _(op: acc.CopyinOp | acc.UpdateDeviceOp | acc.FirstprivateMapOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.var,), writes=(op.acc_var,))


@memory.get_memory_effects.register
def _(op: CopyBackOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.acc_var,), writes=(op.var,))


@memory.get_memory_effects.register
def _(op: acc.AtomicReadOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.x,), writes=(op.v,))


@memory.get_memory_effects.register
def _(op: acc.AtomicWriteOp) -> MemoryEffects:
    return MemoryEffects(writes=(op.x,))


@memory.get_memory_effects.register
def _(op: acc.AtomicUpdateOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.x,), writes=(op.x,))


@memory.get_memory_effects.register
def _(op: reduction_ops.ReductionCombineOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.src, op.dest), writes=(op.dest,))


@memory.get_memory_effects.register
def _(op: reduction_ops.ReductionAccumulateOp | reduction_ops.ReductionAccumulateArrayOp) -> MemoryEffects:
    return MemoryEffects(reads=(op.memref,), writes=(op.memref,))


@memory.get_address_derivation.register
def _(op: MappingOp) -> AddressDerivation:
    return AddressDerivation(op.var, is_complete_view=True)


@memory.get_address_derivation.register
def _(op: compute_ops.UnwrapPrivateOp) -> AddressDerivation:
    return AddressDerivation(op.handle, is_complete_view=True)


@memory.is_view.register
def _(op: compute_ops.UnwrapPrivateOp) -> bool:
    return True


@memory.get_variable_name.register
def _(op: DataEntryOp) -> str | None:
    return get_var_name(op) or None
