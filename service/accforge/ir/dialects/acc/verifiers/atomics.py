"""Verifiers of the atomic constructs."""

from xdsl.dialects import acc
from xdsl.ir import Attribute, SSAValue

from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.acc.data import get_default_var_type
from accforge.ir.dialects.acc.verifiers.common import get_implicit_terminator, get_single_block
from accforge.ir.overrides import REGION_VERIFIERS, VERIFIERS


def _may_point_to(address: SSAValue, type_: Attribute) -> bool:
    """Return whether `address` may point to a value of `type_`. An opaque pointer may point to any type."""
    return get_default_var_type(address.type) in (type_, address.type)


@VERIFIERS.register(acc.AtomicReadOp.name)
def _verify_read(op: acc.AtomicReadOp) -> None:
    if op.x is op.v:
        raise create_input_error(op, "read and write must not be to the same location for atomic reads")


@VERIFIERS.register(acc.AtomicWriteOp.name)
def _verify_write(op: acc.AtomicWriteOp) -> None:
    if not _may_point_to(op.x, op.expr.type):
        raise create_input_error(op, "address must dereference to value type")


@VERIFIERS.register(acc.AtomicUpdateOp.name)
def _verify_update(op: acc.AtomicUpdateOp) -> None:
    arguments = get_single_block(op).args
    if len(arguments) != 1:
        raise create_input_error(op, "the region must accept exactly one argument")
    if not _may_point_to(op.x, arguments[0].type):
        expected = "a pointer type whose element type is the same as that of the region argument"
        raise create_input_error(op, f"the type of the operand must be {expected}")


@REGION_VERIFIERS.register(acc.AtomicUpdateOp.name)
def _verify_updated_value(op: acc.AtomicUpdateOp) -> None:
    yielded_types = get_implicit_terminator(op, acc.YieldOp).operand_types
    if len(yielded_types) != 1:
        raise create_input_error(op, "only updated value must be returned")
    if yielded_types[0] != op.region.block.args[0].type:
        raise create_input_error(op, "input and yielded value must have the same type")


@REGION_VERIFIERS.register(acc.AtomicCaptureOp.name)
def _verify_capture(op: acc.AtomicCaptureOp) -> None:
    get_implicit_terminator(op, acc.TerminatorOp)
    match list(op.region.block.ops):
        case [acc.AtomicUpdateOp() as first, acc.AtomicReadOp() as second, _]:
            if first.x is not second.x:
                raise create_input_error(
                    first, "updated variable in atomic.update must be captured in second operation"
                )
        case [acc.AtomicReadOp() as read, acc.AtomicUpdateOp() | acc.AtomicWriteOp() as update, _]:
            if read.x is not update.x:
                raise create_input_error(read, "captured variable in atomic.read must be updated in second operation")
        case [other, _, _]:
            raise create_input_error(other, "invalid sequence of operations in the capture region")
        case _:
            raise create_input_error(
                op, "expected three operations in atomic.capture region (one terminator, and two atomic ops)"
            )
