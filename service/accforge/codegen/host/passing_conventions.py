"""How the arguments and results of a run's entry function are marshalled between its buffers and C++."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from math import prod
from typing import Literal

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, ComplexType, IndexType, IntegerType, MemRefType, Signedness
from xdsl.ir import Attribute, SSAValue

from accforge.codegen.dialects.memref_types import MemRefDescriptor, get_strided_layout
from accforge.codegen.emitter import Emitter
from accforge.ir.interfaces.types import get_type_bytes


@dataclass(frozen=True)
class ElementType:
    """The element type of an argument. A signless `integer` accepts both signed and unsigned values."""

    kind: Literal["boolean", "integer", "signed", "unsigned", "float", "bfloat", "complex"]
    bits: int
    size: int


@dataclass(frozen=True)
class BufferLayout:
    """The layout of an argument in its buffer. `strides` and `offset` are in elements."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    @property
    def first_index(self) -> int:
        """The buffer index of the element whose subscripts are all zero."""
        return max(self.offset, -sum(min(max_offset, 0) for max_offset in self._max_offsets))

    @property
    def element_count(self) -> int:
        return (
            self.first_index + sum(max(max_offset, 0) for max_offset in self._max_offsets) + 1
            if prod(self.shape)
            else 0
        )

    @property
    def _max_offsets(self) -> list[int]:
        return [max(size - 1, 0) * stride for size, stride in zip(self.shape, self.strides, strict=True)]


@dataclass(frozen=True)
class StridedView:
    """C++ expressions for the address of the first element, and for each dimension's size and stride in bytes."""

    address: str
    dimensions: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class PassingConvention:
    """The convention for a number that is passed by value. Subclasses handle the types that are passed in memory."""

    type: Attribute
    element: ElementType
    shape: tuple[int | None, ...] = ()

    def compute_buffer_layout(self, shape: tuple[int, ...]) -> BufferLayout:
        return BufferLayout(shape, ())

    def get_declared_extents(self, argument: SSAValue) -> Sequence[SSAValue]:
        """Return the extents that the function declares for `argument`, where those of its type are dynamic."""
        return ()

    def format_initializer(self, out: Emitter, address: str, buffer_layout: BufferLayout) -> str:
        """Return the C++ initializer of the value whose first element is at `address`."""
        return f"*({out.get_type(self.type)} *){address}"

    def get_view(self, out: Emitter, name: str, buffer_layout: BufferLayout | None) -> StridedView:
        """Return a view of the elements of the variable `name`. `buffer_layout` is None for a result."""
        return StridedView(f"&{name}")


@singledispatch
def get_element_type(type_: Attribute) -> ElementType | None:
    size = get_type_bytes(type_) or 0
    if isinstance(type_, IndexType):
        return ElementType("signed", 64, size)
    if isinstance(type_, IntegerType) and 0 < type_.bitwidth <= 64:
        if type_.bitwidth == 1:
            return ElementType("boolean", 1, size)
        if type_.signedness.data is Signedness.SIGNLESS:
            return ElementType("integer", type_.bitwidth, size)
        return ElementType("signed" if type_.signedness.data is Signedness.SIGNED else "unsigned", type_.bitwidth, size)
    if type_ in (builtin.f16, builtin.bf16, builtin.f32, builtin.f64):
        return ElementType("bfloat" if type_ == builtin.bf16 else "float", 8 * size, size)
    if isinstance(type_, ComplexType) and type_.element_type in (builtin.f32, builtin.f64):
        return ElementType("complex", 8 * size, size)
    return None


@singledispatch
def get_passing_convention(type_: Attribute) -> PassingConvention | None:
    """Return None for a type that can be neither an argument nor a result of a run."""
    element = get_element_type(type_)
    return None if element is None else PassingConvention(type_, element)


@dataclass(frozen=True)
class _MemRefConvention(PassingConvention):
    type: MemRefType

    def compute_buffer_layout(self, shape: tuple[int, ...]) -> BufferLayout:
        offset, static_strides = get_strided_layout(self.type) or (0, ())
        # A dynamic stride is the span of all the dimensions that are already laid out.
        span = 1 + sum(max(size - 1, 0) * abs(stride or 0) for size, stride in zip(shape, static_strides, strict=True))
        strides = []
        for size, stride in zip(reversed(shape), reversed(static_strides), strict=True):
            strides.append(span if stride is None else stride)
            span *= max(size, 1) if stride is None else 1
        return BufferLayout(shape, tuple(reversed(strides)), offset or 0)

    def format_initializer(self, out: Emitter, address: str, buffer_layout: BufferLayout) -> str:
        base = f"({out.get_type(self.type.element_type)} *){address} - ({buffer_layout.offset})"
        return MemRefDescriptor(base, buffer_layout.offset, buffer_layout.shape, buffer_layout.strides).initializer

    def get_view(self, out: Emitter, name: str, buffer_layout: BufferLayout | None) -> StridedView:
        axes = range(len(self.shape))
        dimensions = [(f"{name}.size[{axis}]", f"{name}.stride[{axis}] * {self.element.size}") for axis in axes]
        return StridedView(f"{name}.base + {name}.offset", dimensions)


@get_passing_convention.register(MemRefType)
def _get_memref_convention(type_: MemRefType) -> PassingConvention | None:
    element = get_element_type(type_.element_type)
    if element is None or get_strided_layout(type_) is None:
        return None
    return _MemRefConvention(
        type_, element, tuple(None if size == DYNAMIC_INDEX else size for size in type_.get_shape())
    )
