"""The syntax of data clause ops and their bounds."""

from dataclasses import dataclass
from typing import Any, get_args

from xdsl.dialects import acc
from xdsl.dialects.builtin import BoolAttr
from xdsl.ir import Operation

from accforge.ir.asm.format.directives import FormatDirective, OperandVariable, OperationState, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.data import get_default_var_type, is_pointer_like
from accforge.ir.dialects.acc.mapping_ops import MapInfoOp, SourceBoundsOp
from accforge.ir.dialects.acc.op_groups import CopyBackOp, DataClauseOp, DataEntryOp
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.dialects.acc.syntax.format import (
    ASYNC_CLAUSE,
    BOUNDS_CLAUSE,
    BOUNDS_TYPE,
    define_format,
    format_clause,
)
from accforge.ir.dialects.acc.syntax.operands import (
    add_operands,
    parse_typed_operand,
)
from accforge.ir.overrides import DEFAULT_PROPERTIES, EXTRA_PROPERTIES


@dataclass
class _Variable(FormatDirective):
    """`varPtr(%a : T)` for an address and `var(%a : T)` for a descriptor. Both keywords are accepted for both."""

    name: str
    address_keyword: str
    descriptor_keyword: str

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if not parser.consume_if(self.address_keyword):
            parser.parse_keyword(self.descriptor_keyword)
        parser.expect_token("(")
        add_operands(state, self.name, [parse_typed_operand(parser)])
        parser.expect_token(")")

    def print(self, op: Operation, printer: IRPrinter) -> None:
        (value,) = get_segment(op, self.name)
        keyword = self.address_keyword if is_pointer_like(value.type) else self.descriptor_keyword
        print_parts(printer, f"{keyword}(", value, " : ", value.type, ")")


class _VarType(FormatDirective):
    """`varType(T)`, elided where the variable's type implies it."""

    def get_property_names(self) -> tuple[str, ...]:
        return ("varType",)

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if not parser.consume_if("varType"):
            state.properties["varType"] = get_default_var_type(state.types["var"][0])
            return
        parser.expect_token("(")
        state.properties["varType"] = parser.parse_type()
        parser.expect_token(")")

    def print(self, op: Operation, printer: IRPrinter) -> None:
        var_type = op.properties["varType"]
        if var_type != get_default_var_type(get_segment(op, "var")[0].type):
            print_parts(printer, " varType(", var_type, ")")


class _SourceExtent(OperandVariable):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        super().parse(parser, state)
        state.op_class = SourceBoundsOp


_BINDINGS: dict[str, Any] = {
    "var": _Variable("var", "varPtr", "var"),
    "var_type": _VarType(),
    "acc_var": _Variable("acc_var", "accPtr", "accVar"),
}
_HOST_VARIABLE = "custom<Var>() `` custom<VarType>()"
_VAR_PTR_PTR = format_clause("varPtrPtr", "var_ptr_ptr")
_EXIT_CLAUSES = f"custom<AccVar>() oilist({BOUNDS_CLAUSE} | {ASYNC_CLAUSE})"
_EXIT_PROPERTIES = "`` custom<Keywords>($dataClause, $structured, $implicit, $name) attr-dict"

define_format(
    get_args(DataEntryOp),
    f"""{_HOST_VARIABLE} oilist({_VAR_PTR_PTR} | {BOUNDS_CLAUSE} | {ASYNC_CLAUSE} | `recipe` `(` $recipe `)`)
    `` custom<Keywords>($dataClause, $structured, $implicit, $synthetic, $name) `->` type($result) attr-dict""",
    **_BINDINGS,
)
define_format(get_args(CopyBackOp), f"{_EXIT_CLAUSES} `to` {_HOST_VARIABLE} {_EXIT_PROPERTIES}", **_BINDINGS)
define_format([acc.DeleteOp, acc.DetachOp], f"{_EXIT_CLAUSES} {_EXIT_PROPERTIES}", **_BINDINGS)
define_format(
    [MapInfoOp],
    f"""{_HOST_VARIABLE}
    oilist({_VAR_PTR_PTR} | {format_clause("desc")} | {BOUNDS_CLAUSE} | {format_clause("size")}
      | `elementSize` `(` $elementSize `)` | `name` `(` $name `)` | `exitLoc` `(` $exitLoc `)`
      | `descKind` `(` $descKind `)` | `mapFlags` `(` $mapFlags `)`)
    `->` type($result) attr-dict""",
    **_BINDINGS,
)
define_format(
    [SourceBoundsOp],
    f"""oilist({" | ".join(map(format_clause, ("lowerbound", "upperbound", "extent", "stride")))}
      | {format_clause("startIdx", "start_idx")} | {format_clause("sourceExtent", "source_extent")})
    `` custom<Keywords>($strideInBytes) attr-dict""",
    result_type=BOUNDS_TYPE,
    source_extent=_SourceExtent("source_extent", False, get_segment),
)
define_format(
    [acc.GetLowerboundOp, acc.GetUpperboundOp, acc.GetStrideOp, acc.GetExtentOp],
    "$bounds attr-dict `:` functional-type(operands, results)",
)

EXTRA_PROPERTIES.update({op_class.name: ("synthetic",) for op_class in get_args(DataEntryOp)})
DEFAULT_PROPERTIES[acc.DataBoundsOp.name] = {"strideInBytes": BoolAttr.from_bool(False)}
for _op_class in get_args(DataClauseOp):
    DEFAULT_PROPERTIES[_op_class.name] = {
        name: definition.default_value
        for name, definition in _op_class.get_irdl_definition().properties.items()
        if definition.default_value is not None
    }
