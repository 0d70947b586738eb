"""The `arith` ops that xDSL lacks, and MLIR's syntax and verifiers for all of them."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    UnrankedMemRefType,
    i1,
    i32,
)
from xdsl.ir import Attribute, Dialect, Operation, SSAValue, TypedAttribute
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import Pure

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import (
    FIXED_WIDTH_LIKE,
    FLOAT_LIKE,
    INTEGER_LIKE,
    Constraint,
    Property,
    get_element_type_or_self,
)
from accforge.ir.asm.format.directives import FormatDirective, OperationState
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import EnumProperty, PropertyVariable
from accforge.ir.asm.standard.elementwise import (
    EXACT,
    FASTMATH,
    FLAG_FORMATS,
    OPTIONAL_FASTMATH,
    OVERFLOW,
    create_i1_same_shape_rule,
    define_same_type_ops,
    find_op_classes,
    verify_same_shape,
)
from accforge.ir.diagnostics import create_op_error
from accforge.ir.overrides import ATTRIBUTE_PRINTERS, RESULT_NAMES


@irdl_op_definition
class RemFOp(arith.FloatingPointLikeBinaryOperation):
    name = "arith.remf"
    traits = traits_def(Pure())


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    name = "arith.index_castui"
    input = operand_def()
    result = result_def()
    traits = traits_def(Pure())

    def __init__(self, value: SSAValue, result_type: Attribute) -> None:
        super().__init__(operands=[value], result_types=[result_type])


class _ScalingCast(IRDLOperation):
    input = operand_def()
    scale = operand_def()
    result = result_def()
    traits = traits_def(Pure())


@irdl_op_definition
class ScalingExtFOp(_ScalingCast):
    name = "arith.scaling_extf"


@irdl_op_definition
class ScalingTruncFOp(_ScalingCast):
    name = "arith.scaling_truncf"


DIALECT = Dialect("arith", [RemFOp, IndexCastUIOp, ScalingExtFOp, ScalingTruncFOp])

ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def _get_op_classes(mnemonics: str) -> list[type[IRDLOperation]]:
    return find_op_classes((arith.Arith, DIALECT), mnemonics)


class _TypedValue(PropertyVariable):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        super().parse(parser, state)
        value: Any = state.properties[self.name]
        state.types["result"] = [value.get_type()]


class _SelectTypes(FormatDirective):
    """The type of the result, after that of the condition if it is not `i1`."""

    def parse(self, parser: IRParser, state: OperationState) -> None:
        first = parser.parse_type()
        state.types["cond"], state.types["result"] = (
            ([first], [parser.parse_type()]) if parser.consume_if(",") else ([i1], [first])
        )

    def print(self, op: arith.SelectOp, printer: IRPrinter) -> None:
        printer.print_string(printer.format_types([op.cond.type] * (op.cond.type != i1) + [op.result.type]))


def _verify_constant(op: arith.ConstantOp) -> None:
    if op.value.get_type() != op.result.type:
        raise create_op_error(op, "failed to verify that all of {value, result} have same type")
    if isinstance(op.result.type, IntegerType) and not constraints.is_signless(op.result.type):
        raise create_op_error(op, "integer return type must be signless")


def _verify_select(op: arith.SelectOp) -> None:
    if op.cond.type not in (i1, constraints.get_i1_same_shape(op.result.type)):
        raise create_op_error(op, "failed to verify that condition is signless i1 or has matching shape")


@RESULT_NAMES.register(arith.ConstantOp.name)
def _get_constant_name(op: arith.ConstantOp) -> tuple[str]:
    value = op.properties["value"]
    if not isinstance(value, IntegerAttr):
        return ("cst",)
    if not isinstance(value.type, IntegerType):
        return (f"c{value.value.data}",)
    if value.type.bitwidth == 1:
        return ("true" if value.value.data else "false",)
    return (f"c{value.value.data}_i{value.type.bitwidth}",)


@ATTRIBUTE_PRINTERS.register(arith.IntegerOverflowAttr.name)
def _print_overflow(flags: arith.IntegerOverflowAttr, printer: IRPrinter) -> None:
    printer.print_string(f"<{', '.join(sorted(flags.data)) or 'none'}>")


RESULT_NAMES[arith.AddUIExtendedOp.name] = lambda _: ("sum", "overflow")
RESULT_NAMES.register("arith.mulsi_extended", "arith.mului_extended")(lambda _: ("low", "high"))

_VALUE = _TypedValue(
    "value", Property(constraints.create_class_constraint("TypedAttr instance", TypedAttribute), required=True)
)
define_op(arith.ConstantOp, "attr-dict $value", {}, {}, _verify_constant, value=_VALUE)

define_same_type_ops(_get_op_classes("addi subi muli shli"), INTEGER_LIKE, OVERFLOW)
define_same_type_ops(_get_op_classes("divsi divui shrsi shrui"), INTEGER_LIKE, EXACT)
define_same_type_ops(_get_op_classes("andi ori xori remsi remui minsi minui maxsi maxui"), INTEGER_LIKE)
define_same_type_ops(_get_op_classes("ceildivsi ceildivui floordivsi mulsi_extended mului_extended"), INTEGER_LIKE)
define_same_type_ops(
    _get_op_classes("negf addf subf mulf divf remf minimumf maximumf minnumf maxnumf"), FLOAT_LIKE, FASTMATH
)
define_op(
    arith.AddUIExtendedOp,
    "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)",
    {"lhs": INTEGER_LIKE, "rhs": INTEGER_LIKE, "overflow": constraints.BOOL_LIKE},
    {"lhs": TypeInferenceRule("sum"), "rhs": TypeInferenceRule("sum"), "overflow": create_i1_same_shape_rule("sum")},
)

_COMPARED = {
    "rhs": TypeInferenceRule("lhs", message="requires all operands to have the same type"),
    "result": create_i1_same_shape_rule("lhs"),
}
define_op(
    arith.CmpiOp,
    "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)",
    {"lhs": INTEGER_LIKE, "rhs": INTEGER_LIKE},
    _COMPARED,
    predicate=EnumProperty("predicate", arith.CMPI_COMPARISON_OPERATIONS),
)
define_op(
    arith.CmpfOp,
    "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
    {"lhs": FLOAT_LIKE, "rhs": FLOAT_LIKE},
    _COMPARED,
    predicate=EnumProperty("predicate", arith.CMPF_COMPARISON_OPERATIONS),
    fastmath=FASTMATH,
)
define_op(
    arith.SelectOp,
    "$cond `,` $lhs `,` $rhs attr-dict `:` custom<Types>()",
    {"cond": constraints.BOOL_LIKE},
    dict.fromkeys(
        ("lhs", "rhs"),
        TypeInferenceRule(
            "result", message="failed to verify that all of {true_value, false_value, result} have same type"
        ),
    ),
    _verify_select,
    types=_SelectTypes(),
)


def _get_element_type(type_: Attribute) -> Any:
    return type_.element_type if isinstance(type_, MemRefType | UnrankedMemRefType) else get_element_type_or_self(type_)


def _create_cast_verifier(is_allowed: Callable[[Any, Any], bool]) -> Callable[[Operation], None]:
    def verify_cast(op: Operation) -> None:
        source, target = op.operands[0].type, op.results[0].type
        if isinstance(source, MemRefType) and isinstance(target, MemRefType):
            shapes_match = source.shape == target.shape
        else:
            shapes_match = constraints.get_i1_same_shape(source) == constraints.get_i1_same_shape(target)
        if not shapes_match or isinstance(source, MemRefType) != isinstance(target, MemRefType):
            raise create_op_error(op, "requires the same shape for all operands and results")
        if not is_allowed(_get_element_type(source), _get_element_type(target)):
            raise create_op_error(op, f"operand type '{source}' and result type '{target}' are cast incompatible")

    return verify_cast


def _define_casts(
    mnemonics: str,
    source: Constraint,
    target: Constraint,
    rule: Callable[[Operation], None],
    **clauses: FormatDirective,
) -> None:
    for op_class in _get_op_classes(mnemonics):
        operands, types = "$input", "type($input)"
        if issubclass(op_class, _ScalingCast):
            operands, types = "$input `,` $scale", "type($input) `,` type($scale)"
        flags = " ".join(FLAG_FORMATS[name] for name in clauses)
        syntax = f"{operands} {flags} attr-dict `:` {types} `to` type($result)"
        groups = {"input": source, "scale": source, "result": target}
        define_op(op_class, syntax, groups, {}, rule, in_dictionary=None, result_name=None, **clauses)


_verify_extension = _create_cast_verifier(lambda source, target: source.bitwidth < target.bitwidth)
_verify_truncation = _create_cast_verifier(lambda source, target: source.bitwidth > target.bitwidth)
_verify_same_width = _create_cast_verifier(lambda source, target: source.bitwidth == target.bitwidth)
_verify_index_cast = _create_cast_verifier(
    lambda source, target: isinstance(source, IndexType) != isinstance(target, IndexType)
)
_ROUNDING = EnumProperty("roundingmode", ROUNDING_MODES, i32, optional=True)
_INDEX_CASTABLE = Constraint(
    "signless-integer-like or memref of signless-integer",
    lambda type_: constraints.SIGNLESS_OR_INDEX.accepts(_get_element_type(type_)),
)
_BITCASTABLE = Constraint(
    "signless-integer-or-float-like or memref of signless-integer or float",
    lambda type_: constraints.is_signless(_get_element_type(type_)) or isinstance(_get_element_type(type_), AnyFloat),
)
_define_casts("extsi extui", FIXED_WIDTH_LIKE, FIXED_WIDTH_LIKE, _verify_extension)
_define_casts("trunci", FIXED_WIDTH_LIKE, FIXED_WIDTH_LIKE, _verify_truncation, overflowFlags=OVERFLOW)
_define_casts("extf scaling_extf", FLOAT_LIKE, FLOAT_LIKE, _verify_extension, fastmath=OPTIONAL_FASTMATH)
_define_casts(
    "truncf scaling_truncf",
    FLOAT_LIKE,
    FLOAT_LIKE,
    _verify_truncation,
    roundingmode=_ROUNDING,
    fastmath=OPTIONAL_FASTMATH,
)
_define_casts("sitofp uitofp", FIXED_WIDTH_LIKE, FLOAT_LIKE, verify_same_shape)
_define_casts("fptosi fptoui", FLOAT_LIKE, FIXED_WIDTH_LIKE, verify_same_shape)
_define_casts("index_cast index_castui", _INDEX_CASTABLE, _INDEX_CASTABLE, _verify_index_cast)
_define_casts("bitcast", _BITCASTABLE, _BITCASTABLE, _verify_same_width)
