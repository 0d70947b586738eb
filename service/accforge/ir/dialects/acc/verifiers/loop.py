"""Verifiers of `acc.loop`."""

from collections.abc import Iterator, Sequence

from xdsl.dialects.acc import DeviceType, LoopOp
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.acc.device_types import GANG, TILE, VECTOR, WORKER, get_device_types
from accforge.ir.dialects.acc.loops import MODE_PROPERTIES, get_inclusive_upper_bounds
from accforge.ir.dialects.acc.segments import get_operand_groups
from accforge.ir.dialects.acc.verifiers.common import (
    OperandGroups,
    verify_clause_counts,
    verify_privatization_operands,
    verify_region_branch,
)
from accforge.ir.interfaces.regions import is_loop_like
from accforge.ir.op_utils import get_array_property, iter_child_ops
from accforge.ir.overrides import VERIFIERS

_UNIQUE_DEVICE_TYPE_PROPERTIES = (
    "collapseDeviceType",
    "gang",
    "worker",
    WORKER.device_types,
    "vector",
    VECTOR.device_types,
)


def _find_duplicate(types: Sequence[DeviceType]) -> DeviceType | None:
    return next((item for index, item in enumerate(types) if item in types[:index]), None)


def _verify_bounds(op: LoopOp, groups: OperandGroups) -> None:
    count = len(groups["upperbound"])
    for group, display_name in (("step", "steps"), ("lowerbound", "lowerbounds")):
        if len(groups[group]) != count:
            raise create_input_error(op, f"number of upperbounds expected to be the same as number of {display_name}")
    if count and len(get_inclusive_upper_bounds(op)) != count:
        raise create_input_error(op, "inclusiveUpperbound size is expected to be the same as upperbound size")


def _verify_device_types(op: LoopOp, groups: OperandGroups) -> None:
    if "collapse" in op.properties:
        if "collapseDeviceType" not in op.properties:
            raise create_op_error(op, "collapse device_type attr must be define when collapse attr is present")
        if len(get_array_property(op, "collapse")) != len(get_array_property(op, "collapseDeviceType")):
            raise create_op_error(op, "collapse attribute count must match collapse device_type count")
    if groups[GANG.operands]:
        if "gangOperandsArgType" not in op.properties:
            raise create_op_error(op, "gangOperandsArgType attribute must be defined when gang operands are present")
        if len(get_array_property(op, "gangOperandsArgType")) != len(groups[GANG.operands]):
            raise create_op_error(op, "gangOperandsArgType attribute count must match gangOperands count")
    for name in _UNIQUE_DEVICE_TYPE_PROPERTIES:
        if name in op.properties and (duplicate := _find_duplicate(get_device_types(op, name))):
            raise create_op_error(op, f"duplicate device_type `{duplicate}` found in {name} attribute")
    for keyword, clause in (("gang", GANG), ("worker", WORKER), ("vector", VECTOR), ("tile", TILE)):
        verify_clause_counts(op, groups, keyword, clause)


def _verify_modes(op: LoopOp) -> None:
    mode_device_types = [device_type for name in MODE_PROPERTIES.values() for device_type in get_device_types(op, name)]
    if _find_duplicate(mode_device_types):
        raise create_input_error(op, "only one of auto, independent, seq can be present at the same time")
    if DeviceType.NONE not in mode_device_types:
        raise create_input_error(op, "at least one of auto, independent, seq must be present")
    for device_type in get_device_types(op, "seq"):
        if any(device_type in clause.get_all_types(op) for clause in (GANG, WORKER, VECTOR)):
            raise create_input_error(op, "gang, worker or vector cannot appear with seq")


def _iter_outermost_loops(op: Operation) -> Iterator[Operation]:
    for nested in iter_child_ops(op):
        if is_loop_like(nested):
            yield nested
        elif nested.regions:
            yield from _iter_outermost_loops(nested)


def _verify_container_loop(op: LoopOp) -> None:
    """Verify that a loop without induction variables contains a loop nest as deep as its collapse count."""
    depth = max(
        (count.value.data for count in get_array_property(op, "collapse") if isinstance(count, IntegerAttr)), default=1
    )
    current: Operation | None = op
    has_siblings = False
    for _ in range(max(depth, 1)):
        assert current is not None
        loops = _iter_outermost_loops(current)
        current = next(loops, None)
        if current is None and has_siblings:
            raise create_input_error(op, "found sibling loops inside container-like acc.loop")
        if current is None:
            raise create_input_error(op, "failed to find enough loop-like operations inside container-like acc.loop")
        has_siblings = has_siblings or next(loops, None) is not None


@VERIFIERS.register(LoopOp.name)
def _verify_loop(op: LoopOp) -> None:
    groups = get_operand_groups(op)
    _verify_bounds(op, groups)
    _verify_device_types(op, groups)
    _verify_modes(op)
    verify_privatization_operands(op, groups)
    body = op.region.first_block
    if body is None:
        raise create_input_error(op, "expected non-empty body.")
    if op.unstructured is not None and body.args:
        raise create_input_error(op, "unstructured acc.loop must not have induction variables")
    if len(body.args) != len(groups["upperbound"]):
        raise create_input_error(op, "number of upperbounds expected to be the same as number of induction variables")
    if op.unstructured is None:
        verify_region_branch(op, "parent", ())  # the body may not run at all
        if not body.args:
            _verify_container_loop(op)
