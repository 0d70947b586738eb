"""Types and attributes of the `llvm` dialect."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, IntAttr, StringAttr
from xdsl.dialects.llvm import TargetFeaturesAttr
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class _Type(ParametrizedAttribute, TypeAttribute):
    pass


def _parse_nested_type(parser: AttrParser) -> Attribute:
    """Parse a type nested in an LLVM type, where the `!llvm.` prefix is omitted."""
    short_name = parser.parse_optional_keyword_in(_BY_SHORT_NAME)
    if short_name is None:
        return parser.parse_type()
    type_class = _BY_SHORT_NAME[short_name]
    return type_class.new(type_class.parse_parameters(parser))


def _print_nested_type(printer: Printer, type_: Attribute) -> None:
    if isinstance(type_, _Type):
        printer.print_string(type_.name.removeprefix("llvm."))
        type_.print_parameters(printer)
    else:
        printer.print_attribute(type_)


@irdl_attr_definition
class VoidType(_Type):
    name = "llvm.void"


@irdl_attr_definition
class PointerType(_Type):
    name = "llvm.ptr"

    address_space: IntAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        if not parser.parse_optional_punctuation("<"):
            return (IntAttr(0),)
        space = parser.parse_integer(allow_boolean=False, allow_negative=False)
        parser.parse_punctuation(">")
        return (IntAttr(space),)

    def print_parameters(self, printer: Printer) -> None:
        if self.address_space.data:
            printer.print_string(f"<{self.address_space.data}>")


@irdl_attr_definition
class ArrayType(_Type):
    name = "llvm.array"

    size: IntAttr
    element_type: Attribute

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            size = parser.parse_integer(allow_boolean=False, allow_negative=False)
            parser.parse_keyword("x")
            return IntAttr(size), _parse_nested_type(parser)

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string(f"{self.size.data} x ")
            _print_nested_type(printer, self.element_type)


@irdl_attr_definition
class StructType(_Type):
    name = "llvm.struct"

    struct_name: StringAttr
    is_packed: IntAttr
    members: ArrayAttr[Attribute]

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            name = parser.parse_optional_str_literal()
            if name is not None:
                parser.parse_punctuation(",")
            is_packed = parser.parse_optional_keyword("packed") is not None
            members = parser.parse_comma_separated_list(parser.Delimiter.PAREN, lambda: _parse_nested_type(parser))
        return StringAttr(name or ""), IntAttr(int(is_packed)), ArrayAttr(members)

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            if self.struct_name.data:
                printer.print_attribute(self.struct_name)
                printer.print_string(", ")
            with printer.delimited("packed (" if self.is_packed.data else "(", ")"):
                printer.print_list(self.members, lambda member: _print_nested_type(printer, member))


@irdl_attr_definition
class FunctionType(_Type):
    name = "llvm.func"

    result: Attribute
    inputs: ArrayAttr[Attribute]

    @property
    def outputs(self) -> ArrayAttr[Attribute]:
        return ArrayAttr(() if isinstance(self.result, VoidType) else (self.result,))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            result = _parse_nested_type(parser)
            inputs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, lambda: _parse_nested_type(parser))
        return result, ArrayAttr(inputs)

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            _print_nested_type(printer, self.result)
            with printer.delimited(" (", ")"):
                printer.print_list(self.inputs, lambda type_: _print_nested_type(printer, type_))


TYPES = (VoidType, PointerType, ArrayType, StructType, FunctionType)
_BY_SHORT_NAME: dict[str, type[_Type]] = {type_class.name.removeprefix("llvm."): type_class for type_class in TYPES}


class _KeywordListAttr(Data[str]):
    """`<keyword>` or `<keyword, keyword>`"""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return ", ".join(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_identifier))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class LinkageAttr(_KeywordListAttr):
    name = "llvm.linkage"


@irdl_attr_definition
class CallingConventionAttr(_KeywordListAttr):
    name = "llvm.cconv"


@irdl_attr_definition
class TailCallKindAttr(_KeywordListAttr):
    name = "llvm.tailcallkind"


@irdl_attr_definition
class FastMathAttr(_KeywordListAttr):
    name = "llvm.fastmath"


@irdl_attr_definition
class ZeroAttr(ParametrizedAttribute):
    name = "llvm.zero"


ATTRIBUTES = (LinkageAttr, CallingConventionAttr, TailCallKindAttr, FastMathAttr, ZeroAttr, TargetFeaturesAttr)
POINTER = PointerType(IntAttr(0))
