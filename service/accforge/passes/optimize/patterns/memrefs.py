"""Rules for `memref`."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, MemRefType, NoneAttr, StridedLayoutAttr, i64
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.asm.standard.directives import get_integer_array
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array, get_segment, set_segment
from accforge.ir.dialects.memref.types import add_extents, get_strided_layout, multiply_extents, to_extents
from accforge.ir.dialects.memref.view_checks import is_cast_compatible
from accforge.passes.optimize.patterns.constants import get_signed_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.optimize.patterns.rules import FoldResult, get_defining_operands, register_fold, register_pattern

_MixedValues = list[int | SSAValue]
_SUBVIEW_LISTS = ("offsets", "sizes", "strides")


def _get_mixed_values(static: Sequence[int], dynamic: Sequence[SSAValue]) -> _MixedValues:
    values = iter(dynamic)
    return [next(values) if number == DYNAMIC_INDEX else number for number in static]


def _get_subview_values(op: Operation, name: str) -> _MixedValues:
    return _get_mixed_values(get_integer_array(op, f"static_{name}"), get_segment(op, name))


def _fold_dynamic_values(items: _MixedValues, min_value: int) -> _MixedValues:
    """Make constant items static. One below `min_value` would fail verification, so it stays dynamic."""
    constants = (item if isinstance(item, int) else get_signed_constant(item) for item in items)
    return [
        item if number is None or number < min_value else number for item, number in zip(items, constants, strict=True)
    ]


def _get_static_values(items: _MixedValues) -> list[int]:
    return [item if isinstance(item, int) else DYNAMIC_INDEX for item in items]


def _get_dynamic_values(items: _MixedValues) -> list[SSAValue]:
    return [item for item in items if isinstance(item, SSAValue)]


def _get_cast_source(value: SSAValue) -> SSAValue | None:
    source = get_defining_operands(value, "memref.cast")
    return source[0] if source and isinstance(source[0].type, MemRefType) else None


def _replace_with_cast(op: Operation, value: SSAValue, rewriter: PatternRewriter) -> None:
    rewriter.replace_with_new_op(op, memref.CastOp.create(operands=[value], result_types=op.result_types))


@register_fold("memref.cast", "memref.memory_space_cast")
def _fold_identity_cast(op: Operation) -> FoldResult:
    return op.operands[0] if op.operands[0].type == op.results[0].type else None


@register_pattern("memref.cast")
def simplify_chained_memref_casts(op: memref.CastOp, rewriter: PatternRewriter) -> None:
    if (source := _get_cast_source(op.source)) is not None and is_cast_compatible(source.type, op.dest.type):
        rewriter.set_operands(op, [source])


@register_pattern("memref.load", "memref.store", "memref.dealloc", "memref.dim", "memref.atomic_rmw")
def simplify_access_through_cast(op: Operation, rewriter: PatternRewriter) -> None:
    index = int(op.name in ("memref.store", "memref.atomic_rmw"))
    if (source := _get_cast_source(op.operands[index])) is not None:
        rewriter.set_operand(op, index, source)


@register_fold("memref.rank")
def _fold_rank(op: Operation) -> FoldResult:
    type_ = op.operands[0].type
    return len(type_.shape) if isinstance(type_, MemRefType) else None


def _get_mixed_sizes(value: SSAValue, shape: Sequence[int]) -> _MixedValues | None:
    op = value.owner
    if not isinstance(op, Operation):
        return None
    if op.name in ("memref.alloc", "memref.alloca", "gpu.alloc"):
        return _get_mixed_values(shape, get_segment(op, "dynamic_sizes"))
    if op.name in ("memref.subview", "memref.reinterpret_cast"):
        # A subview only drops dimensions of the static size 1.
        sizes = get_segment(op, "sizes")
        return _get_mixed_values(shape, sizes) if len(sizes) == shape.count(DYNAMIC_INDEX) else None
    return None


@register_fold("memref.dim")
def _fold_dim(op: memref.DimOp) -> FoldResult:
    type_, index = op.source.type, get_signed_constant(op.index)
    if not isinstance(type_, MemRefType) or index is None or not 0 <= index < len(shape := type_.get_shape()):
        return None
    if shape[index] != DYNAMIC_INDEX:
        return shape[index]
    sizes = _get_mixed_sizes(op.source, shape)
    return None if sizes is None else sizes[index]


@register_pattern("memref.alloc", "memref.alloca")
def simplify_constant_sizes(op: Any, rewriter: PatternRewriter) -> None:
    type_ = op.memref.type
    sizes = _fold_dynamic_values(_get_mixed_values(type_.get_shape(), op.dynamic_sizes), min_value=0)
    if len(_get_dynamic_values(sizes)) < len(op.dynamic_sizes) and isinstance(type_.layout, NoneAttr):
        static_type = MemRefType(type_.element_type, _get_static_values(sizes), type_.layout, type_.memory_space)
        new_op = rewriter.rebuild_op(op, op.operands, [static_type])
        set_segment(new_op, "dynamic_sizes", _get_dynamic_values(sizes))
        _replace_with_cast(op, new_op.results[0], rewriter)


@register_pattern("memref.alloc", "memref.alloca")
def simplify_memory_never_read(op: Operation, rewriter: PatternRewriter) -> None:
    uses = op.results[0].uses
    if all((use.operation.name, use.index) in (("memref.store", 1), ("memref.dealloc", 0)) for use in uses):
        for user in (*(use.operation for use in uses), op):
            rewriter.erase(user)


@register_pattern("memref.copy")
def simplify_needless_copy(op: memref.CopyOp, rewriter: PatternRewriter) -> None:
    is_empty = any(isinstance(type_, MemRefType) and 0 in type_.get_shape() for type_ in op.operand_types)
    if is_empty or op.source is op.destination:
        rewriter.erase(op)


@register_pattern("memref.subview")
def simplify_whole_subview(op: Any, rewriter: PatternRewriter) -> None:
    offsets, sizes, strides = (_get_subview_values(op, name) for name in _SUBVIEW_LISTS)
    is_whole = sizes == list(op.source.type.get_shape()) and {*offsets} <= {0} and {*strides} <= {1}
    if is_whole and is_cast_compatible(op.source.type, op.result.type):
        _replace_with_cast(op, op.source, rewriter)


def _infer_subview_type(source: Any, lists: Sequence[_MixedValues], retained_dims: Sequence[int]) -> Attribute | None:
    """None if the view would be out of bounds, which does not verify once the numbers are static."""
    if (layout := get_strided_layout(source)) is None:
        return None
    offsets, sizes, steps = (to_extents(_get_static_values(items)) for items in lists)
    offset = layout.offset
    for first, size, step, stride, end in zip(
        offsets, sizes, steps, layout.strides, to_extents(source.get_shape()), strict=True
    ):
        last = add_extents(first, multiply_extents(add_extents(size, -1), step))
        if end is not None and any(position is not None and position >= end for position in (first, last)):
            return None
        offset = add_extents(offset, multiply_extents(first, stride))
    strided = StridedLayoutAttr(
        [multiply_extents(layout.strides[index], steps[index]) for index in retained_dims], offset
    )
    return MemRefType(
        source.element_type,
        [_get_static_values(lists[1])[index] for index in retained_dims],
        strided,
        source.memory_space,
    )


@register_pattern("memref.subview")
def simplify_constant_subview_operands(op: Any, rewriter: PatternRewriter) -> None:
    original_lists = [_get_subview_values(op, name) for name in _SUBVIEW_LISTS]
    lists = [_fold_dynamic_values(items, min_value) for items, min_value in zip(original_lists, (0, 1, 1), strict=True)]
    rank, retained_dims = len(op.result.type.shape), list(range(len(original_lists[1])))
    if rank < len(retained_dims):
        retained_dims = [index for index in retained_dims if original_lists[1][index] != 1]
    if lists == original_lists or len(retained_dims) != rank:
        return
    if (type_ := _infer_subview_type(op.source.type, lists, retained_dims)) is None or not is_cast_compatible(
        type_, op.result.type
    ):
        return
    new_op = rewriter.rebuild_op(
        op, [op.source, *(value for items in lists for value in _get_dynamic_values(items))], [type_]
    )
    new_op.properties[SEGMENT_SIZES] = create_i32_array((1, *(len(_get_dynamic_values(items)) for items in lists)))
    for name, items in zip(_SUBVIEW_LISTS, lists, strict=True):
        new_op.properties[f"static_{name}"] = DenseArrayBase.from_list(i64, _get_static_values(items))
    _replace_with_cast(op, new_op.results[0], rewriter)
