"""Folding interfaces of FIR ops, used by `canonicalize` and `cse`."""

from xdsl.dialects.builtin import IndexType, IntegerType, UnitAttr, i1
from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.fir import array_ops, memory_ops, value_ops
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.interfaces import get_widening_source
from accforge.ir.dialects.fir.operation import FirOp
from accforge.ir.interfaces import folding, memory


def _is_volatile(type_: Attribute) -> bool:
    return isinstance(type_, t.Wrapper) and isinstance(type_.volatile, UnitAttr)


folding.must_keep_if_unused.register(memory_ops.Declaration | value_ops.DummyScope, lambda _: True)


@folding.is_volatile.register
def _has_volatile_access(op: FirOp) -> bool:
    effects = memory.get_memory_effects(op)
    return effects is not None and any(_is_volatile(value.type) for value in (*effects.reads, *effects.writes))


def _is_lossless(conversion: value_ops.Convert) -> bool:
    source, target = conversion.value.type, conversion.result.type
    if isinstance(source, t.AddressType) and isinstance(target, t.AddressType):
        return True
    if source == i1 or isinstance(source, t.LogicalType):
        return target == i1 or isinstance(target, t.LogicalType)
    return get_widening_source(conversion) is not None


@folding.fold_op.register
def _fold_convert(op: value_ops.Convert) -> SSAValue | int | None:
    source, target = op.value, op.result.type
    if source.type == target:
        return source
    inner = source.owner
    if isinstance(inner, value_ops.Convert) and inner.value.type == target and _is_lossless(inner):
        return inner.value
    is_signed_integer = isinstance(source.type, IntegerType) and source.type != i1
    return get_constant_int(source) if is_signed_integer and isinstance(target, IndexType) else None


@folding.find_equivalent_operand.register
def _find_unwidened_operand(op: value_ops.Convert) -> SSAValue | None:
    inner = op.value.owner
    return get_widening_source(inner) if isinstance(inner, value_ops.Convert) and get_widening_source(op) else None


@folding.fold_op.register
def _fold_box_addr(op: array_ops.BoxAddr) -> SSAValue | None:
    box = op.operands[0].owner
    # An attribute such as `acc.declare` would be lost with the op.
    if isinstance(box, array_ops.Embox) and box.slice is None and not op.attributes:
        return box.memref if box.memref.type == op.result.type else None
    return None
