"""FIR's attributes."""

from typing import ClassVar

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Data, OpaqueSyntaxAttribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class Keywords(Data[tuple[str, ...]]):
    """`<a, b>`: a subset of a fixed set of keywords."""

    keywords: ClassVar[tuple[str, ...]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[str, ...]:
        parsed_keywords = parser.parse_comma_separated_list(
            parser.Delimiter.ANGLE, lambda: parser.parse_keyword_in(cls.keywords)
        )
        return tuple(keyword for keyword in cls.keywords if keyword in parsed_keywords)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(self.data)}>")


class VariableFlags(Keywords):
    name = "fir.var_attrs"
    keywords = (
        *("None", "allocatable", "asynchronous", "bind_c", "contiguous", "intent_in", "intent_inout", "intent_out"),
        *("optional", "parameter", "pointer", "target", "value", "volatile", "host_assoc", "internal_assoc"),
        *("cray_pointer", "cray_pointee"),
    )


class ProcedureFlags(Keywords):
    name = "fir.proc_attrs"
    keywords = ("none", "elemental", "pure", "non_recursive", "simple", "bind_c", "intrinsic")


class InlineFlags(Keywords):
    name = "fir.inline_attrs"
    keywords = ("none", "no_inline", "always_inline", "inline_hint")


class ReduceOperator(Keywords):
    name = "fir.reduce_attr"
    keywords = ("add", "multiply", "and", "or", "eqv", "neqv", "max", "min", "iand", "ior", "ieor")


class PackHeuristics(Keywords):
    name = "fir.pack_array_heuristics"
    keywords = ("none", "loop_only")


class CudaData(Keywords):
    """The CUDA Fortran memory space of a variable. It belongs to `cuf`, and is attached to FIR ops."""

    name = "cuf.cuda"
    keywords = ("constant", "device", "managed", "pinned", "shared", "unified")


def is_device_resident(attribute: Attribute | None) -> bool:
    """Return whether `attribute` denotes device-only memory.

    Managed, unified and pinned memory is host-accessible, so it is mapped like host memory.
    """
    return isinstance(attribute, CudaData) and not {"constant", "device", "shared"}.isdisjoint(attribute.data)


class Locality(Data[str], OpaqueSyntaxAttribute):
    name = "fir.locality_specifier_type"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_braces():
            parser.parse_keyword("type")
            parser.parse_punctuation("=")
            return parser.parse_keyword_in(("local", "local_init"))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"{{type = {self.data}}}")


class LocationKinds(Data[tuple[str, ...]], OpaqueSyntaxAttribute):
    """Marks the fused location of a line that came from an included file."""

    name = "fir.loc_kind_array"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[str, ...]:
        kinds = ("base", "inclusion")
        return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parser.parse_keyword_in(kinds)))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"[{', '.join(self.data)}]")


@irdl_attr_definition
class PointCase(ParametrizedAttribute):
    name = "fir.point"


@irdl_attr_definition
class LowerCase(ParametrizedAttribute):
    name = "fir.lower"


@irdl_attr_definition
class UpperCase(ParametrizedAttribute):
    name = "fir.upper"


@irdl_attr_definition
class IntervalCase(ParametrizedAttribute):
    name = "fir.interval"


# The comparisons of each kind of SELECT CASE case: one `arith.cmpi` predicate for each of its operands.
CASE_PREDICATES: dict[Attribute, tuple[str, ...]] = {
    PointCase(): ("eq",),
    LowerCase(): ("sge",),
    UpperCase(): ("sle",),
    IntervalCase(): ("sge", "sle"),
}


@irdl_attr_definition
class TypeIs(ParametrizedAttribute):
    name = "fir.type_is"
    type: Attribute


@irdl_attr_definition
class ClassIs(ParametrizedAttribute):
    name = "fir.class_is"
    type: Attribute


@irdl_attr_definition
class UseRename(ParametrizedAttribute):
    name = "fir.use_rename"
    local_name: StringAttr
    symbol: SymbolRefAttr


@irdl_attr_definition
class SafeTemporaryCopy(ParametrizedAttribute):
    name = "fir.acc_safe_temp_array_copy"


@irdl_attr_definition
class OpenMPSafeTemporaryCopy(ParametrizedAttribute):
    name = "fir.omp_safe_temp_array_copy"


ATTRIBUTES: list[type[Attribute]] = [
    *(VariableFlags, ProcedureFlags, InlineFlags, ReduceOperator, Locality, LocationKinds, PackHeuristics),
    *(
        PointCase,
        LowerCase,
        UpperCase,
        IntervalCase,
        TypeIs,
        ClassIs,
        UseRename,
        SafeTemporaryCopy,
        OpenMPSafeTemporaryCopy,
    ),
]
