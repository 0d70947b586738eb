"""Constants, memory access and arithmetic."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import AnyFloat, DenseArrayBase, IntegerAttr, IntegerType, i1, i32, i64
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import NoMemoryEffect

from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.llvm import types
from accforge.ir.dialects.llvm.syntax import CustomOp


class PureOp(IRDLOperation):
    traits = traits_def(NoMemoryEffect())


@irdl_op_definition
class ConstantOp(PureOp):
    name = "llvm.mlir.constant"

    value = prop_def()
    result = result_def()

    assembly_format = "`(` $value `)` attr-dict `:` type($result)"


class _Placeholder(PureOp):
    result = result_def()

    assembly_format = "attr-dict `:` type($result)"


class _IntegerBinary(PureOp):
    T: ClassVar = VarConstraint.get("T", IntegerType)

    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)

    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


class _Extremum(_IntegerBinary):
    assembly_format = "`(` operands `)` attr-dict `:` functional-type(operands, results)"


class _FloatBinary(PureOp):
    T: ClassVar = VarConstraint.get("T", AnyFloat)

    lhs = operand_def(T)
    rhs = operand_def(T)
    fastmath = prop_def(types.FastMathAttr, default_value=types.FastMathAttr("none"), prop_name="fastmathFlags")
    result = result_def(T)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


def define_op_family(parent: type[IRDLOperation], mnemonics: str) -> list[type[Operation]]:
    """Define one subclass of `parent` for each of the `mnemonics`."""
    return [
        irdl_op_definition(type(mnemonic, (parent,), {"name": f"llvm.{mnemonic}"})) for mnemonic in mnemonics.split()
    ]


_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


@irdl_op_definition
class ICmpOp(CustomOp, PureOp):
    name = "llvm.icmp"

    T: ClassVar = VarConstraint("T", AnyAttr())

    lhs = operand_def(T)
    rhs = operand_def(T)
    predicate = prop_def(IntegerAttr)
    result = result_def(i1)

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        start, predicate = parser.pos, parser.parse_str_literal()
        if predicate not in _PREDICATES:
            parser.raise_op_error(f"'{predicate}' is an incorrect value of the 'predicate' attribute", start)
        uses = parser.parse_separated(parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.expect_token(":")
        operands = parser.resolve_operands(uses, [parser.parse_type()] * 2, start)
        properties = {"predicate": IntegerAttr(_PREDICATES.index(predicate), i64)}
        return cls.create(operands=operands, result_types=[i1], properties=properties, attributes=attributes)

    def print_custom(self, printer: IRPrinter) -> None:
        printer.print_string(f' "{_PREDICATES[self.predicate.value.data]}" {printer.format_values(self.operands)}')
        self.print_attr_dict(printer, "predicate")
        printer.print_string(f" : {printer.format_attribute(self.lhs.type)}")

    def verify_(self) -> None:
        if self.predicate.value.data not in range(len(_PREDICATES)):
            raise create_op_error(
                self, "attribute 'predicate' failed to satisfy constraint: llvm.icmp comparison predicate"
            )


def _get_member_type(aggregate: Attribute, position: tuple[int, ...]) -> Attribute | None:
    for index in position:
        if isinstance(aggregate, types.ArrayType) and 0 <= index < aggregate.size.data:
            aggregate = aggregate.element_type
        elif isinstance(aggregate, types.StructType) and 0 <= index < len(aggregate.members):
            aggregate = aggregate.members.data[index]
        else:
            return None
    return aggregate


class _MemberOp(CustomOp, PureOp):
    """`%container[0, 1] : T`, with `%value, ` in front for an insertion."""

    INSERTS: ClassVar[bool]

    container = operand_def()
    position = prop_def(DenseArrayBase.constr(i64))
    result = result_def()

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        start, uses = parser.pos, parser.parse_separated(parser.parse_unresolved_operand)
        position = parser.parse_delimited("[]", parser.parse_integer)
        attributes = parser.parse_optional_attr_dict()
        parser.expect_token(":")
        aggregate = parser.parse_type()
        member = _get_member_type(aggregate, tuple(position)) or parser.raise_op_error("position out of bounds")
        return cls.create(
            operands=parser.resolve_operands(uses[::-1], [aggregate, member] if cls.INSERTS else [aggregate], start),
            result_types=[aggregate if cls.INSERTS else member],
            properties={"position": DenseArrayBase.from_list(i64, position)},
            attributes=attributes,
        )

    def print_custom(self, printer: IRPrinter) -> None:
        printer.print_string(f" {printer.format_values(self.operands[::-1])}{list(self.position.get_values())}")
        self.print_attr_dict(printer, "position")
        printer.print_string(f" : {printer.format_attribute(self.container.type)} ")  # MLIR ends with this space

    def verify_(self) -> None:
        member = self.operands[1] if self.INSERTS else self.result
        if member.type != _get_member_type(self.container.type, self.position.get_values()):
            raise create_op_error(self, f"member type '{member.type}' does not match the container type at 'position'")


@irdl_op_definition
class InsertValueOp(_MemberOp):
    name = "llvm.insertvalue"
    INSERTS: ClassVar[bool] = True

    container = operand_def()
    value = operand_def()


@irdl_op_definition
class ExtractValueOp(_MemberOp):
    name = "llvm.extractvalue"
    INSERTS: ClassVar[bool] = False


class _MemoryOp(IRDLOperation):
    alignment = opt_prop_def(IntegerAttr)

    irdl_options = (ParsePropInAttrDict(),)


@irdl_op_definition
class AllocaOp(_MemoryOp):
    name = "llvm.alloca"

    count = operand_def(IntegerType)
    elem_type = prop_def()
    result = result_def(types.PointerType)

    assembly_format = "$count `x` $elem_type attr-dict `:` functional-type(operands, results)"


class _Access(_MemoryOp):
    ordering = prop_def(IntegerAttr, default_value=IntegerAttr(0, i64))


@irdl_op_definition
class LoadOp(_Access):
    name = "llvm.load"

    address = operand_def(types.PointerType)
    result = result_def()

    assembly_format = "$address attr-dict `:` qualified(type($address)) `->` type($result)"


@irdl_op_definition
class StoreOp(_Access):
    name = "llvm.store"

    value = operand_def()
    address = operand_def(types.PointerType)

    assembly_format = "$value `,` $address attr-dict `:` type($value) `,` qualified(type($address))"


class _Wrapping(_IntegerBinary):
    overflow = prop_def(IntegerAttr, default_value=IntegerAttr(0, i32), prop_name="overflowFlags")

    irdl_options = (ParsePropInAttrDict(),)


OPERATIONS: tuple[type[Operation], ...] = (
    *(ConstantOp, ICmpOp, InsertValueOp, ExtractValueOp, AllocaOp, LoadOp, StoreOp),
    *define_op_family(_Placeholder, "mlir.zero mlir.undef mlir.poison"),
    *define_op_family(_Wrapping, "add sub mul shl"),
    *define_op_family(_IntegerBinary, "sdiv udiv srem urem and or xor lshr ashr"),
    *define_op_family(_Extremum, "intr.smax intr.smin intr.umax intr.umin"),
    *define_op_family(_FloatBinary, "fadd fsub fmul fdiv frem"),
)
