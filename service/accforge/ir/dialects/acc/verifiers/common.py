"""Verification helpers that several `acc` ops share."""

from collections.abc import Iterable, Sequence
from typing import get_args

from xdsl.dialects import acc
from xdsl.ir import Attribute, Block, Operation, SSAValue

from accforge.ir.asm.attribute_printer import AttributePrinter
from accforge.ir.asm.options import PrintOptions
from accforge.ir.diagnostics import create_diagnostic, create_input_error, create_op_error
from accforge.ir.dialects.acc.device_types import ASYNC, WAIT, ClauseAccessor, get_device_types
from accforge.ir.dialects.acc.segments import get_i32_values
from accforge.ir.op_utils import get_array_property

OperandGroups = dict[str, tuple[SSAValue, ...]]

_PRIVATIZING_OPS = {"private": acc.PrivateOp, "firstprivate": acc.FirstprivateOp, "reduction": acc.ReductionOp}


def format_attribute(attribute: Attribute) -> str:
    return AttributePrinter(PrintOptions(local_scope=True)).format_attribute(attribute)


def get_op_names(*op_types: object) -> list[str]:
    """Return the op names of `op_types`, which are op classes or unions of them."""
    return [op_class.name for op_type in op_types for op_class in get_args(op_type) or (op_type,)]


def verify_clause_counts(
    op: Operation, groups: OperandGroups, keyword: str, clause: ClauseAccessor, max_segment_size: int | None = None
) -> None:
    """Verify that the operand count, segment sizes and device types of `clause` are consistent."""
    count = len(groups.get(clause.operands, ()))
    if not count and clause.device_types not in op.properties:
        return
    types = get_array_property(op, clause.device_types)
    if clause.segment_sizes is None:
        if count and count != len(types):
            raise create_op_error(op, f"{keyword} operands count must match {keyword} device_type count")
        return
    sizes = get_i32_values(op, clause.segment_sizes)
    if max_segment_size is not None and any(size > max_segment_size for size in sizes):
        raise create_op_error(op, f"{keyword} expects a maximum of {max_segment_size} values per segment")
    if sum(sizes) != count or any(size < 1 for size in sizes) or (count and not types):
        raise create_op_error(op, f"{keyword} operand count does not match count in segments")
    if len(sizes) != len(types):
        raise create_op_error(op, f"{keyword} segment count does not match device_type count")


def verify_async_and_wait_clauses(op: Operation, groups: OperandGroups) -> None:
    """Verify the `async` and `wait` clauses of a construct."""
    if not groups["async_operands"] and not groups["wait_operands"]:
        return
    verify_clause_counts(op, groups, "wait", WAIT)
    verify_clause_counts(op, groups, "async", ASYNC)
    if set(ASYNC.get_keyword_only_types(op)).intersection(get_device_types(op, ASYNC.device_types)):
        raise create_input_error(op, "asyncOnly attribute cannot appear with asyncOperand")
    if set(WAIT.get_keyword_only_types(op)).intersection(get_device_types(op, WAIT.device_types)):
        raise create_input_error(op, "wait attribute cannot appear with waitOperands")


def verify_privatization_operands(op: Operation, groups: OperandGroups) -> None:
    for clause, op_class in _PRIVATIZING_OPS.items():
        seen: set[SSAValue] = set()
        for value in groups[f"{clause}_operands"]:
            if not isinstance(value.owner, op_class):
                raise create_op_error(op, f"expected {clause} as defining op")
            if value in seen:
                raise create_op_error(op, f"{clause} operand appears more than once")
            seen.add(value)


def verify_defining_ops(op: Operation, values: Iterable[SSAValue], op_classes: Sequence[type], expected: str) -> None:
    if not all(type(value.owner) in op_classes for value in values):
        raise create_input_error(op, f"expect {expected} as defining op")


def verify_region_branch(op: Operation, source: str, values: Sequence[SSAValue]) -> None:
    """Verify that the `values` that `source` forwards match the results of `op`."""
    edge = f"along control flow edge from {source} to parent"
    if len(values) != len(op.results):
        counts = f"has {len(values)} operands, but region successor needs {len(op.results)} inputs"
        raise create_op_error(op, f"{edge}: region branch point {counts}")
    if any(value.type != result.type for value, result in zip(values, op.results, strict=True)):
        raise create_op_error(op, f"{edge}: the types of the operands and results differ")


def get_single_block(op: Operation) -> Block:
    blocks = op.regions[0].blocks
    if len(blocks) != 1:
        raise create_op_error(op, "region #0 ('region') failed to verify constraint: region with 1 blocks")
    return blocks[0]


def get_implicit_terminator(op: Operation, terminator: type[Operation]) -> Operation:
    """Return the last op of the single-block region of `op`. Raise an error unless it is a `terminator`."""
    if len(op.regions[0].blocks) > 1:
        raise create_op_error(op, "expects region #0 to have 0 or 1 blocks")
    last_op = get_single_block(op).last_op
    if last_op is None:
        raise create_op_error(op, "expects a non-empty block")
    if not isinstance(last_op, terminator):
        note = create_diagnostic(
            op, "note", f"in custom textual format, the absence of terminator implies '{terminator.name}'"
        )
        raise create_op_error(op, f"expects regions to end with '{terminator.name}', found '{last_op.name}'", note)
    return last_op
