"""The `memref` ops that only compute on descriptors."""

from collections.abc import Sequence

from xdsl.dialects import memref
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr
from xdsl.ir import Operation

from accforge.codegen.dialects.memref_types import (
    Extent,
    MemRefDescriptor,
    compute_row_major_strides,
    format_product,
    get_memref_type,
    get_mixed_values,
    get_strided_layout,
)
from accforge.codegen.emitter import OPS, Emitter
from accforge.ir.builder import get_constant_int


def _format_index(extent: Extent) -> str:
    return f"{extent}LL" if isinstance(extent, int) else extent


@OPS.register("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def _emit_descriptor_copy(out: Emitter, op: Operation) -> None:
    for result in op.results:
        out.define_value(result, out.get_expr(op.operands[0]))


@OPS.register("memref.rank")
def _emit_rank(out: Emitter, op: Operation) -> None:
    out.bind_expr(op.results[0], _format_index(len(MemRefDescriptor.from_value(out, op.operands[0]).sizes)))


@OPS.register("memref.dim")
def _emit_dim(out: Emitter, op: memref.DimOp) -> None:
    sizes, axis = MemRefDescriptor.from_value(out, op.source).sizes, get_constant_int(op.index)
    if axis is not None and 0 <= axis < len(sizes):
        out.define_value(op.result, _format_index(sizes[axis]))
    else:
        choices = (f"{out.get_expr(op.index)} == {axis} ? {size} : " for axis, size in enumerate(sizes))
        out.define_value(op.result, f"{''.join(choices)}0")


@OPS.register("memref.extract_aligned_pointer_as_index")
def _emit_aligned_pointer(out: Emitter, op: Operation) -> None:
    out.define_value(op.results[0], f"i64({MemRefDescriptor.from_value(out, op.operands[0]).base})")


@OPS.register("memref.extract_strided_metadata")
def _emit_strided_metadata(out: Emitter, op: Operation) -> None:
    source = MemRefDescriptor.from_value(out, op.operands[0])
    MemRefDescriptor.from_sizes(source.base, ()).define_value(out, op.results[0])
    for result, extent in zip(op.results[1:], (source.offset, *source.sizes, *source.strides), strict=True):
        out.define_value(result, _format_index(extent))


@OPS.register("memref.view")
def _emit_view(out: Emitter, op: memref.ViewOp) -> None:
    source, type_ = MemRefDescriptor.from_value(out, op.source), get_memref_type(op.result)
    base = f"({out.get_type(type_.element_type)} *)({source.base} + {out.get_expr(op.byte_shift)})"
    MemRefDescriptor.from_sizes(base, get_mixed_values(out, type_.get_shape(), op.sizes)).define_value(out, op.result)


def _get_offsets_sizes_strides(
    out: Emitter, op: memref.SubviewOp | memref.ReinterpretCastOp
) -> tuple[list[Extent], ...]:
    lists = (op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides)
    return tuple(get_mixed_values(out, static.get_values(), dynamic) for static, dynamic in lists)


@OPS.register("memref.reinterpret_cast")
def _emit_reinterpret_cast(out: Emitter, op: memref.ReinterpretCastOp) -> None:
    (offset,), sizes, strides = _get_offsets_sizes_strides(out, op)
    MemRefDescriptor(MemRefDescriptor.from_value(out, op.source).base, offset, sizes, strides).define_value(
        out, op.result
    )


@OPS.register("memref.subview")
def _emit_subview(out: Emitter, op: memref.SubviewOp) -> None:
    source = MemRefDescriptor.from_value(out, op.source)
    offsets, sizes, steps = _get_offsets_sizes_strides(out, op)
    strides = [format_product(stride, step) for stride, step in zip(source.strides, steps, strict=True)]
    retained_axes = _infer_retained_axes(out, op, sizes, strides)
    view = MemRefDescriptor(
        source.base,
        source.format_offset(offsets),
        [sizes[axis] for axis in retained_axes],
        [strides[axis] for axis in retained_axes],
    )
    view.define_value(out, op.result)


def _infer_retained_axes(
    out: Emitter, op: memref.SubviewOp, sizes: Sequence[Extent], strides: Sequence[Extent]
) -> list[int]:
    """A subview may drop axes of size one. Where that is ambiguous, the result's strides tell which remain."""
    out.get_type(op.result.type)
    shape = get_memref_type(op.result).get_shape()
    _, expected_strides = get_strided_layout(get_memref_type(op.result)) or (None, ())
    retained_axes: list[int] = []
    for axis, size in enumerate(sizes):
        result_axis = len(retained_axes)
        must_keep = size != 1 or len(sizes) - axis == len(shape) - result_axis
        if must_keep or (
            result_axis < len(shape)
            and shape[result_axis] == 1
            and expected_strides[result_axis] in (None, strides[axis])
        ):
            retained_axes.append(axis)
    if len(retained_axes) != len(shape):
        raise out.create_unsupported_error(f"cannot infer the dropped dimensions of a subview to '{op.result.type}'")
    return retained_axes


def _get_reassociation(op: Operation) -> list[list[int]]:
    groups = op.properties["reassociation"]
    assert isinstance(groups, ArrayAttr)
    return [[axis.value.data for axis in group if isinstance(axis, IntegerAttr)] for group in groups]


@OPS.register("memref.expand_shape")
def _emit_expand_shape(out: Emitter, op: memref.ExpandShapeOp) -> None:
    source = MemRefDescriptor.from_value(out, op.src)
    sizes = get_mixed_values(out, op.static_output_shape.get_values(), op.output_shape)
    strides: list[Extent] = []
    for group, stride in zip(_get_reassociation(op), source.strides, strict=True):
        strides += [
            format_product(inner, stride) for inner in compute_row_major_strides([sizes[axis] for axis in group])
        ]
    MemRefDescriptor(source.base, source.offset, sizes, strides or [1] * len(sizes)).define_value(out, op.result)


@OPS.register("memref.collapse_shape")
def _emit_collapse_shape(out: Emitter, op: memref.CollapseShapeOp) -> None:
    source, groups = MemRefDescriptor.from_value(out, op.src), _get_reassociation(op)
    sizes = [format_product(*(source.sizes[axis] for axis in group)) for group in groups]
    strides = [_compute_collapsed_stride(source, group) for group in groups]
    MemRefDescriptor(source.base, source.offset, sizes, strides).define_value(out, op.result)


def _compute_collapsed_stride(source: MemRefDescriptor, group: Sequence[int]) -> Extent:
    """An axis of size one may have any stride, so take that of the last axis which is longer."""
    stride = source.strides[group[0]]
    for axis in group[1:]:
        if isinstance(size := source.sizes[axis], str):
            stride = f"({size} == 1 ? {stride} : {source.strides[axis]})"
        elif size != 1:
            stride = source.strides[axis]
    return stride
