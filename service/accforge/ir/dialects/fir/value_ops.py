"""FIR's ops on values and on the members of aggregates."""

from typing import ClassVar

from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    TensorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState, parse_operands, parse_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.constraints import (
    COMPLEX,
    SIGNATURE,
)
from accforge.ir.dialects.fir.operation import FirOp
from accforge.ir.dialects.fir.properties import FLOAT_PREDICATE, FLOAT_PREDICATES
from accforge.ir.dialects.fir.records import RecordType


class Convert(FirOp):
    name = "fir.convert"
    assembly_format = f"$value {SIGNATURE}"
    value: SSAValue


class VolatileCast(Convert):
    name = "fir.volatile_cast"


class NoReassoc(FirOp):
    name = "fir.no_reassoc"
    assembly_format = "$value attr-dict `:` custom<SameType>()"
    value: SSAValue


class _Constant(FirOp):
    assembly_format = "type(results) attr-dict"


class Undefined(_Constant):
    name = "fir.undefined"


class ZeroBits(_Constant):
    name = "fir.zero_bits"


class Absent(_Constant):
    name = "fir.absent"


class DummyScope(FirOp):
    name = "fir.dummy_scope"
    assembly_format = "attr-dict `:` type(results)"


class AssumedSizeExtent(DummyScope):
    name = "fir.assumed_size_extent"


class ComplexArithmetic(FirOp):
    assembly_format = "$lhs `,` $rhs attr-dict `:` custom<SameType>()"
    inherent = "fastmath"
    constraints: ClassVar = {"lhs": COMPLEX, "rhs": COMPLEX, "result": COMPLEX}


class AddComplex(ComplexArithmetic):
    name = "fir.addc"


class SubtractComplex(ComplexArithmetic):
    name = "fir.subc"


class MultiplyComplex(ComplexArithmetic):
    name = "fir.mulc"


class DivideComplex(ComplexArithmetic):
    name = "fir.divc"


class NegateComplex(ComplexArithmetic):
    name = "fir.negc"
    assembly_format = "$value attr-dict `:` custom<SameType>()"
    constraints: ClassVar = {"value": COMPLEX, "result": COMPLEX}


class CompareComplex(FirOp):
    name = "fir.cmpc"
    assembly_format = "custom<Predicate>() `,` $lhs `,` $rhs attr-dict `:` custom<Type>()"
    inherent = "fastmath"
    elided_attributes = ("predicate",)
    constraints: ClassVar = {"lhs": COMPLEX, "rhs": COMPLEX}

    @property
    def predicate(self) -> str:
        number = self.attributes["predicate"]
        assert isinstance(number, IntegerAttr)
        return FLOAT_PREDICATES[number.value.data]

    @staticmethod
    def parse_predicate(parser: IRParser, state: OperationState) -> None:
        state.attributes["predicate"] = FLOAT_PREDICATE.parse(parser)

    def print_predicate(self, printer: Printer) -> None:
        printer.print_string_literal(self.predicate)

    @staticmethod
    def parse_type(parser: IRParser, state: OperationState) -> None:
        state.operand_types, state.result_types = [parser.parse_type()] * 2, [i1]

    def print_type(self, printer: Printer) -> None:
        printer.print_attribute(self.operands[0].type)

    def find_error(self) -> str | None:
        is_valid = "predicate" in self.attributes and FLOAT_PREDICATE.accepts(self.attributes["predicate"])
        return None if is_valid else "requires a comparison predicate"


class StringLiteral(FirOp):
    """The text is the attribute `value`, or `xlist` for the code points of a wide string."""

    name = "fir.string_lit"
    assembly_format = "custom<Content>() `:` type(results)"
    constraints: ClassVar = {"result": (t.CharacterType, "a character")}

    @property
    def content(self) -> Attribute | None:
        return self.attributes.get("value", self.attributes.get("xlist"))

    @staticmethod
    def parse_content(parser: IRParser, state: OperationState) -> None:
        content = parser.parse_attribute()
        state.attributes["value" if isinstance(content, StringAttr | BytesAttr) else "xlist"] = content
        with parser.in_parens():
            state.attributes["size"] = IntegerAttr(parser.parse_integer(allow_negative=False), i64)

    def print_content(self, printer: Printer) -> None:
        size = self.attributes["size"]
        assert self.content is not None
        assert isinstance(size, IntegerAttr)
        print_parts(printer, self.content, f"({size.value.data})")

    def find_error(self) -> str | None:
        is_valid = self.content is not None and isinstance(self.attributes.get("size"), IntegerAttr)
        return None if is_valid else "requires a value and a size"


class ExtractValue(FirOp):
    name = "fir.extract_value"
    assembly_format = f"$aggregate `,` $coor {SIGNATURE}"
    aggregate: SSAValue


class InsertValue(FirOp):
    name = "fir.insert_value"
    assembly_format = f"$aggregate `,` $value `,` $coor {SIGNATURE}"
    aggregate: SSAValue
    value: SSAValue


class InsertOnRange(FirOp):
    """Sets the elements from one position to another, in array element order."""

    name = "fir.insert_on_range"
    assembly_format = f"$aggregate `,` $value custom<Range>() {SIGNATURE}"
    inherent = "coor"
    elided_attributes = ("coor",)
    constraints: ClassVar = {"#coor": (DenseIntOrFPElementsAttr, "a list of indices")}
    aggregate: SSAValue
    value: SSAValue

    @property
    def range_bounds(self) -> tuple[list[int], list[int]]:
        pairs = self.properties["coor"]
        assert isinstance(pairs, DenseIntOrFPElementsAttr)
        numbers = [int(number) for number in pairs.get_values()]
        return numbers[::2], numbers[1::2]

    @staticmethod
    def parse_range(parser: IRParser, state: OperationState) -> None:
        bounds = []
        for keyword in ("from", "to"):
            parser.parse_keyword(keyword)
            bounds.append(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_integer))
        if len(bounds[0]) != len(bounds[1]):
            parser.raise_error(f"'from' has rank {len(bounds[0])}, but 'to' has rank {len(bounds[1])}")
        numbers = [number for pair in zip(*bounds, strict=True) for number in pair]
        state.properties["coor"] = DenseIntOrFPElementsAttr.from_list(TensorType(IndexType(), [len(numbers)]), numbers)

    def print_range(self, printer: Printer) -> None:
        first, last = (", ".join(map(str, bound)) for bound in self.range_bounds)
        printer.print_string(f"from ({first}) to ({last})")


class FieldIndex(FirOp):
    name = "fir.field_index"
    assembly_format = "$field_id `,` $on_type `` custom<Lengths>()"
    operand_names = "typeparams*"
    result_type: ClassVar[Attribute] = t.FieldType()
    constraints: ClassVar = {"#on_type": (RecordType, "a derived type")}

    @classmethod
    def parse_lengths(cls, parser: IRParser, state: OperationState) -> None:
        if parser.parse_optional_punctuation("("):
            state.operands["typeparams"] = parse_operands(parser)
            parser.parse_punctuation(")")
            parser.parse_punctuation(":")
            state.operand_types = parse_types(parser)
        state.result_types = [cls.result_type]

    def print_lengths(self, printer: Printer) -> None:
        if self.operands:
            print_parts(printer, "(", self.operands, ") : ")
            print_parts(printer, self.operand_types)


class LengthParameterIndex(FieldIndex):
    name = "fir.len_param_index"
    result_type = t.LenType()
