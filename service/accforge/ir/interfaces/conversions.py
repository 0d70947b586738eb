"""Interfaces for the conversions that a source language implies."""

from functools import singledispatch

from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.builder import Builder


@singledispatch
def convert_for_assignment(address_type: Attribute, builder: Builder, value: SSAValue) -> SSAValue | None:
    """Convert `value` to the element type of `address_type`. None if its language has no implicit conversion."""
    return None


@singledispatch
def load_condition(op: Operation, builder: Builder) -> SSAValue | None:
    """If `op` converts the address of a logical variable to `i1`, load the variable and convert its value instead."""
    return None


@singledispatch
def is_cast(op: Operation) -> bool:
    """Whether an integer result of `op` equals its integer operand, provided that the result type can hold it."""
    return op.name in ("arith.index_cast", "arith.extsi", "arith.trunci")
