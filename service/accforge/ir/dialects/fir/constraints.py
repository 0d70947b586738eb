"""Syntax fragments and type constraints that many op definitions share."""

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerType,
)
from xdsl.ir import Attribute, SSAValue

from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.operation import Constraint

Values = tuple[SSAValue, ...]
SIGNATURE = "attr-dict `:` functional-type(operands, results)"
TYPEPARAMS = "(`typeparams` $typeparams^)?"

ADDRESS: Constraint = (t.AddressType, "a reference")
DESCRIPTOR: Constraint = (t.DescriptorType, "a box")
MEMORY: Constraint = (t.AddressType | t.DescriptorType, "a reference or a box")
VARIABLE: Constraint = (t.AddressType | t.DescriptorType | t.BoxCharType | t.BoxProcType, "a Fortran variable")
INTEGER: Constraint = (IntegerType | IndexType | t.IntType | t.UnsignedType, "an integer")
SHAPE: Constraint = (t.ShapeType | t.ShapeShiftType | t.ShiftType, "a shape or a shift")
SLICE: Constraint = (t.SliceType, "a slice")
COMPLEX: Constraint = (ComplexType, "a complex number")
NUMBER = IntegerType | IndexType | AnyFloat | ComplexType | t.LogicalType


def find_rank_mismatch(entity: Attribute, *shapes: SSAValue | None) -> str | None:
    """Return an error message if the rank of a shape or slice in `shapes` differs from that of `entity`."""
    rank = len(t.get_extents(entity))
    for shape in shapes:
        if shape is not None and getattr(shape.type, "data", rank) != rank and not t.is_assumed_rank(entity):
            return f"rank of '{shape.type}' does not match the rank of '{entity}'"
    return None
