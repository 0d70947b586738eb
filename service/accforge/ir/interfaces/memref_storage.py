"""The storage layout interfaces for memrefs."""

from collections.abc import Sequence

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, SymbolRefAttr, UnrealizedConversionCastOp
from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.interfaces.storage import (
    ArgumentComponent,
    Dimension,
    PointerArgument,
    StorageLayout,
    StorageModel,
    emit_global_address,
    get_storage_model,
    unpack_kernel_argument,
)
from accforge.ir.interfaces.types import get_type_bytes
from accforge.ir.locations import get_source_position

_WORD_BYTES = 8


def get_element_bytes(builder: Builder, type_: MemRefType) -> int:
    element = type_.element_type
    # A descriptor is a pointer and an offset, then a size and a stride for each dimension.
    size = 2 * _WORD_BYTES * (1 + len(element.shape)) if isinstance(element, MemRefType) else get_type_bytes(element)
    if size is None or type_.get_strides() is None:
        message = f"the runtime does not support '{type_}': it requires a sized element type and a strided layout"
        raise CompileError("unsupported", Diagnostic("error", message, get_source_position(builder.location)))
    return size


def build_memref_at_address(
    builder: Builder,
    type_: MemRefType,
    base: SSAValue,
    offset: SSAValue,
    sizes: Sequence[SSAValue],
    strides: Sequence[SSAValue],
) -> SSAValue:
    """Build a memref of `type_` at address `base`. Static parts of `type_` override `offset`, `sizes` and `strides`."""
    scalar_type = MemRefType(type_.element_type, [], memory_space=type_.memory_space)
    pointer = builder.emit_value(UnrealizedConversionCastOp.get([base], [scalar_type]))
    shape = [
        dynamic_value if size == DYNAMIC_INDEX else size
        for size, dynamic_value in zip(type_.get_shape(), sizes, strict=True)
    ]
    mixed_strides = [
        dynamic_value if static_stride is None else static_stride
        for static_stride, dynamic_value in zip(type_.get_strides() or (), strides, strict=True)
    ]
    start = offset if (static_offset := type_.get_offset()) is None else static_offset
    return builder.emit_value(memref.ReinterpretCastOp.from_dynamic(pointer, [start], shape, mixed_strides, type_))


def _get_memref_type(variable: SSAValue) -> MemRefType:
    assert isinstance(variable.type, MemRefType)
    return variable.type


def _emit_base_address(builder: Builder, variable: SSAValue) -> SSAValue:
    return builder.emit_value(memref.ExtractAlignedPointerAsIndexOp.get(variable))


class _MemRefStorage(StorageModel):
    def emit_layout(self, builder: Builder, variable: SSAValue) -> StorageLayout:
        element_size = builder.emit_constant(get_element_bytes(builder, _get_memref_type(variable)))
        layout = builder.insert(memref.ExtractStridedMetaDataOp(variable))
        address = _emit_base_address(builder, variable)
        if _get_memref_type(variable).get_offset() != 0:
            address = builder.emit_value(
                arith.AddiOp(address, builder.emit_value(arith.MuliOp(layout.offset, element_size)))
            )
        strides = [builder.emit_value(arith.MuliOp(stride, element_size)) for stride in layout.strides]
        return StorageLayout(
            address, element_size, [*map(Dimension, layout.sizes, strides, strict=False)][::-1], has_exact_extents=True
        )

    def rebase_variable(self, builder: Builder, variable: SSAValue, address: SSAValue) -> SSAValue:
        layout = builder.insert(memref.ExtractStridedMetaDataOp(variable))
        if _get_memref_type(variable).get_offset() != 0:
            element_size = builder.emit_constant(get_element_bytes(builder, _get_memref_type(variable)))
            address = builder.emit_value(
                arith.SubiOp(address, builder.emit_value(arith.MuliOp(layout.offset, element_size)))
            )
        return build_memref_at_address(
            builder, _get_memref_type(variable), address, layout.offset, layout.sizes, layout.strides
        )

    def is_pointer_variable(self, type_: Attribute) -> bool:
        return isinstance(type_, MemRefType) and not type_.shape and isinstance(type_.element_type, MemRefType)

    def is_implicitly_dereferenced(self, type_: Attribute) -> bool:
        return False

    def create_pointer_variable(self, builder: Builder, target: SSAValue, type_: Attribute) -> SSAValue:
        pointer_variable = builder.emit_value(memref.AllocaOp.build(operands=[[], []], result_types=[type_]))
        builder.insert(memref.StoreOp.get(target, pointer_variable, []))
        return pointer_variable


_MODEL = _MemRefStorage()
get_storage_model.register(MemRefType, lambda _: _MODEL)


@unpack_kernel_argument.register(MemRefType)
def _unpack_descriptor(type_: MemRefType, builder: Builder, value: SSAValue) -> Sequence[ArgumentComponent]:
    get_element_bytes(builder, type_)
    layout = builder.insert(memref.ExtractStridedMetaDataOp(value))
    return [PointerArgument(_emit_base_address(builder, value)), layout.offset, *layout.sizes, *layout.strides]


@emit_global_address.register
def _emit_global_address(definition: memref.GlobalOp, builder: Builder, symbol: SymbolRefAttr) -> SSAValue:
    return builder.emit_value(memref.GetGlobalOp(symbol, definition.type))
