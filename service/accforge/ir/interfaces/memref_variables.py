"""Memrefs as OpenACC variables, and the sizes of the builtin types."""

from math import prod
from typing import cast

from xdsl.dialects import acc, arith, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ComplexType,
    FixedBitwidthType,
    Float32Type,
    Float64Type,
    IndexType,
    IntegerType,
    MemRefType,
    NoneAttr,
    StringAttr,
    UnrankedMemRefType,
    VectorType,
)
from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.interfaces.types import VariableModel, VariableTypeCategory, get_type_bytes, get_variable_model
from accforge.ir.locations import get_source_position

_INDEX_BYTES = 8


def _round_up_to_power_of_two(size: int) -> int:
    return 1 << max(size - 1, 0).bit_length()


@get_type_bytes.register(FixedBitwidthType)
def _get_number_bytes(type_: FixedBitwidthType) -> int:
    return _round_up_to_power_of_two(-(-type_.bitwidth // 8))


@get_type_bytes.register(IndexType)
def _get_index_bytes(type_: IndexType) -> int:
    return _INDEX_BYTES


@get_type_bytes.register(ComplexType)
def _get_complex_bytes(type_: ComplexType) -> int | None:
    component_bytes = get_type_bytes(type_.element_type)
    return component_bytes and 2 * component_bytes


@get_type_bytes.register(VectorType)
def _get_vector_bytes(type_: VectorType) -> int | None:
    lane_bytes = get_type_bytes(type_.element_type)
    *rows, lane_count = type_.get_shape() or (1,)
    return lane_bytes and prod(rows) * _round_up_to_power_of_two(lane_count * lane_bytes)


def _create_unsupported_type_error(builder: Builder, action: str, type_: Attribute) -> CompileError:
    message = f"not yet implemented: {action} a value of type '{type_}'"
    return CompileError("unsupported", Diagnostic("error", message, get_source_position(builder.location)))


def _require_ranked_memref(builder: Builder, action: str, type_: Attribute) -> MemRefType:
    if not isinstance(type_, MemRefType):
        raise _create_unsupported_type_error(builder, action, type_)
    return cast(MemRefType, type_)


def _has_identity_layout(type_: MemRefType) -> bool:
    return isinstance(type_.layout, NoneAttr)


def _emit_strided_element_range(builder: Builder, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
    """The offset of the lowest element, and the number of elements from there to the highest."""
    metadata = builder.insert(memref.ExtractStridedMetaDataOp(variable))
    zero, one = builder.emit_constant(0), builder.emit_constant(1)
    lowest: SSAValue = metadata.offset
    span = nonempty = one
    for size, stride in zip(metadata.sizes, metadata.strides, strict=True):
        last_offset = builder.emit_value(arith.MuliOp(builder.emit_value(arith.SubiOp(size, one)), stride))
        negative_offset = builder.emit_value(arith.MinSIOp(last_offset, zero))
        distance = builder.emit_value(
            arith.SubiOp(builder.emit_value(arith.MaxSIOp(last_offset, zero)), negative_offset)
        )
        lowest = builder.emit_value(arith.AddiOp(lowest, negative_offset))
        span = builder.emit_value(arith.AddiOp(span, distance))
        nonempty = builder.emit_value(arith.MinSIOp(nonempty, size))
    return lowest, builder.emit_value(arith.MuliOp(span, nonempty))


def _can_cast_from_contiguous(type_: MemRefType, contiguous_type: MemRefType) -> bool:
    """Whether `memref.cast` from `contiguous_type` to `type_` is valid for all sizes."""
    strides = type_.get_strides()
    if strides is None or type_.get_offset() not in (0, None):
        return False
    return all(
        expected in (None, actual)
        for expected, actual in zip(strides, contiguous_type.get_strides() or (), strict=True)
    )


def _emit_allocation(builder: Builder, type_: MemRefType, sizes: list[SSAValue], name: str) -> SSAValue:
    op = (memref.AllocOp if sizes else memref.AllocaOp).build(operands=[sizes, []], result_types=[type_])
    if name:
        op.attributes["acc.var_name"] = acc.VarNameAttr(StringAttr(name))
    return builder.emit_value(op)


def _emit_strided_allocation(builder: Builder, type_: MemRefType, name: str) -> SSAValue:
    """Allocate storage for a type whose strides or offset rule out a contiguous array."""
    shape, offset = type_.get_shape(), type_.get_offset() or 0
    strides = [stride for stride in type_.get_strides() or () if stride is not None and stride > 0]
    if DYNAMIC_INDEX in shape or len(strides) != len(shape) or offset < 0:
        raise _create_unsupported_type_error(builder, "privatizing", type_)
    length = offset + 1 + sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides, strict=True))
    flat = _emit_allocation(
        builder, MemRefType(type_.element_type, [length], memory_space=type_.memory_space), [], name
    )
    start = builder.emit_constant(0) if type_.get_offset() is None else offset
    return builder.emit_value(memref.ReinterpretCastOp.from_dynamic(flat, [start], shape, strides, type_))


class _MemRefModel(VariableModel):
    def is_pointer_like(self, type_: Attribute) -> bool:
        return True

    def is_scalar_reference(self, type_: Attribute) -> bool:
        number = IntegerType | IndexType | Float32Type | Float64Type | ComplexType
        return isinstance(type_, MemRefType) and not type_.get_shape() and isinstance(type_.element_type, number)

    def get_var_type(self, type_: Attribute) -> Attribute:
        return cast(MemRefType, type_).element_type

    def get_type_category(self, variable: SSAValue) -> VariableTypeCategory:
        if not isinstance(variable.type, MemRefType):
            return VariableTypeCategory.UNKNOWN
        if variable.type.get_num_dims():
            return VariableTypeCategory.ARRAY
        is_number = isinstance(variable.type.element_type, FixedBitwidthType | IndexType | ComplexType)
        return VariableTypeCategory.SCALAR if is_number else VariableTypeCategory.UNKNOWN

    def get_static_bytes(self, type_: Attribute) -> int | None:
        if not isinstance(type_, MemRefType) or DYNAMIC_INDEX in type_.get_shape():
            return None
        if type_.get_num_dims() and not _has_identity_layout(type_):
            return None
        element = get_type_bytes(type_.element_type)
        return element and element * prod(type_.get_shape())

    def emit_byte_range(self, builder: Builder, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
        type_ = _require_ranked_memref(builder, "mapping", variable.type)
        element = get_type_bytes(type_.element_type)
        if element is None or type_.get_strides() is None:
            raise _create_unsupported_type_error(builder, "mapping", type_)
        address = builder.emit_value(memref.ExtractAlignedPointerAsIndexOp.get(variable))
        if not _has_identity_layout(type_):
            lowest, count = _emit_strided_element_range(builder, variable)
            element_size = builder.emit_constant(element)
            start = builder.emit_value(arith.AddiOp(address, builder.emit_value(arith.MuliOp(lowest, element_size))))
            return start, builder.emit_value(arith.MuliOp(count, element_size))
        span = builder.emit_constant(element * prod(size for size in type_.get_shape() if size != DYNAMIC_INDEX))
        for size in self._emit_dynamic_sizes(builder, variable, type_):
            span = builder.emit_value(arith.MuliOp(span, size))
        return address, span

    def allocate_like(self, builder: Builder, original: SSAValue, name: str = "") -> SSAValue:
        type_ = _require_ranked_memref(builder, "privatizing", original.type)
        contiguous_type = MemRefType(type_.element_type, type_.shape, memory_space=type_.memory_space)
        if not _can_cast_from_contiguous(type_, contiguous_type):
            return _emit_strided_allocation(builder, type_, name)
        storage = _emit_allocation(builder, contiguous_type, self._emit_dynamic_sizes(builder, original, type_), name)
        return storage if _has_identity_layout(type_) else builder.emit_value(memref.CastOp.get(storage, type_))

    def needs_free(self, type_: Attribute) -> bool:
        return isinstance(type_, MemRefType) and DYNAMIC_INDEX in type_.get_shape()

    def emit_free(self, builder: Builder, variable: SSAValue) -> None:
        builder.insert(memref.DeallocOp.get(variable))

    def emit_copy(self, builder: Builder, source: SSAValue, target: SSAValue) -> None:
        _require_ranked_memref(builder, "copying", source.type)
        builder.insert(memref.CopyOp(source, target))

    def emit_load(self, builder: Builder, address: SSAValue) -> SSAValue:
        return builder.emit_value(memref.LoadOp.get(address, self._emit_zero_indices(builder, address)))

    def emit_store(self, builder: Builder, value: SSAValue, address: SSAValue) -> None:
        builder.insert(memref.StoreOp.get(value, address, self._emit_zero_indices(builder, address)))

    def emit_buffer_view(self, builder: Builder, buffer: SSAValue, offset: SSAValue, type_: Attribute) -> SSAValue:
        result_type = _require_ranked_memref(builder, "placing", type_)
        space = cast(MemRefType, buffer.type).memory_space
        contiguous_type = MemRefType(result_type.element_type, result_type.shape, memory_space=space)
        if DYNAMIC_INDEX in result_type.get_shape() or not _can_cast_from_contiguous(result_type, contiguous_type):
            raise _create_unsupported_type_error(builder, "placing", result_type)
        view = builder.emit_value(memref.ViewOp(buffer, offset, [], contiguous_type))
        if space != result_type.memory_space:
            cast_type = MemRefType(result_type.element_type, result_type.shape, memory_space=result_type.memory_space)
            view = builder.emit_value(memref.MemorySpaceCastOp(view, cast_type))
        return view if _has_identity_layout(result_type) else builder.emit_value(memref.CastOp.get(view, result_type))

    def is_device_memory(self, type_: Attribute) -> bool:
        return cast(MemRefType, type_).memory_space.name == "gpu.address_space"

    @staticmethod
    def _emit_dynamic_sizes(builder: Builder, variable: SSAValue, type_: MemRefType) -> list[SSAValue]:
        axes = [axis for axis, size in enumerate(type_.get_shape()) if size == DYNAMIC_INDEX]
        return [builder.emit_value(memref.DimOp(variable, builder.emit_constant(axis))) for axis in axes]

    @staticmethod
    def _emit_zero_indices(builder: Builder, address: SSAValue) -> list[SSAValue]:
        type_ = _require_ranked_memref(builder, "accessing", address.type)
        if any(size != 1 for size in type_.get_shape()):
            raise _create_unsupported_type_error(builder, "scalar access to", type_)
        return [builder.emit_constant(0) for _ in type_.get_shape()]


_MODEL = _MemRefModel()


@get_variable_model.register(MemRefType)
@get_variable_model.register(UnrankedMemRefType)
def _get_memref_model(type_: Attribute) -> VariableModel:
    return _MODEL
