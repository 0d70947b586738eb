"""The `memref` ops that allocate and free memory, and globals."""

from collections.abc import Mapping
from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseIntOrFPElementsAttr,
    MemRefType,
    NoneAttr,
    StringAttr,
    TensorType,
    UnitAttr,
)

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import INDEX, Constraint, Property
from accforge.ir.asm.format.directives import OperationState
from accforge.ir.asm.numbers import ElementsAttr, parse_dense
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import (
    BodyRegion,
    DeclaringDirective,
    OptionalOperands,
    ResultTypes,
    create_required_property,
)
from accforge.ir.asm.standard.regions import verify_control_flow_edge, verify_single_block, verify_terminator
from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.memref.ops import ReallocOp
from accforge.ir.dialects.memref.types import ALIGNMENT, ANY_MEMREF, MEMREF, ONE_DIMENSIONAL, has_identity_layout
from accforge.ir.op_info import verify_parent
from accforge.ir.overrides import REGION_VERIFIERS, SYMBOL_VERIFIERS, VERIFIERS
from accforge.ir.symbols import is_symbol_table, lookup_symbol

_STATIC = Constraint(
    "statically shaped memref of any type values",
    lambda type_: isinstance(type_, MemRefType) and type_.has_static_shape(),
)


def _verify_allocation(op: Any) -> None:
    type_, layout = op.memref.type, op.memref.type.layout
    if len(op.dynamic_sizes) != (expected := type_.get_shape().count(DYNAMIC_INDEX)):
        raise create_op_error(
            op, f"incorrect number of dynamic sizes, has {len(op.dynamic_sizes)}, expected {expected}"
        )
    symbols = 0 if isinstance(layout, NoneAttr) else layout.get_affine_map().num_symbols
    if len(op.symbol_operands) != symbols:
        counts = f"expected {symbols}, got {len(op.symbol_operands)}"
        raise create_op_error(op, f"symbol operand count does not equal memref symbol count: {counts}")


@VERIFIERS.register(memref.AllocaOp.name)
def _verify_alloca(op: memref.AllocaOp) -> None:
    parent = op.parent_op()
    if parent is not None and is_symbol_table(parent):
        raise create_op_error(op, "requires an ancestor op with AutomaticAllocationScope trait")


def _verify_realloc(op: Any) -> None:
    source, result = op.source.type, op.result.type
    if not has_identity_layout(source) or not has_identity_layout(result):
        raise create_input_error(op, "unsupported layout for the source or result memref type")
    if (source.memory_space, source.element_type) != (result.memory_space, result.element_type):
        raise create_input_error(
            op, f"different memory spaces or element types specified for '{source}' and '{result}'"
        )
    if result.has_static_shape() != (op.size is None):
        raise create_input_error(
            op, f"{'missing' if op.size is None else 'unnecessary'} dimension operand for result type '{result}'"
        )


@REGION_VERIFIERS.register(memref.AllocaScopeOp.name)
def _verify_scope(op: memref.AllocaScopeOp) -> None:
    verify_single_block(op, 0, ())
    verify_control_flow_edge(op, 0, verify_terminator(op, 0, memref.AllocaScopeReturnOp).operand_types, op.result_types)


@VERIFIERS.register(memref.AllocaScopeReturnOp.name)
def _verify_scope_return(op: memref.AllocaScopeReturnOp) -> None:
    verify_parent(op, memref.AllocaScopeOp.name)


class _GlobalDefinition(DeclaringDirective):
    """` "private" constant @name : memref<2xf32> = dense<0.0>`"""

    def declare_properties(self) -> Mapping[str, Property]:
        return {
            "sym_name": Property(constraints.STRING, required=True),
            "sym_visibility": Property(constraints.STRING),
            "constant": constraints.UNIT,
            "type": Property(_STATIC, required=True),
            "initial_value": Property(
                constraints.create_class_constraint("unit or elements attribute", UnitAttr | ElementsAttr)
            ),
        }

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if (visibility := parser.parse_optional_str_literal()) is not None:
            state.properties["sym_visibility"] = StringAttr(visibility)
        if parser.consume_if("constant"):
            state.properties["constant"] = UnitAttr()
        state.properties["sym_name"] = parser.parse_symbol_name()
        parser.expect_token(":")
        type_ = state.properties["type"] = parser.parse_type()
        if not isinstance(type_, MemRefType) or not type_.has_static_shape():
            parser.raise_op_error(f"type should be static shaped memref, but got '{type_}'")
        if not parser.consume_if("="):
            return
        if parser.consume_if("uninitialized"):
            state.properties["initial_value"] = UnitAttr()
        elif parser.consume_if("dense"):
            state.properties["initial_value"] = parse_dense(parser, TensorType(type_.element_type, type_.shape))
        else:
            parser.parse_attribute()
            parser.raise_op_error("initial value should be a unit or elements attribute")

    def print(self, op: Any, printer: IRPrinter) -> None:
        if "sym_visibility" in op.properties:
            printer.print_string(" " + printer.format_attribute(op.sym_visibility))
        printer.print_string(" constant " if "constant" in op.properties else " ")
        printer.print_symbol_name(op.sym_name)
        printer.print_string(" : " + printer.format_attribute(op.type))
        if (value := op.properties.get("initial_value")) is not None:
            text = (
                "uninitialized" if isinstance(value, UnitAttr) else printer.format_attribute(value).partition(" : ")[0]
            )
            printer.print_string(" = " + text)


def _verify_global(op: Any) -> None:
    value = op.properties.get("initial_value")
    if not isinstance(value, DenseIntOrFPElementsAttr):
        return
    if value.get_element_type() != op.type.element_type:
        types = f"'{op.type.element_type}', but was of type '{value.get_element_type()}'"
        raise create_op_error(op, f"initial value element expected to be of type {types}")
    if value.get_shape() != op.type.get_shape():
        raise create_op_error(
            op, f"initial value shape expected to be {list(op.type.get_shape())} but was {list(value.get_shape())}"
        )


@SYMBOL_VERIFIERS.register(memref.GetGlobalOp.name)
def _verify_get_global(op: Any) -> None:
    name = op.properties["name"].root_reference.data
    target = lookup_symbol(op, name)
    if not isinstance(target, memref.GlobalOp):
        raise create_op_error(op, f"'{name}' does not reference a valid global memref")
    if target.type != op.memref.type:
        raise create_op_error(
            op, f"result type '{op.memref.type}' does not match type '{target.type}' of the global memref @{name}"
        )


for _class, _name in ((memref.AllocOp, "alloc"), (memref.AllocaOp, "alloca")):
    define_op(
        _class,
        "`(` $dynamic_sizes `)` `` custom<Symbols>() attr-dict `:` type($memref)",
        {"dynamic_sizes": INDEX, "symbol_operands": INDEX, "memref": MEMREF},
        {},
        _verify_allocation,
        in_dictionary={"alignment": ALIGNMENT},
        result_name=_name,
        symbols=OptionalOperands("symbol_operands", "[]"),
    )
define_op(memref.DeallocOp, "$memref attr-dict `:` type($memref)", {"memref": ANY_MEMREF})
define_op(
    ReallocOp,
    "$source `` custom<NewSize>() attr-dict `:` type($source) `to` type($result)",
    {"source": ONE_DIMENSIONAL, "size": INDEX, "result": ONE_DIMENSIONAL},
    {},
    _verify_realloc,
    in_dictionary={"alignment": ALIGNMENT},
    new_size=OptionalOperands("size", "()"),
)
define_op(
    memref.AllocaScopeOp,
    "custom<Results>() $body attr-dict",
    results=ResultTypes("res"),
    body=BodyRegion(0, memref.AllocaScopeReturnOp),
)
define_op(memref.AllocaScopeReturnOp, "attr-dict ($ops^ `:` type($ops))?")
define_op(
    memref.GlobalOp,
    "`` custom<Definition>() attr-dict",
    {},
    {},
    _verify_global,
    in_dictionary={"alignment": ALIGNMENT},
    definition=_GlobalDefinition(),
)
define_op(
    memref.GetGlobalOp,
    "$name `:` type($memref) attr-dict",
    {"memref": _STATIC},
    name=create_required_property("name", constraints.FLAT_SYMBOL),
)
