"""The part of the `nvvm` dialect that appears beside `gpu`: barriers, and the target of a module."""

from collections.abc import Sequence

from xdsl.dialects.builtin import BoolAttr, DictionaryAttr, IntegerAttr, i32
from xdsl.ir import Attribute, Dialect, ParametrizedAttribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from accforge.ir.diagnostics import create_op_error, create_unsupported_error

_TARGET_FIELDS = ("O", "triple", "chip", "features", "flags", "link", "verifyTarget")


@irdl_attr_definition
class TargetAttr(ParametrizedAttribute):
    """`#nvvm.target<chip = "sm_90">`"""

    name = "nvvm.target"

    fields: DictionaryAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        def parse_field() -> tuple[str, Attribute]:
            name = parser.parse_keyword_in(_TARGET_FIELDS)
            parser.parse_punctuation("=")
            return name, parser.parse_attribute()

        fields = parser.parse_optional_comma_separated_list(parser.Delimiter.ANGLE, parse_field)
        return (DictionaryAttr(dict(fields or ())),)

    def print_parameters(self, printer: Printer) -> None:
        def print_field(name: str) -> None:
            value = self.fields.data[name]
            printer.print_string(f"{name} = ")
            if name == "O" and isinstance(value, IntegerAttr):
                printer.print_int(value.value.data)
            else:
                printer.print_attribute(value)

        if self.fields.data:
            with printer.in_angle_brackets():
                printer.print_list((name for name in _TARGET_FIELDS if name in self.fields.data), print_field)


@irdl_op_definition
class Barrier0Op(IRDLOperation):
    name = "nvvm.barrier0"

    assembly_format = "attr-dict"


@irdl_op_definition
class BarrierOp(IRDLOperation):
    """A named barrier, for `thread_count` threads of the block."""

    name = "nvvm.barrier"

    barrier_id = opt_operand_def(i32)
    thread_count = opt_operand_def(i32)
    reduction_predicate = opt_operand_def(i32)

    # False where other warps of the block need not be at the same op.
    aligned = opt_prop_def(BoolAttr)

    irdl_options = (AttrSizedOperandSegments(),)
    assembly_format = (
        "(`id` `=` $barrier_id^)? (`number_of_threads` `=` $thread_count^)? (`,` $reduction_predicate^)? "
        "(`aligned` `=` $aligned^)? attr-dict"
    )

    def __init__(
        self, barrier_id: SSAValue | None = None, thread_count: SSAValue | None = None, *, aligned: bool = True
    ) -> None:
        super().__init__(
            operands=[barrier_id, thread_count, None],
            properties={"aligned": None if aligned else BoolAttr.from_bool(False)},
        )

    def verify_(self) -> None:
        if self.thread_count is not None and self.barrier_id is None:
            raise create_op_error(self, "barrier id is missing, it should be set between 0 to 15")
        if self.reduction_predicate is not None:
            raise create_unsupported_error(self, "'nvvm.barrier' with a reduction predicate operand is not supported")


@irdl_op_definition
class SyncWarpOp(IRDLOperation):
    name = "nvvm.bar.warp.sync"

    mask = operand_def(i32)

    assembly_format = "$mask attr-dict `:` type($mask)"


DIALECT = Dialect("nvvm", [Barrier0Op, BarrierOp, SyncWarpOp], [TargetAttr])
