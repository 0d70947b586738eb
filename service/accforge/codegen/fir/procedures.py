"""Dummy procedures and procedure pointers in host code. Each is a raw address."""

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Operation

from accforge.codegen.emitter import HOST_OPS, Emitter, type_name
from accforge.ir.dialects.fir import types as t


@type_name.register(FunctionType | t.BoxProcType)
def _format_procedure_type(type_: FunctionType | t.BoxProcType, out: Emitter) -> str:
    if out.CODE_KIND != Emitter.CODE_KIND:
        raise out.create_unsupported_error(f"a procedure as a value is not supported in {out.CODE_KIND}")
    return "void *"


@HOST_OPS.register("fir.emboxproc")
def _emit_emboxproc(out: Emitter, op: Operation) -> None:
    if len(op.operands) > 1:
        raise out.create_unsupported_error(
            "an internal procedure that uses its host's variables cannot be used as a value"
        )
    out.define_value(op.results[0], out.get_expr(op.operands[0]))
