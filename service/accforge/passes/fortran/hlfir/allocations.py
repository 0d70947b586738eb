"""Descriptors that own heap memory."""

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import Embox, ShapeShift
from accforge.ir.dialects.fir.memory_ops import AllocMem
from accforge.ir.dialects.fir.variables import emit_base_address, emit_convert
from accforge.passes.fortran.hlfir.lowering import ArrayValue, LoweringState, emit_store
from accforge.passes.fortran.hlfir.views import ArrayView
from accforge.passes.utils.index_math import IndexBuilder


def emit_is_allocated(builder: Builder, box: SSAValue) -> SSAValue:
    return builder.emit_value(
        arith.CmpiOp(emit_convert(builder, emit_base_address(builder, box), INDEX), builder.emit_constant(0), "ne")
    )


def create_heap_box(
    state: LoweringState, builder: Builder, source: ArrayValue | SSAValue, prototype: SSAValue
) -> SSAValue:
    """Copy `source` to the heap, and return a box for the copy with the type of `prototype`."""
    data = t.get_data_type(prototype.type)
    if isinstance(source, SSAValue):
        storage = builder.emit_value(AllocMem.from_type(data))
        emit_store(builder, source, storage)
        return builder.emit_value(Embox.make(storage, to=prototype.type))
    copy = state.materialize_array(builder, source, t.get_scalar_type(data), heap=True)
    lower_bounds = [axis.lower for axis in (source if isinstance(source, ArrayView) else copy).axes]
    pairs = [
        IndexBuilder(builder).materialize(number)
        for pair in zip(lower_bounds, copy.extents, strict=True)
        for number in pair
    ]
    storage = emit_convert(builder, copy.base, t.HeapType.from_element(data))
    return builder.emit_value(Embox.make(storage, builder.emit_value(ShapeShift.from_values(pairs)), to=prototype.type))
