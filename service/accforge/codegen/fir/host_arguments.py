"""Fortran's dummy arguments as the arguments of a run, and the subscript checks of host code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from xdsl.ir import SSAValue

from accforge.codegen.emitter import HOST_OPS, OPS, Emitter
from accforge.codegen.fir.type_names import get_descriptor_codes
from accforge.codegen.host.passing_conventions import (
    BufferLayout,
    ElementType,
    PassingConvention,
    StridedView,
    get_element_type,
    get_passing_convention,
)
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import ArrayCoor
from accforge.ir.dialects.fir.memory_ops import Declaration
from accforge.ir.dialects.fir.variables import split_bounds


@get_element_type.register
def _get_logical_element(type_: t.LogicalType) -> ElementType:
    return ElementType("boolean", 1, type_.data)


@dataclass(frozen=True)
class _ReferenceConvention(PassingConvention):
    """A scalar, or an array of explicit shape or assumed size."""

    def compute_buffer_layout(self, shape: tuple[int, ...]) -> BufferLayout:
        return BufferLayout(shape, tuple(prod(shape[:axis]) for axis in range(len(shape))))

    def get_declared_extents(self, argument: SSAValue) -> Sequence[SSAValue]:
        declaration = next((use.operation for use in argument.uses if isinstance(use.operation, Declaration)), None)
        return () if declaration is None else split_bounds(declaration.shape)[1]

    def format_initializer(self, out: Emitter, address: str, buffer_layout: BufferLayout) -> str:
        return f"({out.get_type(self.type)}){address}"

    def get_view(self, out: Emitter, name: str, buffer_layout: BufferLayout | None) -> StridedView:
        if buffer_layout is None:
            raise out.create_unsupported_error(f"a run cannot return a value of type '{self.type}'")
        pairs = zip(buffer_layout.shape, buffer_layout.strides, strict=True)
        return StridedView(name, [(str(size), str(stride * self.element.size)) for size, stride in pairs])


@dataclass(frozen=True)
class _BoxConvention(_ReferenceConvention):
    """An array of assumed shape."""

    type: t.DescriptorType

    def format_initializer(self, out: Emitter, address: str, buffer_layout: BufferLayout) -> str:
        header = ", ".join(map(str, (address, self.element.size, *get_descriptor_codes(self.type))))
        dimensions = "".join(
            f"{{1, {size}, {stride}}}, " for size, stride in super().get_view(out, "", buffer_layout).dimensions
        )
        return f"{{{{{header}}}, {{{dimensions}}}}}" if dimensions else f"{{{{{header}}}}}"

    def get_view(self, out: Emitter, name: str, buffer_layout: BufferLayout | None) -> StridedView:
        # An unallocated array is returned with zero extents.
        dimensions = [f"{name}.dim[{axis}]" for axis in range(len(self.shape))]
        base = f"{name}.head.base"
        return StridedView(base, [(f"{base} ? {dim}.extent : 0", f"{dim}.stride") for dim in dimensions])


@dataclass(frozen=True)
class _BoxReferenceConvention(_ReferenceConvention):
    """An ALLOCATABLE or POINTER array. Its data is copied to the heap, because the program may deallocate it."""

    type: t.AddressType

    @property
    def _box_convention(self) -> _BoxConvention:
        assert isinstance(self.type.element, t.DescriptorType)
        return _BoxConvention(self.type.element, self.element, self.shape)

    def format_initializer(self, out: Emitter, address: str, buffer_layout: BufferLayout) -> str:
        size = buffer_layout.element_count * self.element.size
        data = f"(u8 *)memcpy(af_allocate<u8>({size}), {address}, {size})" if size else "nullptr"
        box_type = out.get_type(self._box_convention.type)
        return f"&{out.emit_temporary(box_type, self._box_convention.format_initializer(out, data, buffer_layout))}"

    def get_view(self, out: Emitter, name: str, buffer_layout: BufferLayout | None) -> StridedView:
        return self._box_convention.get_view(out, f"(*{name})", buffer_layout)


@get_passing_convention.register(t.AddressType | t.BoxType)
def _get_variable_convention(type_: t.AddressType | t.BoxType) -> PassingConvention | None:
    element, shape = get_element_type(t.get_scalar_type(type_)), tuple(t.get_extents(type_))
    if element is None or t.is_assumed_rank(type_) or isinstance(type_.element, t.AddressType):
        return None
    if element.kind == "integer":
        element = replace(element, kind="signed")
    if isinstance(type_, t.BoxType):
        return _BoxConvention(type_, element, shape)
    if t.is_descriptor_reference(type_):
        return _BoxReferenceConvention(type_, element, shape) if shape else None
    return _ReferenceConvention(type_, element, shape)


@HOST_OPS.register("fir.array_coor")
def _emit_checked_array_coor(out: Emitter, op: ArrayCoor) -> None:
    lowers, extents = split_bounds(op.shape)
    is_box = isinstance(op.memref.type, t.DescriptorType)
    for axis, index in enumerate(op.indices if op.slice is None and (extents or is_box) else ()):
        extent = out.get_expr(extents[axis]) if extents else f"{out.get_expr(op.memref)}.dim[{axis}].extent"
        # The last extent of an assumed-size array is negative, or 1 in legacy code.
        if not (extents and axis == len(extents) - 1 and get_constant_int(extents[axis]) == 1):
            lower = out.get_expr(lowers[axis]) if lowers else "1"
            out.emit_line(
                f"af_check_subscript({out.get_expr(index)}, {lower}, {extent}, {axis + 1}, __FILE__, __LINE__);"
            )
    OPS[op.name](out, op)
