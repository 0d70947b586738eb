"""The syntax and verifiers shared by the ops of `arith`, `math` and `complex`."""

from collections.abc import Iterable
from typing import Any

from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import i1
from xdsl.ir import Dialect, Operation
from xdsl.irdl import IRDLOperation, prop_def, traits_def
from xdsl.traits import Pure

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.directives import AttributeSyntax
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import CustomProperty
from accforge.ir.diagnostics import create_op_error


def _create_flags_syntax(flags_class: Any) -> AttributeSyntax:
    """`<fast>`"""
    return AttributeSyntax(
        lambda parser: parser.parse_stripped_attribute(flags_class),
        lambda printer, flags: printer.print_string(printer.format_attribute(flags).removeprefix("#" + flags.name)),
    )


FASTMATH = CustomProperty("fastmath", constraints.FASTMATH, _create_flags_syntax(FastMathFlagsAttr))
OPTIONAL_FASTMATH = CustomProperty("fastmath", constraints.OPTIONAL_FASTMATH, FASTMATH.syntax)
OVERFLOW = CustomProperty("overflowFlags", constraints.OVERFLOW, _create_flags_syntax(IntegerOverflowAttr))
EXACT = CustomProperty("isExact")
# The format of each optional property that precedes `attr-dict`.
FLAG_FORMATS = {
    "fastmath": "(`fastmath` `` $fastmath^)?",
    "overflowFlags": "(`overflow` `` $overflowFlags^)?",
    "isExact": "(`exact` $isExact^)?",
    "roundingmode": "`` $roundingmode",
}


class FastMathOperation(IRDLOperation):
    fastmath = prop_def(FastMathFlagsAttr, default_value=FastMathFlagsAttr("none"))
    traits = traits_def(Pure())


def find_op_classes(dialects: Iterable[Dialect], mnemonics: str) -> list[type[IRDLOperation]]:
    """Return the op classes for `mnemonics`, a space-separated list of op names without the dialect prefix."""
    classes = {
        op.name.partition(".")[2]: op
        for dialect in dialects
        for op in dialect.operations
        if issubclass(op, IRDLOperation)
    }
    return [classes[mnemonic] for mnemonic in mnemonics.split()]


def create_i1_same_shape_rule(source: str) -> TypeInferenceRule:
    return TypeInferenceRule(
        source,
        constraints.get_i1_same_shape,
        "failed to verify that result type has i1 element type and same shape as operands",
    )


def verify_same_shape(op: Operation) -> None:
    if len({constraints.replace_element_type(type_, i1) for type_ in (*op.operand_types, *op.result_types)}) > 1:
        raise create_op_error(op, "requires the same shape for all operands and results")


def define_same_type_ops(
    op_classes: Iterable[type[IRDLOperation]],
    constraint: constraints.Constraint,
    flags: CustomProperty | None = None,
) -> None:
    """Define ops such as `arith.addf %a, %b : f32`, whose operands and results all have one type."""
    for op_class in op_classes:
        definition = op_class.get_irdl_definition()
        operands = [name for name, _ in definition.operands]
        first, *others = (*operands, *(name for name, _ in definition.results))
        bindings = {flags.name: flags} if flags else {}
        syntax = " `,` ".join(f"${name}" for name in operands)
        syntax += f" {FLAG_FORMATS[flags.name] if flags else ''} attr-dict `:` type(${first})"
        inference_rules = dict.fromkeys(others, TypeInferenceRule(first))
        define_op(
            op_class,
            syntax,
            dict.fromkeys((first, *others), constraint),
            inference_rules,
            in_dictionary=None,
            result_name=None,
            **bindings,
        )
