"""Fortran's references and boxes as OpenACC variables."""

from collections.abc import Mapping, Sequence

from xdsl.dialects import acc, arith, func, memref
from xdsl.dialects.builtin import BoolAttr, MemRefType, NoneType, StringAttr, TupleType, UnitAttr, i1, i8
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, Region, SSAValue

from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.dialects.acc.op_groups import DataEntryOp
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import (
    BoxAddr,
    BoxDims,
    BoxElementSize,
    Embox,
    IsPresent,
    Rebox,
    Shape,
    ShapeShift,
    Shift,
)
from accforge.ir.dialects.fir.attributes import is_device_resident
from accforge.ir.dialects.fir.constraints import NUMBER
from accforge.ir.dialects.fir.control_ops import If, Result
from accforge.ir.dialects.fir.memory_ops import Alloca, Allocate, AllocMem, Declaration, FreeMem, Load, Store
from accforge.ir.dialects.fir.names import format_type_suffix
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.symbol_ops import AddressOf
from accforge.ir.dialects.fir.value_ops import Absent, Convert
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import (
    VariableModel,
    VariableTypeCategory,
    get_address_type,
    get_type_bytes,
    get_variable_model,
)
from accforge.ir.locations import get_source_position


def emit_convert(builder: Builder, value: SSAValue, type_: Attribute) -> SSAValue:
    return value if value.type == type_ else builder.emit_value(Convert.make(value, to=type_))


def emit_box_dimensions(builder: Builder, box: SSAValue) -> list[Sequence[SSAValue]]:
    """Emit the lower bound, extent and byte stride of each dimension of `box`."""
    axes = range(len(t.get_extents(box.type)))
    return [builder.insert(BoxDims.make(box, builder.emit_constant(axis), to=[INDEX] * 3)).results for axis in axes]


def emit_base_address(builder: Builder, variable: SSAValue) -> SSAValue:
    if isinstance(variable.type, t.DescriptorType):
        return builder.emit_value(BoxAddr.make(variable, to=t.get_base_address_type(variable.type)))
    return variable


def split_bounds(shape: SSAValue | None) -> tuple[Sequence[SSAValue], Sequence[SSAValue]]:
    """Return the lower bounds and the extents of `shape`. Either is empty if the shape does not specify it."""
    op = None if shape is None else shape.owner
    if isinstance(op, ShapeShift):
        return op.values[::2], op.values[1::2]
    return op.values if isinstance(op, Shift) else (), op.values if isinstance(op, Shape) else ()


def _create_unsupported_error(builder: Builder, action: str, type_: Attribute) -> CompileError:
    message = f"not yet implemented: {action} a variable of type '{type_}'"
    return CompileError("unsupported", Diagnostic("error", message, get_source_position(builder.location)))


def _emit_bounds(builder: Builder, variable: SSAValue) -> tuple[Sequence[SSAValue], Sequence[SSAValue]] | None:
    """Emit the lower bounds (empty if all are 1) and the extents, from the type, a descriptor or the declaration."""
    if isinstance(variable.type, t.DescriptorType) and not t.is_assumed_rank(variable.type):
        dimensions = emit_box_dimensions(builder, variable)
        return [lower for lower, _, _ in dimensions], [extent for _, extent, _ in dimensions]
    if get_type_bytes(t.get_data_type(variable.type)) is not None:
        return (), [builder.emit_constant(extent or 0) for extent in t.get_extents(variable.type)]
    if not isinstance(variable, OpResult):
        return None
    if isinstance(variable.op, AllocMem | Alloca):
        dynamic_extents, static_extents = iter(variable.op.shape), t.get_extents(variable.type)
        return (), [
            builder.cast_integer(next(dynamic_extents)) if size is None else builder.emit_constant(size)
            for size in static_extents
        ]
    lower_bounds, extents = split_bounds(variable.op.shape if isinstance(variable.op, Declaration) else None)
    if extents:
        return [*map(builder.cast_integer, lower_bounds)], [*map(builder.cast_integer, extents)]
    derivation = memory.get_address_derivation(variable.op)
    return _emit_bounds(builder, derivation.base) if derivation is not None and derivation.is_complete_view else None


def _has_lower_bounds(variable: SSAValue) -> bool:
    """Whether the variable was declared with lower bounds."""
    while isinstance(variable.owner, DataEntryOp):
        variable = variable.owner.var
    return isinstance(variable.owner, Declaration) and bool(split_bounds(variable.owner.shape)[0])


def _copy_lower_bounds(builder: Builder, box: SSAValue, original: SSAValue) -> SSAValue:
    shift = builder.emit_value(Shift.from_values([lower for lower, _, _ in emit_box_dimensions(builder, original)]))
    return builder.emit_value(Rebox.make(box, shift, to=box.type))


def _is_scalar(type_: Attribute) -> bool:
    return isinstance(type_, NUMBER | t.AddressType | t.IntType | t.UnsignedType | t.VectorType)


def _find_enclosing_entity(variable: SSAValue) -> SSAValue:
    """Return the variable that contains an element or component, which determines its type category."""
    while isinstance(variable, OpResult):
        if (
            not isinstance(variable.op, Declaration)
            and (base := memory.get_partial_entity_base(variable.op)) is not None
        ):
            variable = base
        elif isinstance(variable.op, Convert) and isinstance(variable.op.value.type, t.AddressType):
            variable = variable.op.value
        else:
            break
    return variable


class _FortranModel(VariableModel):
    def is_pointer_like(self, type_: Attribute) -> bool:
        return isinstance(type_, t.AddressType)

    def is_mappable(self, type_: Attribute) -> bool:
        return not isinstance(type_, t.LLVMPointerType)

    def is_device_variable(self, variable: SSAValue) -> bool:
        if isinstance(variable, OpResult):
            return is_device_resident(variable.op.properties.get("data_attr"))
        return is_device_resident(_get_argument_attributes(variable).get("cuf.data_attr"))

    def is_scalar_reference(self, type_: Attribute) -> bool:
        return isinstance(type_, t.RefType) and isinstance(type_.element, NUMBER)

    def may_be_absent(self, variable: SSAValue) -> bool:
        while isinstance(variable.owner, Convert):
            variable = variable.owner.value
        return is_optional(variable) or not isinstance(variable.owner, Declaration | Allocate | AddressOf)

    def get_recipe_model(self, variable: SSAValue) -> VariableModel:
        return _OPTIONAL_MODEL if is_optional(variable) and _is_scalar(self.get_var_type(variable.type)) else self

    def get_var_type(self, type_: Attribute) -> Attribute:
        return type_.element if isinstance(type_, t.AddressType) else type_

    def get_type_category(self, variable: SSAValue) -> VariableTypeCategory:
        type_ = variable.type
        if _is_scalar(self.get_var_type(type_)):
            type_ = _find_enclosing_entity(variable).type
        pointee_type, data = self.get_var_type(type_), t.get_data_type(type_)
        if isinstance(pointee_type, t.ClassType):
            return (
                VariableTypeCategory.UNKNOWN
                if isinstance(t.get_scalar_type(pointee_type), NoneType)
                else VariableTypeCategory.COMPOSITE
            )
        if isinstance(data, t.ArrayType):
            return VariableTypeCategory.ARRAY
        if isinstance(data, RecordType | TupleType):
            return VariableTypeCategory.COMPOSITE
        if isinstance(pointee_type, t.BoxType | t.CharacterType):
            return VariableTypeCategory.NONSCALAR
        return VariableTypeCategory.SCALAR if _is_scalar(pointee_type) else VariableTypeCategory.UNKNOWN

    def get_static_bytes(self, type_: Attribute) -> int | None:
        return get_type_bytes(type_.element) if isinstance(type_, t.AddressType) else None

    def emit_byte_range(self, builder: Builder, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
        start = emit_convert(builder, emit_base_address(builder, variable), INDEX)
        if isinstance(variable.type, t.DescriptorType) and not t.is_assumed_rank(variable.type):
            return _emit_strided_byte_range(builder, variable, start)
        if (size := self.get_static_bytes(variable.type)) is not None:
            return start, builder.emit_constant(size)
        element, bounds = get_type_bytes(t.get_scalar_type(variable.type)), _emit_bounds(builder, variable)
        if element is None or bounds is None:
            raise _create_unsupported_error(builder, "mapping", variable.type)
        byte_count = builder.emit_constant(element)
        for extent in bounds[1]:
            byte_count = builder.emit_value(arith.MuliOp(byte_count, extent))
        return start, byte_count

    def allocate_like(self, builder: Builder, original: SSAValue, name: str = "") -> SSAValue:
        type_ = original.type
        data = t.get_data_type(type_)
        is_direct_monomorphic = not isinstance(type_, t.ClassType) and not t.is_descriptor_reference(type_)
        bounds = (
            _emit_bounds(builder, original)
            if is_direct_monomorphic and get_type_bytes(t.get_scalar_type(data)) is not None
            else None
        )
        if bounds is None:
            raise _create_unsupported_error(builder, "privatizing", type_)
        lower_bounds, extents = bounds
        dynamic_extents = [
            extent for extent, static_extent in zip(extents, t.get_extents(data), strict=True) if static_extent is None
        ]
        storage = builder.emit_value((AllocMem if dynamic_extents else Alloca).from_type(data, dynamic_extents))
        shape = builder.emit_value(Shape.from_values(extents)) if extents else None
        variable_type = t.BoxType.from_element(data) if dynamic_extents else storage.type
        declare = hlfir.Declare.make(storage, shape, to=(variable_type, storage.type), uniq_name=StringAttr(name))
        declared, address = builder.insert(declare).results
        if isinstance(type_, t.AddressType):
            return emit_convert(builder, address if dynamic_extents else declared, type_)
        pairs = [value for pair in zip(lower_bounds, extents, strict=True) for value in pair]
        return builder.emit_value(
            Embox.make(address, builder.emit_value(ShapeShift.from_values(pairs)) if pairs else None, to=type_)
        )

    def needs_free(self, type_: Attribute) -> bool:
        return None in t.get_extents(type_)

    def emit_free(self, builder: Builder, variable: SSAValue) -> None:
        heap = t.HeapType.from_element(t.get_data_type(variable.type))
        builder.insert(FreeMem.make(emit_convert(builder, emit_base_address(builder, variable), heap)))

    def emit_copy(self, builder: Builder, source: SSAValue, target: SSAValue) -> None:
        if _is_scalar(self.get_var_type(source.type)):
            self.emit_store(builder, self.emit_load(builder, source), target)
        else:
            builder.insert(hlfir.Assign.make(source, target, temporary_lhs=UnitAttr()))

    def emit_load(self, builder: Builder, address: SSAValue) -> SSAValue:
        return builder.emit_value(Load.from_address(self._emit_scalar_address(builder, address)))

    def emit_store(self, builder: Builder, value: SSAValue, address: SSAValue) -> None:
        address = self._emit_scalar_address(builder, address)
        builder.insert(Store.make(emit_convert(builder, value, self.get_var_type(address.type)), address))

    def emit_buffer_view(self, builder: Builder, buffer: SSAValue, offset: SSAValue, type_: Attribute) -> SSAValue:
        size = self.get_static_bytes(type_)
        if size is None or not isinstance(buffer.type, MemRefType):
            raise _create_unsupported_error(builder, "placing", type_)
        view_type = MemRefType(i8, [size], memory_space=buffer.type.memory_space)
        return emit_convert(builder, builder.emit_value(memref.ViewOp(buffer, offset, [], view_type)), type_)

    def emit_destroy_operand(self, builder: Builder, private: SSAValue) -> SSAValue:
        """Save the initial descriptor of a private POINTER, which may later point to memory that it does not own."""
        box = private.type.element if isinstance(private.type, t.AddressType) else None
        if not (isinstance(box, t.DescriptorType) and isinstance(box.element, t.PointerType)):
            return private
        saved = builder.emit_value(Alloca.from_type(box))
        builder.insert(Store.make(builder.emit_value(Load.from_address(private)), saved))
        return saved

    def cast_to_original(self, builder: Builder, storage: SSAValue, original: SSAValue) -> SSAValue:
        type_ = original.type
        if (
            t.is_descriptor_reference(type_)
            and t.get_extents(type_)
            and storage.type == type_
            and storage is not original
        ):
            box = builder.emit_value(Load.from_address(storage))
            builder.insert(
                Store.make(_copy_lower_bounds(builder, box, builder.emit_value(Load.from_address(original))), storage)
            )
        if (
            t.is_descriptor_reference(storage.type)
            or t.is_descriptor_reference(type_)
            or t.get_data_type(storage.type) != t.get_data_type(type_)
        ):
            return storage
        if isinstance(type_, t.AddressType):
            return emit_convert(builder, storage, type_) if isinstance(storage.type, t.AddressType) else storage
        if isinstance(storage.type, t.AddressType) and (bounds := _emit_bounds(builder, storage)) is not None:
            storage = builder.emit_value(
                Embox.make(storage, builder.emit_value(Shape.from_values(bounds[1])) if bounds[1] else None, to=type_)
            )
        if storage.type != type_ or not _has_lower_bounds(original):
            return storage
        return _copy_lower_bounds(builder, storage, original)

    def get_recipe_suffix(self, type_: Attribute) -> str | None:
        return format_type_suffix(type_)

    def emit_implicit_bounds(self, builder: Builder, variable: SSAValue) -> list[SSAValue]:
        type_ = variable.type
        if not isinstance(type_, t.AddressType) or t.is_descriptor_reference(type_) or None not in t.get_extents(type_):
            return []
        lower_bounds, extents = _emit_bounds(builder, variable) or ((), ())
        if not extents:
            return []
        zero = builder.emit_constant(0)
        one = stride = builder.emit_constant(1)
        bounds = []
        for lower, extent in zip(lower_bounds or [one] * len(extents), extents, strict=True):
            last = builder.emit_value(arith.SubiOp(extent, one))
            bounds.append(builder.emit_value(_create_data_bounds(zero, last, extent, stride, lower)))
            stride = builder.emit_value(arith.MuliOp(stride, extent))
        return bounds

    @staticmethod
    def _emit_scalar_address(builder: Builder, variable: SSAValue) -> SSAValue:
        is_indirect = isinstance(variable.type, t.AddressType) and t.is_memory_type(variable.type.element)
        if t.get_extents(variable.type) and not is_indirect:
            raise _create_unsupported_error(builder, "scalar access to", variable.type)
        return emit_base_address(builder, variable)


class _OptionalScalarModel(_FortranModel):
    """The copy of an absent argument is absent too."""

    def get_recipe_suffix(self, type_: Attribute) -> str | None:
        return f"optional_{format_type_suffix(type_)}"

    def allocate_like(self, builder: Builder, original: SSAValue, name: str = "") -> SSAValue:
        storage = emit_convert(
            builder, builder.emit_value(Alloca.from_type(self.get_var_type(original.type))), original.type
        )
        absent = Absent.make(to=original.type)
        then_block, else_block = Block([Result.make([storage])]), Block([absent, Result.make([absent.result])])
        present = builder.emit_value(IsPresent.make(original, to=i1))
        return builder.emit_value(If.make(present, to=original.type, regions=[Region(then_block), Region(else_block)]))

    def emit_copy(self, builder: Builder, source: SSAValue, target: SSAValue) -> None:
        load = Load.from_address(source)
        then_block = Block([load, hlfir.Assign.make(load.result, target, temporary_lhs=UnitAttr()), Result.make()])
        builder.insert(
            If.make(builder.emit_value(IsPresent.make(source, to=i1)), regions=[Region(then_block), Region()])
        )


def _get_argument_attributes(variable: SSAValue) -> Mapping[str, Attribute]:
    if not isinstance(variable, BlockArgument) or variable.block.prev_block is not None:
        return {}
    function = variable.block.parent_op()
    attributes = function.arg_attrs if isinstance(function, func.FuncOp) else None
    return {} if attributes is None else attributes.data[variable.index].data


def is_optional(variable: SSAValue) -> bool:
    op = variable.owner
    return (
        "optional" in op.flags if isinstance(op, Declaration) else "fir.optional" in _get_argument_attributes(variable)
    )


def _create_data_bounds(*operands: SSAValue) -> Operation:
    return acc.DataBoundsOp.build(
        operands=operands, result_types=[acc.DataBoundsType()], properties={"strideInBytes": BoolAttr.from_bool(False)}
    )


def _emit_strided_byte_range(builder: Builder, box: SSAValue, start: SSAValue) -> tuple[SSAValue, SSAValue]:
    zero = builder.emit_constant(0)
    one = nonempty = builder.emit_constant(1)
    byte_count = builder.emit_value(BoxElementSize.make(box, to=INDEX))
    for _, extent, stride in emit_box_dimensions(builder, box):
        last_offset = builder.emit_value(arith.MuliOp(builder.emit_value(arith.SubiOp(extent, one)), stride))
        negative_offset = builder.emit_value(arith.MinSIOp(last_offset, zero))
        distance = builder.emit_value(
            arith.SubiOp(builder.emit_value(arith.MaxSIOp(last_offset, zero)), negative_offset)
        )
        start = builder.emit_value(arith.AddiOp(start, negative_offset))
        byte_count = builder.emit_value(arith.AddiOp(byte_count, distance))
        nonempty = builder.emit_value(arith.MinSIOp(nonempty, extent))
    return start, builder.emit_value(arith.MuliOp(byte_count, nonempty))


_MODEL, _OPTIONAL_MODEL = _FortranModel(), _OptionalScalarModel()
get_variable_model.register(t.AddressType | t.DescriptorType, lambda _: _MODEL)
get_address_type.register(
    t.Wrapper | t.LogicalType | t.CharacterType | t.ArrayType | RecordType, t.RefType.from_element
)


@memory.allocate_on_heap.register
def _allocate_on_heap(op: Alloca, builder: Builder) -> tuple[SSAValue, SSAValue]:
    type_ = op.properties["in_type"]
    storage = builder.emit_value(
        AllocMem.make(op.typeparams, op.shape, to=t.HeapType.from_element(type_), in_type=type_)
    )
    return storage, emit_convert(builder, storage, op.result.type)
