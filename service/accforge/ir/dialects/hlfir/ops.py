"""The HLFIR ops that passes inspect."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, NoneAttr, UnitAttr, i1
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState
from accforge.ir.asm.parser import IRParser
from accforge.ir.builder import INDEX
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.constraints import (
    ADDRESS,
    DESCRIPTOR,
    INTEGER,
    SHAPE,
    SIGNATURE,
    TYPEPARAMS,
    VARIABLE,
    Values,
)
from accforge.ir.dialects.fir.control_ops import End
from accforge.ir.dialects.fir.memory_ops import Declaration
from accforge.ir.dialects.fir.operation import TERMINATOR, FirOp, get_array_values
from accforge.ir.dialects.fir.records import RecordType


@irdl_attr_definition
class ExprType(t.Shaped):
    """The value of an expression, which has no address."""

    name = "hlfir.expr"
    polymorphic: UnitAttr | NoneAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return *cls.parse_shape(parser), UnitAttr() if parser.parse_optional_punctuation("?") else NoneAttr()

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            self.print_shape(printer)
            if isinstance(self.polymorphic, UnitAttr):
                printer.print_string("?")


_EXPRESSION = (ExprType, "an expression")


class Declare(Declaration):
    """The first result carries the bounds of the variable. The second has the type of `memref`."""

    name = "hlfir.declare"
    assembly_format = f"{Declaration.operands_format} (`skip_rebox` $skip_rebox^)? {SIGNATURE}"
    keyword_format = f"{Declaration.operands_format} (`skip_rebox` $skip_rebox^)? {Declaration.keywords} {SIGNATURE}"
    result_count = 2


class Assign(FirOp):
    name = "hlfir.assign"
    assembly_format = (
        "$rhs `to` $lhs (`realloc` $realloc^)? (`keep_lhs_len` $keep_lhs_length_if_realloc^)? "
        "(`temporary_lhs` $temporary_lhs^)? attr-dict `:` type(operands)"
    )
    result_count = 0
    constraints: ClassVar = {"lhs": VARIABLE}
    rhs: SSAValue
    lhs: SSAValue

    def find_error(self) -> str | None:
        if "realloc" in self.properties and not t.is_descriptor_reference(self.lhs.type):
            return "lhs must be an allocatable when `realloc` is set"
        ranks = len(t.get_extents(self.rhs.type)), len(t.get_extents(self.lhs.type))
        return None if ranks[0] in (0, ranks[1]) else f"rhs has rank {ranks[0]}, expected 0 or lhs rank {ranks[1]}"


@dataclass(frozen=True)
class Triplet:
    lower: SSAValue
    upper: SSAValue
    step: SSAValue


class Designate(FirOp):
    """A part of a variable: first a component, then subscripts, then a substring or a part of a complex number."""

    name = "hlfir.designate"
    assembly_format = (
        "$memref (`{` $component^ `}`)? (`<` $component_shape^ `>`)? `` custom<Subscripts>() "
        f"(`substr` $substring^)? `` custom<ComplexPart>() (`shape` $shape^)? {TYPEPARAMS} {SIGNATURE}"
    )
    operand_names = "memref component_shape? indices* substring* shape? typeparams*"
    inherent = "is_triplet complex_part fortran_attrs"
    elided_attributes = ("is_triplet", "complex_part")
    constraints: ClassVar = {
        "memref": VARIABLE,
        "component_shape": SHAPE,
        "indices": INTEGER,
        "shape": SHAPE,
        "#is_triplet": (DenseArrayBase, "an array of booleans"),
        "result": VARIABLE,
    }
    memref: SSAValue
    component_shape: SSAValue | None
    indices: Values
    substring: Values
    shape: SSAValue | None

    @property
    def subscripts(self) -> list[SSAValue | Triplet]:
        indices = iter(self.indices)
        triplet_flags = get_array_values(self.properties["is_triplet"])
        return [Triplet(*islice(indices, 3)) if is_triplet else next(indices) for is_triplet in triplet_flags]

    @property
    def complex_part(self) -> int | None:
        """0 for the real part and 1 for the imaginary part."""
        part = self.properties.get("complex_part")
        return abs(part.value.data) if isinstance(part, IntegerAttr) else None

    @staticmethod
    def parse_subscripts(parser: IRParser, state: OperationState) -> None:
        indices = state.operands["indices"] = []

        def parse_subscript() -> int:
            indices.append(parser.parse_unresolved_operand())
            if not parser.parse_optional_punctuation(":"):
                return 0
            indices.append(parser.parse_unresolved_operand())
            parser.parse_punctuation(":")
            indices.append(parser.parse_unresolved_operand())
            return 1

        triplet_flags = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_subscript) or []
        state.properties["is_triplet"] = DenseArrayBase.from_list(i1, triplet_flags)

    def print_subscripts(self, printer: Printer) -> None:
        def print_subscript(item: SSAValue | Triplet) -> None:
            values = (item.lower, item.upper, item.step) if isinstance(item, Triplet) else (item,)
            printer.print_list(values, printer.print_ssa_value, ":")

        if self.indices:
            with printer.delimited(" (", ")"):
                printer.print_list(self.subscripts, print_subscript)

    @staticmethod
    def parse_complex_part(parser: IRParser, state: OperationState) -> None:
        if part := parser.parse_optional_keyword_in(("real", "imag")):
            state.properties["complex_part"] = IntegerAttr.from_bool(part == "imag")

    def print_complex_part(self, printer: Printer) -> None:
        if self.complex_part is not None:
            printer.print_string(" imag" if self.complex_part else " real")

    def find_error(self) -> str | None:
        triplet_flags = get_array_values(self.properties["is_triplet"])
        if sum(3 if is_triplet else 1 for is_triplet in triplet_flags) != len(self.indices):
            return f"index count ({len(self.indices)}) does not match is_triplet"
        array_type = self.memref.type
        if (component := self.get_string_property("component")) is not None:
            record = t.get_scalar_type(array_type)
            if not isinstance(record, RecordType) or component not in record.fields:
                return f"component {component} is not a component of memref element type"
            array_type = record.fields[component]
        return (
            None
            if len(triplet_flags) in (0, len(t.get_extents(array_type)))
            else "indices number must match array rank"
        )


class ParentComponent(FirOp):
    name = "hlfir.parent_comp"
    assembly_format = f"$memref (`shape` $shape^)? {TYPEPARAMS} {SIGNATURE}"
    memref: SSAValue


class _WithBody(FirOp):
    region_names = ("body",)
    shape: SSAValue

    @property
    def body(self) -> Block:
        return self.regions[0].block


class Elemental(_WithBody):
    """An array expression. The body computes the element at its one-based indices."""

    name = "hlfir.elemental"
    assembly_format = f"$shape (`mold` $mold^)? {TYPEPARAMS} (`unordered` $unordered^)? {SIGNATURE} $body"
    constraints: ClassVar = {"shape": (t.ShapeType, "a shape"), "result": _EXPRESSION}

    def find_error(self) -> str | None:
        if len(self.regions[0].blocks) != 1 or not isinstance(self.body.last_op, YieldElement):
            return "must have one block that ends with 'hlfir.yield_element'"
        rank = len(t.get_extents(self.result.type))
        is_valid = self.shape.type == t.ShapeType(rank) and list(self.body.arg_types) == [INDEX] * rank
        return None if is_valid else "must have one index argument for each dimension of its shape and result"


class EvaluateInMemory(_WithBody):
    """The body writes the value of the expression to the address that is its argument."""

    name = "hlfir.eval_in_mem"
    assembly_format = f"(`shape` $shape^)? {TYPEPARAMS} {SIGNATURE} $body"
    implicit_terminator = End

    def find_error(self) -> str | None:
        return None if [len(block.args) for block in self.regions[0].blocks] == [1] else "must have one body argument"


class YieldElement(FirOp):
    name = "hlfir.yield_element"
    assembly_format = "$value attr-dict `:` type(operands)"
    result_count = 0
    traits = TERMINATOR


class Apply(FirOp):
    name = "hlfir.apply"
    assembly_format = f"$expr `,` $indices {TYPEPARAMS} {SIGNATURE}"
    constraints: ClassVar = {"expr": _EXPRESSION, "indices": INTEGER}
    expr: SSAValue
    indices: Values

    def find_error(self) -> str | None:
        return None if len(self.indices) == len(t.get_extents(self.expr.type)) else "needs one index for each dimension"


class Associate(FirOp):
    """Materializes a value in memory. The results are those of a declaration, and whether the memory must be freed."""

    name = "hlfir.associate"
    assembly_format = f"$source (`(` $shape^ `)`)? {TYPEPARAMS} {SIGNATURE}"
    inherent = "uniq_name fortran_attrs"
    result_count = 3
    source: SSAValue
    shape: SSAValue | None


class EndAssociate(FirOp):
    name = "hlfir.end_associate"
    assembly_format = "$variable `,` $must_free attr-dict `:` type(operands)"
    result_count = 0
    variable: SSAValue
    must_free: SSAValue


class AsExpr(FirOp):
    name = "hlfir.as_expr"
    assembly_format = f"$variable (`move` $must_free^)? {SIGNATURE}"
    constraints: ClassVar = {"variable": VARIABLE, "result": _EXPRESSION}
    variable: SSAValue
    must_free: SSAValue | None


class Destroy(FirOp):
    name = "hlfir.destroy"
    assembly_format = "$expr (`finalize` $finalize^)? attr-dict `:` type(operands)"
    result_count = 0


class NoReassoc(FirOp):
    name = "hlfir.no_reassoc"
    assembly_format = "$value attr-dict `:` custom<SameType>()"


class Null(FirOp):
    name = "hlfir.null"
    assembly_format = "type(results) attr-dict"


class ShapeOf(FirOp):
    name = "hlfir.shape_of"
    assembly_format = f"$expr {SIGNATURE}"
    constraints: ClassVar = {"expr": _EXPRESSION}


class GetExtent(FirOp):
    name = "hlfir.get_extent"
    assembly_format = f"$shape {SIGNATURE}"
    inherent = "dim"
    constraints: ClassVar = {"shape": (t.ShapeType, "a shape"), "#dim": (IntegerAttr, "an index")}
    shape: SSAValue

    @property
    def dimension(self) -> int:
        dimension = self.properties["dim"]
        assert isinstance(dimension, IntegerAttr)
        return dimension.value.data

    def find_error(self) -> str | None:
        return None if 0 <= self.dimension < getattr(self.shape.type, "data", 0) else "dimension index out of bounds"


class CopyIn(FirOp):
    name = "hlfir.copy_in"
    assembly_format = f"$variable `to` $temporary (`handle_optional` $is_present^)? {SIGNATURE}"
    result_count = 2
    constraints: ClassVar = {"variable": DESCRIPTOR, "temporary": ADDRESS}


class CopyOut(FirOp):
    name = "hlfir.copy_out"
    assembly_format = f"$temporary `,` $was_copied (`to` $variable^)? {SIGNATURE}"
    result_count = 0
    constraints: ClassVar = {"temporary": ADDRESS, "was_copied": INTEGER, "variable": DESCRIPTOR}
