"""Fortran array variables and their sections, in the subscripts of the array that holds the elements."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, BlockArgument, SSAValue

from accforge.analysis.storage import Storage, find_storage
from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.acc import ComputeRegionOp
from accforge.ir.dialects.acc.op_groups import MappingOp
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import ArrayCoor, Embox, Rebox, Shape, Shift, Slice
from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.value_ops import FieldIndex, Undefined
from accforge.ir.dialects.fir.variables import emit_box_dimensions, emit_convert, split_bounds
from accforge.ir.dialects.hlfir.ops import Declare, Triplet
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value


@dataclass(frozen=True)
class Axis:
    """One dimension of a view. Its element `lower + n` has the subscript `start + n * step` in the base."""

    lower: Index
    extent: Index
    start: Index
    step: Index = 1

    def map_subscript(self, math: IndexBuilder, subscript: Index) -> Index:
        if self.start is self.lower and get_static_value(self.step) == 1:
            return subscript
        return math.add(self.start, math.multiply(math.subtract(subscript, self.lower), self.step))

    def map_position(self, math: IndexBuilder, position: Index) -> Index:
        """`position` counts from one."""
        return math.add(math.multiply(position, self.step), math.subtract(self.start, self.step))


@dataclass(frozen=True)
class ArrayView:
    """Elements of `base`, or with a `path` one component of each."""

    base: SSAValue
    shape: SSAValue | None
    # One for each dimension of the base: an axis of the view, or a subscript that is the same for all elements.
    dimensions: tuple[Axis | Index, ...]
    element_type: Attribute
    path: tuple[str | SSAValue, ...] = ()
    is_whole: bool = True

    @property
    def axes(self) -> list[Axis]:
        return [dimension for dimension in self.dimensions if isinstance(dimension, Axis)]

    @property
    def extents(self) -> Sequence[Index]:
        return [axis.extent for axis in self.axes]

    @property
    def reads(self) -> Sequence[Storage]:
        return (find_storage(self.base),)

    def emit_element(self, builder: Builder, positions: Sequence[Index]) -> SSAValue:
        return builder.emit_value(Load.from_address(self.emit_address(builder, positions)))

    def emit_address(self, builder: Builder, positions: Sequence[Index]) -> SSAValue:
        math, remaining = IndexBuilder(builder), iter(positions)
        subscripts = [
            math.materialize(item.map_position(math, next(remaining)) if isinstance(item, Axis) else item)
            for item in self.dimensions
        ]
        element_reference_type = t.RefType.from_element(t.get_scalar_type(self.base.type))
        address = builder.emit_value(ArrayCoor.make(self.base, self.shape, None, subscripts, to=element_reference_type))
        return (
            builder.emit_value(CoordinateOf.from_path(address, self.path, self.element_type)) if self.path else address
        )

    def create_section(
        self, builder: Builder, subscripts: Sequence[SSAValue | Triplet], extents: Sequence[Index]
    ) -> ArrayView:
        """`extents` has one entry for each triplet."""
        math, remaining_subscripts, sizes = IndexBuilder(builder), iter(subscripts), iter(extents)

        def narrow_axis(axis: Axis) -> Axis | Index:
            subscript = next(remaining_subscripts)
            if not isinstance(subscript, Triplet):
                return axis.map_subscript(math, subscript)
            start = axis.map_subscript(math, subscript.lower)
            return Axis(1, next(sizes), start, math.multiply(subscript.step, axis.step))

        dimensions = tuple(narrow_axis(item) if isinstance(item, Axis) else item for item in self.dimensions)
        return replace(self, dimensions=dimensions, is_whole=False)

    def select_component(self, path: Sequence[str | SSAValue], element_type: Attribute) -> ArrayView:
        dimensions = tuple(replace(item, lower=1) if isinstance(item, Axis) else item for item in self.dimensions)
        return ArrayView(self.base, self.shape, dimensions, element_type, (*self.path, *path), is_whole=False)

    def as_value(self, builder: Builder, type_: Attribute) -> SSAValue:
        """A box for the view, or its first address where `type_` says that it is contiguous."""
        if not isinstance(type_, t.DescriptorType):
            is_base = self.is_whole and isinstance(self.base.type, t.AddressType)
            return emit_convert(
                builder, self.base if is_base else self.emit_address(builder, [1] * len(self.axes)), type_
            )
        op_class = Rebox if isinstance(self.base.type, t.DescriptorType) else Embox
        return builder.emit_value(
            op_class.make(self.base, self.shape, None if self.is_whole else self._emit_slice(builder), to=type_)
        )

    def _emit_slice(self, builder: Builder) -> SSAValue:
        math = IndexBuilder(builder)
        unused = builder.emit_value(Undefined.make(to=INDEX))
        triples: list[Index] = []
        for item in self.dimensions:
            if isinstance(item, Axis):
                triples += (item.start, item.map_position(math, item.extent), item.step)
            else:
                triples += (item, unused, unused)
        values = [math.materialize(number) for number in triples]
        return builder.emit_value(
            Slice.make(values, [*self._iter_field_indices(builder)], to=t.SliceType(len(self.dimensions)))
        )

    def _iter_field_indices(self, builder: Builder) -> Iterator[SSAValue]:
        record = t.get_scalar_type(self.base.type)
        for step in self.path:
            if isinstance(step, str):
                assert isinstance(record, RecordType)
                yield builder.emit_value(FieldIndex.make(to=t.FieldType(), field_id=StringAttr(step), on_type=record))
                record = t.get_scalar_type(record.fields[step])
            else:
                yield step


def create_whole_view(builder: Builder, base: SSAValue, shape: SSAValue | None) -> ArrayView | None:
    """Return a view of all of `base`, with the lower bounds in `shape` (default 1).

    Return None if its extents are unknown.
    """
    lower_bounds, shape_extents = split_bounds(shape)
    extents: Sequence[Index | None] = shape_extents or t.get_extents(base.type)
    if isinstance(base.type, t.DescriptorType) and None in extents:
        extents = [extent for _, extent, _ in emit_box_dimensions(builder, base)]
    sizes = [extent for extent in extents if extent is not None]
    if not sizes or len(sizes) != len(extents) or (shape is not None and not (lower_bounds or shape_extents)):
        return None
    if shape is None and isinstance(base.type, t.AddressType):
        shape = emit_shape(builder, sizes)
    sizes = [*refine_extents(sizes, base.type)]
    starts: Sequence[Index] = lower_bounds or [1] * len(sizes)
    axes = tuple(Axis(start, size, start) for start, size in zip(starts, sizes, strict=True))
    return ArrayView(base, shape, axes, t.get_scalar_type(base.type))


def create_variable_view(builder: Builder, variable: SSAValue) -> ArrayView | None:
    """Return a view of all of `variable`, with the bounds from its box or its type."""
    shift = None
    if (
        isinstance(variable.type, t.DescriptorType)
        and t.get_extents(variable.type)
        and not _has_default_lower_bounds(variable)
    ):
        shift = builder.emit_value(Shift.from_values([lower for lower, _, _ in emit_box_dimensions(builder, variable)]))
    return create_whole_view(builder, variable, shift)


def get_host_value(value: SSAValue) -> SSAValue | None:
    """Return the operand that a compute region's argument or a data clause's result corresponds to, or None."""
    if isinstance(value, BlockArgument) and isinstance(region := value.block.parent_op(), ComputeRegionOp):
        return region.get_operand(value)
    return value.owner.var if isinstance(value.owner, MappingOp) else None


def _has_default_lower_bounds(box: SSAValue) -> bool:
    """Whether the box is that of a variable which was declared without lower bounds."""
    while (outer := get_host_value(box)) is not None:
        box = outer
    op = box.owner
    return isinstance(op, Declare) and box is op.result and (op.shape is None or isinstance(op.shape.owner, Shape))


def refine_extents(extents: Sequence[Index], type_: Attribute) -> Sequence[Index]:
    """flang computes extents at run time even where the type states them. Constants keep temporaries off the heap."""
    static_extents = t.get_extents(type_)
    if len(static_extents) != len(extents):
        return extents
    return [extent if constant is None else constant for extent, constant in zip(extents, static_extents, strict=True)]


def emit_shape(builder: Builder, extents: Sequence[Index]) -> SSAValue:
    return builder.emit_value(Shape.from_values([IndexBuilder(builder).materialize(extent) for extent in extents]))
