"""HLFIR, flang's dialect for Fortran's variables, expressions and assignments."""

from xdsl.ir import Dialect

from accforge.ir.dialects.fir.operation import collect_op_classes
from accforge.ir.dialects.hlfir import interfaces, intrinsic_ops, ops, ordered_ops

__all__ = ["DIALECT", "interfaces"]

DIALECT = Dialect(
    "hlfir", [*collect_op_classes(ops, intrinsic_ops, ordered_ops), *intrinsic_ops.OTHER_OPS], [ops.ExprType]
)
