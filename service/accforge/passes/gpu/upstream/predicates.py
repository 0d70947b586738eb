"""Choose the threads that run each `acc.predicate_region`, and put it under an `scf.if`."""

from collections.abc import Iterator

from xdsl.dialects import scf
from xdsl.ir import Operation

from accforge.analysis.gpu_dims import WORKER_DIM
from accforge.analysis.thread_groups import get_distributed_dims
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ParDim, PredicateRegionOp
from accforge.ir.dialects.acc.attributes import ACTIVE_PAR_DIMS
from accforge.ir.dialects.acc.op_groups import AtomicOp
from accforge.ir.op_utils import iter_child_ops
from accforge.passes.gpu.gpu_primitives import emit_id
from accforge.passes.gpu.upstream.combines import CombineOp, get_combining_dims
from accforge.passes.gpu.upstream.privatization import (
    ALL_THREAD_DIMS,
    AccumulateOp,
    Dims,
    get_active_dims,
    get_enclosing_loop_dims,
    iter_ancestors_in_region,
)
from accforge.passes.gpu.upstream.threads import ThreadInfo
from accforge.passes.utils.predication import build_guard, emit_compare, emit_conjunction
from accforge.passes.utils.region_utils import erase_op, move_ops


class PredicateLowering:
    """Splits the predicate regions until none is nested and all ops of a region need the same threads."""

    def __init__(self, thread_info: ThreadInfo) -> None:
        self.thread_info = thread_info
        # For each region, the dimensions along which only the first thread or block runs it.
        self.inactive_dims: dict[PredicateRegionOp, Dims] = {}
        for op in list(thread_info.region.walk()):
            if isinstance(op, PredicateRegionOp):
                self._assign_inactive_dims(op)
            elif isinstance(op, CombineOp) and not any(
                isinstance(outer, PredicateRegionOp) for outer in iter_ancestors_in_region(op)
            ):
                self._assign_inactive_dims(_wrap_in_predicate_region(op))

    def get_barrier_dims(self, op: PredicateRegionOp) -> Dims:
        """Return the dimensions of the threads that synchronize after `op`."""
        thread_info, thread_group = self.thread_info, self.thread_info.get_convergent_dims(op)
        if not thread_group & self.inactive_dims[op]:
            return frozenset()
        addresses = (
            access.address
            for access in thread_info.access_analysis.get_nested_accesses(op)
            if access.address is not None
        )
        return (
            thread_group
            if any(map(thread_info.privatization.is_private, addresses))
            else thread_group & self.inactive_dims[op]
        )

    def lower(self) -> None:
        for op, inactive_dims in self.inactive_dims.items():
            builder, thread_group = Builder.before(op), self.get_barrier_dims(op)
            ordered = sorted(inactive_dims, key=lambda dim: dim.order, reverse=True)
            comparisons = [emit_compare(builder, emit_id(builder, dim), "eq", 0) for dim in ordered]
            condition = [emit_conjunction(builder, reversed(comparisons))] if comparisons else []
            if _is_in_sequential_loop(op):  # other threads may still read the previous iteration's writes
                self.thread_info.emit_barrier(builder, thread_group)
            move_ops(op.region.block.ops, build_guard(builder, condition))
            self.thread_info.emit_barrier(builder, thread_group)
            erase_op(op)

    def _assign_inactive_dims(self, op: PredicateRegionOp) -> None:
        region, explicit_dims = self.thread_info.region, get_active_dims(op)
        required_dims = {
            effect_op: self._get_required_dims(effect_op) for effect_op in self._iter_side_effect_ops(op, op)
        }
        self._check_worker_predication(required_dims)
        needs_split = any(
            isinstance(effect_op, PredicateRegionOp | AccumulateOp | gpu.BarrierOp) for effect_op in required_dims
        )
        if needs_split or (
            explicit_dims is None and len({dims & self.thread_info.dims for dims in required_dims.values()}) > 1
        ):
            self._split_region(op, list(required_dims))
        elif explicit_dims is None:
            running_dims = next(iter(required_dims.values()), get_enclosing_loop_dims(op))
            self.inactive_dims[op] = (
                self.thread_info.dims | ALL_THREAD_DIMS.intersection(region.launch_dims)
            ) - running_dims
        else:
            launched = self.thread_info.dims.union(region.launch_dims) - {ParDim.SEQUENTIAL}
            self.inactive_dims[op] = launched - explicit_dims - get_enclosing_loop_dims(op)

    def _split_region(self, op: PredicateRegionOp, effect_ops: list[Operation]) -> None:
        """All threads follow the control flow, and each effect gets a region of its own."""
        move_ops(op.region.block.ops, Builder.before(op))
        for effect_op in effect_ops:
            if not isinstance(effect_op, PredicateRegionOp | AccumulateOp | gpu.BarrierOp):
                if any(result.first_use for result in effect_op.results):
                    raise create_unsupported_error(
                        effect_op, "not yet implemented: this result, for the threads that skip the op"
                    )
                wrapper = _wrap_in_predicate_region(effect_op)
                if ACTIVE_PAR_DIMS in op.attributes:
                    wrapper.attributes[ACTIVE_PAR_DIMS] = op.attributes[ACTIVE_PAR_DIMS]
                self._assign_inactive_dims(wrapper)
        erase_op(op)

    def _iter_side_effect_ops(self, op: Operation, outermost: PredicateRegionOp) -> Iterator[Operation]:
        """Yield the ops in `op` whose side effects are visible outside `outermost`."""
        for effect_op in iter_child_ops(op):
            writes = (
                access for access in self.thread_info.access_analysis.get_direct_accesses(effect_op) if access.is_write
            )
            if (
                isinstance(effect_op, PredicateRegionOp | CombineOp | AccumulateOp | AtomicOp | gpu.BarrierOp)
                or self.thread_info.access_analysis.callees.get_parallel_level(effect_op) is not ParDim.SEQUENTIAL
                or any(not access.storage.is_allocated_in(outermost) for access in writes)
            ):
                yield effect_op
            else:
                yield from self._iter_side_effect_ops(effect_op, outermost)

    def _get_required_dims(self, effect_op: Operation) -> Dims:
        """Return the dimensions along which every thread must run `effect_op`, for its own iteration, its private copy
        or a parallel routine call.
        """
        thread_info = self.thread_info
        if isinstance(effect_op, CombineOp):
            return get_combining_dims(effect_op, thread_info)
        level = thread_info.access_analysis.callees.get_parallel_level(effect_op)
        writes = [access for access in thread_info.access_analysis.get_all_accesses(effect_op) if access.is_write]
        private_dims = [
            frozenset() if access.address is None else thread_info.privatization.get_private_dims(access.address)
            for access in writes
        ]
        common_private_dims = thread_info.dims.intersection(*private_dims) if private_dims else frozenset()
        return (
            get_enclosing_loop_dims(effect_op)
            | common_private_dims
            | {dim for dim in ALL_THREAD_DIMS if dim.order <= level.order}
        )

    def _check_worker_predication(self, required_dims: dict[Operation, Dims]) -> None:
        if WORKER_DIM in self.thread_info.dims and any(
            isinstance(effect_op, CombineOp) and WORKER_DIM in dims for effect_op, dims in required_dims.items()
        ):
            for effect_op, dims in required_dims.items():
                if WORKER_DIM not in dims and not isinstance(effect_op, PredicateRegionOp):
                    message = "operations in the same predicate region require incompatible ThreadY predication"
                    raise create_unsupported_error(effect_op, message)


def _wrap_in_predicate_region(op: Operation) -> PredicateRegionOp:
    wrapper = Builder.before(op).insert(PredicateRegionOp())
    move_ops([op], Builder.at_end(wrapper.region.block, op.location))
    return wrapper


def _is_in_sequential_loop(op: Operation) -> bool:
    while (parent := op.parent_op()) is not None:
        if isinstance(parent, scf.ForOp | scf.WhileOp) or (
            isinstance(parent, scf.ParallelOp) and not get_distributed_dims(parent)
        ):
            return True
        op = parent
    return False
