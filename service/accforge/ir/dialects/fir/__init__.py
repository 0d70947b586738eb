"""FIR, flang's dialect for Fortran's memory, descriptors and control flow."""

from xdsl.ir import Dialect

from accforge.ir.dialects.fir import (
    array_ops,
    concurrent_ops,
    control_ops,
    conversions,
    coordinates,
    folds,
    interfaces,
    layout,
    memory_ops,
    misc_ops,
    select_ops,
    storage,
    symbol_ops,
    value_ops,
    variables,
)
from accforge.ir.dialects.fir.attributes import ATTRIBUTES
from accforge.ir.dialects.fir.operation import collect_op_classes
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.types import TYPES

__all__ = ["DIALECT", "conversions", "folds", "interfaces", "layout", "storage", "variables"]

_OPS = collect_op_classes(
    array_ops, misc_ops, concurrent_ops, control_ops, coordinates, memory_ops, select_ops, symbol_ops, value_ops
)

DIALECT = Dialect("fir", [*_OPS, *misc_ops.PURE_OPS, *misc_ops.OTHER_OPS], [*TYPES, RecordType, *ATTRIBUTES])
