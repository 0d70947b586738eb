"""Start each private copy of a reduction at the identity of its combiner (OpenACC 3.3, section 2.5.15).

flang 22 starts a real `max` at the negative number nearest to zero, a real `min` at `huge` instead of infinity, and a
real or complex sum at +0.0, which turns a sum of negative zeros positive.

Before:

    acc.reduction.recipe @max : memref<f32> reduction_operator <max> init {
      %initial = arith.constant -1.401300e-45 : f32
      memref.store %initial, %private[]
    } combiner { ... arith.maximumf ... }

After:

      %initial = arith.constant 0xFF800000 : f32
      memref.store %initial, %private[]

A recipe stays as it is unless its combiner is one known operator on two loaded values, and its init region stores one
constant. So a maximum of absolute values may start at zero, and a maximum may start at the original's value.
"""

import sys
from dataclasses import dataclass
from math import copysign, inf, isinf, isnan

from xdsl.dialects import acc, arith
from xdsl.dialects.builtin import AnyFloat, ComplexType, FloatAttr, IndexType, IntegerAttr, IntegerType
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue

from accforge.analysis.reduction_matching import find_binary_operator
from accforge.ir.builder import Builder
from accforge.ir.interfaces import memory
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.reduction_identity import LARGEST_FINITE, build_identity, get_integer_identity
from accforge.passes.utils.region_utils import erase_op


@dataclass(frozen=True)
class RepairReductionIdentity(Pass):
    """Replace the initial value of a reduction recipe that is not the identity of its combiner."""

    name = "acc-repair-reduction-identity"

    def run(self, op: Operation, report: PassReport) -> None:
        for recipe in find_ops(op, acc.ReductionRecipeOp):
            match _find_stores(recipe.combiner_region):
                case [store] if (identity := _find_identity(recipe, store.operands[0])) is not None:
                    _repair_init_region(recipe.init_region, identity, store.operands[0].type)


def _find_stores(region: Region) -> list[Operation]:
    """Return the ops that store their numeric first operand to an element or to a whole array."""
    writers = (op for op in walk_ops(region) if (effects := memory.get_memory_effects(op)) and effects.writes)
    return [op for op in writers if isinstance(op.operands[0].type, IntegerType | IndexType | AnyFloat | ComplexType)]


def _is_loaded(value: SSAValue) -> bool:
    return isinstance(value, OpResult) and memory.get_element_access(value.op) is not None


def _find_identity(recipe: acc.ReductionRecipeOp, combined: SSAValue) -> float | None:
    """The identity of the operator that computes `combined`, the value that the combiner stores."""
    if not isinstance(combined, OpResult):
        return None
    operands = combined.op.operands[-2:]
    if len(set(operands)) != 2 or not all(map(_is_loaded, operands)):
        return None
    if isinstance(combined.type, ComplexType):
        # Front ends have their own ops for complex numbers, so the recipe's operator decides.
        return -0.0 if recipe.reduction_operator.data is acc.ReductionOpKind.ADD else None
    if (operator := find_binary_operator(operands[0], combined)) is None:
        return None
    identity = operator.identity
    if isnan(identity):  # `maxnumf` and `minnumf`, whose result would be NaN if no iteration contributes
        identity = -inf if operator.kind is acc.ReductionOpKind.MAX else inf
    if isinf(identity) and _has_no_infs_flag(combined.op):
        return copysign(LARGEST_FINITE.get(str(combined.type), sys.float_info.max), identity)
    return identity


def _has_no_infs_flag(op: Operation) -> bool:
    """Under `fastmath<ninf>` an infinite operand gives poison."""
    test = op.cond.owner if isinstance(op, arith.SelectOp) else op
    flags = test.properties.get("fastmath") if isinstance(test, Operation) else None
    return isinstance(flags, arith.FastMathFlagsAttr) and FastMathFlag.NO_INFS in flags.data


def _repair_init_region(region: Region, identity: float, type_: Attribute) -> None:
    stores = [store for store in _find_stores(region) if store.operands[0].type == type_]
    initial_values = {_find_constants(store.operands[0]) for store in stores}
    if len(initial_values) != 1 or not (constants := initial_values.pop()):
        return
    if all(_is_identity(constant, identity) for constant in constants):
        return
    for store in stores:
        previous = store.operands[0]
        store.operands[0] = build_identity(Builder.before(store), identity, type_)
        _erase_unused(previous)


def _find_constants(value: SSAValue) -> tuple[Attribute, ...] | None:
    """The constant that `value` is, or those of its complex parts. None if it depends on anything else."""
    if not isinstance(value, OpResult):
        return None
    if isinstance(value.op, arith.ConstantOp):
        return (value.op.value,)
    if not isinstance(value.type, ComplexType) or memory.get_memory_effects(value.op) != memory.NO_EFFECTS:
        return None
    operand_constants = [_find_constants(operand) for operand in value.op.operands]
    return (
        None
        if None in operand_constants
        else tuple(constant for constants in operand_constants for constant in constants or ())
    )


def _is_identity(constant: Attribute, identity: float) -> bool:
    if isinstance(constant, IntegerAttr):
        return get_integer_identity(constant.value.data, constant.type) == get_integer_identity(identity, constant.type)
    assert isinstance(constant, FloatAttr)
    # `hex` distinguishes +0.0 from -0.0. A NaN is a deliberate choice for an operator that ignores it.
    return constant.value.data.hex() == float(identity).hex() or isnan(constant.value.data)


def _erase_unused(value: SSAValue) -> None:
    if isinstance(value, OpResult) and value.first_use is None and value.op.parent is not None:
        operands = tuple(value.op.operands)
        erase_op(value.op)
        for operand in operands:
            _erase_unused(operand)
