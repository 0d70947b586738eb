"""The FIR ops that need no class of their own: most are only parsed, verified and printed."""

from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, SymbolOpInterface

from accforge.ir.asm.format.directives import OperationState
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import ArrayView, BoxQuery
from accforge.ir.dialects.fir.constraints import SIGNATURE, TYPEPARAMS
from accforge.ir.dialects.fir.control_ops import End
from accforge.ir.dialects.fir.operation import TERMINATOR, FirOp, create_traits, define

OPERAND_TYPES = "attr-dict `:` type(operands)"
_SYMBOL_TRAITS = create_traits(SymbolOpInterface(), IsolatedFromAbove())


class TypeDesc(FirOp):
    name = "fir.type_desc"
    assembly_format = "$in_type `` custom<Result>() attr-dict"

    @staticmethod
    def parse_result(parser: IRParser, state: OperationState) -> None:
        state.result_types = [t.TypeDescType.from_element(state.properties["in_type"])]

    def print_result(self, printer: Printer) -> None:
        pass


class DeclareReduction(FirOp):
    name = "fir.declare_reduction"
    assembly_format = (
        "$sym_name `:` $type attr-dict-with-keyword (`alloc` $alloc^)? `init` $init `combiner` $combiner "
        "(`atomic` $atomic^)? (`cleanup` $cleanup^)? (`data_ptr_ptr` $data_ptr_ptr^)?"
    )
    inherent = "byref_element_type"
    result_count = 0
    region_names = ("alloc", "init", "combiner", "atomic", "cleanup", "data_ptr_ptr")
    traits = _SYMBOL_TRAITS


class Local(FirOp):
    """The recipe that creates a LOCAL or LOCAL_INIT variable of DO CONCURRENT."""

    name = "fir.local"
    assembly_format = (
        "$locality_specifier_type $sym_name `:` $type (`init` $init^)? (`copy` $copy^)? "
        "(`dealloc` $dealloc^)? attr-dict"
    )
    result_count = 0
    region_names = ("init", "copy", "dealloc")
    traits = _SYMBOL_TRAITS


class CreateBox(FirOp):
    """Builds a descriptor from its fields. It is newer than flang 22."""

    name = "fir.create_box"
    assembly_format = f"$memref `lbs` `(` $lowers `)` `extents` `(` $extents `)` `strides` `(` $strides `)` {SIGNATURE}"


class IsContiguous(BoxQuery):
    name = "fir.is_contiguous_box"
    assembly_format = f"$box $innermost {SIGNATURE}"


class UnpackArray(FirOp):
    name = "fir.unpack_array"
    assembly_format = (
        "$temporary `to` $original $stack (`no_copy` $no_copy^)? (`is_safe` $is_safe^)? attr-dict `:` custom<Type>()"
    )
    result_count = 0

    @staticmethod
    def parse_type(parser: IRParser, state: OperationState) -> None:
        state.operand_types = [parser.parse_type()] * 2

    def print_type(self, printer: Printer) -> None:
        printer.print_attribute(self.operands[1].type)


_BOX_QUERIES = (
    *("boxchar_len", "box_typecode", "box_isalloc", "box_isarray", "box_isptr", "box_tdesc", "boxproc_host"),
    *("box_total_elements", "is_assumed_size", "is_assumed_size_extent"),
)

# These ops have no memory effects.
PURE_OPS = [
    *(define(f"fir.{name}", f"$value {SIGNATURE}") for name in _BOX_QUERIES),
    define("fir.emboxchar", f"$memref `,` $length {SIGNATURE}"),
    define("fir.unboxchar", f"$boxchar {SIGNATURE}", 2),
    define("fir.emboxproc", f"$function (`,` $host^)? {SIGNATURE}"),
    define("fir.unboxproc", f"$boxproc {SIGNATURE}", 2),
    define("fir.rebox_assumed_rank", f"$box `lbs` $lbs_modifier {SIGNATURE}"),
    define("fir.box_offset", f"$box $field {SIGNATURE}"),
    define("fir.yield", "(`(` $values^ `:` type(operands) `)`)? attr-dict", 0, traits=TERMINATOR),
    define(
        "fir.prefetch",
        "$memref ` ` `{` $rw `,` $cacheType `,` `localityHint` `=` $localityHint `}` `:` type(operands)",
        0,
    ),
    define(
        "fir.use_stmt",
        "$module_name (`only_symbols` `[` $only_symbols^ `]`)? (`renames` `[` $renames^ `]`)? attr-dict",
        0,
    ),
]

OTHER_OPS = [
    define(
        "fir.pack_array",
        f"$array $stack $innermost (`no_copy` $no_copy^)? (`heuristics` $heuristics^)? {TYPEPARAMS} "
        f"(`is_safe` $is_safe^)? {SIGNATURE}",
    ),
    define("fir.global_len", "$lenparam `,` $intval", 0),
    define(
        "fir.char_convert", f"$source `for` $count `to` $target {OPERAND_TYPES}", 0, operand_names="source count target"
    ),
    define("fir.array_load", f"{ArrayView.view_format} {TYPEPARAMS} {SIGNATURE}"),
    define("fir.array_fetch", f"$array `,` $indices {TYPEPARAMS} {SIGNATURE}"),
    define("fir.array_access", f"$array `,` $indices {TYPEPARAMS} {SIGNATURE}"),
    define("fir.array_modify", f"$array `,` $indices {TYPEPARAMS} {SIGNATURE}", 2),
    define("fir.array_update", f"$array `,` $value `,` $indices {TYPEPARAMS} {SIGNATURE}"),
    define("fir.array_amend", f"$array `,` $memref {SIGNATURE}"),
    define(
        "fir.array_merge_store", f"$original `,` $array `to` $memref (`[` $slice^ `]`)? {TYPEPARAMS} {OPERAND_TYPES}", 0
    ),
    define(
        "fir.type_info",
        "$sym_name (`abstract` $abstract^)? (`noinit` $no_init^)? (`nodestroy` $no_destroy^)? "
        "(`nofinal` $no_final^)? (`extends` $parent_type^)? attr-dict `:` $type (`dispatch_table` $dispatch_table^)? "
        "(`component_info` $component_info^)?",
        0,
        region_names=("dispatch_table", "component_info"),
        implicit_terminator=End,
        traits=_SYMBOL_TRAITS,
    ),
    define("fir.dt_entry", "$method `,` $proc (`deferred` $deferred^)?", 0),
    define("fir.dt_component", "$name (`lbs` $lower_bounds^)? (`init` $init_val^)? attr-dict", 0),
]
