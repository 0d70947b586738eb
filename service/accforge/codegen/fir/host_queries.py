"""The inquiry functions of flang's runtime library: MOLD=, ASSOCIATED with a target, and the clocks."""

from accforge.codegen.emitter import Emitter
from accforge.codegen.fir.host_calls import get_typed_descriptor, register_runtime_call
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.symbol_ops import Call


@register_runtime_call("AllocatableApplyMold", "PointerApplyMold")
def _emit_apply_mold(out: Emitter, op: Call) -> None:
    (variable, _), (mold, box) = (get_typed_descriptor(out, value) for value in op.arguments[:2])
    for axis in range(len(t.get_extents(box))):
        lower, extent = (f"{mold}.dim[{axis}].{name}" for name in ("lower", "extent"))
        out.emit_line(f"af_set_bounds({variable}, {axis}, {lower}, {lower} + {extent} - 1);")


@register_runtime_call("PointerIsAssociatedWith")
def _format_is_associated(out: Emitter, op: Call) -> str:
    return f"af_same_elements({', '.join(get_typed_descriptor(out, value)[0] for value in op.arguments)})"


@register_runtime_call("CpuTime")
def _format_cpu_time(out: Emitter, op: Call) -> str:
    return "accforge_seconds()"


def _select_by_kind(out: Emitter, op: Call, kind8_value: str, kind4_value: str) -> str:
    return f"({out.get_expr(op.arguments[0])} >= 8 ? {kind8_value} : {kind4_value})"


@register_runtime_call("SystemClockCount")
def _format_clock_count(out: Emitter, op: Call) -> str:
    return f"i64(accforge_seconds() * {_format_clock_rate(out, op)})"


@register_runtime_call("SystemClockCountRate")
def _format_clock_rate(out: Emitter, op: Call) -> str:
    return _select_by_kind(out, op, "1000000000", "1000")


@register_runtime_call("SystemClockCountMax")
def _format_clock_max(out: Emitter, op: Call) -> str:
    return _select_by_kind(out, op, f"{2**63 - 1}LL", f"{2**31 - 1}LL")
