"""Lower `acc.reduction_accumulate` and its form for arrays. Afterwards the variable holds the total of its block."""

from xdsl.dialects import acc, arith, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, i64
from xdsl.ir import Block, Operation, SSAValue

from accforge.analysis.gpu_dims import VECTOR_DIM
from accforge.analysis.loop_mapping import needs_stride
from accforge.analysis.storage import iter_views
from accforge.analysis.thread_groups import THREAD_DIMS, ThreadGroup, get_distributed_dims, get_thread_dims
from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import PrivateLocalOp, ReductionAccumulateArrayOp, ReductionAccumulateOp
from accforge.ir.dialects.memref.access import ATOMIC_KINDS
from accforge.ir.interfaces import memory
from accforge.passes.gpu.gpu_primitives import build_leader_guard, emit_id
from accforge.passes.gpu.upstream.combines import (
    CombineOp,
    combine_atomically,
    has_multiple_blocks,
    require_scalar_model,
)
from accforge.passes.gpu.upstream.operators import ReductionEmitter
from accforge.passes.gpu.upstream.privatization import (
    ALL_THREAD_DIMS,
    AccumulateOp,
    Dims,
    find_root_values,
    get_enclosing_loop_dims,
    iter_ancestors_in_region,
)
from accforge.passes.gpu.upstream.threads import ThreadInfo, require_convergence
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.predication import emit_compare, emit_conjunction
from accforge.passes.utils.region_utils import erase_op


class AccumulateLowering:
    def __init__(self, thread_info: ThreadInfo) -> None:
        self.thread_info = thread_info
        self.privatization = thread_info.privatization
        self.totals: dict[SSAValue, SSAValue] = {}
        self._combines: dict[SSAValue, list[CombineOp]] = {}
        for op in thread_info.region.walk():
            if isinstance(op, CombineOp):
                self._combines.setdefault(self.privatization.get_variable(op.src), []).append(op)

    def lower(self, op: AccumulateOp) -> None:
        if isinstance(op, ReductionAccumulateOp):
            self._lower_scalar(op)
        elif self.privatization.is_private(op.memref) and not self._get_reduction_dims(
            op
        ) & self.privatization.get_private_dims(op.memref):
            self._make_updates_atomic(op)
        else:
            self._lower_array(op)
        erase_op(op)

    def _get_reduction_dims(self, op: AccumulateOp) -> Dims:
        """Return the thread dimensions to reduce across, except those that an outer reduction still covers."""
        outer_dims = [
            self.privatization.get_reduction_dims(combine.dest)
            & self.privatization.get_private_dims(combine.dest)
            & self.privatization.get_private_dims(op.memref)
            for combine in self._combines.get(self.privatization.get_variable(op.memref), ())
        ]
        return self.thread_info.dims.intersection(op.par_dims.data).difference(*outer_dims)

    def _get_group_dims(self, op: AccumulateOp) -> Dims:
        return (self.thread_info.dims - get_enclosing_loop_dims(op)) | self._get_reduction_dims(op)

    def _emit_total(self, builder: Builder, op: AccumulateOp, value: SSAValue) -> SSAValue:
        thread_info, operator, dims, thread_group = (
            self.thread_info,
            ReductionEmitter(op, op.kind),
            self._get_reduction_dims(op),
            self._get_group_dims(op),
        )
        if not dims and thread_info.dims:
            return value
        require_convergence(thread_info, op, thread_group)
        if thread_group != thread_info.dims and dims != {VECTOR_DIM}:
            raise create_unsupported_error(
                op, "not yet implemented: a reduction across workers inside another thread loop"
            )
        whole_block = (
            thread_group == thread_info.dims
            and ThreadGroup(thread_info.region, get_thread_dims(thread_info.region)).is_block
        )
        if whole_block and (redundant_dims := [dim for dim in THREAD_DIMS if dim in thread_group - dims]):
            # Along these, all threads hold the same value, which must count once.
            is_first = emit_conjunction(
                builder, [emit_compare(builder, emit_id(builder, dim), "eq", 0) for dim in redundant_dims]
            )
            value = builder.emit_value(arith.SelectOp(is_first, value, operator.emit_identity(builder, value.type)))
        return operator.emit_group_reduce(builder, value, whole_block=whole_block)

    def _guard_single_writer(self, builder: Builder, op: AccumulateOp) -> Builder:
        """Return a builder in which one thread per copy stores the total. The other threads wait at a barrier."""
        shared_dims = self._get_group_dims(op) - self.privatization.get_private_dims(op.memref)
        guarded = build_leader_guard(builder, [dim for dim in THREAD_DIMS if dim in shared_dims])
        if shared_dims:
            self.thread_info.emit_barrier(
                builder, self._get_group_dims(op) - self.thread_info.divergence.get_control_divergence(op)
            )
        return guarded

    def _lower_scalar(self, op: ReductionAccumulateOp) -> None:
        builder, operator, variable = (
            Builder.before(op),
            ReductionEmitter(op, op.kind),
            self.privatization.get_variable(op.memref),
        )
        model, total = require_scalar_model(operator, op.memref), self._emit_total(builder, op, op.value)
        is_global = not self.privatization.is_private(op.memref)
        spans_blocks = any(dim.is_block for dim in op.par_dims.data)
        combines = self._combines.get(variable, [])
        if is_global and combines and (spans_blocks or has_multiple_blocks(self.thread_info.region)):
            if not all(self._is_in_scope_at(op, combine) for combine in combines):
                raise create_unsupported_error(
                    op, "not yet implemented: a repeated reduction into memory that all gangs share"
                )
            self.totals[variable] = total
        elif is_global and spans_blocks:
            combine_atomically(self._guard_single_writer(builder, op), operator, total, op.memref)
        else:
            model.emit_store(self._guard_single_writer(builder, op), total, op.memref)

    def _is_in_scope_at(self, op: Operation, user: Operation) -> bool:
        """Whether a value defined at `op` is in scope at `user` after the loops over GPU dimensions are removed."""
        region = self.thread_info.region
        return all(
            isinstance(loop, scf.ParallelOp)
            and len(get_distributed_dims(loop)) == 1
            and not needs_stride(loop, 0, region)
            for loop in iter_ancestors_in_region(op)
            if not loop.is_ancestor(user)
        )

    def _lower_array(self, op: ReductionAccumulateArrayOp) -> None:
        array, bounds = op.memref, op.bounds.owner
        if not isinstance(array.type, MemRefType) or not isinstance(bounds, acc.DataBoundsOp):
            raise create_unsupported_error(
                op, "not yet implemented: reducing an array that is not a memref with 'acc.bounds'"
            )
        is_thread_private = self.privatization.get_private_dims(array) == ALL_THREAD_DIMS
        if (
            is_thread_private
            and isinstance(array.owner, PrivateLocalOp)
            and not self._is_initialized(array, excluded_op=op)
        ):
            _fill_with_identity(Builder.after(array.owner), array, ReductionEmitter(op, op.kind))
        builder = _build_for_loop(Builder.before(op), *_emit_loop_bounds(Builder.before(op), bounds))
        indices = _delinearize_index(builder, array, builder.block.args[0])
        total = self._emit_total(builder, op, builder.emit_value(memref.LoadOp.get(array, indices)))
        self._guard_single_writer(builder, op).insert(memref.StoreOp.get(total, array, indices))

    def _is_initialized(self, array: SSAValue, excluded_op: Operation) -> bool:
        """Whether an op other than `excluded_op` initializes `array`, by a store that is not a read-modify-write."""
        users = [use.operation for view in iter_views(array) for use in view.uses if use.operation is not excluded_op]
        return any(isinstance(user, memref.StoreOp) and _match_update(user) is None for user in users)

    def _make_updates_atomic(self, op: ReductionAccumulateArrayOp) -> None:
        """The threads share the array, so it holds their total if no update gets lost."""
        private_dims = self.privatization.get_private_dims(op.memref)
        views = [view for root in find_root_values(op.memref) for view in iter_views(root)]
        for user in [use.operation for view in views for use in view.uses]:
            stored = memory.get_element_access(user)
            if stored is None or not stored.is_store:
                continue
            conflicting_dims = (
                (get_enclosing_loop_dims(user) & self.thread_info.dims)
                - private_dims
                - _get_subscript_dims(stored.indices)
            )
            if not conflicting_dims:
                continue
            update = _match_update(user) if isinstance(user, memref.StoreOp) else None
            if (
                update is not None
                and (kind := update[0].name.removeprefix("arith.").replace("si", "s").replace("ui", "u"))
                in ATOMIC_KINDS
            ):
                combining, load, other = update
                Builder.before(user).insert(
                    memref.AtomicRMWOp.build(
                        operands=[other, stored.address, stored.indices],
                        properties={"kind": IntegerAttr(ATOMIC_KINDS.index(kind), i64)},
                        result_types=[other.type],
                    )
                )
                for dead in (user, combining, load):
                    if not any(result.first_use for result in dead.results):
                        erase_op(dead)
            elif not isinstance(stored.value.owner, arith.ConstantOp):
                raise create_unsupported_error(
                    user, "not yet implemented: this update of a reduction array that threads share"
                )


def _get_subscript_dims(indices: tuple[SSAValue, ...]) -> Dims:
    """The thread dimensions whose loop variable is a subscript, so that their threads use different elements."""
    loops = [(index.owner.parent_op(), index) for index in indices if isinstance(index.owner, Block)]
    return ALL_THREAD_DIMS.intersection(
        dim
        for loop, _ in loops
        if loop is not None and len(get_distributed_dims(loop)) == 1
        for dim in get_distributed_dims(loop)
    )


def _match_update(store: memref.StoreOp) -> tuple[Operation, Operation, SSAValue] | None:
    """For `a[i] = a[i] (op) value`: the op, the load and the value."""
    combining = store.value.owner
    if not isinstance(combining, Operation) or len(combining.operands) != 2:
        return None
    for old, other in (combining.operands, reversed(combining.operands)):
        load = old.owner
        if isinstance(load, memref.LoadOp) and load.memref is store.memref and load.indices == store.indices:
            return combining, load, other
    return None


def _emit_loop_bounds(builder: Builder, bounds: acc.DataBoundsOp) -> tuple[SSAValue, SSAValue, SSAValue]:
    math = IndexBuilder(builder)
    lower, step = math.materialize(bounds.lowerbound or 0), math.materialize(bounds.stride or 1)
    if bounds.extent is not None:
        span = builder.emit_value(arith.MuliOp(math.materialize(bounds.extent), step))
        return lower, builder.emit_value(arith.AddiOp(lower, span)), step
    assert bounds.upperbound is not None
    return lower, math.materialize(math.add(bounds.upperbound, 1)), step


def _build_for_loop(builder: Builder, lower: SSAValue, upper: SSAValue, step: SSAValue) -> Builder:
    terminator = scf.YieldOp()
    builder.insert(scf.ForOp(lower, upper, step, [], Block([terminator], arg_types=[INDEX])))
    return Builder.before(terminator)


def _get_shape(array: SSAValue) -> tuple[int, ...]:
    assert isinstance(array.type, MemRefType)
    return array.type.get_shape()


def _emit_dim_size(builder: Builder, array: SSAValue, axis: int) -> SSAValue:
    size = _get_shape(array)[axis]
    if size == DYNAMIC_INDEX:
        return builder.emit_value(memref.DimOp(array, builder.emit_constant(axis)))
    return builder.emit_constant(size)


def _delinearize_index(builder: Builder, array: SSAValue, linear_index: SSAValue) -> list[SSAValue]:
    rank = len(_get_shape(array))
    if rank == 1:
        return [linear_index]
    indices: list[SSAValue] = []
    for axis in reversed(range(rank)):
        size = _emit_dim_size(builder, array, axis)
        indices.insert(0, builder.emit_value(arith.RemUIOp(linear_index, size)))
        if axis:
            linear_index = builder.emit_value(arith.DivUIOp(linear_index, size))
    return indices


def _fill_with_identity(builder: Builder, array: SSAValue, operator: ReductionEmitter) -> None:
    assert isinstance(array.type, MemRefType)
    identity = operator.emit_identity(builder, array.type.element_type)
    indices: list[SSAValue] = []
    for axis in range(len(_get_shape(array))):
        builder = _build_for_loop(
            builder, builder.emit_constant(0), _emit_dim_size(builder, array, axis), builder.emit_constant(1)
        )
        indices.append(builder.block.args[0])
    builder.insert(memref.StoreOp.get(identity, array, indices))
