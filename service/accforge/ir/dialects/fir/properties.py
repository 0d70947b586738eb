"""The custom syntax of the properties of FIR's ops, by property name."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    ArrayAttr,
    IntegerAttr,
    IntegerType,
    Signedness,
    StringAttr,
    SymbolRefAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Data
from xdsl.parser import Parser

from accforge.ir.asm.format.directives import (
    SYMBOL_NAME_SYNTAX,
    TYPE_SYNTAX,
    UNIT_SYNTAX,
    AttributeSyntax,
    create_array_syntax,
    create_integer_syntax,
)
from accforge.ir.dialects.fir.attributes import (
    CudaData,
    Locality,
    PackHeuristics,
    ProcedureFlags,
    VariableFlags,
)


def _create_class_predicate(kind: Any) -> Callable[[Attribute], bool]:
    return lambda attribute: isinstance(attribute, kind)


def _create_enum_syntax(keywords: Sequence[str], type_: IntegerType, quote: str = "") -> AttributeSyntax:
    """An integer that is written as one of `keywords`."""

    def parse_keyword(parser: Parser) -> Attribute:
        start = parser.pos
        keyword = parser.parse_identifier_or_str_literal()
        if keyword not in keywords:
            parser.raise_error(f"expected one of {', '.join(keywords)}", start)
        return IntegerAttr(keywords.index(keyword), type_)

    return AttributeSyntax(
        parse_keyword,
        lambda printer, number: printer.print_string(f"{quote}{keywords[abs(number.value.data)]}{quote}"),
        lambda number: isinstance(number, IntegerAttr) and abs(number.value.data) < len(keywords),
    )


def _create_stripped_syntax(kind: type[Data[Any]]) -> AttributeSyntax:
    return AttributeSyntax(
        lambda parser: kind.new(kind.parse_parameter(parser)),
        lambda printer, attribute: attribute.print_parameter(printer),
        _create_class_predicate(kind),
    )


FLOAT_PREDICATES = tuple(arith.CMPF_COMPARISON_OPERATIONS)

FLOAT_PREDICATE = _create_enum_syntax(FLOAT_PREDICATES, i64, '"')
INTEGER_PREDICATE = _create_enum_syntax(arith.CMPI_COMPARISON_OPERATIONS, i64)
EXTREMUM_PREDICATE = _create_enum_syntax(("min", "max"), i32)
SYMBOL_REFERENCE = AttributeSyntax(accepts=_create_class_predicate(SymbolRefAttr))
CUDA_DATA_KEYWORD = AttributeSyntax(
    lambda parser: CudaData((parser.parse_keyword_in(CudaData.keywords),)),
    lambda printer, kind: printer.print_string(", ".join(kind.data)),
    _create_class_predicate(CudaData),
)
_STRING = AttributeSyntax(
    lambda parser: StringAttr(parser.parse_str_literal()), accepts=_create_class_predicate(StringAttr)
)
_IDENTIFIER = AttributeSyntax(
    lambda parser: StringAttr(parser.parse_identifier_or_str_literal()),
    lambda printer, name: printer.print_identifier_or_string_literal(name.data),
    _create_class_predicate(StringAttr),
)

# Unit properties that have one keyword for set and one for absent.
FLAG_KEYWORDS = {
    "stack": ("stack", "heap"),
    "innermost": ("innermost", "whole"),
    "rw": ("write", "read"),
    "cacheType": ("data", "instruction"),
}
PROPERTY_SYNTAX = {
    **dict.fromkeys(("accessMap", "data_attr", "initVal", "intval", "is_safe", "localityHint"), AttributeSyntax()),
    **dict.fromkeys(("module_name", "only_symbols", "renames"), AttributeSyntax()),
    **dict.fromkeys(("in_type", "on_type", "parent_type", "type"), TYPE_SYNTAX),
    **dict.fromkeys(("bindc_name", "component", "method", "name", "uniq_name"), _STRING),
    **dict.fromkeys(("field_id", "lenparam"), _IDENTIFIER),
    **dict.fromkeys(("coor", "reduceAttrs"), AttributeSyntax(accepts=_create_class_predicate(ArrayAttr))),
    **dict.fromkeys(("callee", "globalName", "hostSymbol", "init_val", "proc", "symbol"), SYMBOL_REFERENCE),
    **dict.fromkeys(("abstract", "constant", "deferred", "finalize", "keep_lhs_length_if_realloc"), UNIT_SYNTAX),
    **dict.fromkeys(("no_copy", "no_destroy", "no_final", "no_init", "no_overlap", "realloc"), UNIT_SYNTAX),
    **dict.fromkeys(("skip_rebox", "target", "temporary_lhs", "unordered", *FLAG_KEYWORDS), UNIT_SYNTAX),
    "sym_name": SYMBOL_NAME_SYNTAX,
    "lower_bounds": create_array_syntax(i64),
    "region_weights": create_array_syntax(i32),
    "dummy_arg_no": create_integer_syntax(IntegerType(32, Signedness.UNSIGNED), allow_negative=False),
    "storage_offset": create_integer_syntax(IntegerType(64, Signedness.UNSIGNED), allow_negative=False),
    "alignment": create_integer_syntax(i64, allow_negative=False),
    "field": _create_enum_syntax(("base_addr", "derived_type"), i32),
    "lbs_modifier": _create_enum_syntax(("preserve", "ones", "zeroes"), i32),
    "fastmath": _create_stripped_syntax(arith.FastMathFlagsAttr),
    "procedure_attrs": _create_stripped_syntax(ProcedureFlags),
    "fortran_attrs": _create_stripped_syntax(VariableFlags),
    "heuristics": _create_stripped_syntax(PackHeuristics),
    "locality_specifier_type": _create_stripped_syntax(Locality),
}
