"""A memref is a descriptor, `af_memref<T, rank>`. Its static offset, sizes and strides are printed as constants."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.ir.affine import AffineMap

from accforge.codegen.emitter import Emitter, layout_of, type_name
from accforge.codegen.manifest import Field, Layout
from accforge.codegen.size_checks import create_limit_error

# A number, or an `i64` expression that binds at least as tightly as a product.
Extent = int | str


def format_product(*factors: Extent) -> Extent:
    constant = 1
    for factor in factors:
        constant *= factor if isinstance(factor, int) else 1
    terms = [factor for factor in factors if isinstance(factor, str)]
    if constant == 0 or not terms:
        return constant
    return " * ".join(terms if constant == 1 else [*terms, str(constant)])


def format_sum(*terms: Extent) -> str:
    return " + ".join(str(term) for term in terms if term != 0) or "0"


def compute_row_major_strides(sizes: Sequence[Extent]) -> list[Extent]:
    return [format_product(*sizes[axis + 1 :]) for axis in range(len(sizes))]


def get_memref_type(value: SSAValue) -> MemRefType:
    assert isinstance(value.type, MemRefType)
    return value.type


def _has_identity_layout(type_: MemRefType) -> bool:
    layout = type_.layout
    return isinstance(layout, NoneAttr) or layout.get_affine_map() == AffineMap.identity(len(type_.shape))


def get_strided_layout(type_: MemRefType) -> tuple[int | None, Sequence[int | None]] | None:
    """The offset and strides, None where they are dynamic. None for a layout that has no strides."""
    if isinstance(type_.layout, StridedLayoutAttr):
        return type_.layout.get_offset(), type_.layout.get_strides()
    if not _has_identity_layout(type_):
        return None
    strides = compute_row_major_strides(["?" if size == DYNAMIC_INDEX else size for size in type_.get_shape()])
    return 0, [stride if isinstance(stride, int) else None for stride in strides]


@dataclass(frozen=True)
class MemRefDescriptor:
    base: str
    offset: Extent
    sizes: Sequence[Extent]
    strides: Sequence[Extent]

    @classmethod
    def from_value(cls, out: Emitter, value: SSAValue) -> Self:
        out.get_type(value.type)
        name, type_ = out.get_expr(value), get_memref_type(value)
        offset, strides = get_strided_layout(type_) or (None, ())
        return cls(
            f"{name}.base",
            f"{name}.offset" if offset is None else offset,
            [f"{name}.size[{axis}]" if size == DYNAMIC_INDEX else size for axis, size in enumerate(type_.get_shape())],
            [f"{name}.stride[{axis}]" if stride is None else stride for axis, stride in enumerate(strides)],
        )

    @classmethod
    def from_sizes(cls, base: str, sizes: Sequence[Extent]) -> Self:
        return cls(base, 0, sizes, compute_row_major_strides(sizes))

    def format_offset(self, indices: Iterable[Extent]) -> str:
        return format_sum(
            self.offset, *(format_product(index, stride) for index, stride in zip(indices, self.strides, strict=True))
        )

    def format_address(self, indices: Sequence[str]) -> str:
        """A pointer to one element. The emulator checks each subscript."""
        checked_indices = [f"ACCFORGE_INDEX({index}, {size})" for index, size in zip(indices, self.sizes, strict=True)]
        offset = self.format_offset(checked_indices)
        return self.base if offset == "0" else f"&{self.base}[{offset}]"

    @property
    def initializer(self) -> str:
        arrays = [f"{{{', '.join(map(str, array))}}}" for array in (self.sizes, self.strides) if array]
        return f"{{{', '.join([self.base, str(self.offset), *arrays])}}}"

    def define_value(self, out: Emitter, value: SSAValue) -> None:
        out.define_value(value, self.initializer)


def get_mixed_values(out: Emitter, static: Iterable[int], dynamic: Iterable[SSAValue]) -> list[Extent]:
    """Replace the dynamic entries of `static` by the expressions of the `dynamic` operands."""
    dynamic_exprs = iter(out.get_exprs(dynamic))
    return [next(dynamic_exprs) if number == DYNAMIC_INDEX else number for number in static]


def format_element_address(out: Emitter, pointer: SSAValue, indices: Iterable[SSAValue] = ()) -> str:
    """Return the checked address of an element of a memref, or of the target of any other pointer-like value."""
    is_memref = isinstance(pointer.type, MemRefType)
    address = (
        MemRefDescriptor.from_value(out, pointer).format_address(out.get_exprs(indices))
        if is_memref
        else out.get_expr(pointer)
    )
    return out.format_checked_address(pointer, address)


def get_element_bytes(out: Emitter, element: Attribute) -> int:
    out.get_type(element)
    if (layout := layout_of(element)) is None:
        raise out.create_unsupported_error(f"the size of '{element}' is not known")
    return layout.size


@type_name.register(MemRefType)
def _format_memref_type(type_: MemRefType, out: Emitter) -> str:
    if get_strided_layout(type_) is None:
        raise out.create_unsupported_error(f"the layout of '{type_}' is not supported: write it as 'strided<...>'")
    if prod(size for size in type_.get_shape() if size > 0) >> 63:
        raise create_limit_error(out, f"'{type_}' has an element count that overflows the index type")
    return f"af_memref<{out.get_type(type_.element_type)}, {len(type_.shape)}>"


@layout_of.register(MemRefType)
def _get_memref_layout(type_: MemRefType) -> Layout:
    names = ["offset", *(f"{array}[{axis}]" for array in ("size", "stride") for axis in range(len(type_.shape)))]
    fields = [Field(name, "integer", 8 * index, 8) for index, name in enumerate(names, 1)]
    return Layout("memref", 8 + 8 * len(fields), 8, (Field("base", "pointer", 0, 8), *fields))
