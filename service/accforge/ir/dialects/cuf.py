"""flang's CUDA Fortran dialect.

Its ops are preserved, and its attributes give the `acc` passes the memory space of data.
"""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Dialect, Operation, SSAValue
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState, get_types, parse_operands, parse_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir.attributes import CudaData, Keywords
from accforge.ir.dialects.fir.format import parse_body, print_body
from accforge.ir.dialects.fir.memory_ops import ALLOCATION_NAMES
from accforge.ir.dialects.fir.operation import FirOp, define
from accforge.ir.dialects.fir.properties import CUDA_DATA_KEYWORD, SYMBOL_REFERENCE
from accforge.ir.dialects.llvm.loop_hints import define_key_value_attribute
from accforge.ir.interfaces import memory, regions

_RETURNS = "attr-dict `->` type(results)"
_SIZES = "(`(` $typeparams^ `:` type($typeparams) `)`)? (`,` $shape^ `:` type($shape))?"
_STATUS = "data_attr hasStat hasDoubleDescriptor pointer"
_LAUNCH_DIMS = ("grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z")
_RANGE = ("lower", "upper", "step")


class ProcedureKind(Keywords):
    name = "cuf.cuda_proc"
    keywords = ("host", "device", "host_device", "global", "grid_global")


class TransferKind(Keywords):
    name = "cuf.cuda_transfer"
    keywords = ("device_host", "host_device", "device_device")


class Alloc(FirOp):
    name = "cuf.alloc"
    assembly_format = f"$in_type {_SIZES} {_RETURNS}"
    keyword_format = f"$in_type {_SIZES} {ALLOCATION_NAMES} (`data_attr` `(` $data_attr^ `)`)? {_RETURNS}"
    operand_names = "typeparams* shape*"
    property_syntax: ClassVar = {"data_attr": CUDA_DATA_KEYWORD}
    inherent = "uniq_name bindc_name data_attr"


class KernelLaunch(FirOp):
    name = "cuf.kernel_launch"
    assembly_format = (
        "$callee `<` `<` `<` $grid_x `,` $grid_y `,` $grid_z `,` $block_x `,` $block_y `,` $block_z "
        "(`,` $bytes^)? (`,` $stream^ `:` type($stream))? `>` `>` `>` `` `(` $values `)` `` custom<Types>() attr-dict"
    )
    inherent = "arg_attrs res_attrs"
    implied_types: ClassVar = dict.fromkeys((*_LAUNCH_DIMS, "bytes"), i32)
    result_count = 0

    @staticmethod
    def parse_types(parser: IRParser, state: OperationState) -> None:
        if parser.parse_optional_punctuation(":"):
            state.types["values"] = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)

    def print_types(self, printer: Printer) -> None:
        if values := self.get_operand_groups()["values"]:
            with printer.delimited(" : (", ")"):
                print_parts(printer, get_types(values))


class Kernel(FirOp):
    """A loop nest under `!$cuf kernel do`."""

    name = "cuf.kernel"
    assembly_format = (
        "`<` `<` `<` custom<Widths>() (`,` `stream` `=` $stream^ `:` type($stream))? `>` `>` `>` "
        "(`reduce` `(` $reduced^ `:` type($reduced) `:` $reduceAttrs `)`)? custom<Loop>() attr-dict"
    )
    operand_names = "grid* block* stream? lower* upper* step* reduced*"
    inherent = "n"
    implied_types: ClassVar = {"grid": i32, "block": i32}
    result_count = 0
    region_names = ("body",)

    @staticmethod
    def parse_widths(parser: IRParser, state: OperationState) -> None:
        for name in ("grid", "block"):
            if name == "block":
                parser.parse_punctuation(",")
            if not parser.parse_optional_punctuation("*"):
                operand = parser.parse_optional_unresolved_operand()
                state.operands[name] = [operand] if operand else list(parser.parse_op_args_list())

    def print_widths(self, printer: Printer) -> None:
        def print_group(values: Sequence[SSAValue]) -> None:
            print_parts(printer, *(("(", values, ")") if len(values) > 1 else (values or "*",)))

        printer.print_list((self.get_operand_groups()["grid"], self.get_operand_groups()["block"]), print_group)

    @classmethod
    def parse_loop(cls, parser: IRParser, state: OperationState) -> None:
        indices = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)
        for keyword, name in zip(("=", "to", "step"), _RANGE, strict=True):
            parser.parse_characters(keyword)
            with parser.in_parens():
                state.operands[name] = parse_operands(parser)
                parser.parse_punctuation(":")
                state.types[name] = parse_types(parser)
        state.regions.append(parse_body(cls, parser, indices))

    def print_loop(self, printer: Printer) -> None:
        with printer.in_parens():
            printer.print_list(
                self.regions[0].blocks[0].args, lambda argument: print_parts(printer, argument, " : ", argument.type)
            )
        for keyword, name in zip(("=", "to", "step"), _RANGE, strict=True):
            with printer.delimited(f" {keyword} (", ")"):
                print_parts(printer, self.get_operand_groups()[name], " : ")
                print_parts(printer, get_types(self.get_operand_groups()[name]))
        printer.print_string(" ")
        print_body(self, printer, self.regions[0])

    def find_error(self) -> str | None:
        entry = self.regions[0].first_block
        is_valid = entry is not None and {len(self.get_operand_groups()[name]) for name in _RANGE} == {len(entry.args)}
        return (
            None
            if is_valid and self.get_operand_groups()["step"]
            else "needs a lower bound, an upper bound and a step for each index"
        )


_OPS: list[type[Operation]] = [
    *(Alloc, KernelLaunch, Kernel),
    define("cuf.free", "$memref `:` type(operands) attr-dict", 0, inherent="data_attr"),
    define(
        "cuf.allocate",
        "$box `:` type($box) (`source` `(` $source^ `:` type($source) `)`)? "
        "(`errmsg` `(` $errmsg^ `:` type($errmsg) `)`)? (`stream` `(` $stream^ `:` type($stream) `)`)? "
        f"(`pinned` `(` $pinned^ `:` type($pinned) `)`)? {_RETURNS}",
        operand_names="box errmsg? stream? pinned? source?",
        inherent=f"{_STATUS} device_source",
    ),
    define(
        "cuf.deallocate",
        f"$box `:` type($box) (`errmsg` `(` $errmsg^ `:` type($errmsg) `)`)? {_RETURNS}",
        inherent=_STATUS,
    ),
    define(
        "cuf.data_transfer",
        "$source `to` $target (`,` $shape^ `:` type($shape))? attr-dict `:` type($source) `,` type($target)",
        0,
        operand_names="source target shape?",
        inherent="transfer_kind",
    ),
    define(
        "cuf.shared_memory",
        f"(`[` $offset^ `:` type($offset) `]`)? $in_type {_SIZES} (`align` $alignment^)? {_RETURNS}",
        operand_names="typeparams* shape* offset?",
        inherent="uniq_name bindc_name isStatic",
    ),
    define("cuf.sync_descriptor", "$globalName attr-dict", 0),
    define("cuf.device_address", f"$hostSymbol {_RETURNS}"),
    define("cuf.register_module", f"$name {_RETURNS}", property_syntax={"name": SYMBOL_REFERENCE}),
    define(
        "cuf.register_kernel",
        "$name `(` $module `:` type(operands) `)` attr-dict",
        0,
        property_syntax={"name": SYMBOL_REFERENCE},
    ),
]
_ATTRIBUTES: list[type[Attribute]] = [
    *(CudaData, ProcedureKind, TransferKind),
    *map(define_key_value_attribute, ("cuf.launch_bounds", "cuf.cluster_dims")),
]

memory.get_variable_name.register(Alloc, lambda op: op.get_string_property("bindc_name"))
regions.has_device_body.register(Kernel, lambda _: True)

DIALECT = Dialect("cuf", _OPS, _ATTRIBUTES)
