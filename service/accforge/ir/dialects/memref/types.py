"""Shape and layout queries for the verifiers of `memref` ops. A dynamic extent, stride or offset is None."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, MemRefType, NoneAttr, UnrankedMemRefType, i64
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineConstantExpr, AffineDimExpr, AffineExpr

from accforge.ir.asm.format.constraints import Constraint, Property, create_class_constraint, create_integer_constraint

Extent = int | None


class StridedLayout(NamedTuple):
    offset: Extent
    strides: tuple[Extent, ...]


def to_extents(numbers: Sequence[int]) -> list[Extent]:
    return [None if number == DYNAMIC_INDEX else number for number in numbers]


def multiply_extents(a: Extent, b: Extent) -> Extent:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def add_extents(a: Extent, b: Extent) -> Extent:
    return None if a is None or b is None else a + b


def may_equal(first: Sequence[Extent], second: Sequence[Extent]) -> bool:
    return len(first) == len(second) and all(a == b or None in (a, b) for a, b in zip(first, second, strict=True))


def _accumulate_strides(expression: AffineExpr, factor: Extent, terms: list[Extent]) -> bool:
    """Add to the stride of each dimension and, last in `terms`, to the offset. False if the map is not linear."""
    if isinstance(expression, AffineDimExpr):
        terms[expression.position] = add_extents(terms[expression.position], factor)
    elif not isinstance(expression, AffineBinaryOpExpr):
        terms[-1] = add_extents(terms[-1], multiply_extents(factor, _get_constant(expression)))
    elif expression.kind is AffineBinaryOpKind.Add:
        return _accumulate_strides(expression.lhs, factor, terms) and _accumulate_strides(expression.rhs, factor, terms)
    elif expression.kind is AffineBinaryOpKind.Mul:
        varying, scale = (
            (expression.rhs, expression.lhs) if expression.rhs.used_dims() else (expression.lhs, expression.rhs)
        )
        return _accumulate_strides(varying, multiply_extents(factor, _get_constant(scale)), terms)
    else:
        return False
    return True


def _get_constant(expression: AffineExpr) -> Extent:
    return expression.value if isinstance(expression, AffineConstantExpr) else None


def get_strided_layout(type_: MemRefType) -> StridedLayout | None:
    """Return the offset and strides of `type_`, or None if its affine map is not strided."""
    if not isinstance(type_.layout, AffineMapAttr):
        return StridedLayout(type_.get_offset(), tuple(type_.get_strides() or ()))
    terms: list[Extent] = [0] * (type_.get_num_dims() + 1)
    results = type_.layout.data.results
    return (
        StridedLayout(terms[-1], tuple(terms[:-1]))
        if len(results) == 1 and _accumulate_strides(results[0], 1, terms)
        else None
    )


def has_identity_layout(type_: MemRefType | UnrankedMemRefType) -> bool:
    return isinstance(type_, UnrankedMemRefType) or isinstance(type_.layout, NoneAttr)


MEMREF = replace(create_class_constraint("memref of any type values", MemRefType), is_checked_by_parser=True)
ANY_MEMREF = replace(
    create_class_constraint("ranked or unranked memref of any type values", MemRefType | UnrankedMemRefType),
    is_checked_by_parser=True,
)
STRIDED = Constraint(
    "strided memref of any type values",
    lambda type_: isinstance(type_, MemRefType) and get_strided_layout(type_) is not None,
)
ONE_DIMENSIONAL = Constraint(
    "1D memref of any type values", lambda type_: isinstance(type_, MemRefType) and type_.get_num_dims() == 1
)
ALIGNMENT = Property(
    create_integer_constraint(
        "64-bit signless integer attribute whose value is positive and whose value is a power of two > 0",
        i64,
        lambda value: value > 0 and value.bit_count() == 1,
    )
)
