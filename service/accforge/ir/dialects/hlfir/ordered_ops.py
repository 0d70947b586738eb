"""WHERE, FORALL, and assignments that are user-defined or have vector subscripts."""

from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir.constraints import SIGNATURE, TYPEPARAMS
from accforge.ir.dialects.fir.control_ops import End
from accforge.ir.dialects.fir.format import parse_body, print_body
from accforge.ir.dialects.fir.operation import TERMINATOR, FirOp


class _Ordered(FirOp):
    result_count = 0
    implicit_terminator = End

    @classmethod
    def _parse_argument(cls, parser: IRParser) -> Parser.Argument:
        with parser.in_parens():
            return parser.parse_argument()

    def _print_last_region(self, printer: Printer, separator: str = "") -> None:
        """Prints each argument in parentheses, and then the region."""
        region = self.regions[-1]
        for index, argument in enumerate(region.blocks[0].args if region.blocks else ()):
            with printer.delimited(f"{separator if index else ''}(", ") "):
                print_parts(printer, argument, ": ", argument.type)  # flang reads no location here.
        print_body(self, printer, region)


class RegionAssign(_Ordered):
    name = "hlfir.region_assign"
    assembly_format = "$rhs_region `to` $lhs_region `` custom<UserDefined>()"
    region_names = ("rhs_region", "lhs_region", "user_defined_region")

    @classmethod
    def parse_user_defined(cls, parser: IRParser, state: OperationState) -> None:
        if parser.parse_optional_keyword("user_defined_assign"):
            rhs = cls._parse_argument(parser)
            parser.parse_keyword("to")
            state.regions.append(parse_body(cls, parser, [rhs, cls._parse_argument(parser)]))

    def print_user_defined(self, printer: Printer) -> None:
        if self.regions[2].blocks:
            printer.print_string(" user_defined_assign ")
            self._print_last_region(printer, "to ")


class Forall(_Ordered):
    name = "hlfir.forall"
    assembly_format = "attr-dict `lb` $lb_region `ub` $ub_region (`step` $step_region^)? custom<IndexedBody>()"
    region_names = ("lb_region", "ub_region", "step_region", "body")

    @classmethod
    def parse_indexed_body(cls, parser: IRParser, state: OperationState) -> None:
        state.regions.append(parse_body(cls, parser, [cls._parse_argument(parser)]))

    def print_indexed_body(self, printer: Printer) -> None:
        self._print_last_region(printer)


class Where(_Ordered):
    name = "hlfir.where"
    assembly_format = "$mask_region attr-dict `do` $body"
    region_names = ("mask_region", "body")


class ForallMask(Where):
    name = "hlfir.forall_mask"


class ElseWhere(Where):
    name = "hlfir.elsewhere"
    assembly_format = "(`mask` $mask_region^)? attr-dict `do` $body"
    traits = TERMINATOR


class Yield(_Ordered):
    name = "hlfir.yield"
    assembly_format = "$entity attr-dict `:` type(operands) (`cleanup` $cleanup_region^)?"
    region_names = ("cleanup_region",)
    traits = TERMINATOR


class ElementalAddress(_Ordered):
    name = "hlfir.elemental_addr"
    assembly_format = (
        f"$shape (`mold` $mold^)? {TYPEPARAMS} (`unordered` $unordered^)? attr-dict `:` type(operands) $body "
        "(`cleanup` $cleanup_region^)?"
    )
    region_names = ("body", "cleanup_region")
    traits = TERMINATOR


class ExactlyOnce(FirOp):
    name = "hlfir.exactly_once"
    assembly_format = "attr-dict `:` type(results) $body"
    region_names = ("body",)


class ForallIndex(FirOp):
    name = "hlfir.forall_index"
    assembly_format = f"$name $index {SIGNATURE}"
