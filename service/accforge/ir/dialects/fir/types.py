"""FIR's types, apart from derived types."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntAttr, NoneAttr, UnitAttr
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

# One entry per dimension, None where the extent is known only at run time.
Extents = tuple[int | None, ...]
MAX_RANK = 15


@dataclass(frozen=True, init=False)
class Wrapper(ParametrizedAttribute, TypeAttribute):
    """`!fir.name<T>`, or `!fir.name<T, volatile>`."""

    element: Attribute
    volatile: UnitAttr | NoneAttr

    @classmethod
    def from_element(cls, element: Attribute) -> Wrapper:
        return cls.new((element, NoneAttr()))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            element = parser.parse_type()
            volatile = parser.parse_optional_punctuation(",") and parser.parse_keyword("volatile")
        return element, UnitAttr() if volatile else NoneAttr()

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_attribute(self.element)
            if isinstance(self.volatile, UnitAttr):
                printer.print_string(", volatile")


class AddressType(Wrapper):
    """An address without a descriptor."""


class DescriptorType(Wrapper):
    """An address together with bounds, strides and element size."""


@irdl_attr_definition
class RefType(AddressType):
    name = "fir.ref"


@irdl_attr_definition
class PointerType(AddressType):
    name = "fir.ptr"


@irdl_attr_definition
class HeapType(AddressType):
    name = "fir.heap"


@irdl_attr_definition
class LLVMPointerType(AddressType):
    name = "fir.llvm_ptr"


@irdl_attr_definition
class BoxType(DescriptorType):
    name = "fir.box"


@irdl_attr_definition
class ClassType(DescriptorType):
    name = "fir.class"


@irdl_attr_definition
class BoxProcType(Wrapper):
    name = "fir.boxproc"


@irdl_attr_definition
class TypeDescType(Wrapper):
    name = "fir.tdesc"


class _KindOrRankType(Data[int], TypeAttribute):
    """`!fir.name<4>`: the number is a kind or a rank."""

    allowed: ClassVar[Sequence[int]] = range(MAX_RANK + 1)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> int:
        with parser.in_angle_brackets():
            return _parse_kind_or_rank(parser, cls.allowed, cls.name)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


def _parse_kind_or_rank(parser: AttrParser, allowed: Sequence[int], type_name: str) -> int:
    start = parser.pos
    number = parser.parse_integer(allow_boolean=False)
    if number not in allowed:
        parser.raise_error(f"invalid kind or rank {number} for '!{type_name}'", start)
    return number


class LogicalType(_KindOrRankType):
    name = "fir.logical"
    allowed = (1, 2, 4, 8)


class IntType(_KindOrRankType):
    name = "fir.int"
    allowed = (1, 2, 4, 8, 16)


class UnsignedType(_KindOrRankType):
    name = "fir.unsigned"
    allowed = IntType.allowed


class BoxCharType(_KindOrRankType):
    name = "fir.boxchar"
    allowed = (1, 2, 4)


class ShapeType(_KindOrRankType):
    name = "fir.shape"


class ShapeShiftType(_KindOrRankType):
    name = "fir.shapeshift"


class ShiftType(_KindOrRankType):
    name = "fir.shift"


class SliceType(_KindOrRankType):
    name = "fir.slice"


@irdl_attr_definition
class FieldType(ParametrizedAttribute, TypeAttribute):
    name = "fir.field"


@irdl_attr_definition
class LenType(ParametrizedAttribute, TypeAttribute):
    name = "fir.len"


@irdl_attr_definition
class VoidType(ParametrizedAttribute, TypeAttribute):
    name = "fir.void"


@irdl_attr_definition
class DummyScopeType(ParametrizedAttribute, TypeAttribute):
    name = "fir.dscope"


class CharacterType(Data[tuple[int, int | None]], TypeAttribute):
    """The data is the kind and the length, None for `?`."""

    name = "fir.char"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[int, int | None]:
        with parser.in_angle_brackets():
            kind = _parse_kind_or_rank(parser, BoxCharType.allowed, cls.name)
            if not parser.parse_optional_punctuation(","):
                return kind, 1
            return kind, None if parser.parse_optional_punctuation("?") else parser.parse_integer(allow_negative=False)

    def print_parameter(self, printer: Printer) -> None:
        kind, length = self.data
        printer.print_string(f"<{kind}>" if length == 1 else f"<{kind},{'?' if length is None else length}>")


@dataclass(frozen=True, init=False)
class Shaped(ParametrizedAttribute, TypeAttribute):
    """A type with extents and an element type, as in `?x4xf32`."""

    shape: ArrayAttr[IntAttr]
    element: Attribute

    @property
    def extents(self) -> Extents:
        return tuple(None if extent.data == DYNAMIC_INDEX else extent.data for extent in self.shape)

    @staticmethod
    def parse_shape(parser: AttrParser) -> tuple[Attribute, Attribute]:
        extents, element = parser.parse_ranked_shape()
        return ArrayAttr(IntAttr(extent) for extent in extents), element

    def print_shape(self, printer: Printer) -> None:
        printer.print_string("".join(f"{'?' if extent is None else extent}x" for extent in self.extents))
        printer.print_attribute(self.element)


@irdl_attr_definition
class ArrayType(Shaped):
    """Column-major. It has no extents when it is of assumed rank, `*:T`."""

    name = "fir.array"

    @classmethod
    def from_extents(cls, extents: Sequence[int | None], element: Attribute) -> ArrayType:
        return cls.new((ArrayAttr(IntAttr(DYNAMIC_INDEX if item is None else item) for item in extents), element))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            if parser.parse_optional_punctuation("*"):
                parser.parse_punctuation(":")
                return ArrayAttr([]), parser.parse_type()
            start = parser.pos
            shape, element = cls.parse_shape(parser)
            if shape == ArrayAttr([]):
                parser.raise_error("expected the extents of the array", start)
            return shape, element

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            if not self.shape.data:
                printer.print_string("*:")
            self.print_shape(printer)


@irdl_attr_definition
class VectorType(ParametrizedAttribute, TypeAttribute):
    name = "fir.vector"
    length: IntAttr
    element: Attribute

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            length = parser.parse_integer(allow_negative=False)
            parser.parse_punctuation(":")
            return IntAttr(length), parser.parse_type()

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string(f"{self.length.data}:")
            printer.print_attribute(self.element)


def get_data_type(type_: Attribute) -> Attribute:
    """Strip address and descriptor types from `type_`: `!fir.ref<!fir.box<!fir.heap<T>>>` gives `T`."""
    while isinstance(type_, AddressType | DescriptorType):
        type_ = type_.element
    return type_


def get_scalar_type(type_: Attribute) -> Attribute:
    """Return the type of one element of a Fortran entity."""
    data = get_data_type(type_)
    return data.element if isinstance(data, Shaped) else data


def get_extents(type_: Attribute) -> Extents:
    """Return the extents of a Fortran entity, or () for a scalar."""
    data = get_data_type(type_)
    return data.extents if isinstance(data, Shaped) else ()


def is_assumed_rank(type_: Attribute) -> bool:
    data = get_data_type(type_)
    return isinstance(data, ArrayType) and not data.extents


def is_memory_type(type_: Attribute) -> bool:
    return isinstance(type_, AddressType | DescriptorType | BoxCharType)


def is_descriptor_reference(type_: Attribute) -> bool:
    """Whether this is the address of a descriptor, as an ALLOCATABLE or POINTER variable is."""
    return isinstance(type_, AddressType) and isinstance(type_.element, DescriptorType)


def is_descriptor_reference_to(type_: Attribute, kind: type[AddressType]) -> bool:
    """With `HeapType`, whether this is an allocatable variable; with `PointerType`, a pointer variable."""
    box = type_.element if isinstance(type_, AddressType) else None
    return isinstance(box, DescriptorType) and isinstance(box.element, kind)


def get_base_address_type(box: DescriptorType) -> Attribute:
    return box.element if isinstance(box.element, AddressType) else RefType.from_element(box.element)


TYPES: list[type[Attribute]] = [
    *(RefType, PointerType, HeapType, LLVMPointerType, BoxType, ClassType, BoxProcType, TypeDescType),
    *(LogicalType, IntType, UnsignedType, BoxCharType, ShapeType, ShapeShiftType, ShiftType, SliceType),
    *(FieldType, LenType, VoidType, DummyScopeType, CharacterType, ArrayType, VectorType),
]
