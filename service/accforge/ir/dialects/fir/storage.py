"""The memory layout of Fortran variables, and how they are passed to kernels."""

from collections.abc import Sequence

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerType, SymbolRefAttr, TupleType, i1, i64
from xdsl.ir import Attribute, Block, OpResult, Region, SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import BoxElementSize, Embox, IsPresent, ShapeShift
from accforge.ir.dialects.fir.layout import compute_type_layout
from accforge.ir.dialects.fir.memory_ops import Alloca, Load, Store
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.symbol_ops import AddressOf, Global
from accforge.ir.dialects.fir.value_ops import Convert
from accforge.ir.dialects.fir.variables import emit_base_address, emit_box_dimensions, emit_convert, is_optional
from accforge.ir.interfaces.storage import (
    ArgumentComponent,
    ByValueArgument,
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

_VERSION_OFFSET = 16


def spill_to_stack(builder: Builder, value: SSAValue) -> OpResult:
    temporary = builder.insert(Alloca.from_type(value.type)).result
    builder.insert(Store.make(value, temporary))
    return temporary


def _spill_if_present(builder: Builder, box: SSAValue) -> OpResult:
    """Spill `box` if it is present. flang's absent descriptor is a null pointer, which cannot be stored, so kernels
    detect it by a `version` field of 0.
    """
    temporary = builder.insert(Alloca.from_type(box.type)).result
    version = builder.emit_value(
        arith.AddiOp(emit_convert(builder, temporary, INDEX), builder.emit_constant(_VERSION_OFFSET))
    )
    # Only one store runs, because flang's type-based alias analysis would let LLVM reorder the two.
    stores = (
        Store.make(box, temporary),
        Store.make(builder.emit_constant(0, i64), emit_convert(builder, version, t.RefType.from_element(i64))),
    )
    present, absent = (Region(Block([store, scf.YieldOp()])) for store in stores)
    builder.insert(scf.IfOp(builder.emit_value(IsPresent.make(box, to=i1)), [], present, absent))
    return temporary


def replace_base_address(builder: Builder, box: SSAValue, address: SSAValue) -> SSAValue:
    """Return a descriptor with the bounds, strides and dynamic type of `box` and the base address `address`."""
    type_ = box.type
    is_contiguous = isinstance(address.type, t.HeapType) or not t.get_extents(type_)
    has_static_element_size = isinstance(type_, t.BoxType) and get_type_bytes(t.get_scalar_type(type_)) is not None
    if not (is_contiguous and has_static_element_size) or t.is_assumed_rank(type_):
        return _MODEL.rebase_variable(builder, box, address)
    pairs = [value for lower, extent, _ in emit_box_dimensions(builder, box) for value in (lower, extent)]
    return builder.emit_value(
        Embox.make(address, builder.emit_value(ShapeShift.from_values(pairs)) if pairs else None, to=type_)
    )


def _create_unsupported_error(builder: Builder, type_: Attribute) -> CompileError:
    message = f"not yet implemented: mapping a variable of type '{type_}'"
    return CompileError("unsupported", Diagnostic("error", message, get_source_position(builder.location)))


class _FortranStorage(StorageModel):
    def emit_layout(self, builder: Builder, variable: SSAValue) -> StorageLayout:
        type_ = variable.type
        if t.is_assumed_rank(type_):
            raise _create_unsupported_error(builder, type_)
        address = emit_convert(builder, emit_base_address(builder, variable), INDEX)
        if isinstance(type_, t.DescriptorType):
            dimensions = [Dimension(extent, stride) for _, extent, stride in emit_box_dimensions(builder, variable)]
            return StorageLayout(address, builder.emit_value(BoxElementSize.make(variable, to=INDEX)), dimensions)
        assert isinstance(type_, t.AddressType)
        pointee_type = type_.element
        size = get_type_bytes(pointee_type.element if isinstance(pointee_type, t.ArrayType) else pointee_type)
        if size is None:
            raise _create_unsupported_error(builder, type_)
        element_size = builder.emit_constant(size)
        stride: SSAValue | None = element_size
        dimensions = []
        for static_extent in pointee_type.extents if isinstance(pointee_type, t.ArrayType) else ():
            extent = None if static_extent is None else builder.emit_constant(static_extent)
            dimensions.append(Dimension(extent, stride))
            stride = None if stride is None or extent is None else builder.emit_value(arith.MuliOp(stride, extent))
        return StorageLayout(address, element_size, dimensions)

    def rebase_variable(self, builder: Builder, variable: SSAValue, address: SSAValue) -> SSAValue:
        if isinstance(variable.type, t.AddressType):
            return emit_convert(builder, address, variable.type)
        # Writing the first word keeps the strides and the dynamic type, which `fir.embox` would lose.
        copy = spill_to_stack(builder, variable)
        builder.insert(
            Store.make(emit_convert(builder, address, i64), emit_convert(builder, copy, t.RefType.from_element(i64)))
        )
        return builder.emit_value(Load.from_address(copy))

    def is_pointer_variable(self, type_: Attribute) -> bool:
        return isinstance(type_, t.AddressType) and isinstance(type_.element, t.DescriptorType | t.AddressType)

    def is_implicitly_dereferenced(self, type_: Attribute) -> bool:
        return t.is_descriptor_reference(type_)

    def create_pointer_variable(self, builder: Builder, target: SSAValue, type_: Attribute) -> SSAValue:
        return emit_convert(builder, spill_to_stack(builder, target), type_)

    def emit_presence_test(self, builder: Builder, variable: SSAValue) -> SSAValue | None:
        return builder.emit_value(IsPresent.make(variable, to=i1)) if is_optional(variable) else None

    def needs_target_snapshot(self, variable: SSAValue) -> bool:
        return t.is_descriptor_reference_to(variable.type, t.PointerType) and not is_optional(variable)


_MODEL = _FortranStorage()
get_storage_model.register(t.AddressType | t.DescriptorType, lambda _: _MODEL)


@unpack_kernel_argument.register
def _unpack_address(type_: t.AddressType, builder: Builder, value: SSAValue) -> Sequence[ArgumentComponent]:
    return [PointerArgument(emit_convert(builder, value, INDEX))]


@unpack_kernel_argument.register
def _unpack_logical(type_: t.LogicalType, builder: Builder, value: SSAValue) -> Sequence[ArgumentComponent]:
    condition = builder.emit_value(Convert.make(value, to=i1))
    return [builder.emit_value(arith.ExtUIOp(condition, IntegerType(8 * type_.data)))]


@unpack_kernel_argument.register(t.DescriptorType | RecordType | TupleType | t.ArrayType | t.CharacterType)
def _unpack_aggregate(type_: Attribute, builder: Builder, value: SSAValue) -> Sequence[ArgumentComponent] | None:
    if (layout := compute_type_layout(type_)) is None:
        return None
    may_be_absent = isinstance(type_, t.DescriptorType) and isinstance(value.owner, scf.IfOp)
    temporary = _spill_if_present(builder, value) if may_be_absent else spill_to_stack(builder, value)
    return [ByValueArgument(emit_convert(builder, temporary, INDEX), layout.size, layout.alignment)]


@emit_global_address.register
def _emit_address_of(definition: Global, builder: Builder, symbol: SymbolRefAttr) -> SSAValue:
    return builder.emit_value(AddressOf.make(to=t.RefType.from_element(definition.properties["type"]), symbol=symbol))
