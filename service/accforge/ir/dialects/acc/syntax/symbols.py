"""The syntax of the ops that define a symbol: recipes, routines, and global constructors and destructors."""

from xdsl.dialects import acc
from xdsl.dialects.builtin import ArrayAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation

from accforge.ir.asm.format.directives import (
    UNIT_SYNTAX,
    AttributeSyntax,
    AttributeVariable,
    FormatDirective,
    OperationState,
    print_parts,
)
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.syntax.device_clauses import (
    ONLY_NONE,
    append_to_array,
    parse_device_type,
    parse_device_type_list,
    parse_keyword_only_device_types,
    print_device_type,
)
from accforge.ir.dialects.acc.syntax.format import define_format
from accforge.ir.op_utils import get_array_property


def _print_with_device_types(op: Operation, printer: IRPrinter, names: tuple[str, ...], prefix: str = "") -> None:
    """Write the items of the array properties `names`, each with its device type."""

    def print_item(item: tuple[Attribute, Attribute]) -> None:
        print_parts(printer, prefix, item[0])
        print_device_type(printer, item[1])

    pairs = (
        zip(get_array_property(op, name), get_array_property(op, f"{name}DeviceType"), strict=False) for name in names
    )
    printer.print_list((item for pair in pairs for item in pair), print_item)


class _Bind(FormatDirective):
    def get_property_names(self) -> tuple[str, ...]:
        return ("bindIdName", "bindIdNameDeviceType", "bindStrName", "bindStrNameDeviceType")

    def is_present(self, op: Operation) -> bool:
        return any(get_array_property(op, name) for name in self.get_property_names())

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.properties.update(dict.fromkeys(self.get_property_names(), ArrayAttr(())))
        parser.parse_delimited("()", lambda: self._parse_name(parser, state))

    def _parse_name(self, parser: IRParser, state: OperationState) -> None:
        start = parser.pos
        name = parser.parse_attribute()
        if not isinstance(name, SymbolRefAttr | StringAttr):
            parser.raise_error("expected symbol reference or string attribute", start)
        kind = "bindIdName" if isinstance(name, SymbolRefAttr) else "bindStrName"
        append_to_array(state, kind, name)
        append_to_array(state, f"{kind}DeviceType", parse_device_type(parser))

    def print(self, op: Operation, printer: IRPrinter) -> None:
        print_parts(printer, "(")
        _print_with_device_types(op, printer, ("bindIdName", "bindStrName"))
        print_parts(printer, ")")


class _Gang(FormatDirective):
    """`gang`, or `gang([types], dim: 2 : i64 [type], ...)`"""

    def get_property_names(self) -> tuple[str, ...]:
        return ("gang", "gangDim", "gangDimDeviceType")

    def is_present(self, op: Operation) -> bool:
        return any(get_array_property(op, name) for name in self.get_property_names())

    def parse(self, parser: IRParser, state: OperationState) -> None:
        if not parser.consume_if("("):
            state.properties["gang"] = ONLY_NONE
            return
        keyword_only = parse_keyword_only_device_types(parser)
        state.properties["gang"] = ArrayAttr(()) if keyword_only is None else keyword_only
        if keyword_only is None or parser.consume_if(","):
            parser.parse_separated(lambda: self._parse_dim(parser, state))
        parser.expect_token(")")

    def _parse_dim(self, parser: IRParser, state: OperationState) -> None:
        parser.parse_keyword("dim")
        parser.expect_token(":")
        append_to_array(state, "gangDim", parser.parse_attribute())
        append_to_array(state, "gangDimDeviceType", parse_device_type(parser))

    def print(self, op: Operation, printer: IRPrinter) -> None:
        keyword_only, dims = get_array_property(op, "gang"), get_array_property(op, "gangDim")
        if keyword_only == ONLY_NONE.data and not dims:
            return
        print_parts(printer, "(")
        if keyword_only:
            print_parts(printer, ArrayAttr(keyword_only), ", " if dims else "")
        _print_with_device_types(op, printer, ("gangDim",), "dim: ")
        print_parts(printer, ")")


class _Level(AttributeVariable):
    """The device types of `worker`, `vector` or `seq`. MLIR prints the space before them even if they are elided."""

    def __init__(self, name: str) -> None:
        super().__init__(name, AttributeSyntax(parse_device_type_list))

    def is_present(self, op: Operation) -> bool:
        return bool(get_array_property(op, self.name))

    def print(self, op: Operation, printer: IRPrinter) -> None:
        if (types := op.properties[self.name]) != ONLY_NONE:
            print_parts(printer, "(", types, ")")


_RECIPE = "$sym_name `:` $type attr-dict-with-keyword"
_DESTROY = "(`destroy` $destroy_region^)?"

define_format([acc.PrivateRecipeOp], f"{_RECIPE} `init` $init_region {_DESTROY}")
define_format([acc.FirstprivateRecipeOp], f"{_RECIPE} `init` $init_region `copy` $copy_region {_DESTROY}")
define_format(
    [acc.ReductionRecipeOp],
    f"{_RECIPE} `reduction_operator` $reductionOperator `init` $init_region `combiner` $combiner_region {_DESTROY}",
)
define_format([acc.GlobalConstructorOp, acc.GlobalDestructorOp], "$sym_name $region attr-dict-with-keyword")
define_format(
    [acc.RoutineOp],
    """$sym_name `func` `(` $func_name `)`
    oilist(`bind` `` custom<Bind>() | `gang` `` custom<Gang>() | `worker` $worker | `vector` $vector | `seq` $seq
      | `nohost` $nohost | `implicit` $implicit)
    attr-dict-with-keyword""",
    bind=_Bind(),
    gang=_Gang(),
    worker=_Level("worker"),
    vector=_Level("vector"),
    seq=_Level("seq"),
    implicit=AttributeVariable("implicit", UNIT_SYNTAX),
)
