"""FIR's calls, and the library functions that flang uses for elemental intrinsics."""

import re

from xdsl.dialects.builtin import ComplexType

from accforge.codegen.dialects.functions import emit_function_call
from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.scalars import format_libm_call, wrap_integer
from accforge.ir.dialects.fir.interfaces import is_library_call
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.llvm.intrinsics import IsFloatClassOp

_LLVM_FUNCTION = re.compile(r"llvm\.(trunc|floor|ceil|round|fabs|copysign|fma)\..*")
_COMPLEX_FUNCTION = re.compile(r"c(exp|log|sqrt|pow|sinh?|cosh?|tanh?)f?")
# An integer of the same size, and the number of bits of the fraction.
_FLOAT_FIELDS = {"f32": "u32, 23", "f64": "u64, 52"}
# Keyed by the prefix of the name after `_FortranA`.
_STATEMENT_DESCRIPTIONS = {
    "io": "input and output",
    "Allocatable": "ALLOCATE or DEALLOCATE of this variable",
    "Pointer": "ALLOCATE or DEALLOCATE of a pointer",
}


@OPS.register("fir.call")
def _emit_call(out: Emitter, op: Call) -> None:
    if op.callee is None:
        _emit_indirect_call(out, op)
        return
    name = op.callee.root_reference.data
    if is_library_call(op) and len(op.results) == 1 and (text := _format_library_call(out, op, name)):
        out.define_value(op.result, text)
    elif name == "accforge_acc_on_device" and len(op.arguments) == len(op.results) == 1:
        query = "af_on_host" if out.CODE_KIND == "host code" else "af_on_device"
        out.define_value(op.result, f"{out.get_type(op.result.type)}({query}({out.get_expr(op.arguments[0])}))")
    elif name.startswith("accforge_acc_"):
        routine = name.removeprefix("accforge_").removesuffix("_bytes")
        raise out.create_unsupported_error(
            f"{out.CODE_KIND} cannot call '{routine}': only the host code of accforge-fc can"
        )
    elif name == "_FortranAReportFatalUserError":
        out.emit_line(f"ACCFORGE_FAIL((const char *){out.get_expr(op.arguments[0])});")
    elif name.startswith("_FortranAStopStatement"):
        out.emit_line('ACCFORGE_FAIL("the program reached a STOP statement before its entry returned");')
    elif name.startswith("_FortranA"):
        entry = name.removeprefix("_FortranA")
        feature = next(
            (description for prefix, description in _STATEMENT_DESCRIPTIONS.items() if entry.startswith(prefix)),
            f"'{entry}'",
        )
        raise out.create_unsupported_error(f"{out.CODE_KIND} cannot call flang's runtime library for {feature}")
    else:
        emit_function_call(out, op, op.callee, op.arguments)


def _emit_indirect_call(out: Emitter, op: Call) -> None:
    result = out.get_type(op.result.type) if op.results else "void"
    parameters = ", ".join(out.get_type(argument.type) for argument in op.arguments)
    call = f"(({result} (*)({parameters})){out.get_expr(op.values[0])})({', '.join(out.get_exprs(op.arguments))})"
    if op.results:
        out.define_value(op.result, call)
    else:
        out.emit_line(f"{call};")


@OPS.register("llvm.intr.is.fpclass")
def _emit_is_fpclass(out: Emitter, op: IsFloatClassOp) -> None:
    if (float_fields := _FLOAT_FIELDS.get(str(op.value.type))) is None:
        raise out.create_unsupported_error(f"classifying a number of type '{op.value.type}' is not supported")
    out.define_value(
        op.result, f"({op.classes.value.data} >> af_float_class<{float_fields}>({out.get_expr(op.value)}) & 1) != 0"
    )


def _format_library_call(out: Emitter, op: Call, name: str) -> str | None:
    arguments, type_ = out.get_exprs(op.arguments), op.result.type
    if match := _LLVM_FUNCTION.fullmatch(name):
        return format_libm_call(match[1], type_, *arguments)
    if name.startswith("llvm.lround.") and len(arguments) == 1:
        return wrap_integer(type_, f"i64(round(f64({arguments[0]})))")
    if name in ("cabs", "cabsf") and len(arguments) == 1:
        return f"{out.get_type(type_)}(hypot(f64({arguments[0]}.re), f64({arguments[0]}.im)))"
    if re.fullmatch("[jy]nf?", name) and len(arguments) == 2:
        return f"{name}({', '.join(arguments)})"
    if not isinstance(type_, ComplexType):
        return None
    if name.startswith("__div") and len(arguments) == 4:
        return "af_complex_div({0}{{{1}, {2}}}, {0}{{{3}, {4}}})".format(out.get_type(type_), *arguments)
    if match := _COMPLEX_FUNCTION.fullmatch(name):
        f64_arguments = ", ".join(f"{text}.as<f64>()" for text in arguments)
        return f"af_complex_{match[1]}({f64_arguments}).as<{out.get_type(type_.element_type)}>()"
    return None
