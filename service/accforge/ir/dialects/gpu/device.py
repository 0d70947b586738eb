"""Barriers, shared memory and printing inside a kernel."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ArrayAttr,
    IndexType,
    IntegerType,
    MemRefType,
    StringAttr,
    i8,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, opt_prop_def, prop_def, result_def, traits_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import WORKGROUP_SPACE, AddressSpaceAttr, BarrierScope, BarrierScopeAttr

DYNAMIC_SHARED_TYPE = MemRefType(i8, [DYNAMIC_INDEX], memory_space=WORKGROUP_SPACE)


@irdl_op_definition
class BarrierOp(IRDLOperation):
    name = "gpu.barrier"
    address_spaces = opt_prop_def(ArrayAttr[AddressSpaceAttr])
    scope_attr = opt_prop_def(BarrierScopeAttr, prop_name="scope")

    def __init__(self, scope: BarrierScope = BarrierScope.WORKGROUP) -> None:
        super().__init__(properties={"scope": None if scope == BarrierScope.WORKGROUP else BarrierScopeAttr(scope)})

    @property
    def scope(self) -> BarrierScope:
        return BarrierScope.WORKGROUP if self.scope_attr is None else self.scope_attr.data

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries: dict[str, Attribute] = {}
        scope = BarrierScope.WORKGROUP
        for _ in range(2):  # The two clauses come in either order.
            if parser.parse_optional_keyword("memfence"):
                entries["address_spaces"] = parser.parse_attribute()
            elif parser.parse_optional_keyword("scope"):
                scope = BarrierScopeAttr.parse_parameter(parser)
        return syntax.set_attributes(cls(scope), entries | parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        if self.address_spaces is not None:
            printer.print_string(" memfence ")
            printer.print_attribute(self.address_spaces)
        if self.scope != BarrierScope.WORKGROUP:
            printer.print_string(f" scope <{self.scope}>")
        syntax.print_attributes(self, printer, "address_spaces", "scope")


@irdl_op_definition
class DynamicSharedMemoryOp(IRDLOperation):
    name = "gpu.dynamic_shared_memory"
    result = result_def(MemRefType)
    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($result)"

    def __init__(self) -> None:
        super().__init__(result_types=[DYNAMIC_SHARED_TYPE])

    def verify_(self) -> None:
        type_ = self.result.type
        if type_.element_type != i8 or len(type_.shape) != 1:
            raise create_op_error(
                self, f"result #0 must be 1D memref of 8-bit signless integer values, but got '{type_}'"
            )
        if type_.memory_space != WORKGROUP_SPACE:
            raise create_op_error(self, "address space must be address_space<workgroup>")
        if type_.get_shape() != (DYNAMIC_INDEX,):
            raise create_op_error(self, "result memref type must be memref<?xi8, #gpu.address_space<workgroup>>")


@irdl_op_definition
class PrintfOp(IRDLOperation):
    name = "gpu.printf"
    format = prop_def(StringAttr)
    arguments = var_operand_def()
    assembly_format = "$format attr-dict (`,` $arguments^ `:` type($arguments))?"

    def __init__(self, format_: str, arguments: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[arguments], properties={"format": StringAttr(format_)})

    def verify_(self) -> None:
        for index, type_ in enumerate(self.arguments.types):
            if not isinstance(type_, IntegerType | IndexType) and not isinstance(type_, AnyFloat):
                raise create_op_error(
                    self, f"operand #{index} must be integer or index or floating-point, but got '{type_}'"
                )
