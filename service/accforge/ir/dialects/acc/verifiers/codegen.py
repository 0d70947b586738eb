"""Verifiers of the code generation ops."""

from xdsl.dialects import acc
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation

from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.acc import compute_ops, reduction_ops
from accforge.ir.dialects.acc.compute_ops import KernelEnvironmentOp
from accforge.ir.dialects.acc.data import get_default_var_type
from accforge.ir.dialects.acc.device_types import ASYNC, WAIT
from accforge.ir.dialects.acc.segments import get_operand_groups
from accforge.ir.dialects.acc.verifiers.common import (
    format_attribute,
    get_implicit_terminator,
    get_single_block,
    verify_clause_counts,
)
from accforge.ir.overrides import VERIFIERS


@VERIFIERS.register(KernelEnvironmentOp.name)
def _verify_environment(op: KernelEnvironmentOp) -> None:
    get_single_block(op)
    groups = get_operand_groups(op)
    for keyword, clause, operands in (("async", ASYNC, "async operand"), ("wait", WAIT, "wait operands or devnum")):
        if clause.device_types in op.properties:
            verify_clause_counts(op, groups, keyword, clause)
        if any(device_type in clause.get_keyword_only_types(op) for device_type, _ in clause.get_groups(op)):
            raise create_input_error(op, f"{keyword}-only cannot appear with {operands}")


@VERIFIERS.register(compute_ops.ComputeRegionOp.name)
def _verify_compute_region(op: compute_ops.ComputeRegionOp) -> None:
    yielded_types = get_implicit_terminator(op, acc.YieldOp).operand_types
    if not all(isinstance(value.owner, compute_ops.ParWidthOp) for value in op.launch_args):
        raise create_op_error(op, "launch arguments must be results of acc.par_width operations")
    operands, arguments = (*op.launch_args, *op.input_args), op.body.args
    if len(operands) != len(arguments):
        raise create_op_error(op, f"expected {len(operands)} block arguments (launch + input), got {len(arguments)}")
    for value, argument in zip(operands, arguments, strict=True):
        if value.type != argument.type:
            raise create_op_error(op, f"block argument #{argument.index} must have its operand's type '{value.type}'")
    if op.results and tuple(yielded_types) != tuple(op.result_types):
        raise create_op_error(op, "must yield values of its result types")


@VERIFIERS.register(compute_ops.PredicateRegionOp.name)
def _verify_predicate_region(op: compute_ops.PredicateRegionOp) -> None:
    if op.region.first_block is None:
        raise create_op_error(op, "region needs to have at least one block")
    if op.region.first_block.args:
        raise create_op_error(op, "region cannot have any arguments")
    ancestor: Operation | None = op
    while not isinstance(ancestor, compute_ops.ComputeRegionOp):
        if ancestor is None:
            raise create_op_error(op, "must be nested within an acc.compute_region operation")
        ancestor = ancestor.parent_op()


@VERIFIERS.register(compute_ops.GpuSharedMemoryOp.name)
def _verify_shared_memory(op: compute_ops.GpuSharedMemoryOp) -> None:
    for name, size in (("num_copies", op.num_copies), ("static_upper_bound_bytes", op.static_upper_bound_bytes)):
        if size.value.data <= 0:
            raise create_op_error(op, f"{name} must be positive")
    scaling, fixed = "dynamic_shared_memory_scaling_bytes", "dynamic_shared_memory_fixed_bytes"
    if (scaling in op.properties) != (fixed in op.properties):
        raise create_op_error(op, f"{scaling} and {fixed} must both be present or both be absent")
    for name in (scaling, fixed):
        if name in op.properties and getattr(op, name).value.data < 0:
            raise create_op_error(op, f"{name} must be non-negative")
    result = op.result.type
    assert isinstance(result, MemRefType)
    if format_attribute(result.memory_space) != "#gpu.address_space<workgroup>":
        raise create_op_error(op, "result memref must use #gpu.address_space<workgroup>")


@VERIFIERS.register(reduction_ops.ReductionInitOp.name)
def _verify_reduction_init(op: reduction_ops.ReductionInitOp) -> None:
    if op.result.type != op.var.type:
        raise create_op_error(op, "failed to verify that all of {var, result} have same type")
    yielded_types = get_implicit_terminator(op, acc.YieldOp).operand_types
    if len(yielded_types) != 1:
        raise create_op_error(op, "region must yield exactly one value (private storage)")
    if yielded_types[0] != op.var.type:
        raise create_op_error(op, "yielded value type must match var type")


@VERIFIERS.register(reduction_ops.ReductionCombineOp.name, reduction_ops.ReductionCombineRegionOp.name)
def _verify_reduction_combine(op: reduction_ops.ReductionCombineOp | reduction_ops.ReductionCombineRegionOp) -> None:
    if op.src.type != op.dest.type:
        raise create_op_error(op, "requires all operands to have the same type")
    if op.regions and get_implicit_terminator(op, acc.YieldOp).operands:
        raise create_op_error(op, "region must be terminated by acc.yield with no operands")


@VERIFIERS.register(reduction_ops.ReductionAccumulateArrayOp.name)
def _verify_has_dims(op: reduction_ops.ReductionAccumulateOp | reduction_ops.ReductionAccumulateArrayOp) -> None:
    if not op.par_dims.data:
        raise create_op_error(op, "par_dims must specify at least one parallel dimension")


@VERIFIERS.register(reduction_ops.ReductionAccumulateOp.name)
def _verify_accumulate(op: reduction_ops.ReductionAccumulateOp) -> None:
    element_type = get_default_var_type(op.memref.type)
    if element_type == op.memref.type:
        raise create_op_error(op, "pointer-like destination must have an element type")
    if element_type != op.value.type:
        raise create_op_error(op, "pointer-like element type must match value type")
    _verify_has_dims(op)
