"""The syntax and verifiers of `builtin.module` and `builtin.unrealized_conversion_cast`."""

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnrealizedConversionCastOp
from xdsl.ir import Block, Dialect

import accforge.ir.interfaces.memref_variables  # noqa: F401 (memref types occur without memref ops)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.diagnostics import create_op_error
from accforge.ir.overrides import EXTRA_PROPERTIES, PARSERS, PRINTERS, VERIFIERS

DIALECT = Dialect("builtin")

EXTRA_PROPERTIES[ModuleOp.name] = ("sym_visibility",)


@PARSERS.register(ModuleOp.name)
def _parse_module(_: type[ModuleOp], parser: IRParser) -> ModuleOp:
    name = parser.parse_optional_symbol_name()
    attributes = parser.parse_optional_attr_dict() if parser.consume_if("attributes") else {}
    body = parser.parse_region()
    if not body.blocks:
        body.add_block(Block())
    return ModuleOp(body, attributes, name)


@PRINTERS.register(ModuleOp.name)
def _print_module(op: ModuleOp, printer: IRPrinter) -> None:
    if op.sym_name is not None:
        printer.print_string(" ")
        printer.print_symbol_name(op.sym_name)
    printer.print_op_attributes(op.attributes | op.properties, reserved_attr_names=("sym_name",), print_keyword=True)
    printer.print_string(" ")
    printer.print_region(op.body, print_empty_block=False)


@VERIFIERS.register(ModuleOp.name)
def _verify_module(op: ModuleOp) -> None:
    if len(op.body.blocks) != 1:
        raise create_op_error(op, "region #0 ('bodyRegion') failed to verify constraint: region with 1 blocks")
    if op.body.block.args:
        raise create_op_error(op, "region should have no arguments")
    if not isinstance(op.properties.get("sym_name", StringAttr("")), StringAttr):
        raise create_op_error(op, "attribute 'sym_name' failed to satisfy constraint: string attribute")
    for name in op.attributes:
        if "." not in name:
            raise create_op_error(op, f"can only contain attributes with dialect-prefixed names, found: '{name}'")


@VERIFIERS.register(UnrealizedConversionCastOp.name)
def _verify_cast(op: UnrealizedConversionCastOp) -> None:
    if op.properties:
        raise create_op_error(op, "does not support properties")
    if not op.results:
        raise create_op_error(op, "expected at least one result for cast operation")
