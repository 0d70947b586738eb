"""Ops that upstream added after LLVM 22 to describe a resolved mapping.

They are parsed, verified and printed, but not executed.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from xdsl.dialects import acc
from xdsl.dialects.builtin import IntegerAttr, LocationAttr, StringAttr
from xdsl.ir import Data, SpacedOpaqueSyntaxAttribute, TypeAttribute
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    OpDef,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class FlagSet(Data[frozenset[str]], SpacedOpaqueSyntaxAttribute):
    """`to,from`, or `none`."""

    KEYWORDS: ClassVar[tuple[str, ...]]

    def __init__(self, keywords: Iterable[str]) -> None:
        super().__init__(frozenset(keywords))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> frozenset[str]:
        def parse_flag() -> str:
            keyword = parser.parse_optional_keyword_in(("none", *cls.KEYWORDS))
            if keyword is None:
                parser.raise_error(f"expected one of: none, {', '.join(cls.KEYWORDS)}")
            return keyword

        return frozenset(parser.parse_comma_separated_list(parser.Delimiter.NONE, parse_flag)) - {"none"}

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(",".join(keyword for keyword in self.KEYWORDS if keyword in self.data) or "none")


@irdl_attr_definition
class DescKindAttr(FlagSet):
    """The layouts of the descriptors around a mapped object."""

    name = "acc.desc_kind"
    KEYWORDS: ClassVar = ("cfi", "memref", "openacc")


@irdl_attr_definition
class MapFlagsAttr(FlagSet):
    name = "acc.map_flags"
    KEYWORDS: ClassVar = (
        *("to", "from", "delete", "ptr_and_obj", "private", "literal", "implicit", "devptr", "managed_devptr"),
        *("no_create", "gang_private", "worker_private", "vector_private", "init_zero", "device_resident"),
        *("if_present", "present", "descriptor", "reduction", "attach", "detach"),
    )


@irdl_op_definition
class MapInfoOp(IRDLOperation):
    """The entry and the exit of a data clause in one op, in the form that is passed to the runtime."""

    name = "acc.map_info"

    var = operand_def()
    var_ptr_ptr = opt_operand_def()
    desc = opt_operand_def()
    bounds = var_operand_def()
    size = opt_operand_def()
    var_type = prop_def(TypeAttribute, prop_name="varType")
    element_size = opt_prop_def(IntegerAttr, prop_name="elementSize")
    var_name = opt_prop_def(StringAttr, prop_name="name")
    exit_location = opt_prop_def(LocationAttr, prop_name="exitLoc")
    desc_kind = prop_def(DescKindAttr, prop_name="descKind")
    map_flags = prop_def(MapFlagsAttr, prop_name="mapFlags")
    acc_var = result_def()

    irdl_options = (AttrSizedOperandSegments(),)


_BOUNDS = acc.DataBoundsOp.get_irdl_definition()
_SOURCE_BOUNDS = replace(_BOUNDS, operands=[*_BOUNDS.operands, ("source_extent", dict(_BOUNDS.operands)["extent"])])


class SourceBoundsOp(acc.DataBoundsOp):
    """An `acc.bounds` with one more operand: the extent of the whole array."""

    @classmethod
    def get_irdl_definition(cls) -> OpDef:
        return _SOURCE_BOUNDS
