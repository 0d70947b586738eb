"""FIR's descriptors, and the addresses of elements and components."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, BlockArgument, SSAValue

from accforge.analysis.storage import find_storage
from accforge.codegen.emitter import OPS, Emitter, get_expected_strides
from accforge.codegen.fir.paths import (
    PathStep,
    format_element_index,
    format_linear_index,
    format_selector,
    iter_subobject_accesses,
)
from accforge.codegen.fir.type_names import get_descriptor_codes, get_fixed_layout
from accforge.ir.dialects import gpu
from accforge.ir.dialects.fir import array_ops as ops
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.constraints import NUMBER
from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.misc_ops import IsContiguous
from accforge.ir.dialects.fir.operation import FirOp
from accforge.ir.dialects.fir.value_ops import Undefined
from accforge.ir.dialects.fir.variables import split_bounds


@dataclass(frozen=True)
class _Dimension:
    lower: str
    extent: str
    stride: str


@dataclass(frozen=True)
class _Triplet:
    lower: str
    upper: str
    step: str


def _format_as_i64(out: Emitter, values: Sequence[SSAValue]) -> list[str]:
    return [
        out.get_expr(value) if out.get_type(value.type) == "i64" else f"i64({out.get_expr(value)})" for value in values
    ]


def _format_base_address(out: Emitter, variable: SSAValue) -> str:
    """The first address, as `u8 *`."""
    text = out.get_expr(variable)
    return f"{text}.head.base" if isinstance(variable.type, t.DescriptorType) else f"(u8 *){text}"


def _format_element_bytes(out: Emitter, variable: SSAValue) -> str:
    if isinstance(variable.type, t.DescriptorType):
        return f"{out.get_expr(variable)}.head.element_bytes"
    return f"{get_fixed_layout(out, t.get_scalar_type(variable.type)).size}LL"


def _is_numeric_allocatable(type_: Attribute) -> bool:
    """The elements of such an array are contiguous, and their size is that of their type."""
    is_allocatable = isinstance(type_, t.BoxType) and isinstance(type_.element, t.HeapType)
    return is_allocatable and isinstance(t.get_scalar_type(type_), NUMBER)


def _get_dimensions(out: Emitter, op: ops.ArrayView) -> list[_Dimension]:
    """The array that `memref` and `shape` describe together."""
    if op.shape is not None and not isinstance(op.shape.owner, ops.Bounds):
        raise out.create_unsupported_error(
            f"the shape of '{op.name}' must be a direct result of a shape op such as 'fir.shape'"
        )
    lowers, extents = (_format_as_i64(out, values) for values in split_bounds(op.shape))
    static_extents, box = t.get_extents(op.memref.type), out.get_expr(op.memref)
    is_box = isinstance(op.memref.type, t.DescriptorType)
    is_reshape = isinstance(op, ops.Rebox) and extents and op.slice is None
    if not extents and None in static_extents and not is_box:
        raise out.create_unsupported_error(f"subscripts of '{op.memref.type}' need a shape")
    extents = extents or [
        f"{box}.dim[{axis}].extent" if is_box else f"{size}LL" for axis, size in enumerate(static_extents)
    ]
    if is_box and not is_reshape:
        strides = [f"{box}.dim[{axis}].stride" for axis in range(len(extents))]
        if strides and _is_numeric_allocatable(op.memref.type):
            strides[0] = f"{get_fixed_layout(out, t.get_scalar_type(op.memref.type)).size}LL"
    else:
        first = f"{box}.dim[0].stride" if is_box and static_extents else _format_element_bytes(out, op.memref)
        strides = [" * ".join([first, *extents[:axis]]) for axis in range(len(extents))]
    return [_Dimension(*fields) for fields in zip(lowers or ["1"] * len(extents), extents, strides, strict=True)]


def _get_slice(out: Emitter, op: ops.ArrayView) -> tuple[list[_Triplet | str], Sequence[PathStep]]:
    """Return a triplet or a single subscript for each dimension, and the component path within each element."""
    if op.slice is None:
        return [], ()
    slice_op = op.slice.owner
    if not isinstance(slice_op, ops.Slice) or slice_op.substring:
        raise out.create_unsupported_error(
            f"a substring of an array, or a computed slice, is not supported in {out.CODE_KIND}"
        )
    triples = [slice_op.triples[first : first + 3] for first in range(0, len(slice_op.triples), 3)]
    return [
        _format_as_i64(out, triple[:1])[0]
        if isinstance(triple[1].owner, Undefined)
        else _Triplet(*_format_as_i64(out, triple))
        for triple in triples
    ], slice_op.fields


def _format_subobject_address(
    out: Emitter, variable: SSAValue, offsets: Sequence[str], path: Sequence[PathStep]
) -> str:
    """Return the address of the element at the byte `offsets`, or of its subobject at `path`."""
    element, address = (
        t.get_scalar_type(variable.type),
        f"({' + '.join([_format_base_address(out, variable), *offsets])})",
    )
    return f"&(*({out.get_type(element)} *){address}){format_selector(out, element, path)}" if path else address


def _split_offset(out: Emitter, index: SSAValue, lower: str, *, is_first: bool) -> tuple[str, int]:
    """Split `index - lower` into an expression that adjacent elements share and a constant."""
    variable, constant, stored = out.integer_analysis.split_offset(index)
    if variable is None or not out.is_in_scope(variable, index):
        variable, constant, stored = index, 0, 0
    if is_first and stored and lower == "1":  # this constant becomes an immediate offset
        return _format_i64_sum(out, variable), constant - 1
    return f"({_format_i64_sum(out, variable)}{f' + {stored}' if stored else ''} - {lower})", constant - stored


def _format_i64_sum(out: Emitter, value: SSAValue, depth: int = 3) -> str:
    """`i + k` as a sum of 64 bits, so that each term can be added to the address in its own loop."""
    operands = out.integer_analysis.match_non_wrapping_sum(value) if depth else None
    if operands is None or not out.is_in_scope(operands[0], value):
        return _format_as_i64(out, [value])[0]
    left, right = (
        f"({constant}LL)" if variable is None else f"({_format_i64_sum(out, variable, depth - 1)} + {constant})"
        for variable, constant, _ in map(out.integer_analysis.split_offset, operands[::2])
    )
    return f"({left} {operands[1]} {right})"


def _is_passed_to_kernel(array: SSAValue) -> bool:
    root = find_storage(array).root
    function = root.block.parent_op() if isinstance(root, BlockArgument) else None
    return isinstance(function, gpu.FuncOp) and function.is_kernel and root in function.parameters


@OPS.register("fir.array_coor")
def _emit_array_coor(out: Emitter, op: ops.ArrayCoor) -> None:
    dimensions, (triplets, path) = _get_dimensions(out, op), _get_slice(out, op)
    terms = [_split_offset(out, op.indices[axis], dim.lower, is_first=axis == 0) for axis, dim in enumerate(dimensions)]
    offsets = [
        f"({shared_offset} + {constant_offset})" if constant_offset else shared_offset
        for shared_offset, constant_offset in terms
    ]
    for axis, triplet in enumerate(triplets):
        if isinstance(triplet, _Triplet):
            offsets[axis] = f"({offsets[axis]} * {triplet.step} + {triplet.lower} - {dimensions[axis].lower})"
    # In two steps, a stencil computes one address and adds loop invariants to it. The first may be out of bounds,
    # which the CUDA compiler may treat as undefined behavior if it sees the array's allocation.
    offset_groups = [offsets]
    if not triplets and any(constant_offset for _, constant_offset in terms) and _is_passed_to_kernel(op.memref):
        offset_groups = [
            [shared_offset for shared_offset, _ in terms],
            [f"{constant_offset}LL" for _, constant_offset in terms],
        ]
    if isinstance(op.memref.type, t.AddressType) and not path:
        get_fixed_layout(out, t.get_scalar_type(op.memref.type))
        element_indices = (
            f"({format_linear_index(group, [dim.extent for dim in dimensions])})" for group in offset_groups
        )
        out.define_value(op.result, " + ".join([out.get_expr(op.memref), *element_indices]))
    else:
        byte_offsets = [f"({_format_byte_offset(group, dimensions)})" for group in offset_groups]
        out.define_value(
            op.result,
            f"({out.get_type(op.result.type)}){_format_subobject_address(out, op.memref, byte_offsets, path)}",
        )


def _format_byte_offset(offsets: Sequence[str], dimensions: Sequence[_Dimension]) -> str:
    """The last dimension comes first, so that the sum starts with the terms that are invariant in inner loops."""
    return " + ".join([f"{offset} * {dim.stride}" for offset, dim in zip(offsets, dimensions, strict=True)][::-1])


@get_expected_strides.register
def _get_expected_box_strides(type_: t.BoxType, out: Emitter, array: str) -> list[tuple[str, str]]:
    strides = [f"{array}.dim[{axis}].stride" for axis in range(len(t.get_extents(type_)))]
    if not strides or _is_numeric_allocatable(type_) or not isinstance(t.get_scalar_type(type_), NUMBER):
        return []
    size = get_fixed_layout(out, t.get_scalar_type(type_)).size
    return [(strides[0], str(size)), *((stride, f"u32({stride})") for stride in strides[1:])]


@OPS.register("fir.coordinate_of")
def _emit_coordinate_of(out: Emitter, op: CoordinateOf) -> None:
    path, data, rank = op.path, t.get_data_type(op.ref.type), len(t.get_extents(op.ref.type))
    if t.is_descriptor_reference(op.ref.type) or not path:
        raise out.create_unsupported_error(
            f"'fir.coordinate_of' on '{op.ref.type}' with {len(path)} indices is not supported"
        )
    first = next(iter_subobject_accesses(op, data, path))
    if rank and isinstance(op.ref.type, t.DescriptorType):
        subscripts = _format_as_i64(out, op.coor[:rank])
        offsets = [f"{index} * {out.get_expr(op.ref)}.dim[{axis}].stride" for axis, index in enumerate(subscripts)]
    else:
        offsets = [f"({format_element_index(out, first)}) * {_format_element_bytes(out, op.ref)}"] if rank else []
    if rank or isinstance(op.ref.type, t.DescriptorType):
        address = _format_subobject_address(out, op.ref, offsets, path[rank:])
    else:
        address = f"&{out.get_expr(op.ref)}->{format_selector(out, data, path)[1:]}"
    out.define_value(op.result, f"({out.get_type(op.result.type)}){address}")


@OPS.register("fir.embox", "fir.rebox")
def _emit_box(out: Emitter, op: ops.ArrayView) -> None:
    type_ = op.result.type
    assert isinstance(type_, t.DescriptorType)
    dimensions, (triplets, path) = _get_dimensions(out, op), _get_slice(out, op)
    offsets = []
    if triplets:
        pairs = list(zip(triplets, dimensions, strict=True))
        starts = [triplet.lower if isinstance(triplet, _Triplet) else triplet for triplet in triplets]
        offsets = [f"({start} - {dim.lower}) * {dim.stride}" for start, dim in zip(starts, dimensions, strict=True)]
        dimensions = [
            _Dimension(
                "1",
                f"af_section_extent({triplet.lower}, {triplet.upper}, {triplet.step})",
                f"{dim.stride} * {triplet.step}",
            )
            for triplet, dim in pairs
            if isinstance(triplet, _Triplet)
        ]
    if len(dimensions) != len(t.get_extents(type_)):
        raise out.create_unsupported_error(
            f"the rank of '{type_}' does not match rank {len(dimensions)} of its shape and slice"
        )
    size = f"{get_fixed_layout(out, t.get_scalar_type(type_)).size}" if path else _format_element_bytes(out, op.memref)
    header = [
        f"(u8 *){_format_subobject_address(out, op.memref, offsets, path)}",
        size,
        *map(str, get_descriptor_codes(type_)),
    ]
    name = out.declare_variable(op.result, "{}")
    out.emit_line(f"{name}.head = {{{', '.join(header)}}};")
    for axis, dim in enumerate(dimensions):
        # The lower bound of an empty dimension is 1, regardless of the declared bound.
        lower = "1" if dim.lower == "1" else f"{dim.extent} ? {dim.lower} : 1"
        out.emit_line(f"{name}.dim[{axis}] = {{{lower}, {dim.extent}, {dim.stride}}};")


def _get_descriptor_expr(out: Emitter, op: FirOp) -> str:
    if not isinstance(op.operands[0].type, t.DescriptorType):
        raise out.create_unsupported_error(
            f"'{op.name}' on '{op.operands[0].type}' is not supported in {out.CODE_KIND}"
        )
    return out.get_expr(op.operands[0])


_BOX_FIELDS = {"fir.box_addr": "base", "fir.box_elesize": "element_bytes", "fir.box_rank": "rank"}


@OPS.register(*_BOX_FIELDS)
def _emit_box_query(out: Emitter, op: FirOp) -> None:
    if isinstance(op.operands[0].type, t.BoxProcType):
        out.define_value(op.result, out.get_expr(op.operands[0]))
        return
    out.define_value(
        op.result, f"({out.get_type(op.result.type)}){_get_descriptor_expr(out, op)}.head.{_BOX_FIELDS[op.name]}"
    )


@OPS.register("fir.box_dims")
def _emit_box_dims(out: Emitter, op: ops.BoxDims) -> None:
    dimension = f"{out.get_expr(op.box)}.dim[ACCFORGE_INDEX({out.get_expr(op.dim)}, {len(t.get_extents(op.box.type))})]"
    for result, name in zip(op.results, ("lower", "extent", "stride"), strict=True):
        if result.first_use is not None:
            out.define_value(result, f"{dimension}.{name}")


@OPS.register("fir.is_contiguous_box")
def _emit_is_contiguous(out: Emitter, op: IsContiguous) -> None:
    count = 1 if "innermost" in op.properties else len(t.get_extents(op.box.type))
    out.define_value(
        op.result,
        f"af_is_contiguous({_get_descriptor_expr(out, op)}, {count})" if t.get_extents(op.box.type) else "true",
    )


@OPS.register("fir.is_present")
def _emit_is_present(out: Emitter, op: ops.IsPresent) -> None:
    is_address = isinstance(op.box.type, t.AddressType)
    out.define_value(
        op.result,
        f"{out.get_expr(op.box)} != nullptr" if is_address else f"{_get_descriptor_expr(out, op)}.head.version != 0",
    )
