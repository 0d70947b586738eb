"""The `memref` ops that create views or query shapes."""

from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IndexType, IntegerAttr, MemRefType, i8, i32

from accforge.ir.asm.affine import format_affine_map
from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import INDEX, Constraint, Property
from accforge.ir.asm.format.directives import AttributeSyntax, FormatDirective, OperationState, create_integer_syntax
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import CustomProperty, create_required_property
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.memref import view_checks as checks
from accforge.ir.dialects.memref.ops import DistinctObjectsOp, ReshapeOp, TransposeOp
from accforge.ir.dialects.memref.types import ANY_MEMREF, MEMREF, ONE_DIMENSIONAL, STRIDED
from accforge.ir.overrides import RESULT_NAMES

_WITH_DIMENSIONS = Constraint(
    "unranked.memref of any type values or non-0-ranked.memref of any type values",
    lambda value: ANY_MEMREF.accepts(value) and not (isinstance(value, MemRefType) and value.get_num_dims() == 0),
)
_BYTES = Constraint(
    "1D memref of 8-bit signless integer values",
    lambda value: ONE_DIMENSIONAL.accepts(value) and value.element_type == i8,
)
_SHAPE = Constraint(
    "1D memref of signless integer or index values",
    lambda value: ONE_DIMENSIONAL.accepts(value) and constraints.SIGNLESS_OR_INDEX.accepts(value.element_type),
)
_GROUPS = Constraint(
    "Array of 64-bit integer array attributes",
    lambda value: (
        isinstance(value, ArrayAttr)
        and all(
            isinstance(group, ArrayAttr) and all(isinstance(index, IntegerAttr) for index in group) for group in value
        )
    ),
)
_POWER_OF_TWO = constraints.create_integer_constraint(
    "32-bit signless integer attribute whose value is a power of 2",
    i32,
    lambda value: value > 0 and value.bit_count() == 1,
)
_LISTED = dict.fromkeys(("offsets", "sizes", "strides"), INDEX)
_SAME_MEMORY = (checks.verify_same_memory_space, checks.verify_same_element_type)
_SOURCE_TO_RESULT = "attr-dict `:` type($source) `to` type($result)"


_AFFINE_MAP_SYNTAX = AttributeSyntax(
    lambda parser: AffineMapAttr(parser.parse_affine_map()),
    lambda printer, value: printer.print_string(format_affine_map(value.data)),
)


class _MetadataTypes(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        types = parser.parse_separated(parser.parse_type)
        state.types |= {"base_buffer": types[:1], "offset": types[1:2], "sizes": types[2:]}

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_string(printer.format_types(op.result_types))


class _SameTypes(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.types["sources"] = state.types["res"] = parser.parse_separated(parser.parse_type)

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_string(printer.format_types(op.operand_types))


def _verify_metadata(op: Any) -> None:
    source = op.source.type
    base = MemRefType(source.element_type, (), memory_space=source.memory_space)
    if list(op.result_types) != [base] + [IndexType()] * (1 + 2 * source.get_num_dims()):
        raise create_op_error(op, f"must return '{base}', an offset, and a size and a stride for each dimension")


def _verify_distinct(op: DistinctObjectsOp) -> None:
    if not op.operands or op.operand_types != op.result_types:
        raise create_op_error(op, "needs at least one operand, and operand types and result types must match")


@RESULT_NAMES.register(memref.ExtractStridedMetaDataOp.name)
def _get_metadata_result_names(op: Any) -> list[str | None]:
    unnamed: list[str | None] = [None] * (len(op.sizes) - 1)
    return ["base_buffer", "offset", "sizes", *unnamed, "strides", *unnamed]


define_op(
    memref.DimOp,
    "attr-dict $source `,` $index `:` type($source)",
    {"source": _WITH_DIMENSIONS, "index": INDEX, "result": INDEX},
    result_name="dim",
)
define_op(memref.RankOp, "$source attr-dict `:` type($source)", {"source": ANY_MEMREF, "rank": INDEX})
define_op(
    memref.ExtractAlignedPointerAsIndexOp,
    "$source `:` type($source) `->` type($aligned_pointer) attr-dict",
    {"source": ANY_MEMREF, "aligned_pointer": INDEX},
    result_name="intptr",
)
define_op(
    memref.ExtractStridedMetaDataOp,
    "$source `:` type($source) `->` custom<Results>() attr-dict",
    {"source": STRIDED},
    {},
    _verify_metadata,
    results=_MetadataTypes(),
)
define_op(
    memref.AssumeAlignmentOp,
    "$memref `,` $alignment attr-dict `:` type($memref)",
    {"memref": MEMREF},
    {"result": TypeInferenceRule("memref")},
    result_name="assume_align",
    alignment=CustomProperty(
        "alignment", Property(_POWER_OF_TWO, required=True), create_integer_syntax(i32, allow_boolean=False)
    ),
)
define_op(
    DistinctObjectsOp,
    "$sources attr-dict `:` custom<Types>()",
    {"sources": MEMREF},
    {},
    _verify_distinct,
    types=_SameTypes(),
)
for _class, _rule, _name in (
    (memref.CastOp, checks.verify_cast, "cast"),
    (memref.MemorySpaceCastOp, checks.verify_memory_space_cast, "memspacecast"),
):
    _ENDS = {"source": ANY_MEMREF, "dest": ANY_MEMREF}
    define_op(_class, "$source attr-dict `:` type($source) `to` type($dest)", _ENDS, {}, _rule, result_name=_name)
for _strided_class, _lists, _source, _rule, _name in (
    (
        memref.SubviewOp,
        "`` custom<Offsets>() custom<Sizes>() custom<Strides>()",
        MEMREF,
        checks.verify_subview,
        "subview",
    ),
    (
        memref.ReinterpretCastOp,
        "`to` `offset` `` `:` custom<Offsets>() `,` `sizes` `` `:` custom<Sizes>() `,` "
        "`strides` `` `:` custom<Strides>()",
        ANY_MEMREF,
        checks.verify_reinterpret_cast,
        "reinterpret_cast",
    ),
):
    define_op(
        _strided_class,
        f"$source {_lists} {_SOURCE_TO_RESULT}",
        _LISTED | {"source": _source, "result": MEMREF},
        {},
        *_SAME_MEMORY,
        _rule,
        result_name=_name,
        offsets=checks.OFFSETS,
        sizes=checks.SIZES,
        strides=checks.STRIDES,
    )
define_op(
    memref.ViewOp,
    f"$source `[` $byte_shift `]` `` `[` $sizes `]` {_SOURCE_TO_RESULT}",
    {"source": _BYTES, "byte_shift": INDEX, "sizes": INDEX, "result": MEMREF},
    {},
    checks.verify_same_memory_space,
    checks.verify_view,
    result_name="view",
)
define_op(
    memref.CollapseShapeOp,
    "$src $reassociation attr-dict `:` type($src) `into` type($result)",
    {"src": STRIDED, "result": STRIDED},
    {},
    *_SAME_MEMORY,
    checks.verify_collapse,
    result_name="collapse_shape",
    reassociation=create_required_property("reassociation", _GROUPS),
)
define_op(
    memref.ExpandShapeOp,
    "$src $reassociation `output_shape` custom<DynamicShape>() attr-dict `:` type($src) `into` type($result)",
    {"src": STRIDED, "output_shape": INDEX, "result": STRIDED},
    {},
    *_SAME_MEMORY,
    checks.verify_expand,
    result_name="expand_shape",
    reassociation=create_required_property("reassociation", _GROUPS),
    dynamic_shape=checks.OUTPUT_SHAPE,
)
define_op(
    TransposeOp,
    f"$source $permutation {_SOURCE_TO_RESULT}",
    {"source": STRIDED, "result": STRIDED},
    {},
    *_SAME_MEMORY,
    checks.verify_transpose,
    result_name="transpose",
    permutation=CustomProperty(
        "permutation",
        Property(constraints.create_class_constraint("AffineMap attribute", AffineMapAttr), required=True),
        _AFFINE_MAP_SYNTAX,
    ),
)
define_op(
    ReshapeOp,
    "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
    {"source": ANY_MEMREF, "shape": _SHAPE, "result": ANY_MEMREF},
    {},
    checks.verify_same_element_type,
    checks.verify_reshape,
    result_name="reshape",
)
