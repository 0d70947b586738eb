"""The array constructors that flang leaves to its runtime, such as those that hold arrays."""

from xdsl.ir import SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import Embox
from accforge.ir.dialects.fir.memory_ops import FreeMem, Load, Store
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import ZeroBits
from accforge.ir.dialects.fir.variables import emit_base_address, emit_convert
from accforge.passes.fortran.hlfir.expressions import require_copyable
from accforge.passes.fortran.hlfir.loops import Values, build_element_loops
from accforge.passes.fortran.hlfir.lowering import LoweringState, emit_store, erase_op
from accforge.passes.fortran.hlfir.rearranging import emit_element_count, linearize_positions
from accforge.passes.fortran.hlfir.runtime_calls import (
    get_array_argument,
    register_runtime_call,
    store_heap_box,
    strip_type_erasure,
)
from accforge.passes.fortran.hlfir.views import ArrayView, create_whole_view
from accforge.passes.utils.index_math import Index, IndexBuilder


@register_runtime_call("InitArrayConstructorVector", 5)
def _lower_init_constructor(state: LoweringState, op: Call, builder: Builder) -> None:
    """Replace the runtime's constructor state by a counter of the elements appended so far."""
    box_address = strip_type_erasure(op.arguments[1])
    require_copyable(state, op, box_address.type)
    stored = op.prev_op
    while stored is not None and not (isinstance(stored, Store) and stored.memref is box_address):
        stored = stored.prev_op
    box = stored and stored.value.owner
    if not isinstance(box, Embox):
        raise state.create_unsupported_error(op, "an array constructor whose result is defined by an unsupported op")
    is_preallocated = not isinstance(box.memref.owner, ZeroBits)
    state.constructors[op.arguments[0]] = (
        box_address,
        create_whole_view(builder, box.memref, box.shape) if is_preallocated else None,
    )
    emit_store(builder, builder.emit_constant(0), _get_counter_address(builder, op))
    erase_op(op)


def _get_counter_address(builder: Builder, op: Call) -> SSAValue:
    return emit_convert(builder, strip_type_erasure(op.arguments[0]), t.RefType.from_element(INDEX))


@register_runtime_call("PushArrayConstructor(Value|SimpleScalar)", 2)
def _lower_push_value(state: LoweringState, op: Call, builder: Builder) -> None:
    if op.arguments[0] not in state.constructors:
        return
    box_address, result = state.constructors[op.arguments[0]]
    values, counter = get_array_argument(state, op, op.arguments[1], builder, ()), _get_counter_address(builder, op)
    current_length, arithmetic = builder.emit_value(Load.from_address(counter)), IndexBuilder(builder)
    length = arithmetic.add(current_length, emit_element_count(arithmetic, values.extents))
    target = result or _grow_buffer(state, op, builder, box_address, current_length, length)

    def append_element(inner: Builder, positions: Values) -> None:
        inner_math = IndexBuilder(inner)
        target_index = inner_math.add(
            inner_math.add(current_length, 1), linearize_positions(inner_math, positions, values.extents)
        )
        emit_store(inner, values.emit_element(inner, positions), target.emit_address(inner, [target_index]))

    build_element_loops(builder, values.extents, append_element)
    emit_store(builder, arithmetic.materialize(length), counter)
    erase_op(op)


def _grow_buffer(
    state: LoweringState, op: Call, builder: Builder, box_address: SSAValue, current_length: Index, length: Index
) -> ArrayView:
    box = builder.emit_value(Load.from_address(box_address))
    old, new = (
        state.get_view(op, box, builder),
        state.allocate_temporary(builder, [length], t.get_scalar_type(box.type), heap=True),
    )
    build_element_loops(
        builder,
        [current_length],
        lambda inner, indices: emit_store(inner, old.emit_element(inner, indices), new.emit_address(inner, indices)),
    )
    builder.insert(FreeMem.make(emit_base_address(builder, box)))
    store_heap_box(builder, new.base, length, box_address)
    return new
