"""The syntax of the code generation ops."""

from xdsl.dialects.acc import YieldOp
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation
from xdsl.parser import UnresolvedOperand

from accforge.ir.asm.format.constraints import INDEX
from accforge.ir.asm.format.directives import (
    FormatDirective,
    OperandVariable,
    OperationState,
    ensure_terminator,
    get_types,
    print_parts,
)
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc import compute_ops, reduction_ops
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.dialects.acc.syntax.format import BOUNDS_CLAUSE, create_implicit_region, define_format, format_clause
from accforge.ir.dialects.acc.syntax.operands import check_type_count


class _BracketedDims(FormatDirective):
    """`[#acc<par_dims[...]>]`, which the `keyword` syntax variant writes as `par_dims(...)`."""

    def get_property_names(self) -> tuple[str, ...]:
        return ("par_dims",)

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if parser.consume_if("["):
            state.properties["par_dims"] = parser.parse_attribute()
            parser.expect_token("]")

    def print(self, op: Operation, printer: IRPrinter) -> None:
        if "par_dims" in op.properties and printer.options.syntax != "keyword":
            print_parts(printer, " [", op.properties["par_dims"], "]")


class _ComputeBody(FormatDirective):
    """`launch(%a = %w) ins(%b = %x) : (T) -> U { ... }`"""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        names, state.operands["launch_args"] = self._parse_bindings(parser, "launch")
        start, types = parser.pos, []
        input_names, operands = self._parse_bindings(parser, "ins")
        if parser.pos != start:
            parser.expect_token(":")
            types = parser.parse_delimited("()", parser.parse_type)
            check_type_count(parser, operands, types, start)
            state.operands["input_args"], state.types["input_args"] = operands, types
        if parser.consume_if("->"):
            listed = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
            state.types["result"] = [parser.parse_type()] if listed is None else listed
        arguments = [name.resolve(IndexType()) for name in names]
        arguments += [name.resolve(type_) for name, type_ in zip(input_names, types, strict=True)]
        state.regions.append(ensure_terminator(parser.parse_region(arguments), YieldOp))

    @staticmethod
    def _parse_bindings(
        parser: IRParser, keyword: str
    ) -> tuple[list[IRParser.UnresolvedArgument], list[UnresolvedOperand]]:
        names: list[IRParser.UnresolvedArgument] = []

        def parse_binding() -> UnresolvedOperand:
            names.append(parser.parse_argument(expect_type=False))
            parser.expect_token("=")
            return parser.parse_unresolved_operand()

        if not parser.consume_if(keyword):
            return [], []
        return names, parser.parse_delimited("()", parse_binding)

    def print(self, op: Operation, printer: IRPrinter) -> None:
        region = op.regions[0]
        arguments = iter(region.block.args)
        for keyword, group in (("launch", "launch_args"), ("ins", "input_args")):
            if get_segment(op, group):
                print_parts(printer, f" {keyword}(")
                printer.print_list(
                    get_segment(op, group), lambda value: print_parts(printer, next(arguments), " = ", value)
                )
                print_parts(printer, ")")
        if inputs := get_segment(op, "input_args"):
            print_parts(printer, " : (", get_types(inputs), ")")
        if results := op.result_types:
            print_parts(printer, *((" -> (", results, ")") if len(results) > 1 else (" -> ", results)))
        printer.print_string(" ")
        printer.print_region(region, print_entry_block_args=False)


_SIZES = "(`(` $dynamic_sizes^ `)`)?"
_FUNCTIONAL_TYPE = "attr-dict `:` functional-type(operands, results)"
_OPERATOR = "$reductionOperator `` custom<Keywords>($par_dims)"

define_format(
    [compute_ops.ComputeRegionOp],
    f"oilist({format_clause('stream')}) `` custom<ComputeBody>() `` custom<Keywords>() attr-dict",
    compute_body=_ComputeBody(),
)
define_format(
    [compute_ops.ParWidthOp],
    "($launch_arg^)? `` custom<Keywords>($par_dim) attr-dict",
    result_type=INDEX,
    launch_arg=OperandVariable("launch_arg", is_variadic=True),  # The verifier reports a count over 1.
)
define_format([compute_ops.PredicateRegionOp], "$region attr-dict")
define_format(
    [compute_ops.PrivatizeOp],
    f"{_SIZES} `` custom<BracketedDims>() `` custom<Keywords>($par_dims) {_FUNCTIONAL_TYPE}",
    bracketed_dims=_BracketedDims(),
)
define_format([compute_ops.PrivateLocalOp], f"$privatized `` custom<Keywords>() {_FUNCTIONAL_TYPE}")
define_format([compute_ops.UnwrapPrivateOp], "$handle attr-dict `:` type($handle) `to` type($result)")
define_format([compute_ops.GpuSharedMemoryOp], f"{_SIZES} `` custom<Keywords>() {_FUNCTIONAL_TYPE}")
define_format([compute_ops.OnDeviceOp], "$device_type `:` type($device_type) `->` type($result) attr-dict")
define_format(
    [reduction_ops.ReductionInitOp],
    f"$var oilist({BOUNDS_CLAUSE}) $reductionOperator `:` type($var) $region attr-dict",
    inference_rules={"result": TypeInferenceRule("var")},
    region=create_implicit_region(YieldOp),
)
define_format(
    [reduction_ops.ReductionCombineRegionOp],
    "$src `into` $dest `:` type($src) $region attr-dict",
    inference_rules={"dest": TypeInferenceRule("src")},
    region=create_implicit_region(YieldOp),
)
define_format(
    [reduction_ops.ReductionCombineOp],
    f"$src `into` $dest {_OPERATOR} `:` type($src) attr-dict",
    inference_rules={"dest": TypeInferenceRule("src")},
)
define_format(
    [reduction_ops.ReductionAccumulateOp],
    f"$value `to` $memref {_OPERATOR} `:` type($value) `->` type($memref) attr-dict",
)
define_format(
    [reduction_ops.ReductionAccumulateArrayOp],
    f"$memref oilist({BOUNDS_CLAUSE}) {_OPERATOR} `:` type($memref) attr-dict",
)
