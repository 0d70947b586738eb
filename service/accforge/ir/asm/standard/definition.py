"""Register the parser, the printer and the type verifier of a standard op from one declaration."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from accforge.ir import overrides
from accforge.ir.asm.format.constraints import Constraint, Property
from accforge.ir.asm.format.directives import FormatDirective, get_types, get_values
from accforge.ir.asm.format.irdl_format import IRDLFormat, TypeInferenceRule
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.directives import DeclaringDirective
from accforge.ir.diagnostics import create_op_error


class StandardFormat(IRDLFormat):
    # The properties that `attr-dict` prints.
    in_dictionary: Mapping[str, Property]

    def print_attr_dict(self, op: Operation, printer: IRPrinter, *, with_keyword: bool) -> None:
        entries = op.attributes
        for name, declared in self.in_dictionary.items():
            if op.properties.get(name) not in (None, declared.default, declared.implied):
                entries = entries | {name: op.properties[name]}
        printer.print_op_attributes(entries, print_keyword=with_keyword)


def _verify_signature(
    op_format: IRDLFormat, properties: Mapping[str, Property], verifiers: Sequence[Callable[[Any], None]], op: Operation
) -> None:
    for name, declared in properties.items():
        if name not in op.properties and declared.required:
            raise create_op_error(op, f"requires attribute '{name}'")
        if name in op.properties and not declared.constraint.accepts(op.properties[name]):
            raise create_op_error(op, f"attribute '{name}' failed to satisfy constraint: {declared.constraint.summary}")
    for role, groups in (("operand", op_format.definition.operands), ("result", op_format.definition.results)):
        values = [(op_format.constraints.get(name), value) for name, _ in groups for value in get_values(op, name)]
        for index, (constraint, value) in enumerate(values):
            if constraint is not None and not constraint.accepts(value.type):
                raise create_op_error(op, f"{role} #{index} must be {constraint.summary}, but got '{value.type}'")
    for name, rule in op_format.inference_rules.items():
        types = get_types(get_values(op, name))
        if types != list(rule.infer_types(get_values(op, rule.source)[0].type, len(types))):
            raise create_op_error(op, rule.message)
    for verify in verifiers:
        verify(op)


def define_op(
    op_classes: type[IRDLOperation] | Iterable[type[IRDLOperation]],
    assembly_format: str,
    constraints: Mapping[str, Constraint] | None = None,
    inference_rules: Mapping[str, TypeInferenceRule] | None = None,
    *verifiers: Callable[[Any], None],
    in_dictionary: Mapping[str, Property] | None = None,
    result_name: str | None = None,
    **bindings: FormatDirective,
) -> None:
    """`verifiers` may read only types and properties. `in_dictionary` declares the properties in `attr-dict`."""
    properties = dict(in_dictionary or {})
    for directive in bindings.values():
        if isinstance(directive, DeclaringDirective):
            properties |= directive.declare_properties()
    for op_class in [op_classes] if isinstance(op_classes, type) else op_classes:
        name = op_class.name
        op_format = StandardFormat(op_class, assembly_format, constraints or {}, inference_rules or {}, bindings)
        op_format.in_dictionary = in_dictionary or {}
        overrides.PARSERS[name] = op_format.parse
        overrides.PRINTERS[name] = op_format.print
        overrides.SIGNATURE_VERIFIERS[name] = partial(_verify_signature, op_format, properties, verifiers)
        overrides.EXTRA_PROPERTIES[name] = tuple(properties)
        overrides.DEFAULT_PROPERTIES[name] = {
            key: declared.default for key, declared in properties.items() if declared.default is not None
        }
        if result_name is not None:
            overrides.RESULT_NAMES[name] = lambda _: (result_name,)
