"""Verifiers of compute constructs, data constructs and directives."""

from collections import Counter

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation
from xdsl.traits import IsTerminator

from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.acc.device_types import NUM_GANGS, NUM_WORKERS, VECTOR_LENGTH, get_device_types
from accforge.ir.dialects.acc.mapping_ops import MapInfoOp
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.dialects.acc.segments import get_operand_groups
from accforge.ir.dialects.acc.verifiers.common import (
    get_op_names,
    verify_async_and_wait_clauses,
    verify_clause_counts,
    verify_defining_ops,
    verify_privatization_operands,
    verify_region_branch,
)
from accforge.ir.op_info import verify_parent
from accforge.ir.op_utils import get_array_property
from accforge.ir.overrides import REGION_VERIFIERS, VERIFIERS

_ENTER_DATA_OPS = (acc.AttachOp, acc.CopyinOp, acc.CreateOp, MapInfoOp)
_DATA_CLAUSE_OPS = (*_ENTER_DATA_OPS, acc.DevicePtrOp, acc.GetDevicePtrOp, acc.NoCreateOp, acc.PresentOp)
_DECLARE_ENTRY_OPS = (
    *(acc.CopyinOp, acc.CreateOp, acc.DevicePtrOp, acc.GetDevicePtrOp, acc.PresentOp),
    *(acc.DeclareDeviceResidentOp, acc.DeclareLinkOp, MapInfoOp),
)
_UPDATE_OPS = (acc.UpdateDeviceOp, acc.GetDevicePtrOp, MapInfoOp)
_ENTRY_OR_EXIT = "data entry/exit operation or acc.getdeviceptr"
_YIELD_PARENTS = (
    *("acc.firstprivate.recipe", "acc.loop", "acc.parallel", "acc.private.recipe", "acc.reduction.recipe"),
    *("acc.serial", "acc.atomic.update", "acc.compute_region", "acc.reduction_init", "acc.reduction_combine_region"),
)


@VERIFIERS.register(*get_op_names(ComputeConstruct))
def _verify_compute(op: ComputeConstruct) -> None:
    groups = get_operand_groups(op)
    verify_privatization_operands(op, groups)
    verify_clause_counts(op, groups, "num_gangs", NUM_GANGS, max_segment_size=3)
    verify_clause_counts(op, groups, "num_workers", NUM_WORKERS)
    verify_clause_counts(op, groups, "vector_length", VECTOR_LENGTH)
    verify_async_and_wait_clauses(op, groups)
    verify_defining_ops(op, groups["data_clause_operands"], _DATA_CLAUSE_OPS, _ENTRY_OR_EXIT)


@VERIFIERS.register(acc.DataOp.name)
def _verify_data(op: acc.DataOp) -> None:
    if not op.operands and op.default_attr is None:
        raise create_input_error(op, "at least one operand or the default attribute must appear on the data operation")
    groups = get_operand_groups(op)
    verify_defining_ops(op, groups["data_clause_operands"], _DATA_CLAUSE_OPS, _ENTRY_OR_EXIT)
    verify_async_and_wait_clauses(op, groups)


@VERIFIERS.register(acc.HostDataOp.name)
def _verify_host_data(op: acc.HostDataOp) -> None:
    values = op.data_clause_operands
    if not values:
        raise create_input_error(op, "at least one operand must appear on the host_data operation")
    verify_defining_ops(op, values, [acc.UseDeviceOp], "data entry operation")
    if len({value.owner.var for value in values if isinstance(value.owner, acc.UseDeviceOp)}) < len(values):
        raise create_input_error(op, "duplicate use_device variable")


@VERIFIERS.register(acc.UpdateOp.name)
def _verify_update(op: acc.UpdateOp) -> None:
    groups = get_operand_groups(op)
    if not groups["data_clause_operands"]:
        raise create_input_error(op, "at least one value must be present in dataOperands")
    verify_async_and_wait_clauses(op, groups)
    verify_defining_ops(op, groups["data_clause_operands"], _UPDATE_OPS, _ENTRY_OR_EXIT)


@VERIFIERS.register(acc.WaitOp.name)
def _verify_async_and_wait(op: acc.WaitOp | acc.EnterDataOp | acc.ExitDataOp) -> None:
    if op.async_operand is not None and "async" in op.properties:
        raise create_input_error(op, "async attribute cannot appear with asyncOperand")
    if op.wait_operands and "wait" in op.properties:
        raise create_input_error(op, "wait attribute cannot appear with waitOperands")
    if op.wait_devnum is not None and not op.wait_operands:
        raise create_input_error(op, "wait_devnum cannot appear without waitOperands")


@VERIFIERS.register(acc.EnterDataOp.name, acc.ExitDataOp.name)
def _verify_enter_or_exit(op: acc.EnterDataOp | acc.ExitDataOp) -> None:
    is_enter = isinstance(op, acc.EnterDataOp)
    if not op.data_clause_operands:
        direction = "enter" if is_enter else "exit"
        raise create_input_error(
            op, f"at least one operand must be present in dataOperands on the {direction} data operation"
        )
    _verify_async_and_wait(op)
    if is_enter:
        verify_defining_ops(op, op.data_clause_operands, _ENTER_DATA_OPS, "data entry operation")


@VERIFIERS.register(acc.DeclareOp.name, acc.DeclareEnterOp.name, acc.DeclareExitOp.name)
def _verify_declare(op: acc.DeclareOp | acc.DeclareEnterOp | acc.DeclareExitOp) -> None:
    if not op.operands:
        raise create_input_error(op, "at least one operand must appear on the declare operation")
    verify_defining_ops(
        op, op.data_clause_operands, _DECLARE_ENTRY_OPS, "valid declare data entry operation or acc.getdeviceptr"
    )


@REGION_VERIFIERS.register(acc.DeclareOp.name)
def _verify_declare_terminators(op: acc.DeclareOp) -> None:
    """xDSL's class has the `NoTerminator` trait, so the generic verifier does not require a terminator."""
    for last_op in (block.last_op for block in op.region.blocks):
        if last_op is not None and not last_op.has_trait(IsTerminator):
            raise create_input_error(last_op, f"block with no terminator, has '{last_op.name}'")


@VERIFIERS.register(acc.InitOp.name, acc.ShutdownOp.name, acc.SetOp.name)
def _verify_runtime_directive(op: acc.InitOp | acc.ShutdownOp | acc.SetOp) -> None:
    ancestor: Operation | None = op
    while ancestor is not None:
        if isinstance(ancestor, ComputeConstruct | acc.LoopOp):
            raise create_op_error(op, "cannot be nested in a compute operation")
        ancestor = ancestor.parent_op()
    if isinstance(op, acc.SetOp) and op.default_async is None and op.device_num is None and op.device_type is None:
        raise create_op_error(op, "at least one default_async, device_num, or device_type operand must appear")


@VERIFIERS.register(acc.RoutineOp.name)
def _verify_routine(op: acc.RoutineOp) -> None:
    for name in ("bindIdName", "bindStrName", "gangDim"):
        if len(get_array_property(op, name)) != len(get_array_property(op, f"{name}DeviceType")):
            raise create_op_error(op, f"{name} count must match {name} device_type count")
    gang = {*get_device_types(op, "gang"), *get_device_types(op, "gangDimDeviceType")}
    level_counts = Counter(
        [
            *gang,
            *(device_type for name in ("worker", "vector", "seq") for device_type in set(get_device_types(op, name))),
        ]
    )
    message = "only one of `gang`, `worker`, `vector`, `seq` can be present at the same time"
    if level_counts[DeviceType.NONE] > 1:
        raise create_input_error(op, message)
    for device_type in DeviceType:
        if (
            device_type is not DeviceType.NONE
            and level_counts[device_type]
            and level_counts[device_type] + level_counts[DeviceType.NONE] > 1
        ):
            raise create_input_error(op, f"{message} for device_type `{device_type}`")


@VERIFIERS.register(acc.YieldOp.name)
def _verify_yield(op: acc.YieldOp) -> None:
    verify_parent(op, *_YIELD_PARENTS)
    parent = op.parent_op()
    if isinstance(parent, acc.ParallelOp | acc.SerialOp | acc.LoopOp):
        verify_region_branch(parent, "Operation acc.yield", op.operands)
