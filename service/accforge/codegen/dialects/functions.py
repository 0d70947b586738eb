"""Functions and calls. One result is returned; several are passed back through references."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects import builtin, func
from xdsl.dialects.builtin import FunctionType, SymbolRefAttr
from xdsl.ir import Operation, SSAValue

from accforge.codegen.dialects.math import LIBM
from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.escaping import to_identifier
from accforge.ir.symbols import get_symbol_name

_ARITY = {"fma": 3} | dict.fromkeys(("atan2", "copysign", "fdim", "fmax", "fmin", "fmod", "hypot", "pow"), 2)
_ARITY |= {"nextafter": 2, "remainder": 2}
_EXTRA_LIBM_FUNCTIONS = ("j0", "j1", "lgamma", "logb", "nearbyint", "tgamma", "y0", "y1", "exp10")

# Functions that need no body, by name: their type, and the C++ function to call.
LIBRARY_FUNCTIONS: dict[str, tuple[FunctionType, str]] = {
    name + suffix: (FunctionType.from_lists([type_] * _ARITY.get(name, 1), [type_]), name + suffix)
    for name in (*LIBM.values(), *_ARITY, *_EXTRA_LIBM_FUNCTIONS)
    for suffix, type_ in (("", builtin.f64), ("f", builtin.f32))
}


def get_function_type(op: Operation) -> FunctionType:
    type_ = op.properties["function_type"]
    assert isinstance(type_, FunctionType)
    return type_


@contextmanager
def open_function_body(out: Emitter, op: Operation, prefix: str, attributes: str = "") -> Iterator[None]:
    """Print a function. What the `with` block prints comes first in its body."""

    def emit_return(terminator: Operation) -> None:
        values = out.get_exprs(terminator.operands)
        for reference, value in zip(references, values, strict=False):
            out.emit_line(f"{reference} = {value};")
        if len(values) == 1 or len(body.blocks) > 1:
            out.emit_line(f"return {values[0]};" if len(values) == 1 else "return;")

    body, type_ = op.regions[0], get_function_type(op)
    results = [out.get_type(result) for result in type_.outputs]
    references = [out.create_name("result") for _ in results] if len(results) > 1 else []
    parameters = [out.declare_parameter(argument) for argument in body.blocks[0].args[: len(type_.inputs)]]
    parameters += [f"{result} &{name}" for result, name in zip(results, references, strict=False)]
    signature = (
        f"{prefix}{results[0] if len(results) == 1 else 'void'} "
        f"{attributes}{out.get_symbol_name(op)}({', '.join(parameters)})"
    )
    if prefix == out.FUNCTION_PREFIX:
        out.emit_declaration(f"{signature};")
    out.emit_blank_line()
    with out.open_braces(signature), out.open_allocation_scope():
        yield
        out.emit_region(body, emit_return)


@OPS.register("func.func")
def _emit_function(out: Emitter, op: Operation) -> None:
    with open_function_body(out, op, out.FUNCTION_PREFIX):
        pass


def emit_function_call(out: Emitter, op: Operation, callee: SymbolRefAttr, arguments: Sequence[SSAValue]) -> None:
    argument_exprs = out.get_exprs(arguments)
    if len(op.results) > 1:
        argument_exprs += [out.declare_variable(result) for result in op.results]
    call = f"{get_callee_name(out, out.lookup_symbol(op, callee))}({', '.join(argument_exprs)})"
    if len(op.results) == 1:
        out.define_value(op.results[0], call)
    else:
        out.emit_line(f"{call};")


def get_callee_name(out: Emitter, definition: Operation) -> str:
    name = get_symbol_name(definition) or ""
    if "gpu.kernel" in definition.attributes:
        raise out.create_unsupported_error(f"the kernel '{name}' can only be launched, not called")
    if definition.regions[0].blocks:
        return out.get_symbol_name(definition)
    if out.ALLOWS_UNDEFINED_CALLEES:
        return to_identifier(name)
    type_, library_name = LIBRARY_FUNCTIONS.get(name, (None, ""))
    if type_ is None or type_ != get_function_type(definition):
        raise out.create_unsupported_error(f"the function '{name}' has no body, so {out.CODE_KIND} cannot call it")
    return library_name


@OPS.register("func.call")
def _emit_call(out: Emitter, op: func.CallOp) -> None:
    emit_function_call(out, op, op.callee, op.arguments)
