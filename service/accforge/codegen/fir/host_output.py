"""PRINT and WRITE to the standard output in host code. `prelude/fir_output.h` does the formatting."""

from xdsl.dialects.builtin import AnyFloat, ComplexType, IntegerType

from accforge.codegen.emitter import Emitter
from accforge.codegen.fir.host_calls import get_typed_descriptor, register_runtime_call
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import Absent, ZeroBits

# The standard error and the standard output.
_STANDARD_UNITS = (0, 6)


def _require_standard_unit(out: Emitter, op: Call) -> None:
    if get_constant_int(op.arguments[-3]) not in _STANDARD_UNITS:
        raise out.create_unsupported_error(
            "host code can write only to the standard output: the unit must be the constant 0 or 6"
        )


def _format_io_state(out: Emitter, op: Call) -> str:
    return f"((af_printer *){out.get_expr(op.arguments[0])})"


@register_runtime_call("ioBeginExternalListOutput")
def _format_begin_list_output(out: Emitter, op: Call) -> str:
    _require_standard_unit(out, op)
    return "(i8 *)af_printer::begin(nullptr, 0, __FILE__, __LINE__)"


@register_runtime_call("ioBeginExternalFormattedOutput")
def _format_begin_formatted_output(out: Emitter, op: Call) -> str:
    _require_standard_unit(out, op)
    if not isinstance(op.arguments[2].owner, Absent | ZeroBits):
        raise out.create_unsupported_error("a format in an array is not supported in host code")
    text, length = out.get_exprs(op.arguments[:2])
    return f"(i8 *)af_printer::begin((const char *){text}, {length}, __FILE__, __LINE__)"


@register_runtime_call("ioEndIoStatement")
def _format_end_io(out: Emitter, op: Call) -> str:
    return f"{_format_io_state(out, op)}->end()"


@register_runtime_call(
    *(f"ioOutput{name}" for name in ("Integer8", "Integer16", "Integer32", "Integer64", "Real32", "Real64"))
)
@register_runtime_call("ioOutputLogical", "ioOutputComplex32", "ioOutputComplex64", "ioOutputAscii")
def _format_scalar_output(out: Emitter, op: Call) -> str:
    first, *others = out.get_exprs(op.arguments[1:])
    cast = "(i64)" if "Integer" in str(op.callee) else "(const char *)" if "Ascii" in str(op.callee) else ""
    return f"{_format_io_state(out, op)}->put({', '.join([cast + first, *others])})"


@register_runtime_call("ioOutputDescriptor")
def _emit_array_output(out: Emitter, op: Call) -> str:
    variable, box = get_typed_descriptor(out, op.arguments[1])
    element, index = t.get_scalar_type(box), out.create_name("at")
    address = f"af_box_element({variable}, {index})"
    if isinstance(element, t.CharacterType) and element.data[0] == 1:
        arguments = f"(const char *){address}, {variable}.head.element_bytes"
    elif isinstance(element, IntegerType | t.LogicalType | AnyFloat | ComplexType):
        cast = {IntegerType: "(i64)", t.LogicalType: "(bool)"}.get(type(element), "")
        value = f"({cast}*({out.get_type(element)} *){address})"
        arguments = f"{value}.re, {value}.im" if isinstance(element, ComplexType) else value
    else:
        raise out.create_unsupported_error("output of a derived type is not supported in host code")
    out.emit_line(
        f"for (i64 {index} = 0; {index} < af_box_count({variable}); ++{index}) "
        f"{_format_io_state(out, op)}->put({arguments});"
    )
    return "true"
