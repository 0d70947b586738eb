"""Emit a reduction of one value per thread, with the result in the leader thread or in all threads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

from xdsl.dialects import arith, memref, scf
from xdsl.dialects import complex as complex_ops
from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerType,
    UnrealizedConversionCastOp,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, SSAValue

from accforge.analysis.gpu_dims import VECTOR_DIM, WORKER_DIM
from accforge.analysis.thread_groups import MAX_THREADS_PER_BLOCK, WARP_SIZE, ThreadGroup, get_constant_width
from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ParDim
from accforge.ir.interfaces.types import get_type_bytes
from accforge.passes.gpu.gpu_primitives import (
    allocate_shared_array,
    build_leader_guard,
    emit_barrier,
    emit_id,
    get_dim_size,
)
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value
from accforge.passes.utils.predication import build_guard, emit_compare

CombineFunction = Callable[[Builder, SSAValue, SSAValue], SSAValue]


def has_block_barrier(thread_group: ThreadGroup, dims: Sequence[ParDim]) -> bool:
    """Whether `emit_all_reduce` is guaranteed to emit a barrier for all of `thread_group`."""
    widths = [get_constant_width(thread_group.region, dim) or 0 for dim in thread_group.dims if dim in dims]
    return thread_group.is_block and prod(widths) > WARP_SIZE


def can_shuffle(type_: Attribute) -> bool:
    return isinstance(type_, ComplexType) or get_type_bytes(type_) in (1, 2, 4, 8)


@dataclass(frozen=True)
class AllReduceConfig:
    # The participating threads. Their values differ along `dims` and are uniform along the other dimensions.
    thread_group: ThreadGroup
    dims: Sequence[ParDim]
    # If false, only the leader thread receives the result.
    broadcasts_result: bool
    # Whether the reduction may execute more than once.
    may_repeat: bool

    def guard_receivers(self, builder: Builder) -> Builder:
        return builder if self.broadcasts_result else build_leader_guard(builder, self.thread_group.dims)


def emit_all_reduce(
    builder: Builder, value: SSAValue, combine: CombineFunction, config: AllReduceConfig
) -> tuple[Builder, SSAValue]:
    """Return a builder for the threads that receive the result, and the reduced value."""
    thread_group = config.thread_group
    reduced_dims = [dim for dim in thread_group.dims if dim in config.dims]
    if not reduced_dims:
        return config.guard_receivers(builder), value
    math = IndexBuilder(builder)
    if len(reduced_dims) < len(thread_group.dims):
        assert reduced_dims == [WORKER_DIM]
        is_leader = emit_compare(builder, emit_id(builder, VECTOR_DIM), "eq", 0)
        workers = get_dim_size(builder, thread_group.region, WORKER_DIM)
        return _emit_shared_memory_reduce(
            builder, value, combine, config, is_leader, emit_id(builder, WORKER_DIM), workers
        )
    sizes = [get_dim_size(builder, thread_group.region, dim) for dim in reduced_dims]
    threads = reduce(math.multiply, sizes)
    if not thread_group.is_block or (get_static_value(threads) or MAX_THREADS_PER_BLOCK) <= WARP_SIZE:
        lanes = _cast_to_i32(math, threads)
        total = _emit_warp_reduce(builder, value, combine, lanes)
        return config.guard_receivers(builder), _emit_shuffle(builder, "idx", total, 0, lanes)[
            0
        ] if config.broadcasts_result else total
    thread: Index = emit_id(builder, reduced_dims[0])
    for dim, size in zip(reduced_dims[1:], sizes[1:], strict=True):
        thread = math.add(math.multiply(thread, size), emit_id(builder, dim))
    warp = math.divide(thread, WARP_SIZE)
    has_full_warps = (get_static_value(threads) or 1) % WARP_SIZE == 0
    lanes = _cast_to_i32(
        math,
        WARP_SIZE
        if has_full_warps
        else math.emit_min(math.subtract(threads, math.multiply(warp, WARP_SIZE)), WARP_SIZE),
    )
    partial = _emit_warp_reduce(builder, value, combine, lanes)
    is_leader = emit_compare(builder, math.materialize(math.emit_remainder(thread, WARP_SIZE)), "eq", 0)
    warps = math.divide(math.add(threads, WARP_SIZE - 1), WARP_SIZE)
    return _emit_shared_memory_reduce(builder, partial, combine, config, is_leader, math.materialize(warp), warps)


def _emit_warp_reduce(builder: Builder, value: SSAValue, combine: CombineFunction, lanes: SSAValue) -> SSAValue:
    """Reduce `value` with shuffles. Lane 0 holds the result."""
    for distance in (16, 8, 4, 2, 1):
        if distance < (get_static_value(lanes) or WARP_SIZE):
            other, is_valid_lane = _emit_shuffle(builder, "down", value, distance, lanes)
            combined = combine(builder, value, other)
            # In a full warp, values shuffled from out-of-range lanes never propagate to lane 0.
            value = (
                combined
                if get_static_value(lanes) == WARP_SIZE
                else builder.emit_value(arith.SelectOp(is_valid_lane, combined, value))
            )
    return value


def _emit_shared_memory_reduce(
    builder: Builder,
    value: SSAValue,
    combine: CombineFunction,
    config: AllReduceConfig,
    is_leader: SSAValue,
    slot: SSAValue,
    count: Index,
) -> tuple[Builder, SSAValue]:
    """Each leader stores `value` at index `slot` of a shared array of `count` (at most 32) elements, and the receivers
    reduce that array.
    """
    words = _split_into_words(builder, value)
    arrays = [allocate_shared_array(builder, word.type, get_static_value(count) or WARP_SIZE) for word in words]
    leader_builder = build_guard(builder, [is_leader])
    for word, array in zip(words, arrays, strict=True):
        leader_builder.insert(memref.StoreOp.get(word, array, [slot]))
    emit_barrier(builder, config.thread_group)
    receiver_builder = config.guard_receivers(builder)

    def load_partial(load_builder: Builder, index: SSAValue) -> SSAValue:
        return _join_words(
            load_builder, [load_builder.emit_value(memref.LoadOp.get(array, [index])) for array in arrays], value.type
        )

    first, one = load_partial(receiver_builder, receiver_builder.emit_constant(0)), receiver_builder.emit_constant(1)
    body = Block(arg_types=[INDEX, value.type])
    body_builder = Builder.at_end(body, builder.location)
    body_builder.insert(scf.YieldOp(combine(body_builder, body.args[1], load_partial(body_builder, body.args[0]))))
    total = receiver_builder.emit_value(
        scf.ForOp(one, IndexBuilder(receiver_builder).materialize(count), one, [first], body)
    )
    if config.may_repeat:  # the slots must be read before the next execution overwrites them
        emit_barrier(builder, config.thread_group)
    return receiver_builder, total


def _cast_to_i32(math: IndexBuilder, number: Index) -> SSAValue:
    constant = get_static_value(number)
    return (
        math.builder.cast_integer(math.materialize(number), i32)
        if constant is None
        else math.builder.emit_constant(constant, i32)
    )


def _emit_shuffle(
    builder: Builder, mode: str, value: SSAValue, offset: int, lanes: SSAValue
) -> tuple[SSAValue, SSAValue]:
    """Return the value of the source lane, and whether that lane is valid."""
    distance = builder.emit_constant(offset, i32)
    shuffles = [
        builder.insert(gpu.ShuffleOp(mode, word, distance, lanes)) for word in _split_into_words(builder, value)
    ]
    return _join_words(builder, [shuffle.result for shuffle in shuffles], value.type), shuffles[0].valid


def _split_into_words(builder: Builder, value: SSAValue) -> list[SSAValue]:
    """Convert `value` to the integer and float types that `gpu.shuffle` supports."""
    type_ = value.type
    if isinstance(type_, ComplexType):
        return [builder.emit_value(part(value)) for part in (complex_ops.ReOp, complex_ops.ImOp)]
    if type_ == i1:
        return [builder.emit_value(arith.ExtUIOp(value, i32))]
    if isinstance(type_, IndexType):
        return [builder.cast_integer(value, i64)]
    if isinstance(type_, IntegerType | AnyFloat):
        return [value]
    return [
        builder.emit_value(UnrealizedConversionCastOp.get([value], [IntegerType(8 * (get_type_bytes(type_) or 0))]))
    ]


def _join_words(builder: Builder, words: list[SSAValue], type_: Attribute) -> SSAValue:
    if isinstance(type_, ComplexType):
        return builder.emit_value(complex_ops.CreateOp(words[0], words[1], type_))
    if isinstance(type_, IntegerType | IndexType):
        return builder.cast_integer(words[0], type_)
    return words[0] if words[0].type == type_ else builder.emit_value(UnrealizedConversionCastOp.get(words, [type_]))
