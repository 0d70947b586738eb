"""Turn atomic constructs into plain loads and stores, for code that one thread runs."""

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc.op_groups import AtomicOp
from accforge.ir.interfaces.conversions import convert_for_assignment
from accforge.ir.interfaces.types import VariableModel, get_variable_model
from accforge.passes.utils.region_utils import erase_op, inline_construct, inline_region


def lower_to_non_atomic(op: AtomicOp) -> None:
    """Replace an atomic construct. A capture leaves the two atomics inside it behind."""
    builder = Builder.before(op)
    if isinstance(op, acc.AtomicCaptureOp):
        inline_construct(op)
        return
    if isinstance(op, acc.AtomicReadOp):
        _lower_atomic_read(op, builder)
    elif isinstance(op, acc.AtomicWriteOp):
        _require_variable_model(op, op.x).emit_store(builder, op.expr, op.x)
    else:
        model = _require_variable_model(op, op.x)
        (updated,) = inline_region(op.region, op, [model.emit_load(builder, op.x)], builder)
        model.emit_store(builder, updated, op.x)
    erase_op(op)


def _lower_atomic_read(op: acc.AtomicReadOp, builder: Builder) -> None:
    source, target = _require_variable_model(op, op.x), _require_variable_model(op, op.v)
    if source.get_var_type(op.x.type) == target.get_var_type(op.v.type):
        source.emit_copy(builder, op.x, op.v)
    elif (value := convert_for_assignment(op.v.type, builder, source.emit_load(builder, op.x))) is not None:
        target.emit_store(builder, value, op.v)
    else:
        raise create_unsupported_error(op, "not yet implemented: an atomic read into a variable of another type")


def _require_variable_model(op: Operation, address: SSAValue) -> VariableModel:
    model = get_variable_model(address.type)
    if model is None:
        raise create_unsupported_error(
            op, f"not yet implemented: unsupported type for atomic {op.name.rpartition('.')[2]}"
        )
    return model
