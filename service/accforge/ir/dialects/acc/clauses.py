"""Query the clauses of a construct or directive for one device type (OpenACC 3.3, section 2.4)."""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import BoolAttr, IntegerAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.ir.dialects.acc.compute_ops import KernelEnvironmentOp
from accforge.ir.dialects.acc.device_types import (
    ASYNC,
    NUM_GANGS,
    VECTOR_LENGTH,
    WAIT,
    select_device_type,
    set_array_property,
    set_device_types,
)
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array, get_segment, set_segment
from accforge.ir.op_utils import get_array_property

NONE = DeviceType.NONE

# These directives take no `device_type` clause.
_DirectiveWithoutDeviceType = acc.EnterDataOp | acc.ExitDataOp | acc.WaitOp


@dataclass(frozen=True)
class AsyncClause:
    queue: SSAValue | None  # None for the default queue


@dataclass(frozen=True)
class WaitClause:
    queues: tuple[SSAValue, ...]  # empty for all queues
    devnum: SSAValue | None = None


def _get_first_value(values: tuple[SSAValue, ...]) -> SSAValue | None:
    return values[0] if values else None


def get_num_gangs(op: Operation, device_type: DeviceType = NONE) -> tuple[SSAValue, ...]:
    return NUM_GANGS.get_values(op, device_type)


def get_vector_length(op: Operation, device_type: DeviceType = NONE) -> SSAValue | None:
    return _get_first_value(VECTOR_LENGTH.get_values(op, device_type))


def get_async_clause(op: Operation, device_type: DeviceType = NONE) -> AsyncClause | None:
    if isinstance(op, _DirectiveWithoutDeviceType):
        return AsyncClause(op.async_operand) if op.async_operand is not None or "async" in op.properties else None
    return (
        AsyncClause(_get_first_value(ASYNC.get_values(op, device_type))) if ASYNC.is_present(op, device_type) else None
    )


def get_wait_devnum_flags(op: Operation) -> list[bool]:
    """Return, for each group of wait operands, whether its first value is a device number."""
    return [isinstance(flag, IntegerAttr) and flag.value.data != 0 for flag in get_array_property(op, "hasWaitDevnum")]


def get_wait_clause(op: Operation, device_type: DeviceType = NONE) -> WaitClause | None:
    if isinstance(op, _DirectiveWithoutDeviceType):
        has_wait = isinstance(op, acc.WaitOp) or op.wait_operands or "wait" in op.properties
        return WaitClause(tuple(op.wait_operands), op.wait_devnum) if has_wait else None
    if not WAIT.is_present(op, device_type):
        return None
    selected_type, flags = select_device_type(WAIT.get_all_types(op), device_type), get_wait_devnum_flags(op)
    queues: list[SSAValue] = []
    devnum = None
    for index, (group_type, values) in enumerate(WAIT.get_groups(op)):
        if group_type is selected_type:
            has_devnum = index < len(flags) and flags[index]
            devnum = values[0] if has_devnum else devnum
            queues += values[has_devnum:]
    return WaitClause(tuple(queues), devnum)


def get_if_condition(op: Operation) -> SSAValue | None:
    return _get_first_value(get_segment(op, "if_cond"))


def get_default_clause(op: Operation) -> acc.ClauseDefaultValue | None:
    default = op.properties.get("defaultAttr")
    return default.data if isinstance(default, acc.ClauseDefaultValueAttr) else None


def create_kernel_environment(construct: ComputeConstruct, device_type: DeviceType) -> KernelEnvironmentOp:
    """Create an empty environment with the data operands, `async` and `wait` of `construct` for `device_type`."""
    environment = KernelEnvironmentOp.create(
        properties={SEGMENT_SIZES: create_i32_array((0, 0, 0))}, regions=[Region(Block())]
    )
    set_segment(environment, "data_clause_operands", construct.data_clause_operands)
    if (queue := get_async_clause(construct, device_type)) and queue.queue is not None:
        ASYNC.set_values(environment, [queue.queue])
    elif queue:
        set_device_types(environment, "asyncOnly", [NONE])
    if wait := get_wait_clause(construct, device_type):
        devnum = () if wait.devnum is None else (wait.devnum,)
        set_segment(environment, "wait_operands", (*devnum, *wait.queues))
        set_array_property(environment, "hasWaitDevnum", [BoolAttr.from_bool(True)] if devnum else ())
        set_device_types(environment, "waitOnly", () if wait.queues else [NONE])
    return environment
