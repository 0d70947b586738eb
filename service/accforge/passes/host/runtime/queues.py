"""The `async`, `wait` and `if` clauses, and the directives that move no data (OpenACC 3.3, sections 2.14 and 2.16)."""

from collections.abc import Sequence

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc.clauses import get_async_clause, get_if_condition, get_wait_clause
from accforge.ir.dialects.acc.op_groups import RuntimeDirective
from accforge.ir.op_utils import get_array_property
from accforge.passes.host.runtime.calls import DEFAULT_QUEUE, SYNC_QUEUE, RuntimeCallBuilder
from accforge.passes.utils.device_queries import CURRENT, DEFAULT, HOST, NVIDIA
from accforge.passes.utils.predication import build_guard, emit_compare

_DEVICE_KINDS = {
    **dict.fromkeys((DeviceType.NONE, DeviceType.STAR), CURRENT),
    **dict.fromkeys((DeviceType.HOST, DeviceType.MULTICORE), HOST),
    DeviceType.DEFAULT: DEFAULT,
    DeviceType.NVIDIA: NVIDIA,
}
_CURRENT_DEVICE_NUMBER = -1
_ALL_DEVICE_TYPES = 0  # acc_device_none


def get_async_queue(op: Operation | None) -> SSAValue | int:
    clause = None if op is None else get_async_clause(op, DeviceType.NVIDIA)
    if clause is None:
        return SYNC_QUEUE
    return DEFAULT_QUEUE if clause.queue is None else clause.queue


def has_wait(op: Operation) -> bool:
    return get_wait_clause(op, DeviceType.NVIDIA) is not None


def build_if_clause_guard(builder: Builder, directive: Operation | None) -> Builder:
    """Return a builder for calls that run only if the `if` clause of `directive` is true."""
    condition = None if directive is None else get_if_condition(directive)
    return builder if condition is None else build_guard(builder, [emit_compare(builder, condition, "ne", 0)])


def lower_wait_clause(runtime: RuntimeCallBuilder, builder: Builder, directive: Operation) -> None:
    if (clause := get_wait_clause(directive, DeviceType.NVIDIA)) is None:
        return
    if clause.devnum is None:
        _emit_waits(runtime, builder, clause.queues, get_async_queue(directive))
        return
    # A queue cannot wait for a queue of another device, so the host does.
    current = runtime.emit_call(builder, "get_device_number", CURRENT).results[0]
    runtime.emit_call(builder, "set_device_number", clause.devnum)
    _emit_waits(runtime, builder, clause.queues, SYNC_QUEUE)
    runtime.emit_call(builder, "set_device_number", current)


def _emit_waits(
    runtime: RuntimeCallBuilder, builder: Builder, queues: Sequence[SSAValue], waiting_queue: SSAValue | int
) -> None:
    for queue in queues:
        runtime.emit_call(builder, "wait", queue, waiting_queue)
    if not queues:
        runtime.emit_call(builder, "wait_all", waiting_queue)


def lower_runtime_directive(runtime: RuntimeCallBuilder, op: RuntimeDirective) -> None:
    builder = build_if_clause_guard(Builder.before(op), op)
    if isinstance(op, acc.WaitOp):
        lower_wait_clause(runtime, builder, op)
        return
    type_attributes = [op.properties.get("device_type"), *get_array_property(op, "device_types")]
    types = [item.data for item in type_attributes if isinstance(item, acc.DeviceTypeAttr)] or [DeviceType.NONE]
    for type_ in types:
        if isinstance(op, acc.SetOp):
            _lower_set(runtime, builder, op, type_)
        elif type_ in _DEVICE_KINDS:
            _lower_init_or_shutdown(runtime, builder, op, _DEVICE_KINDS[type_])


def _lower_set(runtime: RuntimeCallBuilder, builder: Builder, op: acc.SetOp, type_: DeviceType) -> None:
    if type_ not in _DEVICE_KINDS:
        raise create_unsupported_error(op, f"not yet implemented: switching to the device type '{type_.value}'")
    kind = _DEVICE_KINDS[type_]
    if op.device_num is not None:
        runtime.emit_call(builder, "select_device", _ALL_DEVICE_TYPES if kind == CURRENT else kind, op.device_num)
    elif kind != CURRENT:
        runtime.emit_call(builder, "set_device", kind, _CURRENT_DEVICE_NUMBER)
    if op.default_async is not None:
        runtime.emit_call(builder, "set_default_async", op.default_async)


def _lower_init_or_shutdown(
    runtime: RuntimeCallBuilder, builder: Builder, op: acc.InitOp | acc.ShutdownOp, kind: int
) -> None:
    """Does nothing at run time if no device of type `kind` exists. `init` also selects the given type and number."""
    if kind != CURRENT:
        count = runtime.emit_call(builder, "device_count", kind).results[0]
        builder = build_guard(builder, [emit_compare(builder, count, "sgt", 0)])
    if isinstance(op, acc.InitOp):
        if kind != CURRENT:
            runtime.emit_call(builder, "set_device", kind, _CURRENT_DEVICE_NUMBER)
        if op.device_num is not None:
            runtime.emit_call(builder, "set_device_number", op.device_num)
        runtime.emit_call(builder, "init")
    elif op.device_num is not None:
        runtime.emit_call(builder, "shutdown_device", kind, op.device_num)
    elif kind != CURRENT:
        runtime.emit_call(builder, "shutdown_device_type", kind)
    else:
        runtime.emit_call(builder, "shutdown")
